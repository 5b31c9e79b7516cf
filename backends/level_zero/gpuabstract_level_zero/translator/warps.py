"""Translates the waits that all the threads concerned reach together.

A warp is a sub-group of 32, a size that every Intel GPU has.
Its lanes run in step, so a mask only selects results.
"""

from gpuabstract_level_zero.spirv import grammar
from gpuabstract_level_zero.translator import atomics, waits
from gpuabstract_level_zero.translator.code import Code, Translation
from gpuabstract_level_zero.translator.instructions import Instruction, Operand
from gpuabstract_level_zero.translator.layout import WORD
from gpuabstract_level_zero.translator.routines import number

# Arc GPUs miscompile the shuffle of a widened 16-bit number. With this bit flipped on the way, the driver's
# compiler sees 32 plain bits, wherever they came from.
_TOP_BIT = number(1 << 31)


def _require_warps(code: Code, _: Instruction | None = None) -> None:
    code.uses_warps = True


def _votes(code: Code, predicate: Operand) -> Operand:
    writer = code.writer
    _require_warps(code)
    writer.capabilities |= {"GroupNonUniform", "GroupNonUniformBallot"}
    vote = code.value(code.compute("icmp", WORD, predicate, number(0), words="ne"))
    four_words = writer.declare("TypeVector", writer.type(WORD), 4)
    ballot = code.emit("GroupNonUniformBallot", four_words, writer.constant(WORD, atomics.WARP), vote)
    return code.operand(WORD, code.emit("CompositeExtract", WORD, ballot, 0))


def _ballot(code: Code, call: Instruction) -> int:
    mask, predicate = call.operands
    return code.value(code.compute("and", WORD, _votes(code, predicate), mask))


def _shuffle(code: Code, call: Instruction) -> int:
    """A lane that is not there gives 0 on NVIDIA's GPUs, and sums over a last, partial warp count on that."""
    _, word, source = call.operands
    code.writer.capabilities.add("SubgroupShuffleINTEL")
    code.writer.extensions.add("SPV_INTEL_subgroups")
    present = code.compute(
        "and", WORD, code.compute("lshr", WORD, _votes(code, number(1)), source), number(1)
    )
    sent = code.value(code.compute("xor", WORD, word, _TOP_BIT))
    received = code.operand(WORD, code.emit("SubgroupShuffleINTEL", WORD, sent, code.value(source)))
    value = code.compute("xor", WORD, received, _TOP_BIT)
    return code.value(code.compute("and", WORD, value, code.compute("sub", WORD, number(0), present)))


def _barrier(code: Code, scope: int) -> None:
    words = (scope, scope, atomics.CONSISTENT | atomics.ALL_MEMORY)
    code.out.add("ControlBarrier", *(code.writer.constant(WORD, word) for word in words))


def _sync_lanes(code: Code, _: Instruction) -> None:
    _require_warps(code)
    _barrier(code, atomics.WARP)


def _count_in_block(code: Code, call: Instruction) -> int:
    _barrier(code, atomics.BLOCK)
    code.writer.capabilities.add("Groups")
    block = code.writer.constant(WORD, atomics.BLOCK)
    return code.emit("GroupIAdd", WORD, block, grammar.REDUCE, code.value(call.operands[0]))


TRANSLATIONS: dict[str, Translation] = {
    waits.SHUFFLE: _shuffle,
    waits.BALLOT: _ballot,
    waits.SYNC_LANES: _sync_lanes,
    **dict.fromkeys(waits.HEAD_COUNTS, lambda code, _: code.value(_votes(code, number(1)))),
    waits.CATCH_UP: _require_warps,
    waits.SYNC_BLOCK: lambda code, _: _barrier(code, atomics.BLOCK),
    waits.COUNT_IN_BLOCK: _count_in_block,
    "@gpuabstract_uses_warps": _require_warps,
}
