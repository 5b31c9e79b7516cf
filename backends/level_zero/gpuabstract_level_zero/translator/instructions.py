"""LLVM's instructions and operands, and the error for those that cannot be translated."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from gpuabstract_level_zero.translator import layout
from gpuabstract_level_zero.translator.layout import Type

INDIRECT = "*"  # the callee of a call through a pointer, which is then the last operand


class UntranslatableError(Exception):
    """Its message says what cannot be done."""

    line = ""  # of LLVM, which knows the place in the source


class AssemblyError(UntranslatableError):
    pass


@contextmanager
def blaming(line: str) -> Iterator[None]:
    try:
        yield
    except UntranslatableError as error:
        error.line = error.line or line
        raise


class Operand(NamedTuple):
    type: Type
    # A name with its % or @, the bits of a number, a string, an aggregate's members or a constant expression.
    # Anything undefined or all zero is 0.
    value: "str | int | bytes | list[Operand] | Instruction"
    alignment: int = 1  # what a pointer that is an argument promises
    by_value: Type | None = None  # what a pointer that is a parameter stands for


@dataclass(eq=False, slots=True)
class Instruction:
    opcode: str
    result: str = ""
    type: Type = layout.VOID  # the result's; for alloca and getelementptr, that of the memory
    operands: list[Operand] = field(default_factory=list)
    words: list[str] = field(default_factory=list)  # flags, and last a comparison's predicate
    labels: list[str] = field(default_factory=list)
    callee: str = ""
    alignment: int = 1
    line: str = ""

    @property
    def result_type(self) -> Type:
        match self.opcode:
            case "alloca":
                return layout.pointer(layout.PRIVATE)
            case "getelementptr":
                return self.operands[0].type
            case "icmp" | "fcmp":
                return layout.BOOL
        return self.type

    @property
    def is_watched(self) -> bool:
        """Whether this is a load or a store that other threads may race with."""
        return self.opcode in ("load", "store") and ("volatile" in self.words or "atomic" in self.words)

    def names(self) -> list[str]:
        """Of the local values that it uses."""
        return [name for _, name, _, _ in self.operands if isinstance(name, str) and name[0] == "%"]
