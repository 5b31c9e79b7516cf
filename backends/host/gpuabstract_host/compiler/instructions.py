"""Says in outline.h's steps what an instruction of x86-64 does.

Only what is listed here is followed. At any other instruction or call, the survey gives up.
"""

import enum
import re
from collections.abc import Iterator
from typing import NamedTuple

from gpuabstract_host.compiler.x86 import ADDRESS, OPERAND, REGISTERS

# These three are as in outline.h.
Operation = enum.IntEnum(
    "Operation",
    "GIVE_UP FINISH JUMP READ WRITE ENTER_LOCAL MARK_LOCAL LOAD STORE ERASE LOCATE MOVE SELECT ADD "
    "SUBTRACT MULTIPLY MULTIPLY_HIGH MULTIPLY_HIGH_SIGNED DIVIDE DIVIDE_SIGNED BIT_AND BIT_OR BIT_XOR "
    "SHIFT_LEFT SHIFT_RIGHT SHIFT_RIGHT_SIGNED ADD_REALS SUBTRACT_REALS MULTIPLY_REALS DIVIDE_REALS "
    "LEAST_REAL GREATEST_REAL MULTIPLY_AND_ADD EXTEND_SIGN EXTEND_ZERO SQUARE_ROOT TO_REAL TO_INTEGER "
    "TO_OTHER_REAL COMPARE COMPARE_SUM COMPARE_REALS TEST",
    start=0,
)
_CONDITIONS = (
    *(("mp", ""), ("e z", "ne nz"), ("l nge", "ge nl"), ("le ng", "g nle"), ("b c nae", "ae nb nc")),
    *(("be na", "a nbe"), ("s", "ns"), ("p", "np"), ("o", "no")),
)
_RAX, _RDX, _RSP, _RBP, _RSI, _RDI = 0, 2, 4, 5, 6, 7
_CURSOR, _ADDRESS, _SOURCE, _TARGET, _ADDEND, _IMMEDIATE, _UNKNOWN, _XMM0 = range(16, 24)

END = "end"  # the label that a return jumps to

_SIZES = {"b": 1, "w": 2, "l": 4, "q": 8}
_REGISTERS = {name: each.number for name, each in REGISTERS.items() if not each.is_high}
_REGISTERS |= {f"%{kind}mm{number}": _XMM0 + number for kind in "xyz" for number in range(32)}
_HIGH_BYTES = {name: each.number for name, each in REGISTERS.items() if each.is_high}
_CONDITION_NAMES = {
    name: (condition, is_negated)
    for condition, sides in enumerate(_CONDITIONS)
    for is_negated, names in enumerate(sides)
    for name in names.split()
}
_ARITHMETIC = {
    **{"add": Operation.ADD, "sub": Operation.SUBTRACT, "imul": Operation.MULTIPLY},
    **{"and": Operation.BIT_AND, "or": Operation.BIT_OR, "xor": Operation.BIT_XOR},
    **{"sal": Operation.SHIFT_LEFT, "shl": Operation.SHIFT_LEFT},
    **{"shr": Operation.SHIFT_RIGHT, "sar": Operation.SHIFT_RIGHT_SIGNED},
}
_OF_REALS = {
    **{"add": Operation.ADD_REALS, "sub": Operation.SUBTRACT_REALS, "mul": Operation.MULTIPLY_REALS},
    **{"div": Operation.DIVIDE_REALS, "min": Operation.LEAST_REAL, "max": Operation.GREATEST_REAL},
}
# Instructions that are others with certain operands.
_SYNONYMS = {
    **{"cltq": "movslq %eax, %rax", "cwtl": "movswl %ax, %eax", "cbtw": "movsbw %al, %ax"},
    **{"cltd": "sarx $31, %eax, %edx", "cqto": "sarx $63, %rax, %rdx", "cwtd": "sarx $15, %ax, %dx"},
}
_BY_CONSTANT = {"inc": ("add", "$1"), "dec": ("add", "$-1"), "neg": ("imul", "$-1"), "not": ("xor", "$-1")}
_OF_THREE = ("imul", "mulx", "andn", "shlx", "shrx", "sarx", "rorx")
# They change no more than their last operand and the flags.
_OPAQUE = re.compile(r"ro[lr]|movbe|(?:pop|[lt]z)cnt|bs[fr]|bzhi|bextr|bls\w+|bt[crs]|sh[lr]d")
_UNSIZED = re.compile(r"s(?:h[lr]|ar)x|rorx|mulx|andn|bzhi|bextr|bls(?:[ir]|msk)|bswap")  # as g++ writes them

