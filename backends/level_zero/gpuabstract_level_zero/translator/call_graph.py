"""The functions that a kernel calls after inlining: the recursive, the huge, and those behind pointers."""

import re
from collections.abc import Iterator
from functools import cached_property
from graphlib import CycleError, TopologicalSorter

from gpuabstract_level_zero.translator.instructions import INDIRECT, Instruction
from gpuabstract_level_zero.translator.program import NAME, Program
from gpuabstract_level_zero.translator.routines import Routine, read_routine
from gpuabstract_level_zero.translator.syntax import Reader


class CallGraph:
    def __init__(self, program: Program, reader: Reader, kernel: str) -> None:
        self._program = program
        self._reader = reader
        self.routines: dict[str, Routine] = {}  # by name with its "@", the kernel first
        self._callees: dict[str, set[str]] = {}
        pending = [f"@{kernel}"]
        for name in pending:
            scope = f" {len(self.routines)}" if self.routines else ""
            routine = self.routines[name] = read_routine(reader, program.functions[name[1:]], scope)
            callees = [
                callee for call in routine.instructions() if call.callee for callee in self._targets(call)
            ]
            self._callees[name] = set(callees)
            pending += [callee for callee in dict.fromkeys(callees) if callee not in pending]

    def instructions(self) -> Iterator[Instruction]:
        return (instruction for routine in self.routines.values() for instruction in routine.instructions())

    def callees(self) -> set[str]:
        return {instruction.callee for instruction in self.instructions() if self.is_call(instruction)}

    def is_call(self, instruction: Instruction) -> bool:
        return instruction.callee == INDIRECT or instruction.callee in self.routines

    def is_recursive(self) -> bool:
        try:
            TopologicalSorter(self._callees).prepare()
        except CycleError:
            return True
        return False

    def _targets(self, call: Instruction) -> list[str]:
        if call.callee != INDIRECT:
            return [call.callee] if call.callee[1:] in self._program.functions else []
        wanted = [call.type, *(operand.type for operand in call.operands[:-1])]
        return [f"@{name}" for name in self._pointed_to if self._signature(name) == wanted]

    def _signature(self, name: str) -> list[object]:
        function = self._program.functions[name]
        return [
            self._reader.result(function.prefix),
            *(p.type for p in self._reader.parameters(function.suffix)),
        ]

    @cached_property
    def _pointed_to(self) -> list[str]:
        functions = self._program.functions
        text = "\n".join(
            [*self._program.globals.values(), *(function.body for function in functions.values())]
        )
        named = {name for name, bracket in re.findall(rf"@({NAME})(\(?)", text) if not bracket}
        return [name for name, function in functions.items() if name in named and not function.is_kernel]
