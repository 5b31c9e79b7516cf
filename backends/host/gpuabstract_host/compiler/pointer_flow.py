"""Follows values through a function's assembly for x86-64, to tell what each pointer was computed from.

A root is a word of the function's arguments, the result of a chosen call, or a symbol's address. A value has
a root if, on every path, it is that root plus something. Whatever is not understood has none, so nothing is
ever held against it.
"""

import heapq
import re
from collections import defaultdict
from collections.abc import Callable, Collection
from typing import NamedTuple

from gpuabstract.compiler.reaching import reverse_postorder
from gpuabstract_host.compiler.control_flow import Code, Instruction, Memory, Operand, Vector
from gpuabstract_host.compiler.x86 import REGISTERS, Register

ARGUMENT_REGISTERS = ("rdi", "rsi", "rdx", "rcx", "r8", "r9")
LOST_IN_CALLS = {*ARGUMENT_REGISTERS, "rax", "r10", "r11"}


class Symbol(NamedTuple):
    name: str


# A register at entry, the offset of a stack argument from %rsp then, minus a call's line, or a symbol.
Root = str | int | Symbol
_Place = str | int | tuple[int, int]  # a register, an offset in the frame, or a vector's number and lane


class Value(NamedTuple):
    roots: frozenset[Root] = frozenset()
    frame: int | None = None  # the offset that it points to, from %rsp at entry
    is_exact: bool = False  # else it may point higher, or have something added to its root
    number: int | None = None  # if it is a constant
    symbol: str = ""  # if it is the address of one


class Call(NamedTuple):
    line: int
    function: str
    arguments: tuple[Value, Value, Value, Value]  # the first ones
    stack: Value


class Flow(NamedTuple):
    calls: list[Call]
    rivals: dict[Root, set[Root]]  # for each root, those that it is compared with or subtracted from
    has_escape: bool  # whether a pointer into the frame goes where it cannot be followed


_PLAIN = Value()
_ARGUMENTS = range(8, 4096 + 8, 8)  # offsets. CUDA's limit on a kernel's parameters is this size
_REALIGNED = 1 << 32  # bytes by which the frame is taken to move, so that its two parts cannot meet
_SIZES = {"b": 1, "w": 2, "l": 4, "q": 8}

_OFFSET = re.compile(r"^-?\d+\+|[+-]\d+$")
_WHOLE_MOVE = re.compile(r"v?mov(?:q|sd|abs\w?|[au]p[sd]|dq[au]\d*)")
_CHANGES_NOTHING = re.compile(r"(?:test|bt|push|nop)[bwlq]?|v?u?comis.|prefetch.*|v?ptest|cmp[bw]|j.*")
_USES_RAX_AND_RDX = re.compile(r"(?:i?div|i?mul|cmpxchg\w*)[bwlq]?|c[lqw]t[qodl]|rdtscp?")
_CHANGES_ALL_OPERANDS = re.compile(r"(?:xchg|xadd|mulx)[bwlq]?")
_COPY = re.compile(r"(?:__tsan_|gpuabstract_host_)?mem(?:cpy|move|(set))")


def is_argument(root: Root) -> bool:
    return isinstance(root, str) or (isinstance(root, int) and root > 0)


def mark_of(value: Value) -> int | None:
    """The line of the chosen call that it comes from."""
    lines = [-root for root in value.roots if isinstance(root, int) and root < 0]
    return lines[0] if len(lines) == 1 else None


def symbol_of(value: Value) -> str | None:
    names = [root.name for root in value.roots if isinstance(root, Symbol)]
    return names[0] if len(names) == 1 else None


def _moved(value: Value, distance: int | None) -> Value:
    if value.frame is None:
        return Value(value.roots) if value.roots else _PLAIN
    if distance is None or not value.is_exact:
        return value._replace(is_exact=False)
    return value._replace(frame=value.frame + distance)


def _sum(a: Value, b: Value) -> Value:
    if a.number is not None:
        a, b = b, a
    if b.number is not None:
        return _moved(a, b.number)
    return Value(a.roots ^ b.roots, a.frame if b.frame is None else b.frame)


def _either(old: Value, new: Value) -> Value:
    if old == new:
        return old
    frames = [value.frame for value in (old, new) if value.frame is not None]
    is_settled = old.frame is not None and not old.is_exact  # so a loop that goes down comes to an end
    return Value(old.roots & new.roots, old.frame if is_settled else min(frames, default=None))


def _at_entry(place: _Place) -> Value:
    return (
        Value(frozenset([place]), is_exact=True) if isinstance(place, int) and place in _ARGUMENTS else _PLAIN
    )