_NO_CODE = re.compile(r"|\.(?:loc|file|cfi_\w+|p2align)\b.*|nop|vzeroupper")
_DECORATION = re.compile(r"\s*\{(?:%k\d|z|1to\d+)\}")  # of a vector's operand
_VECTOR = re.compile(r"%(?:[xyz]mm|k)\d")
_HOOK = re.compile(r"__tsan_(?:unaligned_)?(read|write)(?:(\d+)|_range)")
_LOCAL = re.compile(r"_ZN11gpuabstract\d+((?:enter|mark)_local)E")  # block.h's
# Those of device_math.h. They change no memory, and what they give is not followed.
_MATH = re.compile(
    r"(?:a?(?:sin|cos|tan)h?|exp(?:2|10|m1)?|log(?:2|10|1p)?|erfc?|[lt]gamma|pow|atan2|hypot|fmod|remainder"
    r"|nextafter|sqrt|cbrt|ceil|floor|trunc|round|rint|[jy][01]|fma|ldexp)f?"
)
_LEAVE_LOCAL = "_ZN11gpuabstract11leave_localEv"
_STORED_BYTES = {"pextrb": 1, "pextrw|movw": 2, "movss|pextrd|extractps": 4, "movsd|mov[lh]p[sd]|pextrq": 8}


class Step(NamedTuple):
    operation: Operation
    size: int = 0
    to: int = _UNKNOWN
    source: int = _IMMEDIATE
    index_register: int = _UNKNOWN
    scale: int = 0
    condition: int = 0
    is_negated: int = 0
    number: str = "0"  # for the assembler to work out. A jump's is a label at first


def without_rounding(step: Step) -> Step:
    """With an unknown result, if it is one that a compiler may work out otherwise to save time."""
    if step.operation == Operation.COMPARE_REALS:
        return _NO_FLAGS
    is_real = Operation.ADD_REALS <= step.operation <= Operation.MULTIPLY_AND_ADD
    is_real |= Operation.SQUARE_ROOT <= step.operation <= Operation.TO_OTHER_REAL
    return Step(Operation.MOVE, 8, step.to, _UNKNOWN) if is_real else step


class _NotFollowedError(Exception):
    pass


def steps_of(instruction: str, place: str) -> list[Step]:
    """`place` is a label that follows it, if it is a call."""
    try:
        return [] if _NO_CODE.fullmatch(instruction) else list(_steps(instruction, place))
    except _NotFollowedError:
        return [Step(Operation.GIVE_UP)]


def _steps(instruction: str, place: str) -> Iterator[Step]:
    instruction, is_masked = (
        _DECORATION.sub("", _SYNONYMS.get(instruction, instruction)),
        "{%k" in instruction,
    )
    if "{" in instruction or ";" in instruction:
        raise _NotFollowedError
    name, *operands = OPERAND.findall(instruction)
    if name in ("ret", "retq"):
        yield Step(Operation.JUMP, number=END)
    elif name in ("call", "callq"):
        yield from _call(operands[0].removesuffix("@PLT"), place)
    elif name[0] == "j":
        yield _on(name[1:], Step(Operation.JUMP, number=operands[0]))
    elif name.startswith("set"):
        yield Step(Operation.MOVE, 1, _TARGET)
        yield _on(name[3:], Step(Operation.SELECT, 1, _TARGET, number="1"))
        yield from _put(operands[0], 1, _TARGET)
    elif name.startswith("cmov") and len(operands) == 2:
        # Only clang gives the size in the name.
        condition = name[4:] if name[4:] in _CONDITION_NAMES else name[4:-1]
        yield from _use(
            operands[0], _on(condition, Step(Operation.SELECT, _size_of(operands[1]), _register(operands[1])))
        )
    elif any(map(_VECTOR.match, operands)):
        yield from (_opaque_vector if is_masked else _vector)(name.removeprefix("v"), operands)
    elif name == "leave":
        yield Step(Operation.LOCATE, 8, _RSP, _RBP, number="8")
        yield Step(Operation.LOAD, 8, _RBP, _RBP)
    elif extension := re.fullmatch(r"mov([sz])([bwl])([wlq])", name):
        operation = Operation.EXTEND_SIGN if extension[1] == "s" else Operation.EXTEND_ZERO
        step = Step(operation, _SIZES[extension[3]], _register(operands[1]), scale=_SIZES[extension[2]])
        yield from _use(operands[0], step, step.scale)
    elif _UNSIZED.fullmatch(name):
        yield from _integer(name, _size_of(operands[-1]), operands)
    elif operands and name[-1] in _SIZES:
        yield from _integer(name[:-1], _SIZES[name[-1]], operands)
    else:
        raise _NotFollowedError


