"""Rewrites a kernel as one loop in which its lanes take turns.

Each place where a thread may wait becomes a jump to the top of the loop, with a note of what it waits for and
of where it will go on. All lanes of the wavefront are together there, and gpuabstract_take_turn
(hip_turns.h) serves those that can be served.
"""

import itertools
import re
from collections.abc import Container

from gpuabstract.compiler.reaching import reach
from gpuabstract_hip.compiler import ir
from gpuabstract_hip.compiler.flow import Flow
from gpuabstract_hip.compiler.hazards import Meeting, meeting

TAKE_TURN = "gpuabstract_take_turn"

_NOTE = {"kind": "i32", "mask": "i64", "word": "i32", "source": "i32", "place": "i32"}
# These speak of the loops and scopes that the function had.
_STALE = re.compile(r"@llvm\.(lifetime|experimental\.noalias|dbg)\.")
_SLOT = re.compile(r"ptr addrspace\(5\) (%(?:saved|chosen)\.v[\d.]+)$")
_STALE_METADATA = re.compile(r", !(llvm\.loop|alias\.scope|noalias|llvm\.access\.group) !\d+")


def take_turns(module: ir.Module, kernel: ir.Function, spins: Container[str]) -> None:
    original = {label: _with_pauses(lines, spins) for label, lines in kernel.blocks().items()}
    first = next(iter(original))
    # What the kernel does before it can branch or wait stays ahead of the loop, and so needs no saving.
    start = list(itertools.takewhile(lambda line: meeting(line) is None, original[first][:-1]))
    original[first] = original[first][len(start) :]
    slots = {f"%turn.{name}": kind for name, kind in _NOTE.items()} | {"%turn.answer": "i64"}
    _replace_phis(module, original, slots)
    blocks, places, kinds = _cut_at_meetings(_keeping_rounds(original))
    _save_values(module, blocks, slots)
    _share_slots(blocks, places, slots)

    places = [first, *places]
    cases = " ".join(f"i32 {number}, label {label}" for number, label in enumerate(places))
    arguments = ", ".join(f"{kind} %turn.{name}.now" for name, kind in _NOTE.items())
    location = re.findall(r", !dbg !\d+", kernel.body)[:1]
    entry = [
        *(f"{slot} = alloca {kind}, addrspace(5)" for slot, kind in slots.items()),
        *start,
        *_leave(Meeting.PAUSE, 0),
    ]
    top = [
        *(f"%turn.{name}.now = load {kind}, ptr addrspace(5) %turn.{name}" for name, kind in _NOTE.items()),
        "%turn.generic = addrspacecast ptr addrspace(5) %turn.answer to ptr",
        f"%turn.go = call i1 @{TAKE_TURN}({arguments}, i32 {kinds}, ptr %turn.generic)" + "".join(location),
        "br i1 %turn.go, label %turn.on, label %turn.top",
    ]
    onward = [f"switch i32 %turn.place.now, label %turn.end [ {cases} ]"]
    kernel.set_blocks(
        {"%turn.entry": entry, "%turn.top": top, "%turn.on": onward, **blocks, "%turn.end": ["ret void"]}
    )


def _meet(kind: Meeting) -> str:
    return f"call i64 @gpuabstract_meet(i32 {kind:d}, i64 0, i32 0, i32 0)"


def _keeping_rounds(blocks: ir.Blocks) -> ir.Blocks:
    """For HIP's mask-less functions: a lower place is behind, and no lane gets a round ahead of another."""
    sites = {label for label, lines in blocks.items() if Meeting.CATCH_UP in map(meeting, lines)}
    if not sites:
        return blocks
    for header, body in Flow(blocks).loops.items():
        if body & sites:
            end = f"{header}.0"
            for label in body:
                blocks[label][-1] = ir.substitute(blocks[label][-1], {header: end})
            blocks[end] = [_meet(Meeting.CATCH_UP), f"br label {header}"]
    return {label: blocks[label] for label in Flow(blocks).in_order()}


def _with_pauses(lines: list[str], spins: Container[str]) -> list[str]:
    pause = _meet(Meeting.PAUSE)
    kept = (line for line in lines if not _STALE.search(line))
    return [_STALE_METADATA.sub("", new) for line in kept for new in [pause] * (line in spins) + [line]]


def _leave(kind: Meeting, place: int, *arguments: str) -> list[str]:
    values = [f"i32 {kind:d}", *(arguments or ("i64 0", "i32 0", "i32 0")), f"i32 {place}"]
    stores = [
        f"store {value}, ptr addrspace(5) %turn.{name}" for name, value in zip(_NOTE, values, strict=True)
    ]
    return [*stores, "br label %turn.top"]


