"""Turns a kernel into a state machine, for what SPIR-V cannot say directly.

The kernel and its callees are cut at each wait and each call. One loop sends every thread to the piece where
it goes on, and then brings them all together in include/level_zero/support/scheduler.h, which decides whose
wait is over. Barriers and warp operations thus happen in one place, which threads that have ended reach too.
"""

from dataclasses import replace
from enum import IntEnum

from gpuabstract_level_zero.translator import layout, waits
from gpuabstract_level_zero.translator.builder import PRIVATE, Builder, branch, jump
from gpuabstract_level_zero.translator.call_graph import CallGraph
from gpuabstract_level_zero.translator.instructions import INDIRECT, Instruction, Operand
from gpuabstract_level_zero.translator.layout import BOOL, WORD
from gpuabstract_level_zero.translator.program import Program
from gpuabstract_level_zero.translator.routines import (
    BAD_CALL,
    STACK_OVERFLOW,
    Block,
    Flow,
    Routine,
    fault,
    number,
    phis,
)
from gpuabstract_level_zero.translator.slots import Slot, keep_in_slots, load, store

RECURSION_BYTES = 8 << 10  # of stack, beyond one frame of each function

_FRAME_ALIGNMENT = 16
_NEXT_ROUND = "@gpuabstract_next_round"  # a pause that waits for nothing
_HEAD, _MEETING = "head", "meeting"


# As in scheduler.h
class Wait(IntEnum):
    NOTHING, MASK, CATCH_UP, IN_STEP, BARRIER, OTHERS, ENDED = range(7)


_FIELDS = ("wait", "site", "mask", "word", "source", "turn")
_VOTE = 32
# What each call waits for, and the fields that its operands go into.
_PAUSES = {
    waits.SHUFFLE: (Wait.MASK, "mask word source"),
    waits.BALLOT: (Wait.MASK, "mask word"),
    waits.SYNC_LANES: (Wait.MASK, "mask"),
    waits.ACTIVE_LANES: (Wait.CATCH_UP, ""),
    waits.LANES_IN_STEP: (Wait.IN_STEP, ""),
    waits.CATCH_UP: (Wait.CATCH_UP, ""),
    waits.SYNC_BLOCK: (Wait.BARRIER, ""),
    waits.COUNT_IN_BLOCK: (Wait.BARRIER, "word"),
    waits.GIVE_WAY: (Wait.OTHERS, ""),
    _NEXT_ROUND: (Wait.NOTHING, ""),
}