def _integer(name: str, size: int, operands: list[str]) -> Iterator[Step]:
    first, last = operands[0], operands[-1]
    if name in ("mov", "movabs"):
        yield from _move(size, first, last)
    elif len(operands) == 3 and name not in _OF_THREE and not _OPAQUE.fullmatch(name):
        raise _NotFollowedError
    elif name in ("xor", "sub") and first == last:
        yield from _move(size, "$0", last)
        yield Step(Operation.COMPARE, size, _register(last))
    elif name == "lea":
        yield from _locate(first, _register(last), size)
    elif name == "push" and size == 8:
        yield from _use(first, Step(Operation.MOVE, 8, _TARGET))
        yield Step(Operation.LOCATE, 8, _RSP, _RSP, number="-8")
        yield Step(Operation.STORE, 8, _RSP, _TARGET)
    elif name == "pop" and size == 8:
        yield Step(Operation.LOAD, 8, _register(first), _RSP)
        yield Step(Operation.LOCATE, 8, _RSP, _RSP, number="8")
    elif name in ("cmp", "test"):
        left = _REGISTERS.get(last, _TARGET)
        yield from _use(last, Step(Operation.MOVE, size, left)) if left == _TARGET else ()
        if name == "test" and first != last:
            yield from _use(first, Step(Operation.TEST, size, left))
        else:
            yield from _use(first if name == "cmp" else "$0", Step(Operation.COMPARE, size, left))
    elif name in ("mul", "imul", "div", "idiv") and len(operands) == 1:
        yield from _wide(name, size, first)
        yield _NO_FLAGS
    elif name == "mulx":
        yield from _product(Operation.MULTIPLY_HIGH, size, first, _RDX, *map(_register, operands[1:]))
    elif name == "andn":
        yield from _use(operands[1], Step(Operation.MOVE, size, _TARGET))
        yield Step(Operation.BIT_XOR, size, _TARGET, number="-1")
        yield from _use(first, Step(Operation.BIT_AND, size, _TARGET))
        yield Step(Operation.COMPARE, size, _TARGET)
        yield from _put(last, size, _TARGET)
    elif name in _BY_CONSTANT and len(operands) == 1:
        yield from _arithmetic(_ARITHMETIC[_BY_CONSTANT[name][0]], size, _BY_CONSTANT[name][1], last, last)
        yield from [] if name == "not" else [_compare_sum(last, size)]
    elif name in ("shlx", "shrx", "sarx"):
        yield from _arithmetic(_ARITHMETIC[name[:-1]], size, *operands)
    elif name in _ARITHMETIC:
        source = first if len(operands) > 1 else "$1"
        if name == "sub":
            yield from _integer("cmp", size, operands)
        yield from _arithmetic(
            _ARITHMETIC[name], size, source, operands[1] if len(operands) == 3 else last, last
        )
        if name in ("and", "or", "xor"):
            yield _compare_sum(last, size)._replace(operation=Operation.COMPARE)
        elif name != "sub":
            yield _compare_sum(last, size) if name == "add" else _NO_FLAGS
    elif name in ("adc", "sbb"):
        operation = Operation.ADD if name == "adc" else Operation.SUBTRACT
        yield Step(Operation.MOVE, size, _ADDEND)
        yield _on("c", Step(Operation.SELECT, size, _ADDEND, number="1"))
        if name == "sbb" and first == last:
            yield from _move(size, "$0", last)
        else:
            yield from _arithmetic(operation, size, first, last, last)
        yield Step(operation, size, _register(last), _ADDEND)
        yield _NO_FLAGS
    elif name in ("rol", "ror", "rorx") and (len(operands) == 1 or re.fullmatch(r"\$\d+", first)):
        count = int(first[1:]) if len(operands) > 1 else 1
        source = operands[1] if name == "rorx" else last
        yield from _rotate(size, count if name == "rol" else 8 * size - count, source, last)
        yield from [_NO_FLAGS] * (name != "rorx")
    elif name == "bswap":
        yield from _swap_bytes(size, _register(last))
    elif name == "bt" and size >= 4 and last in _REGISTERS:  # it sets the carry flag, as 0 below 1 does
        yield Step(Operation.MOVE, size, _TARGET, _REGISTERS[last])
        yield from _use(first, Step(Operation.SHIFT_RIGHT, size, _TARGET))
        yield Step(Operation.BIT_AND, size, _TARGET, number="1")
        yield Step(Operation.MOVE, size, _ADDEND)
        yield Step(Operation.COMPARE, size, _ADDEND, _TARGET)
    elif name == "bt":
        yield _NO_FLAGS
    elif _OPAQUE.fullmatch(name):
        yield from _put(last, size, _UNKNOWN)
        yield _NO_FLAGS
    else:
        raise _NotFollowedError


