"""Follows a loaded value through a function's assembly for x86-64, to tell whether a branch may depend on it.

In doubt, one may.
"""

import re
from collections.abc import Iterator

from gpuabstract_host.compiler.control_flow import Code, Instruction, Memory, Operand, Vector
from gpuabstract_host.compiler.pointer_flow import ARGUMENT_REGISTERS, LOST_IN_CALLS
from gpuabstract_host.compiler.x86 import Register

_Place = str | int | tuple[str, int]  # a register or the flags, a vector's number, or a word of the frame

_MOST_STEPS = 5000
_FLAGS = "flags"
_LOADING = "loading"  # the next load may be the one
_MEMORY = "memory"  # it has been stored. That is only followed within the frame, or into a copy of bytes
_ARGUMENTS: set[_Place] = {*ARGUMENT_REGISTERS, *range(8)}
_LOST_IN_CALLS: set[_Place] = {*LOST_IN_CALLS, _FLAGS, _LOADING, *range(32)}
_HOOK = re.compile(r"__tsan_.*|__ubsan_.*|gpuabstract_host_(?:read|write)\d+|__tls_get_addr")
_COMPARISON = re.compile(r"v?p?(?:cmp|test|u?comi|bt).*")
_MOVE = re.compile(r"v?mov.*|lea.|v?cvt.*")


def may_follow_from(code: Code, block: int, call: int) -> bool:
    """`call` is the line of the hook that comes just before the load."""
    rest = [each for each in code.blocks[block] if each.line > call]
    due: list[tuple[int, list[Instruction], set[_Place]]] = [(block, rest, {_LOADING})]
    known: dict[int, set[_Place]] = {}
    steps = 0
    while due:
        block, instructions, places = due.pop()
        steps += len(instructions)
        if steps > _MOST_STEPS or any(_decides(each, places) for each in instructions if places):
            return True
        for after in code.successors[block]:
            if not places <= known.setdefault(after, set()):
                known[after] |= places
                due.append((after, code.blocks[after], set(known[after])))
    return False


def _decides(instruction: Instruction, places: set[_Place]) -> bool:
    """Also updates the places that depend on the value."""
    _, name, operands, target = instruction
    if name.startswith("call"):
        is_passed = not _HOOK.fullmatch(target) and not places.isdisjoint(_ARGUMENTS)
        places -= _LOST_IN_CALLS
        return is_passed or (_MEMORY in places and target.endswith(("memcpy", "memmove")))
    if target:
        return _FLAGS in places and name != "jmp"
    is_move = bool(_MOVE.fullmatch(name))
    sources = operands[:-1] if is_move else operands
    depends = any(place in places for operand in sources for place in _sources(operand))
    if not name.startswith("lea") and any(map(_is_surely_data, sources)):
        places.discard(_LOADING)
    if _COMPARISON.fullmatch(name):
        places.discard(_FLAGS)
        return depends
    if depends and (len(operands) < 2 or name.startswith(("xchg", "xadd", "mulx"))):
        places |= {"rax", "rdx", *(place for operand in operands for place in _place(operand))}
    if depends and not is_move and not isinstance(operands[-1], Vector):
        places.add(_FLAGS)
    if operands and (depends or (_FLAGS in places and name.startswith(("set", "cmov", "adc", "sbb")))):
        places.update(_place(operands[-1]), [_MEMORY] * isinstance(operands[-1], Memory))
    elif is_move and operands and not isinstance(operands[-1], Memory):
        places.difference_update(_place(operands[-1]))
    return False


def _is_surely_data(operand: Operand) -> bool:
    """And no register that was put aside, or a table of the linker's."""
    if not isinstance(operand, Memory) or operand.base in ("rsp", ""):
        return False
    return (
        operand.base != "rbp" or operand.displacement == 0
    )  # which may be the frame's pointer, or any other


def _place(operand: Operand) -> Iterator[_Place]:
    if isinstance(operand, Register):
        yield operand.name
    elif isinstance(operand, Vector):
        yield operand.number
    elif isinstance(operand, Memory) and operand.base in ("rsp", "rbp"):
        yield operand.base, (operand.displacement or 0) // 8


def _sources(operand: Operand) -> Iterator[_Place]:
    yield from _place(operand)
    if isinstance(operand, Memory):
        yield from (operand.base, operand.added)
    if operand is None or (isinstance(operand, Memory) and operand.base != "rsp" and not operand.symbol):
        yield _LOADING