class Machine:
    def __init__(self, program: Program, graph: CallGraph) -> None:
        self._program = program
        self._graph = graph
        self._callees = {instruction.callee for instruction in graph.instructions()}
        self._meets = not self._callees.isdisjoint(waits.WAITS)
        self._make = Builder()
        self._blocks: dict[str, Block] = {}
        self._sites: dict[int, str] = {}  # where a thread goes on, by its number
        self._thread = self._make.allocate(layout.array(WORD, len(_FIELDS)))
        self._fields = {
            name: self._make.offset(self._thread, number(4 * n), self._make.start)
            for n, name in enumerate(_FIELDS)
        }
        self._stack = Operand(PRIVATE, "% stack")
        self._stack_bytes, self._stack_alignment = 0, _FRAME_ALIGNMENT

    def build(self) -> Routine:
        (_, kernel), *callees = self._graph.routines.items()
        self._sites[1] = next(iter(kernel.blocks))
        self._hoist_addresses(kernel)
        resumptions = self._cut(kernel)
        keep_in_slots(kernel, resumptions, lambda slot, _: self._make.variable(slot[0], slot[1]))
        self._add(kernel, resumptions, returning=None)
        checks = [self._add_callee(name, routine) for name, routine in callees]
        if callees:
            self._stack_bytes += RECURSION_BYTES * self._graph.is_recursive()
            memory = layout.array(layout.LONG, self._stack_bytes // 8)
            self._make.start.insert(
                0, Instruction("alloca", "% stack", memory, alignment=self._stack_alignment)
            )
            for check in checks:
                check.operands[1] = number(self._stack_bytes)
        self._make.start += self._setting(dict.fromkeys(_FIELDS, number(0)) | {"site": number(1)})
        self._add_loop()
        machine = Routine(
            kernel.result, kernel.parameters, {"start": [*self._make.start, jump(_HEAD)], **self._blocks}
        )
        machine.tidy()
        return machine

    # Cutting routines into pieces

    def _hoist_addresses(self, kernel: Routine) -> None:
        """The driver keeps a local variable in registers only if it can see where its address goes."""
        known = {str(parameter.value) for parameter in kernel.parameters}
        for block in kernel.blocks.values():
            for instruction in block:
                is_address = instruction.opcode in ("alloca", "getelementptr", "addrspacecast")
                if is_address and known.issuperset(instruction.names()):
                    known.add(instruction.result)
                    self._make.start.append(instruction)
            block[:] = [instruction for instruction in block if instruction.result not in known]

    def _is_pause(self, instruction: Instruction) -> bool:
        return instruction.callee in _PAUSES or self._graph.is_call(instruction)

    def _cut(self, routine: Routine) -> set[str]:
        """Returns the blocks that follow a pause. For now, the blocks before them still lead there."""
        flow = Flow(routine)
        pausing = {label for label, block in routine.blocks.items() if any(map(self._is_pause, block))}
        in_step = waits.blocks_calling(routine, {waits.LANES_IN_STEP})
        for header, latch in reversed(flow.latches.items()):
            # Else a lane could be a round ahead when it meets the others.
            if flow.loops[header] & in_step:
                routine.blocks[latch].insert(-1, Instruction("call", callee=waits.LANES_IN_STEP))
                pausing.add(latch)
            # Going on in the middle of a loop would give it a second way in, which crashes drivers.
            elif flow.loops[header] & pausing and flow.can_repeat(header, pausing):
                pause = waits.CATCH_UP if self._meets else _NEXT_ROUND
                routine.blocks[latch].insert(-1, Instruction("call", callee=pause))
                pausing.add(latch)
        pieces: dict[str, Block] = {}
        last_pieces = {}
        for label in flow.in_order():
            current = label
            piece = pieces[label] = []
            for instruction in routine.blocks[label]:
                if not self._is_pause(instruction):
                    piece.append(instruction)
                    continue
                site = len(self._sites) + 1
                current = self._sites[site] = self._make.name()
                split = self._wait if instruction.callee in _PAUSES else self._call
                before, after = split(instruction, number(site))
                piece += [*before, jump(current)]
                piece = pieces[current] = after
            last_pieces[label] = current
        for block in pieces.values():
            for phi in phis(block):
                phi.labels = [last_pieces[label] for label in phi.labels]
        resumptions = pieces.keys() - routine.blocks.keys()
        routine.blocks = pieces
        return resumptions

    def _wait(self, call: Instruction, site: Operand) -> tuple[Block, Block]:
        wait, names = _PAUSES[call.callee]
        fields = {"wait": number(wait), "site": site, "mask": number(0xFFFFFFFF), "source": number(_VOTE)}
        fields["word"] = number(call.callee in waits.HEAD_COUNTS)
        fields |= zip(names.split(), call.operands, strict=True)
        fence = (
            [Instruction("fence", words=['"subgroup"', "seq_cst"])] if call.callee == waits.SYNC_LANES else []
        )
        result = [load(call.result, WORD, self._fields["word"])] if call.result else []
        return [*fence, *self._setting(fields)], [*map(replace, fence), *result]

    def _call(self, call: Instruction, site: Operand) -> tuple[Block, Block]:
        """The site to return to is the first argument, and a function's address is the site of its start."""
        before: Block = []
        arguments = [site, *call.operands]
        if call.callee == INDIRECT:
            target = self._make.compute("ptrtoint", WORD, [arguments.pop()], before)
        else:
            target = number(self._program.function_addresses[call.callee[1:]])
        before += [
            store(value, self._make.variable(value.type, f"argument {n}"))
            for n, value in enumerate(arguments)
        ]
        after = (
            [load(call.result, call.type, self._make.variable(call.type, "result"))] if call.result else []
        )
        return before + self._setting({"site": target}), after

    def _add(self, routine: Routine, resumptions: set[str], returning: str | None) -> None:
        for label, block in routine.blocks.items():
            last = block[-1]
            if last.opcode == "ret" and returning:
                block[-1] = jump(returning)
            elif last.opcode in ("ret", "exit", "unreachable"):
                block[-1:] = self._ending()
            elif resumptions.intersection(last.labels):
                block[-1] = jump(_MEETING)
            self._blocks[label] = block

    # Callees keep their variables and slots in a frame, which ends at the stack's top.

    def _add_callee(self, name: str, routine: Routine) -> Instruction:
        """Returns the comparison that needs the size of the stack."""
        top, size, offsets = self._make.variable(WORD, "top"), 0, dict[object, int]()

        def reserve(key: object, length: int, alignment: int, block: Block, result: str = "") -> Operand:
            nonlocal size
            if key not in offsets:
                size += length + max(alignment - _FRAME_ALIGNMENT, 0)
                size += -size % min(alignment, _FRAME_ALIGNMENT)
                offsets[key] = size
            place = self._make.compute(
                "sub", WORD, [self._make.load(top, block), number(offsets[key])], block
            )
            if alignment > _FRAME_ALIGNMENT:
                place = self._make.compute("add", WORD, [place, number(alignment - 1)], block)
                place = self._make.compute("and", WORD, [place, number(-alignment)], block)
                self._stack_alignment = max(self._stack_alignment, alignment)
            return self._make.offset(self._stack, place, block, result)

        def locate(slot: Slot, block: Block) -> Operand:
            return reserve(slot, slot[0].size, slot[0].alignment, block)

        entry = next(iter(routine.blocks))
        link, start = Operand(WORD, self._make.name()), Block()
        for n, (kind, value, alignment, by_value) in enumerate([link, *routine.parameters]):
            given = Operand(kind, self._make.name() if by_value else value, alignment)
            start.append(load(str(given.value), kind, self._make.variable(kind, f"argument {n}")))
            if by_value:
                copy = reserve(value, by_value.size, max(alignment, by_value.alignment), start, str(value))
                operands = [copy, given, Operand(layout.LONG, by_value.size), Operand(BOOL, 0)]
                start.append(Instruction("call", operands=operands, callee="@llvm.memcpy"))
        for made in routine.blocks[entry]:
            if made.opcode == "alloca" and not made.operands:
                reserve(made.result, made.type.size, made.alignment, start, made.result)
            else:
                start.append(made)
        routine.blocks[entry] = start
        for block in routine.blocks.values():
            if block[-1].opcode == "ret":
                results = [
                    store(value, self._make.variable(value.type, "result")) for value in block[-1].operands
                ]
                block[-1:] = [*results, *self._setting({"site": link}), Instruction("ret")]
        resumptions = self._cut(routine)
        keep_in_slots(routine, resumptions, locate)

        size += -size % _FRAME_ALIGNMENT or _FRAME_ALIGNMENT * (not size)
        self._stack_bytes += size
        leaving, entering, check_label, full_label = (
            self._make.name(),
            Block(),
            self._make.name(),
            self._make.name(),
        )
        self._blocks[leaving] = popping = Block()
        popping += [
            store(
                self._make.compute("sub", WORD, [self._make.load(top, popping), number(size)], popping), top
            )
        ]
        popping.append(jump(_MEETING))
        self._add(routine, resumptions, returning=leaving)
        raised = self._make.compute("add", WORD, [self._make.load(top, entering), number(size)], entering)
        check, branch = self._make.choosing(raised, "ule", 0, entry, full_label)
        self._blocks[check_label] = [*entering, store(raised, top), check, branch]
        self._blocks[full_label] = self._failing(STACK_OVERFLOW)
        self._sites[self._program.function_addresses[name[1:]]] = check_label
        return check

    # The loop

    def _add_loop(self) -> None:
        head = self._blocks[_HEAD] = Block()
        wait, site = (self._make.load(self._fields[name], head) for name in ("wait", "site"))
        if self._meets:  # a driver that could copy this block would make a loop with several ways in
            head.append(Instruction("call", self._make.name(), WORD, [site], callee="@gpuabstract_obscure"))
            site = Operand(WORD, head[-1].result)
        dispatch = self._dispatch(site, sorted(self._sites))
        head += self._make.choosing(wait, "eq", Wait.NOTHING, dispatch, _MEETING if self._meets else "end")
        self._blocks["end"] = [Instruction("ret")]
        if INDIRECT in self._callees:
            self._blocks["nowhere"] = self._failing(BAD_CALL)
        if not self._meets:
            self._blocks[_MEETING] = [jump(_HEAD)]
            return
        thread = self._make.compute(
            "addrspacecast", layout.pointer(layout.GENERIC), [self._thread], self._make.start
        )
        in_block = not self._callees.isdisjoint({*waits.BARRIERS, waits.GIVE_WAY})
        if in_block:
            self._make.start.append(Instruction("call", callee="@gpuabstract_start_block"))
        for label, scope, otherwise in (
            (_MEETING, "warp", "block" if in_block else "end"),
            ("block", "block", "end"),
        ):
            call = Instruction(
                "call", self._make.name(), BOOL, [thread], callee=f"@gpuabstract_meet_in_{scope}"
            )
            self._blocks[label] = [call, branch(Operand(BOOL, call.result), _HEAD, otherwise)]

    def _dispatch(self, site: Operand, numbers: list[int]) -> str:
        """The label of a binary search for the site."""
        label, half = self._make.name(), len(numbers) // 2
        if half:
            below, above = self._dispatch(site, numbers[:half]), self._dispatch(site, numbers[half:])
            self._blocks[label] = self._make.choosing(site, "ult", numbers[half], below, above)
        elif INDIRECT in self._callees:
            self._blocks[label] = self._make.choosing(
                site, "eq", numbers[0], self._sites[numbers[0]], "nowhere"
            )
        else:
            return self._sites[numbers[0]]
        return label

    def _ending(self) -> Block:
        return [*self._setting({"wait": number(Wait.ENDED), "word": number(0)}), jump(_MEETING)]

    def _failing(self, cause: int) -> Block:
        return [*fault(number(cause))[:-1], *self._ending()]

    def _setting(self, fields: dict[str, Operand]) -> Block:
        return [store(value, self._fields[name]) for name, value in fields.items()]
