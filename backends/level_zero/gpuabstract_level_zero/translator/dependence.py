"""Finds the branches whose direction depends on given values."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator

from gpuabstract_level_zero.translator.instructions import Instruction
from gpuabstract_level_zero.translator.routines import Flow, Routine, phis

Use = tuple[str, Instruction]  # with the label of its block
# Whether an instruction's result depends on its operand with this name.
Carries = Callable[[Instruction, str], bool]


class Dependence:
    def __init__(self, routine: Routine) -> None:
        self.flow = Flow(routine)
        self.uses: defaultdict[str, list[Use]] = defaultdict(list)
        self._blocks = routine.blocks
        for label, block in routine.blocks.items():
            for instruction in block:
                for name in instruction.names():
                    self.uses[name].append((label, instruction))

    def spread(
        self, seeds: Iterable[str], within: Container[str], carries: Carries = lambda *_: True
    ) -> tuple[set[str], set[str]]:
        """The values that depend on `seeds`, and the blocks whose branches do."""
        values, branches, left_loops = set(seeds), set[str](), set[str]()
        pending = [use for name in values for use in self.uses[name] if carries(use[1], name)]
        while pending:
            label, instruction = pending.pop()
            name = instruction.result
            if label not in within:
                continue
            if instruction.opcode == "br" and label not in branches:
                branches.add(label)
                pending += self._decided_by(label, left_loops)
            elif name and name not in values:
                values.add(name)
                pending += [use for use in self.uses[name] if carries(use[1], name)]
        return values, branches

    def arms(self, branch: str) -> set[str]:
        """The blocks that run, or not, before the ways of a branch join."""
        join = self.flow.joins.get(branch)
        return self.flow.reach(self.flow.successors[branch], [join]) - {join}

    def _decided_by(self, branch: str, left_loops: set[str]) -> Iterator[Use]:
        """The phis where its ways can meet, and the later uses of what a loop that it can end computes."""
        flow, join = self.flow, self.flow.joins.get(branch)
        first, second = (flow.reach([target], [join, branch]) for target in flow.successors[branch])
        for label in first & second:
            yield from ((label, phi) for phi in phis(self._blocks[label]))
        for header, body in flow.loops.items():
            if branch in body and join not in body and header not in left_loops:
                left_loops.add(header)
                names = [instruction.result for label in body for instruction in self._blocks[label]]
                yield from (use for name in names for use in self.uses[name] if use[0] not in body)