class _State:
    def __init__(self, values: dict[_Place, Value], escaped: frozenset[int]) -> None:
        self.values = values
        self.escaped = escaped  # other code may change the frame from each of these offsets up

    def __getitem__(self, place: _Place) -> Value:
        return self.values.get(place) or _at_entry(place)

    def __setitem__(self, place: _Place, value: Value) -> None:
        if value == _PLAIN and _at_entry(place) is _PLAIN:
            self.values.pop(place, None)
        else:
            self.values[place] = value

    def copy(self) -> "_State":
        return _State(self.values.copy(), self.escaped)

    def join(self, other: "_State") -> bool:
        """Says whether that changed it."""
        is_changed = not other.escaped <= self.escaped
        self.escaped |= other.escaped
        for place in {place for place, _ in self.values.items() ^ other.values.items()}:
            if (value := _either(self[place], other[place])) != self[place]:
                self[place], is_changed = value, True
        return is_changed

    def address(self, memory: Memory) -> Value:
        if memory.symbol:
            return Value(frozenset([Symbol(_OFFSET.sub("", memory.symbol))]), symbol=memory.symbol)
        value = self[memory.base]
        if memory.added:
            value = _sum(value, _PLAIN if memory.is_scaled else self[memory.added])
        return _moved(value, memory.displacement)

    def load(self, address: Value, size: int) -> list[Value]:
        if address.frame is None or not address.is_exact:
            if address.frame is not None and size >= 8:  # perhaps from an array of pointers
                for offset, value in list(self.values.items()):
                    if isinstance(offset, int) and _reaches(address.frame, offset) and mark_of(value):
                        self.escape(value)
            return [_PLAIN] * (size // 8)
        offsets = range(address.frame, address.frame + size - 7, 8)
        return [_PLAIN if any(_reaches(low, at) for low in self.escaped) else self[at] for at in offsets]

    def store(self, address: Value, size: int, words: Collection[Value] = ()) -> None:
        if address.frame is None or not address.is_exact:
            for word in words:
                self.escape(word)
            if address.frame is not None and size >= 8:  # a smaller item is no pointer
                self._forget_from(address.frame)
            return
        for offset in range(address.frame // 8 * 8, address.frame + size, 8):
            self[offset] = _PLAIN
        for lane, word in enumerate(words if address.frame % 8 == 0 else ()):
            self[address.frame + 8 * lane] = word

    def escape(self, pointer: Value) -> None:
        if pointer.frame is not None and pointer.frame not in self.escaped:
            self.escaped |= {pointer.frame}
            self._forget_from(pointer.frame)

    def _forget_from(self, low: int) -> None:
        """Nothing tells where a variable ends."""
        known = [place for place in self.values if isinstance(place, int)]
        for offset in _ARGUMENTS if low > 0 else known:
            if _reaches(low, offset):
                value, self[offset] = self[offset], _PLAIN
                self.escape(value)

    def read(self, operand: Operand, size: int = 8) -> list[Value]:
        if isinstance(operand, Memory):
            return self.load(self.address(operand), size)
        if isinstance(operand, Vector):
            return [self[operand.number, lane] for lane in range(size // 8)]
        if isinstance(operand, Register):
            return [self[operand.name]]
        return [Value(number=operand)]

    def write(self, operand: Operand, size: int, words: Collection[Value] = ()) -> None:
        if isinstance(operand, Memory):
            # Only the probes of a large frame, which change nothing, leave %rsp unknown.
            if operand.base != "rsp" or self["rsp"].is_exact:
                self.store(self.address(operand), size, words)
        elif isinstance(operand, Vector):
            for lane, word in enumerate([*words, *[_PLAIN] * 8][:8]):
                self[operand.number, lane] = word
        elif isinstance(operand, Register):
            self[operand.name] = next(iter(words), _PLAIN)


def _reaches(low: int, offset: int) -> bool:
    return low <= offset < low + _REALIGNED // 2 and (low > 0) == (offset > 0)


class _Interpreter:
    def __init__(self, is_opaque: Callable[[str], bool], root_function: str) -> None:
        self._is_opaque, self._root_function = is_opaque, root_function
        self.calls: dict[int, Call] = {}  # the last visit of each has what holds on all paths
        self.rivals: dict[Root, set[Root]] = defaultdict(set)

    def run(self, state: _State, instruction: Instruction) -> None:
        _, name, operands, _ = instruction
        if name in ("call", "callq"):
            self._call(state, instruction)
        elif name == "pushq":
            words = state.read(operands[0])
            state["rsp"] = _moved(state["rsp"], -8)
            state.write(Memory(0, "rsp", "", False), 8, words)
        elif name == "popq":
            state["rsp"] = _moved(state["rsp"], 8)
            state.write(operands[0], 8)
        elif name.startswith("rep"):
            count, size = state["rcx"].number, _SIZES.get(name[-1], 8)
            self._copy(state, state["rsi"] if "movs" in name else _PLAIN, count and count * size)
            state["rdi"], state["rsi"], state["rcx"] = _moved(state["rdi"], None), _PLAIN, _PLAIN
        elif len(operands) < 2 and _USES_RAX_AND_RDX.fullmatch(name):
            state["rax" if name != "cqto" else "rdx"] = state["rdx" if name != "cltq" else "rax"] = _PLAIN
        elif operands and not _CHANGES_NOTHING.fullmatch(name):
            self._compute(state, name, operands)

    def _compute(self, state: _State, name: str, operands: list[Operand]) -> None:
        first, last = operands[0], operands[-1]
        vectors = [operand.size for operand in operands if isinstance(operand, Vector)]
        if len(operands) == 2 and _WHOLE_MOVE.fullmatch(name):
            size = max(vectors) if vectors and not name.endswith(("movq", "movsd")) else 8
            return state.write(last, size, state.read(first, size))
        if vectors:
            is_small = name.endswith(("ss", "movd", "extrb", "extrw", "extrd", "extractps"))
            return state.write(last, 4 if is_small else min(vectors))
        if name in ("cmpq", "subq", "cmpl", "subl"):
            a, b = (state.read(operand)[0] for operand in operands)
            if name.startswith("sub") or not (a.is_exact and b.is_exact):  # `x != y` makes no range of them
                self._note_rivals(a.roots, b.roots)
        if name == "cmpq" and last == REGISTERS["%rsp"]:  # the end of a large frame's probes
            return state.write(last, 8, state.read(first))
        if name in ("cmpq", "cmpl"):
            return None
        if _CHANGES_ALL_OPERANDS.fullmatch(name):
            state.write(operands[-2], 8)
        size = last.size if isinstance(last, Register) else _SIZES.get(name[-1], 8)
        if size == 8:
            return state.write(last, size, [self._result(state, name, first, last)])
        number = (
            0 if name == "xorl" and first == last else state.read(first)[0].number if name == "movl" else None
        )
        return state.write(last, size, [Value(number=number)] * isinstance(last, Register))

    @staticmethod
    def _result(state: _State, name: str, first: Operand, last: Operand) -> Value:
        if name == "leaq":
            return state.address(first) if isinstance(first, Memory) else _PLAIN
        (a,), (b,) = state.read(first), state.read(last)
        if name == "addq":
            return _sum(a, b)
        if name in ("incq", "decq"):
            return _moved(b, 1 if name == "incq" else -1)
        if name == "subq" and a.number is not None:
            return _moved(b, -a.number)
        if name == "subq":
            return Value(b.roots - a.roots, b.frame if a.frame is None else None)
        if name == "andq" and isinstance(first, int) and -(1 << 16) <= first < 0:
            return _moved(b, -_REALIGNED if last == REGISTERS["%rsp"] else None)
        if name == "orq" and isinstance(first, int) and 0 <= first < 1 << 12:
            return _moved(b, None if first else 0)
        return _either(b, a) if name.startswith("cmov") else _PLAIN

    def _note_rivals(self, a: frozenset[Root], b: frozenset[Root]) -> None:
        for own, other in ((a - b, b - a), (b - a, a - b)):
            for root in own:
                self.rivals[root] |= other

    @staticmethod
    def _copy(state: _State, source: Value, size: int | None) -> None:
        if size is None or size > _ARGUMENTS.stop:
            state.store(_moved(state["rdi"], None), 8)
        else:
            state.store(state["rdi"], size, state.load(source, size))

    def _call(self, state: _State, instruction: Instruction) -> None:
        line, function = instruction.line, instruction.target
        self.calls[line] = Call(
            line, function, (state["rdi"], state["rsi"], state["rdx"], state["rcx"]), state["rsp"]
        )
        is_opaque = self._is_opaque(function)
        if copy := _COPY.fullmatch(function):
            self._copy(state, _PLAIN if copy[1] else state["rsi"], state["rdx"].number)
        elif is_opaque:
            stacked = state.load(state["rsp"], 8 * len(ARGUMENT_REGISTERS))
            for value in [*(state[register] for register in ARGUMENT_REGISTERS), *stacked]:
                state.escape(value)
        result = state["rdi"]
        for place in [place for place in state.values if place in LOST_IN_CALLS or isinstance(place, tuple)]:
            del state.values[place]
        if function == self._root_function:
            state["rax"] = result._replace(roots=frozenset([-line, *filter(is_argument, result.roots)]))


def follow(code: Code, is_opaque: Callable[[str], bool], root_function: str) -> Flow:
    """An opaque function may change the pointers that it can reach. The root function gives its argument."""
    blocks, successors = code
    entry: dict[_Place, Value] = {
        name: Value(frozenset([name]), is_exact=True) for name in ARGUMENT_REGISTERS
    }
    states = {0: _State({**entry, "rsp": Value(frame=0, is_exact=True)}, frozenset())}
    interpreter = _Interpreter(is_opaque, root_function)
    order = reverse_postorder(0, successors.__getitem__)
    ranks = {block: rank for rank, block in enumerate(order)}
    due, has_escape = [0], False
    while due:
        rank = heapq.heappop(due)
        if due and due[0] == rank:
            continue
        state = states[order[rank]].copy()
        for instruction in blocks[order[rank]]:
            interpreter.run(state, instruction)
        has_escape |= bool(state.escaped)
        for block in successors[order[rank]]:
            if block not in states:
                states[block] = state.copy()
            elif not states[block].join(state):
                continue
            heapq.heappush(due, ranks[block])
    return Flow(list(interpreter.calls.values()), interpreter.rivals, has_escape)
