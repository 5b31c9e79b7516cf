"""Finds, in PTX, the kernels in which HIP's mask-less functions could leave out a lane that spins.

Those functions serve the lanes that run together. AMD's wait for one that is still in a loop, and NVIDIA's
go on without it if the loop waits for another thread. The search leans to finding too many.
"""

import re
from collections import defaultdict
from typing import NamedTuple

from gpuabstract.compiler.reaching import reach

_MASKLESS = "gpuabstract_together"  # as in gpuabstract/hip/wavefronts.h
_FUNCTION = re.compile(
    r"^[\w. ]*\.(entry|func)\s+(?:\([^()]*\)\s*)?([\w$]+)[^{};]*\{$(.*?)^\}", re.MULTILINE | re.DOTALL
)
_IGNORED = re.compile(rf"//(?! {_MASKLESS}).*|^\s*\.loc\b.*", re.MULTILINE)
_STATEMENT = re.compile(r"([\w$]+):(?!:)|(@!?%?\w+\s+)?([a-z.][\w.:]*)([^;]*);")
_VALUE = re.compile(r"%\w+|retval")
_POLL = re.compile(r"atom\.|ld\.(?:.*\.)?(?:volatile|relaxed|acquire|cv|cg)\b")
_FENCE = re.compile(r"membar\b|fence\b")
_JOIN = re.compile(r"bar(?:rier)?\.(?:cta\.)?(?:sync|red)\b|bar\.warp\.sync\s+(?:-1|0xffffffff)\b")


class _Instruction(NamedTuple):
    operation: str
    text: str
    is_conditional: bool
    results: set[str]
    operands: set[str]


def unsafe_kernels(ptx: str) -> list[str]:
    code = _Code(ptx)
    spins = code.unsafe_polls()
    return [symbol for symbol, start in code.kernels.items() if spins & reach([start], code.following)]


class _Code:
    """All functions as one graph of instructions, in which a return leads to every caller."""

    def __init__(self, ptx: str) -> None:
        self.kernels: dict[str, int] = {}
        self._instructions: list[_Instruction] = []
        self._edges: dict[int, set[int]] = defaultdict(set)
        functions: dict[str, range] = {}
        for kind, symbol, body in _FUNCTION.findall(_IGNORED.sub("", ptx)):
            start = len(self._instructions)
            self._add(symbol, body)
            if kind == "entry":
                self.kernels[symbol] = start
            else:
                functions[symbol] = range(start, len(self._instructions))
        for at, call in enumerate(self._instructions):
            if call.operation.startswith("call"):
                callees = functions.keys() if "%" in call.text else re.findall(r"[\w$]+", call.text)
                for callee in filter(None, map(functions.get, callees)):
                    self._edges[at].add(callee.start)
                    for end in callee:
                        if self._instructions[end].operation == "ret":
                            self._edges[end].add(at + 1)

    def following(self, at: int) -> set[int]:
        return self._edges[at]

    def unsafe_polls(self) -> set[int]:
        """The reads that decide a branch of their loop, from which lanes can come to such a function."""
        instructions = self._instructions

        def apart(at: int) -> set[int]:
            return set() if _JOIN.match(instructions[at].text) else self._edges[at]

        sources: dict[int, set[int]] = defaultdict(set)
        for at in range(len(instructions)):
            for target in apart(at):
                sources[target].add(at)
        sites = (at for at, instruction in enumerate(instructions) if _MASKLESS in instruction.text)
        found = set()
        for at in reach(sites, sources.__getitem__):
            if _POLL.match(instructions[at].operation) or _FENCE.match(instructions[at].operation):
                loop = reach(apart(at), apart) & reach(sources[at], sources.__getitem__)
                if _decides_branch(instructions[at], [instructions[other] for other in loop]):
                    found.add(at)
        return found

    def _add(self, function: str, body: str) -> None:
        labels: dict[str, int] = {}
        start = len(self._instructions)
        body = re.sub(rf";\s*// {_MASKLESS}", f" {_MASKLESS};", body)
        for label, guard, operation, rest in _STATEMENT.findall(body):
            if label:
                labels[label] = len(self._instructions)
                continue
            first, _, others = rest.partition("}" if rest.lstrip().startswith("{") else ",")
            if operation.startswith(("bra", "brx", "call")):
                first, others = "", rest
            results, operands = (
                {value if value == "retval" else function + value for value in _VALUE.findall(text)}
                for text in (first, guard + others)
            )
            self._instructions.append(
                _Instruction(operation, operation + rest, bool(guard), results, operands)
            )
        end = len(self._instructions)
        for at in range(start, end):
            operation, text, is_conditional, _, _ = self._instructions[at]
            if operation.startswith(("bra", ".branchtargets")):
                self._edges[at] |= {labels[word] for word in re.findall(r"[\w$]+", text) if word in labels}
            if at + 1 < end and (is_conditional or not operation.startswith(("bra", "ret", "exit", "trap"))):
                self._edges[at].add(at + 1)


def _decides_branch(poll: _Instruction, loop: list[_Instruction]) -> bool:
    # A fence makes the loop's plain loads look again.
    reads = [i for i in loop if re.match(r"ld\.(?!param)", i.operation)] if not poll.results else [poll]
    values = reach(
        (value for read in reads for value in read.results),
        lambda value: {result for i in loop if value in i.operands for result in i.results},
    )
    return any(i.operation.startswith("br") and i.operands & values for i in loop)
