"""Where the lanes of a function can part ways, and where they come together again."""

import functools
from collections.abc import Callable, Container, Iterable

from gpuabstract.compiler.reaching import reach
from gpuabstract_hip.compiler import ir

_END = "end"


class Flow:
    def __init__(self, blocks: ir.Blocks) -> None:
        self.blocks = blocks
        self.successors = {
            label: list(dict.fromkeys(name for name in ir.operands(lines[-1]) if name in blocks))
            for label, lines in blocks.items()
        }
        # The way to a trap parts nobody, since it ends the launch.
        before = _reversed(self.successors)
        traps = [label for label, lines in blocks.items() if lines[-1].startswith("unreachable")]
        ends = [label for label, lines in blocks.items() if lines[-1].startswith("ret ")]
        doomed = reach(traps, before.__getitem__) - reach(ends, before.__getitem__)
        for label in blocks.keys() - doomed:
            self.successors[label] = [other for other in self.successors[label] if other not in doomed]
        self._predecessors = _reversed(self.successors)
        self._position = _numbered(next(iter(blocks)), self.successors)
        self.uses: dict[str, list[tuple[str, str]]] = {}  # the block and the instruction
        for label, lines in blocks.items():
            for line in lines:
                for name in ir.operands(line):
                    self.uses.setdefault(name, []).append((label, line))
        self.definitions = {ir.result(line): line for lines in blocks.values() for line in lines}

    def reach(self, starts: Iterable[str], avoiding: Container[str] = ()) -> set[str]:
        def allowed(labels: Iterable[str]) -> list[str]:
            return [label for label in labels if label not in avoiding]

        return reach(allowed(starts), lambda label: allowed(self.successors[label]))

    def arm(self, branch: str, start: str) -> set[str]:
        """The blocks that lanes can run from `start` on, before they meet the branch's other lanes."""
        return self.reach([start], [self._meeting_points.get(branch, _END)])

    @functools.cached_property
    def loops(self) -> dict[str, set[str]]:
        """The blocks of each, by its header, outer loops first."""
        loops = {}
        for header, position in self._position.items():
            latches = [s for s in self._predecessors[header] if self._position.get(s, -1) >= position]
            if latches:
                loops[header] = reach(latches, {**self._predecessors, header: []}.__getitem__) | {header}
        return loops

    def in_order(self) -> list[str]:
        """Each block after those that lead to it, and all of a loop before what follows it."""

        def key(label: str) -> list[int]:
            headers = [header for header, body in self.loops.items() if label in body]
            return [self._position.get(block, len(self.blocks)) for block in (*headers, label)]

        return sorted(self.blocks, key=key)

    def spread(self, values: Iterable[str], passes: Callable[[str, str], bool]) -> tuple[set[str], set[str]]:
        """The values, and the blocks whose branches, depend on these. `passes` may say that an instruction's
        result does not depend on an operand."""
        branches: set[str] = set()

        def dependants(value: str) -> Iterable[str]:
            for label, line in self.uses.get(value, ()):
                if ir.result(line):
                    if passes(line, value):
                        yield ir.result(line)
                elif line is self.blocks[label][-1] and len(self.successors[label]) > 1:
                    branches.add(label)
                    yield from self._chosen_by(label)

        return reach(values, dependants), branches

    def _chosen_by(self, branch: str) -> Iterable[str]:
        """The values that depend on the way that a lane took, or on how often it went round."""
        if branch not in self._position:
            return
        region = self.reach(self.successors[branch], [self._meeting_points.get(branch, _END)])
        reached = region | {other for label in [branch, *region] for other in self.successors[label]}
        ways: dict[str, str] = {}  # by block, the last place on the way to it that all its lanes have passed
        for label in sorted(reached, key=self._position.__getitem__):
            sources = [source for source in self._predecessors[label] if source in region or source == branch]
            came_by = {label if s == branch else ways[s] for s in sources if s == branch or s in ways}
            is_join = len(came_by) != 1 or self._position[label] <= self._position[branch]
            ways[label] = label if is_join else came_by.pop()
            for line in self.blocks[label]:
                kind = ir.opcode(line)
                if (kind == "phi" and is_join) or (kind == "load" and branch in region and label in region):
                    yield ir.result(line)

    @functools.cached_property
    def _meeting_points(self) -> dict[str, str]:
        """Immediate post-dominators, by the iteration of Cooper, Harvey and Kennedy."""
        after = {label: others or [_END] for label, others in self.successors.items()}
        position = _numbered(_END, _reversed({**after, _END: []}))
        parents = {_END: _END}

        def common(a: str, b: str) -> str:
            while a != b:
                a, b = (parents[a], b) if position[a] > position[b] else (a, parents[b])
            return a

        while True:
            earlier = dict(parents)
            for label in list(position)[1:]:
                parents[label] = functools.reduce(common, [o for o in after[label] if o in parents])
            if parents == earlier:
                return parents


def _reversed(edges: dict[str, list[str]]) -> dict[str, list[str]]:
    result: dict[str, list[str]] = {label: [] for label in edges}
    for label, others in edges.items():
        for other in others:
            result[other].append(label)
    return result


def _numbered(start: str, edges: dict[str, list[str]]) -> dict[str, int]:
    """In reverse post-order."""
    finished, seen, stack = [], {start}, [(start, iter(edges[start]))]
    while stack:
        label = next((other for other in stack[-1][1] if other not in seen), None)
        if label is None:
            finished.append(stack.pop()[0])
        else:
            seen.add(label)
            stack.append((label, iter(edges[label])))
    return {label: number for number, label in enumerate(reversed(finished))}
