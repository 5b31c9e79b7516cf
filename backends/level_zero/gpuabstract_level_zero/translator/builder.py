"""Makes the instructions that a state machine adds to a kernel."""

import itertools

from gpuabstract_level_zero.translator import layout
from gpuabstract_level_zero.translator.instructions import Instruction, Operand
from gpuabstract_level_zero.translator.layout import BOOL, BYTE, WORD, Type
from gpuabstract_level_zero.translator.routines import Block, number
from gpuabstract_level_zero.translator.slots import load, store

PRIVATE = layout.pointer(layout.PRIVATE)


class Builder:
    """A method that takes a block adds to it."""

    def __init__(self) -> None:
        self.start: Block = []  # what runs once, before all else
        self._numbers = itertools.count()
        self._variables: dict[object, Operand] = {}

    def name(self) -> str:
        """For a value or a block. The source's names have no space there."""
        return f"% {next(self._numbers)}"

    def allocate(self, kind: Type) -> Operand:
        self.start.append(Instruction("alloca", self.name(), kind, alignment=kind.alignment))
        return Operand(PRIVATE, self.start[-1].result)

    def variable(self, kind: Type, key: object) -> Operand:
        if (kind, key) not in self._variables:
            self._variables[kind, key] = self.allocate(kind)
            self.start.append(store(Operand(kind, 0), self._variables[kind, key]))
        return self._variables[kind, key]

    def compute(self, opcode: str, kind: Type, operands: list[Operand], block: Block) -> Operand:
        block.append(Instruction(opcode, self.name(), kind, operands))
        return Operand(kind, block[-1].result)

    def load(self, address: Operand, block: Block) -> Operand:
        block.append(load(self.name(), WORD, address))
        return Operand(WORD, block[-1].result)

    def offset(self, start: Operand, offset: Operand, block: Block, result: str = "") -> Operand:
        block.append(Instruction("getelementptr", result or self.name(), BYTE, [start, offset], ["inbounds"]))
        return Operand(PRIVATE, block[-1].result)

    def choosing(self, value: Operand, predicate: str, other: int, yes: str, no: str) -> Block:
        test = Instruction("icmp", self.name(), WORD, [value, number(other)], [predicate])
        return [test, branch(Operand(BOOL, test.result), yes, no)]


def jump(label: str) -> Instruction:
    return Instruction("br", labels=[label])


def branch(condition: Operand, yes: str, no: str) -> Instruction:
    return Instruction("br", operands=[condition], labels=[yes, no])