def _replace_phis(module: ir.Module, blocks: ir.Blocks, slots: dict[str, str]) -> None:
    stores: ir.Blocks = {label: [] for label in blocks}
    for lines in blocks.values():
        for index, line in enumerate(lines):
            if ir.opcode(line) == "phi":
                slot = f"%chosen.{ir.result(line)[1:]}"
                kind = slots[slot] = module.result_type(line)
                lines[index] = f"{ir.result(line)} = load {kind}, ptr addrspace(5) {slot}"
                for value, source in ir.incoming(line):
                    stores[source].append(f"store {kind} {value}, ptr addrspace(5) {slot}")
    for label, lines in blocks.items():
        lines[-1:-1] = stores[label]


def _cut_at_meetings(original: ir.Blocks) -> tuple[ir.Blocks, list[str], int]:
    """The new blocks, those at which threads go on, and a bit for each kind of meeting."""
    blocks: ir.Blocks = {}
    places: list[str] = []
    kinds = 0
    for label, lines in original.items():
        block = blocks[label] = []
        for line in lines:
            if (kind := meeting(line)) is not None:
                kinds |= 1 << kind
                places.append(f"%turn.place.{len(places)}")
                arguments = (f"{words[0]} {words[-1]}" for words in map(str.split, ir.call(line)[1][1:]))
                block += _leave(kind, len(places), *arguments)
                block = blocks[places[-1]] = []
                if ir.result(line):
                    block.append(f"{ir.result(line)} = load i64, ptr addrspace(5) %turn.answer")
            elif line.startswith("ret "):
                # A lane that left the loop would be held back before it had done the last of its work.
                block += _leave(Meeting.END, -1)
            else:
                block.append(line)
    return blocks, places, kinds


def _save_values(module: ir.Module, blocks: ir.Blocks, slots: dict[str, str]) -> None:
    """Keeps in memory each value that another block uses. The optimiser makes registers of them again."""
    homes = {ir.result(line): (label, line) for label, lines in blocks.items() for line in lines}
    kinds = {
        name: module.result_type(homes[name][1])
        for label, lines in blocks.items()
        for line in lines
        for name in ir.operands(line)
        if name in homes and homes[name][0] != label
    }
    slots |= {f"%saved.{name[1:]}": kind for name, kind in kinds.items()}
    for number, (label, lines) in enumerate(blocks.items()):
        used = dict.fromkeys(name for line in lines for name in ir.operands(line))
        copies = {
            name: f"%copy.{number}.{name[1:]}" for name in used if name in kinds and homes[name][0] != label
        }
        new = [f"{copy} = load {kinds[n]}, ptr addrspace(5) %saved.{n[1:]}" for n, copy in copies.items()]
        for line in lines:
            new.append(ir.substitute(line, copies))
            if (name := ir.result(line)) in kinds:
                new.append(f"store {kinds[name]} {name}, ptr addrspace(5) %saved.{name[1:]}")
        blocks[label] = new


def _share_slots(blocks: ir.Blocks, places: list[str], slots: dict[str, str]) -> None:
    """Whatever crosses the top of the loop has a register throughout it. So values cross in as few slots as
    serve: one can hold any that are never needed at the same place."""
    labels = list(blocks)
    leading_to = {place: labels[labels.index(place) - 1] for place in places}
    sources: dict[str, list[str]] = {label: [] for label in blocks}
    readers: dict[str, set[str]] = {}
    writers: dict[str, set[str]] = {}
    for label, lines in blocks.items():
        sources[label] += [leading_to[label]] if label in leading_to else []
        for target in set(ir.operands(lines[-1])) & blocks.keys():
            sources[target].append(label)
        for found in filter(None, map(_SLOT.search, lines)):
            written = writers.setdefault(found[1], set())
            if found.string.startswith("store "):
                written.add(label)
            elif label not in written:
                readers.setdefault(found[1], set()).add(label)

    def places_that_need(slot: str) -> set[str]:
        live = reach(readers[slot], lambda label: set(sources[label]) - writers[slot])
        return live & leading_to.keys()

    taken: dict[str, set[str]] = {}  # by shared slot, the places at which it is in use
    for number, slot in enumerate(readers):
        kind, needed = slots[slot], places_that_need(slot)
        free = (other for other, used in taken.items() if slots[other] == kind and not used & needed)
        shared = next(free, f"%shared.{number}")
        slots[shared] = kind
        taken.setdefault(shared, set()).update(needed)
        for place in sorted(needed):
            name = f"{place}.{number}"
            blocks[leading_to[place]][-1:-1] = _move(f"{name}.out", kind, slot, shared)
            blocks[place][:0] = _move(f"{name}.in", kind, shared, slot)


def _move(name: str, kind: str, source: str, target: str) -> list[str]:
    return [
        f"{name} = load {kind}, ptr addrspace(5) {source}",
        f"store {kind} {name}, ptr addrspace(5) {target}",
    ]
