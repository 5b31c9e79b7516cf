"""Finds code in which a thread can wait for another that its own wavefront is holding back.

A wavefront runs one side of a branch while the lanes of the other side stand still. On NVIDIA's GPUs those
lanes move on, and so can take part in a shuffle, reach a barrier or release a lock.
"""

import enum
import functools
import itertools
import re
from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

from gpuabstract.compiler.reaching import reach
from gpuabstract_hip.compiler import ir
from gpuabstract_hip.compiler.flow import Flow

MEET = "gpuabstract_meet"
POLL = re.compile(r"= (load (atomic|volatile)|atomicrmw|cmpxchg) |\bfence (syncscope|seq_cst|acq)")


class Meeting(enum.IntEnum):
    """As in hip_warps.h."""

    SYNC_LANES, READ_LANE, BALLOT, CATCH_UP, SYNC_BLOCK, COUNT_IN_BLOCK, SYNC_GRID, PAUSE, END = range(9)


class Event(NamedTuple):
    kind: str  # "barrier", "spin", "write", or the name of a Meeting of a warp's lanes
    mask: str = ""  # if it is a constant


_BARRIER, _SPIN, _WRITE = Event("barrier"), Event("spin"), Event("write")
_OF_WARPS = [meeting.name for meeting in Meeting if meeting < Meeting.CATCH_UP]
_ANYTHING = [*map(Event, _OF_WARPS), _WRITE, _BARRIER]
_SAME_FOR_ALL = re.compile(r"@(llvm\.(?!amdgcn\.(workitem|mbcnt|ds|.*dpp|perm|write|mfma|wmma))|__ocml_)")
_LAUNCH = (
    "@__ockl_get_group_id",
    "@__ockl_get_num_groups",
    "@__ockl_get_local_size",
    "@__ockl_grid_is_valid",
)
_COPIES = ("phi", "bitcast", "extractvalue", "freeze", "select", "zext", "trunc", "and")


def meeting(instruction: str) -> Meeting | None:
    callee, arguments = ir.call(instruction) if MEET in instruction else ("", [])
    return Meeting(int(arguments[0].split()[-1])) if callee == f"@{MEET}" else None