_NO_FLAGS = Step(Operation.COMPARE, 8, _UNKNOWN)


def _compare_sum(target: str, size: int) -> Step:
    return Step(Operation.COMPARE_SUM, size, _REGISTERS.get(target, _TARGET))


def _rotate(size: int, count: int, source: str, target: str) -> Iterator[Step]:
    """To the left."""
    yield from _use(source, Step(Operation.MOVE, size, _TARGET))
    yield Step(Operation.MOVE, size, _ADDEND, _TARGET)
    yield Step(Operation.SHIFT_LEFT, size, _TARGET, number=str(count))
    yield Step(Operation.SHIFT_RIGHT, size, _ADDEND, number=str(8 * size - count))
    yield Step(Operation.BIT_OR, size, _TARGET, _ADDEND)
    yield from _put(target, size, _TARGET)


def _swap_bytes(size: int, register: int) -> Iterator[Step]:
    yield Step(Operation.MOVE, size, _TARGET)
    for byte in range(size):
        yield Step(Operation.MOVE, size, _ADDEND, register)
        yield Step(Operation.SHIFT_RIGHT, size, _ADDEND, number=str(8 * byte))
        yield Step(Operation.BIT_AND, size, _ADDEND, number="255")
        yield Step(Operation.SHIFT_LEFT, size, _TARGET, number="8")
        yield Step(Operation.BIT_OR, size, _TARGET, _ADDEND)
    yield Step(Operation.MOVE, size, register, _TARGET)


def _wide(name: str, size: int, operand: str) -> Iterator[Step]:
    """Of those that use %rdx and %rax. Compilers divide nothing that is wider than its divisor."""
    if size < 4:
        yield from (Step(Operation.MOVE, 8, register, _UNKNOWN) for register in (_RAX, _RDX)[:size])
    elif name.endswith("mul"):
        high = Operation.MULTIPLY_HIGH if name == "mul" else Operation.MULTIPLY_HIGH_SIGNED
        yield from _product(high, size, operand, _RAX, _RAX, _RDX)
    else:
        yield from _use(operand, Step(Operation.MOVE, size, _TARGET))
        yield Step(Operation.MOVE, size, _RDX, _RAX)
        yield Step(Operation.DIVIDE if name == "div" else Operation.DIVIDE_SIGNED, size, _RAX, _TARGET)
        yield Step(Operation.MULTIPLY, size, _TARGET, _RAX)
        yield Step(Operation.SUBTRACT, size, _RDX, _TARGET)


def _product(of_high: Operation, size: int, operand: str, factor: int, low: int, high: int) -> Iterator[Step]:
    yield from _use(operand, Step(Operation.MOVE, size, _TARGET))
    yield Step(Operation.MOVE, size, _ADDEND, _TARGET)
    yield Step(Operation.MULTIPLY, size, _TARGET, factor)
    yield Step(of_high, size, _ADDEND, factor)
    yield Step(Operation.MOVE, size, low, _TARGET)
    yield Step(Operation.MOVE, size, high, _ADDEND)


