"""Moves the values that must outlast a pause into memory, where those that never coexist share a slot."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Container

from gpuabstract_level_zero.translator.instructions import Instruction, Operand
from gpuabstract_level_zero.translator.layout import Type
from gpuabstract_level_zero.translator.routines import Block, Flow, Routine, phis

Slot = tuple[Type, int]
# Gives the address of a slot, and may add instructions to the block for that.
Locate = Callable[[Slot, Block], Operand]


def load(result: str, kind: Type, address: Operand) -> Instruction:
    return Instruction("load", result, kind, [address], alignment=kind.alignment)


def store(value: Operand, address: Operand) -> Instruction:
    return Instruction("store", operands=[value, address], alignment=value.type.alignment)


def keep_in_slots(routine: Routine, resumptions: Container[str], locate: Locate) -> None:
    """Afterwards no value that the routine computes is in use where one of these blocks starts."""
    alive = _alive_at_starts(routine)
    kept = {name for label, names in alive.items() if label in resumptions for name in names}
    slots = _assign(routine, alive, kept)
    for label, block in routine.blocks.items():
        later_phis = [
            phi for target in dict.fromkeys(block[-1].labels) for phi in phis(routine.blocks[target])
        ]
        routine.blocks[label] = _rewritten(label, block, later_phis, slots, locate)


def _rewritten(label: str, block: Block, later_phis: Block, slots: dict[str, Slot], locate: Locate) -> Block:
    first = phis(block)
    made, here = first.copy(), dict[str, str]()  # the name that each value has in this block

    def fetched(operand: Operand) -> Operand:
        name = operand.value
        if not isinstance(name, str) or name not in slots:
            return operand
        if name not in here:
            here[name] = f"{name} in {label}"
            made.append(load(here[name], operand.type, locate(slots[name], made)))
        return operand._replace(value=here[name])

    def put_away(name: str) -> None:
        if name in slots:
            here[name] = name
            made.append(store(Operand(slots[name][0], name), locate(slots[name], made)))

    for phi in first:
        put_away(phi.result)
    for instruction in block[len(first) :]:
        instruction.operands = list(map(fetched, instruction.operands))
        if instruction is block[-1]:
            for phi in later_phis:
                index = phi.labels.index(label)
                phi.operands[index] = fetched(phi.operands[index])
        made.append(instruction)
        put_away(instruction.result)
    return made


def _alive_at_starts(routine: Routine) -> defaultdict[str, set[str]]:
    predecessors = Flow(routine).predecessors
    homes = {i.result: label for label, block in routine.blocks.items() for i in block if i.result}
    alive: defaultdict[str, set[str]] = defaultdict(set)
    for label, block in routine.blocks.items():
        for instruction in block:
            for index, (_, name, *_) in enumerate(instruction.operands):
                if not isinstance(name, str) or name not in homes:
                    continue
                pending = [instruction.labels[index] if instruction.opcode == "phi" else label]
                while pending:
                    place = pending.pop()
                    if place != homes[name] and name not in alive[place]:
                        alive[place].add(name)
                        pending += predecessors[place]
    return alive


def _assign(routine: Routine, alive: defaultdict[str, set[str]], kept: set[str]) -> dict[str, Slot]:
    """Of two values that coexist, one is alive where the other is computed, and so has its slot first."""
    slots: dict[str, Slot] = {}
    for label, block in routine.blocks.items():
        if new := [instruction for instruction in block if instruction.result in kept]:
            taken = {slots[name] for name in alive[label] & kept}
            for instruction in new:
                kind = instruction.result_type
                slot = slots[instruction.result] = (
                    kind,
                    next(n for n in itertools.count() if (kind, n) not in taken),
                )
                taken.add(slot)
    return slots
