"""Where threads wait for one another, and whether running each warp in step is enough for that."""

from collections.abc import Container, Mapping

from gpuabstract_level_zero.translator import layout
from gpuabstract_level_zero.translator.dependence import Dependence
from gpuabstract_level_zero.translator.instructions import Instruction, Operand
from gpuabstract_level_zero.translator.routines import Routine, origins

# The prelude's primitives. The first three take a mask.
SHUFFLE, BALLOT, SYNC_LANES = "@gpuabstract_shuffle", "@gpuabstract_ballot", "@gpuabstract_sync_lanes"
ACTIVE_LANES, LANES_IN_STEP = "@gpuabstract_active_lanes", "@gpuabstract_lanes_in_step"
SYNC_BLOCK, COUNT_IN_BLOCK = "@gpuabstract_sync_block", "@gpuabstract_count_in_block"
# Waits that the source only implies: for the lanes that are behind, and for all the block's other threads.
CATCH_UP, GIVE_WAY = "@gpuabstract_catch_up", "@gpuabstract_give_way"

MASKED, BARRIERS = {SHUFFLE, BALLOT, SYNC_LANES}, {SYNC_BLOCK, COUNT_IN_BLOCK}
HEAD_COUNTS = {ACTIVE_LANES, LANES_IN_STEP}
WAITS = {*MASKED, *BARRIERS, *HEAD_COUNTS, CATCH_UP, GIVE_WAY}
UNCACHED = "uncached"  # marks an access that threads of other blocks may be watching

_ADDRESSING = ("getelementptr", "addrspacecast")
_COPYING = ("bitcast", "extractvalue", "freeze", "zext", "sext", "trunc", "inttoptr", "ptrtoint")


def add_implied_waits(routine: Routine, polling_callees: Container[str]) -> None:
    """Lanes reach volatile memory in step, and a thread that spins lets the others run."""
    definitions = routine.definitions()
    for block in routine.blocks.values():
        in_step = False
        for access in [i for i in block if i.callee in WAITS or i.is_watched]:
            spaces = _spaces(definitions, access.operands[-1]) if access.is_watched else set()
            if spaces & {layout.GLOBAL, layout.GENERIC}:
                access.words.append(UNCACHED)
            if access.callee:
                in_step = False
            elif spaces != {layout.PRIVATE} and "volatile" in access.words and not in_step:
                block.insert(block.index(access), Instruction("call", callee=CATCH_UP))
                in_step = True
    if not any(is_poll(i) or i.callee in polling_callees for i in routine.instructions()):
        return
    dependence, barriers = Dependence(routine), blocks_calling(routine, BARRIERS)
    for header, latch in dependence.flow.latches.items():
        body = dependence.flow.loops[header]
        polls = _polls(definitions, [i for label in body for i in routine.blocks[label]], polling_callees)
        if (
            polls
            and dependence.flow.can_repeat(header, barriers)
            and _awaits(dependence, definitions, body, polls)
        ):
            routine.blocks[latch].insert(-1, Instruction("call", callee=GIVE_WAY))


def is_poll(instruction: Instruction) -> bool:
    return instruction.is_watched or instruction.opcode in ("atomicrmw", "cmpxchg", "fence")


def needs_scheduling(kernel: Routine) -> bool:
    """False if all of a block provably reaches each barrier, and all that a mask can name the same call."""
    if blocks_calling(kernel, {GIVE_WAY}):
        return True
    barriers, masked = blocks_calling(kernel, BARRIERS), blocks_calling(kernel, MASKED)
    if not barriers and not masked:
        return False
    dependence = Dependence(kernel)
    personal = [instruction.result for instruction in kernel.instructions() if _is_personal(instruction)]
    personal += [
        str(p.value) for p in kernel.parameters if p.by_value and _may_change(dependence, str(p.value))
    ]
    if barriers:
        of_warps = [i.result for i in kernel.instructions() if i.callee in (SHUFFLE, BALLOT, *HEAD_COUNTS)]
        _, branches = dependence.spread(
            personal + of_warps, kernel.blocks, lambda instruction, _: instruction.callee != COUNT_IN_BLOCK
        )
        if any(dependence.arms(branch) & barriers for branch in branches):
            return True
    return bool(masked) and _lanes_can_miss(kernel, dependence, personal)