def _move(size: int, source: str, target: str) -> Iterator[Step]:
    if source in _REGISTERS and target not in _REGISTERS:
        yield from _put(target, size, _REGISTERS[source])
    else:
        register = _REGISTERS.get(target, _TARGET)
        yield from _use(source, Step(Operation.MOVE, size, register))
        yield from _put(target, size, register)


def _arithmetic(operation: Operation, size: int, right: str, left: str, target: str) -> Iterator[Step]:
    register = _REGISTERS.get(target, _TARGET) if left == target else _TARGET
    if register == _TARGET:
        yield from _use(left, Step(Operation.MOVE, size, _TARGET))
    yield from _use(right, Step(operation, size, register))
    yield from _put(target, size, register)


def _vector(name: str, operands: list[str]) -> Iterator[Step]:
    """`name` is without AVX's v."""
    first, last = operands[0], operands[-1]
    stem, size = name[:-2], {"ss": 4, "sd": 8}.get(name[-2:], 0)
    if (size and stem == "mov") or name in ("movd", "movq"):
        yield from _move(size or (4 if name == "movd" else 8), first, last)
    elif re.fullmatch(r"mov(?:[au]p[sd]|dq[au]\d*)", name) and last in _REGISTERS:
        yield from _use(first, Step(Operation.MOVE, 0 if first in _REGISTERS else 8, _REGISTERS[last]))
    elif size and stem in _OF_REALS:
        yield from _arithmetic(_OF_REALS[stem], size, first, operands[1], last)
    elif re.fullmatch(r"xorp[sd]|pxor[dq]?", name) and first == operands[1]:
        yield from _move(8, "$0", last)
    elif name[-2:] in ("ps", "pd") and stem in ("and", "or", "xor"):
        yield from _arithmetic(_ARITHMETIC[stem], 4 if name[-1] == "s" else 8, first, operands[1], last)
    elif size and stem in ("comi", "ucomi"):
        yield from _use(first, Step(Operation.COMPARE_REALS, size, _register(last)))
    elif size and (fused := re.fullmatch(r"f(n?)m(add|sub)(\d+)", stem)):
        yield from _fused(
            size, [operands[-int(digit)] for digit in fused[3]], last, bool(fused[1]), fused[2] == "sub"
        )
    elif conversion := _conversion(name, first, last):
        operation, size, source_size = conversion
        yield from _use(first, Step(operation, size, _register(last), scale=source_size), source_size)
    else:
        yield from _opaque_vector(name, operands)


def _fused(size: int, operands: list[str], target: str, negates: bool, subtracts: bool) -> Iterator[Step]:
    """The operands are the two factors and the addend."""
    sign = Step(Operation.BIT_XOR, size, number=str(-1 << 8 * size - 1))
    for operand, register, is_negated in ((operands[0], _TARGET, negates), (operands[2], _ADDEND, subtracts)):
        yield from _use(operand, Step(Operation.MOVE, size, register))
        yield from [sign._replace(to=register)] * is_negated
    yield from _use(operands[1], Step(Operation.MULTIPLY_AND_ADD, size, _TARGET, index_register=_ADDEND))
    yield from _put(target, size, _TARGET)


def _conversion(name: str, source: str, target: str) -> tuple[Operation, int, int] | None:
    """With the sizes of its result and its source."""
    sizes = {"s": 4, "d": 8}
    if found := re.fullmatch(r"cvtsi2s([sd])([lq]?)", name):
        return Operation.TO_REAL, sizes[found[1]], _SIZES[found[2]] if found[2] else _size_of(source)
    if found := re.fullmatch(r"cvtts([sd])2si[lq]?", name):
        return Operation.TO_INTEGER, _size_of(target), sizes[found[1]]
    if found := re.fullmatch(r"cvts([sd])2s([sd])", name):
        return Operation.TO_OTHER_REAL, sizes[found[2]], sizes[found[1]]
    if found := re.fullmatch(r"sqrts([sd])", name):
        return Operation.SQUARE_ROOT, sizes[found[1]], sizes[found[1]]
    return None


