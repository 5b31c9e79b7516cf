"""The state of one function's translation, and the steps that many instructions share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from gpuabstract_level_zero.spirv import SHARED_ARGUMENT, grammar
from gpuabstract_level_zero.translator import layout
from gpuabstract_level_zero.translator.instructions import Instruction, Operand, UntranslatableError
from gpuabstract_level_zero.translator.layout import Type
from gpuabstract_level_zero.translator.variables import Variables
from gpuabstract_level_zero.translator.writer import Section, Writer

# Writes the SPIR-V for an instruction, and returns the id of its result if it has one.
Translation = Callable[["Code", Instruction], int | None]


class Translated(NamedTuple):
    """A function of the module."""

    id: int
    built_ins: set[int]
    uses_warps: bool


class Code:
    def __init__(
        self,
        writer: Writer,
        variables: Variables,
        translation: Translation,
        support: Callable[[str], Translated | None],
    ) -> None:
        self.writer = writer
        self.variables = variables
        self.locals = Section()  # the variables
        self.prologue = Section()  # what LLVM counts as constants and SPIR-V does not
        self.out = self.prologue  # where instructions go
        self.label = 0  # of the block that they go into
        self.values: dict[str, int] = {}  # by LLVM's name
        self.definitions: dict[str, Instruction] = {}
        self.hidden: dict[str, int] = {}  # the hidden arguments that are used, by name
        self.built_ins: set[int] = set()
        self.uses_warps = False
        self.prints_in_pieces: bool | None = None
        self.support = support  # finds a function of include/level_zero/support/
        self._closed: set[tuple[str, int]] = set()  # the circular addresses that it has stored
        self._translation = translation
        self._typed: dict[
            tuple[int, int], int
        ] = {}  # what a pointer to bytes was cast from, by id and target

    def translate(self, instruction: Instruction) -> int:
        result = self._translation(self, instruction) or 0
        if instruction.result:
            self.values[instruction.result] = result
        return result

    def compute(
        self, opcode: str, kind: Type, *operands: Operand, words: str = "", callee: str = ""
    ) -> Operand:
        """Translates an instruction that the source lacks."""
        made = Instruction(opcode, "", kind, list(operands), words.split(), callee=callee)
        return self.operand(made.result_type, self.translate(made))

    def operand(self, kind: Type, value: int) -> Operand:
        self.values[f"% id {value}"] = value
        return Operand(kind, f"% id {value}")

    def hidden_argument(self, name: str) -> int:
        if name not in self.hidden:
            self.hidden[name] = self.writer.new_id()
        return self.hidden[name]

    def start_block(self, label: int) -> None:
        self.out.add("Label", label)
        self.label = label

    @contextmanager
    def only_if(self, condition: int) -> Iterator[None]:
        inside, after = self.writer.new_id(), self.writer.new_id()
        self.out.add("BranchConditional", condition, inside, after)
        self.start_block(inside)
        yield
        self.out.add("Branch", after)
        self.start_block(after)

    def repeat(self, kind: Type, first: int, body: Callable[[int], tuple[int, int]]) -> int:
        """`body` takes a value, and returns the next one and whether to go on. Returns the last."""
        head, after, value = (self.writer.new_id() for _ in range(3))
        outside, before, self.out = self.out, self.label, Section()
        self.label = head
        following, again = body(value)
        outside.add("Branch", head)
        outside.add("Label", head)
        outside.add("Phi", self.writer.type(kind), value, first, before, following, self.label)
        outside += self.out
        self.out = outside
        self.out.add("BranchConditional", again, head, after)
        self.start_block(after)
        return following

    def emit(self, name: str, kind: Type | int, *operands: int) -> int:
        result = self.writer.new_id()
        self.out.add(name, kind if isinstance(kind, int) else self.writer.type(kind), result, *operands)
        return result

    def opencl(self, name: str, kind: Type, *operands: int) -> int:
        return self.emit("ExtInst", kind, self.writer.opencl, grammar.OPENCL_FUNCTIONS[name], *operands)

    def value(self, operand: Operand) -> int:
        if isinstance(operand.value, int):
            return self.writer.constant(operand.type, operand.value)
        if isinstance(operand.value, str) and operand.value in self.values:
            return self.values[operand.value]
        out, self.out = self.out, self.prologue
        match operand.value:
            case Instruction() as expression:
                result = self.translate(expression)
            case str(name):
                result = self._address(name, operand.type)
            case list(members) if len(members) == len(operand.type.members()):
                result = self.emit("CompositeConstruct", operand.type, *map(self.value, members))
            case _:
                raise UntranslatableError("the compiler's vector types are not supported")
        self.out = out
        return result

    def definition(self, operand: Operand) -> Instruction | None:
        if isinstance(operand.value, str):
            return self.definitions.get(operand.value)
        return operand.value if isinstance(operand.value, Instruction) else None

    def uncast(self, pointer: Operand) -> Operand:
        """The pointer before it was made generic, if that is known."""
        cast = self.definition(pointer)
        return self.uncast(cast.operands[0]) if cast and cast.opcode == "addrspacecast" else pointer

    def generic(self, pointer: Operand) -> int:
        if pointer.type.space == layout.GENERIC:
            return self.value(pointer)
        return self.emit("PtrCastToGeneric", layout.pointer(layout.GENERIC), self.value(pointer))

    def widened(self, operand: Operand, signed: bool) -> int:
        """An integer, extended to fill its bytes."""
        value, whole, constant = self.value(operand), whole_integer(operand.type), self.writer.constant
        if operand.type == layout.BOOL:
            return self.emit("Select", whole, value, constant(whole, -1 if signed else 1), constant(whole, 0))
        if operand.type.is_whole or not signed:
            return value
        spare = constant(whole, whole.bits - operand.type.bits)
        return self.emit(
            "ShiftRightArithmetic", whole, self.emit("ShiftLeftLogical", whole, value, spare), spare
        )

    def narrowed(self, value: int, kind: Type) -> int:
        """The reverse of `widened`."""
        if kind.is_whole:
            return value
        whole = whole_integer(kind)
        masked = self.emit("BitwiseAnd", whole, value, self.writer.constant(whole, (1 << kind.bits) - 1))
        return (
            self.emit("INotEqual", kind, masked, self.writer.constant(whole, 0)) if kind.bits == 1 else masked
        )

    def resized(self, operand: Operand, kind: Type, signed: bool) -> int:
        value = self.widened(operand, signed)
        if operand.type.size != kind.size:
            value = self.emit("SConvert" if signed else "UConvert", whole_integer(kind), value)
        return self.narrowed(value, kind)

    def typed(self, pointer: int, space: int, target: int) -> int:
        """Casts a pointer to bytes."""
        if target == self.writer.type(layout.BYTE):
            return pointer
        earlier = self._typed.get((pointer, target))
        return earlier or self.emit("Bitcast", self.writer.pointer(space, target), pointer)

    def untyped(self, pointer: int, space: int, target: int) -> int:
        """The reverse of `typed`."""
        if target == self.writer.type(layout.BYTE):
            return pointer
        result = self.emit("Bitcast", layout.pointer(space), pointer)
        self._typed[result, target] = pointer
        return result

    def advanced(self, pointer: int, space: int, unit: Type, count: int, in_bounds: bool = True) -> int:
        """The address `count` units on, where `count` is the id of a 64-bit integer."""
        target = self.writer.type(unit)
        name = "InBoundsPtrAccessChain" if in_bounds else "PtrAccessChain"
        moved = self.emit(name, self.writer.pointer(space, target), self.typed(pointer, space, target), count)
        return self.untyped(moved, space, target)

    def load(self, pointer: int, space: int, kind: int, alignment: int, volatile: bool = False) -> int:
        return self.emit(
            "Load", kind, self.typed(pointer, space, kind), grammar.ALIGNED | volatile, alignment
        )

    def store(
        self, pointer: int, space: int, kind: int, value: int, alignment: int, volatile: bool = False
    ) -> None:
        self.out.add("Store", self.typed(pointer, space, kind), value, grammar.ALIGNED | volatile, alignment)

    def _address(self, name: str, kind: Type) -> int:
        program = self.variables.program
        if name[1:] == SHARED_ARGUMENT:
            return self.hidden_argument(SHARED_ARGUMENT)
        if name[1:] not in program.globals:
            return self.function_address(name, kind)
        variable = self.variables.find(name[1:])
        self.values[name] = self.untyped(variable.id, kind.space, variable.type)
        # Threads may race here, since all write the same.
        for holder, (place, _, target, offset) in self.variables.circular:
            if (holder, place) not in self._closed:
                self._closed.add((holder, place))
                where, what = (
                    self.compute(
                        "getelementptr",
                        layout.BYTE,
                        Operand(layout.pointer(layout.GLOBAL), f"@{start}"),
                        Operand(layout.LONG, step),
                    )
                    for start, step in ((holder, place), (target, offset))
                )
                self.compute("store", layout.VOID, what, where)
        return self.values[name]

    def function_address(self, name: str, kind: Type) -> int:
        number = self.variables.program.function_addresses[name[1:]]
        return self.emit("ConvertUToPtr", kind, self.writer.constant(layout.LONG, number))


def whole_integer(kind: Type) -> Type:
    return layout.integer(8 * kind.size)