def _lanes_can_miss(kernel: Routine, dependence: Dependence, personal: list[str]) -> bool:
    """Lanes may part, if those on one side end or reach a barrier before they call anything with a mask."""
    flow = dependence.flow
    first_waits = {
        label: next((i.callee for i in block if i.callee in MASKED or i.callee in BARRIERS), None)
        for label, block in kernel.blocks.items()
    }
    waiting = {label for label, callee in first_waits.items() if callee}
    masked = blocks_calling(kernel, MASKED)

    def calls_with_mask(start: str) -> bool:
        return any(first_waits[label] in MASKED for label in flow.reach([start], waiting))

    _, branches = dependence.spread(personal, kernel.blocks, _varies_in_warp)
    return any(
        dependence.arms(branch) & masked and all(map(calls_with_mask, flow.successors[branch]))
        for branch in branches
    )


def _varies_in_warp(instruction: Instruction, name: str) -> bool:
    if instruction.callee in (SHUFFLE, BALLOT):  # with the mask and the lane, but not with what is sent
        return any(operand.value == name for operand in instruction.operands[::2])
    return instruction.callee != COUNT_IN_BLOCK


def _is_personal(instruction: Instruction) -> bool:
    """Whether threads can get different results from the same operands."""
    if instruction.opcode == "alloca" or is_poll(instruction):
        return True
    return any(
        name in instruction.callee for name in ("InvocationId", "__spirv_Atomic", "gpuabstract_")
    ) and not (instruction.callee in WAITS or instruction.callee == "@gpuabstract_grid")


def _may_change(dependence: Dependence, pointer: str) -> bool:
    """Whether anything but reading is done with a struct that is a parameter."""
    for _, use in dependence.uses[pointer]:
        is_copied = use.callee.startswith("@llvm.memcpy") and use.operands[0].value != pointer
        if (
            _may_change(dependence, use.result)
            if use.opcode in _ADDRESSING
            else not (use.opcode == "load" or is_copied)
        ):
            return True
    return False


def _polls(
    definitions: Mapping[str, Instruction], loop: list[Instruction], callees: Container[str]
) -> list[str]:
    """The values through which a loop can see what other threads do meanwhile."""
    is_fenced = any(instruction.opcode == "fence" for instruction in loop)
    return [
        instruction.result
        for instruction in loop
        if instruction.result
        and (
            is_poll(instruction)
            or instruction.callee in callees
            or (is_fenced and instruction.opcode == "load")
        )
        and not _is_retry(definitions, instruction)
    ]


def _is_retry(definitions: Mapping[str, Instruction], swap: Instruction) -> bool:
    """A compare-and-swap that expects what it last found fails only if another thread has succeeded."""
    expected = origins(definitions, swap.operands[1], _COPYING) if swap.opcode == "cmpxchg" else []
    return any(operand.value == swap.result for operand in expected)


def _awaits(
    dependence: Dependence, definitions: Mapping[str, Instruction], body: set[str], polls: list[str]
) -> bool:
    """Whether the end of a loop can depend on its polls."""
    values, branches = dependence.spread(polls, body)
    stores = [
        use
        for name in values
        for label, use in dependence.uses[name]
        if use.opcode == "store" and label in body
    ]
    return any(
        not dependence.arms(branch) | {dependence.flow.joins.get(branch)} <= body for branch in branches
    ) or any(layout.PRIVATE in _spaces(definitions, store.operands[1]) for store in stores)


def _spaces(definitions: Mapping[str, Instruction], pointer: Operand) -> set[int]:
    return {origin.type.space for origin in origins(definitions, pointer, _ADDRESSING)}


def blocks_calling(routine: Routine, callees: Container[str]) -> set[str]:
    return {label for label, block in routine.blocks.items() if any(i.callee in callees for i in block)}