class Hazards:
    """Of one function, given which of its parameters differ between lanes, and which callees may wait."""

    def __init__(self, function: ir.Function, differing: Iterable[str], waiting: Container[str]) -> None:
        self.flow = Flow(function.blocks())
        self._is_kernel = function.is_kernel
        self._is_flat = not re.search(r"workitem\.id\.[yz]", function.body)
        lines = [line for block in self.flow.blocks.values() for line in block]
        self.calls = [line for line in lines if _may_wait(line, waiting)]
        self._sources = [*differing, *(ir.result(line) for line in lines if _is_personal(line))]
        self.differing, self._branches = self.flow.spread(self._sources, _is_not_counted)
        self.spins = self._find_spins([line for line in lines if POLL.search(line)])
        self._events = {
            label: [event for line in block for event in self._events_of(line)]
            for label, block in self.flow.blocks.items()
        }

    def exist(self) -> bool:
        if any(ir.call(line)[0] in self.differing for line in self.calls):
            return True
        return any(
            self._is_hazard(branch, first, second)
            for branch in self._branches
            for first, second in itertools.permutations(self.flow.successors[branch], 2)
        )

    def _is_hazard(self, branch: str, running: str, held: str) -> bool:
        waits = self._within(branch, running) - {_WRITE}
        if not waits:
            return False
        ahead = self._ahead(held)
        if (_BARRIER in waits and ahead) or (_SPIN in waits and ahead - {_BARRIER}):
            return True
        if branch not in self._branches_in_warps:
            return False
        if _WRITE in self._within(branch, held) and any(w.kind == Meeting.SYNC_LANES.name for w in waits):
            return True
        return any(
            a.kind == b.kind and (a.mask == b.mask or not a.mask or not b.mask)
            for a, b in itertools.product(waits, ahead)
        )

    def _within(self, branch: str, start: str) -> set[Event]:
        return {event for label in self.flow.arm(branch, start) for event in self._events[label]}

    def _ahead(self, start: str) -> set[Event]:
        """What lanes can do from a block on, up to and including their next barrier."""
        found: set[Event] = set()

        def visit(label: str) -> Iterable[str]:
            for event in self._events[label]:
                found.add(event)
                if event == _BARRIER:
                    return ()
            return self.flow.successors[label]

        reach([start], visit)
        return found

    def _events_of(self, line: str) -> Iterator[Event]:
        kind = meeting(line)
        if kind is None and line in self.calls:
            yield from (_SPIN, *_ANYTHING)
        elif kind is None:
            if line in self.spins:
                yield _SPIN
            if _writes(line) or (line.startswith("ret ") and not self._is_kernel):
                yield from _ANYTHING[:-1] if line.startswith("ret ") else [_WRITE]
        elif kind < Meeting.SYNC_BLOCK:
            mask = ir.call(line)[1][1].split()[-1]
            if mask != "0":
                yield Event(kind.name, "" if mask.startswith("%") else mask)
        else:
            yield _BARRIER

    @functools.cached_property
    def _branches_in_warps(self) -> set[str]:
        """Those that can part the lanes of a warp, and not only the two warps of a wavefront."""

        def passes(line: str, operand: str) -> bool:
            if meeting(line) is not None:  # all get the same, unless they have different masks or sources
                return any(argument.endswith(operand) for argument in ir.call(line)[1][1::2])
            if not self._is_flat or "workitem.id.x" not in self.flow.definitions.get(operand, ""):
                return True
            shift = re.search(rf"= lshr (?:exact )?i32 {re.escape(operand)}, (\d+)", line)
            limit = re.search(rf"= icmp (?:samesign )?u(?:(lt)|gt) i32 {re.escape(operand)}, (\d+)", line)
            return int(shift[1]) < 5 if shift else not limit or (int(limit[2]) + (not limit[1])) % 32 != 0

        sources = [name for name in self._sources if meeting(self.flow.definitions.get(name, "")) is None]
        return self.flow.spread(sources, passes)[1]

    def _find_spins(self, polls: list[str]) -> set[str]:
        """The reads of what other threads write, on which it depends whether they are repeated."""
        flow, spins = self.flow, set()
        barriers = {
            label
            for label, block in flow.blocks.items()
            if any((meeting(line) or 0) >= Meeting.SYNC_BLOCK for line in block)
        }
        # A fence in the loop makes a plain load look again.
        fences = {label for label, block in flow.blocks.items() if "fence" in map(ir.opcode, block)}
        for label, block in flow.blocks.items() if polls else ():
            mine = [line for line in block if line in polls and ir.result(line) and not self._is_retry(line)]
            later = flow.reach(flow.successors[label], barriers) if mine or fences else set()
            if label in flow.reach(later & fences, barriers):
                mine += [line for line in block if ir.opcode(line) == "load"]
            for poll in mine if label in later else ():
                values, branches = flow.spread([ir.result(poll)], lambda *_: True)
                # Once in a local array, the value is out of sight.
                uses = (line for value in values for _, line in flow.uses.get(value, ()))
                is_lost = any(re.match(r"store .*, ptr addrspace\(5\)", line) for line in uses)
                if is_lost or any(label in flow.arm(b, s) for b in branches for s in flow.successors[b]):
                    spins.add(poll)
        return spins

    def _is_retry(self, poll: str) -> bool:
        """A compare-and-swap that expects what it last found fails only when another has succeeded."""

        def copied_from(name: str) -> list[str]:
            line = self.flow.definitions.get(name, "")
            return ir.operands(line) if line and ir.opcode(line) in _COPIES else []

        expected = re.search(r"= cmpxchg .*, \w+ (%v[\d.]+), \w+ [^,]*, align", poll)
        return bool(expected and ir.result(poll) in reach([expected[1]], copied_from))


def _may_wait(line: str, waiting: Container[str]) -> bool:
    """`waiting` has "%" if a function whose address is taken may."""
    callee = ir.call(line)[0]
    return ("%" if callee.startswith("%") else callee[1:]) in waiting


def _is_not_counted(line: str, _operand: str = "") -> bool:
    """A block's count is the same for all of its threads."""
    return meeting(line) != Meeting.COUNT_IN_BLOCK


def _is_personal(line: str) -> bool:
    """Whether lanes can get different results from the same operands."""
    kind = ir.opcode(line)
    if kind == "call":
        callee = ir.call(line)[0]
        is_common = _SAME_FOR_ALL.match(callee) or callee in _LAUNCH or not _is_not_counted(line)
        return bool(ir.result(line)) and not is_common
    return kind in ("alloca", "atomicrmw", "cmpxchg")


def _writes(line: str) -> bool:
    kind, callee = ir.opcode(line), ir.call(line)[0]
    if kind == "call":
        return callee.startswith("@llvm.mem") or not callee.startswith(("@llvm.", "@__ocml_", *_LAUNCH))
    return kind in ("store", "atomicrmw", "cmpxchg")