def _opaque_vector(name: str, operands: list[str]) -> Iterator[Step]:
    """What it computes is unknown."""
    if re.search("comi|test", name):
        yield _NO_FLAGS
    elif re.search("cmp[ei]str|maskmov|scatter|gather", name):
        raise _NotFollowedError
    elif operands[-1] in _REGISTERS:
        yield Step(Operation.MOVE, 8, _REGISTERS[operands[-1]], _UNKNOWN)
    elif not _VECTOR.match(operands[-1]):
        whole = max({"x": 16, "y": 32, "z": 64, "k": 8}[each[1]] for each in operands if _VECTOR.match(each))
        sizes = (size for names, size in _STORED_BYTES.items() if re.fullmatch(names, name))
        yield from _locate(operands[-1], _ADDRESS)
        yield Step(Operation.ERASE, 8, _ADDRESS, number=str(next(sizes, whole)))


def _call(name: str, place: str) -> Iterator[Step]:
    if hook := _HOOK.fullmatch(name):
        operation = Operation.READ if hook[1] == "read" else Operation.WRITE
        yield Step(operation, int(hook[2] or 0), _RDI, _RSI, number=place)
    elif name in ("gpuabstract_host_memmove", "gpuabstract_host_memset"):
        yield from [Step(Operation.READ, 0, _RSI, _RDX, number=place)] * name.endswith("move")
        yield Step(Operation.WRITE, 0, _RDI, _RDX, number=place)
        yield Step(Operation.ERASE, 8, _RDI, _RDX)
        yield Step(Operation.MOVE, 8, _RAX, _RDI)
    elif local := _LOCAL.match(name):
        yield Step(Operation[local[1].upper()], 8, _RDI, _RSI, number=place)
        yield Step(Operation.MOVE, 8, _RAX, _RDI)
    elif _MATH.fullmatch(name):
        yield Step(Operation.MOVE, 8, _XMM0, _UNKNOWN)
    elif name in ("sincos", "sincosf"):  # which g++ makes of the two
        size = "4" if name.endswith("f") else "8"
        yield from (Step(Operation.ERASE, 8, result, number=size) for result in (_RDI, _RSI))
    elif name != _LEAVE_LOCAL:
        raise _NotFollowedError


def _on(condition: str, step: Step) -> Step:
    if condition not in _CONDITION_NAMES:
        raise _NotFollowedError
    number, is_negated = _CONDITION_NAMES[condition]
    return step._replace(condition=number, is_negated=is_negated)


def _register(operand: str) -> int:
    if operand not in _REGISTERS:
        raise _NotFollowedError
    return _REGISTERS[operand]


def _size_of(register: str) -> int:
    if register not in REGISTERS:
        raise _NotFollowedError
    return REGISTERS[register].size


def _use(operand: str, step: Step, size: int = 0) -> Iterator[Step]:
    """The step, with the operand as its source."""
    if operand.startswith("$") and "@" not in operand:
        yield step._replace(number=operand[1:])
    elif operand in _REGISTERS or operand in _HIGH_BYTES:
        yield step._replace(source=_REGISTERS.get(operand, _UNKNOWN))
    else:
        yield from _locate(operand, _ADDRESS)
        yield Step(Operation.LOAD, size or step.size, _SOURCE, _ADDRESS)
        yield step._replace(source=_SOURCE)


def _put(operand: str, size: int, source: int) -> Iterator[Step]:
    if operand in _HIGH_BYTES:
        yield Step(Operation.MOVE, 8, _HIGH_BYTES[operand], _UNKNOWN)
    elif operand not in _REGISTERS:
        yield from _locate(operand, _ADDRESS)
        yield Step(Operation.STORE, size, _ADDRESS, source)
    elif _REGISTERS[operand] != source:
        yield Step(Operation.MOVE, size, _REGISTERS[operand], source)


def _locate(operand: str, to: int, size: int = 8) -> Iterator[Step]:
    found = ADDRESS.fullmatch(operand)
    if not found or found[1] not in (None, "%gs:") or "@" in operand:
        raise _NotFollowedError
    segment, offset, base, index, scale = found.groups()
    source = _IMMEDIATE if base in (None, "%rip") else _register(base)
    step = Step(Operation.LOCATE, size, to, source, number=offset or "0")
    yield step._replace(index_register=_register(index), scale=int(scale or 1)) if index else step
    if segment:
        yield Step(Operation.ADD, 8, to, _CURSOR)
