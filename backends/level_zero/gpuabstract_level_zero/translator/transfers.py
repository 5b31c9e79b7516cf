"""Translates memcpy, memmove and memset."""

import math
from collections.abc import Callable

from gpuabstract_level_zero.spirv import grammar
from gpuabstract_level_zero.translator import layout
from gpuabstract_level_zero.translator.code import Code, Translation
from gpuabstract_level_zero.translator.instructions import Instruction
from gpuabstract_level_zero.translator.layout import BOOL, BYTE, LONG

_LARGEST_STORE = 1024


def _copy(code: Code, call: Instruction) -> None:
    target, source, size, volatile = call.operands
    if size.value != 0:
        access = grammar.ALIGNED | bool(volatile.value), min(target.alignment, source.alignment)
        code.out.add("CopyMemorySized", *map(code.value, (target, source, size)), *access)


def _move(code: Code, call: Instruction) -> None:
    target, source, size, _ = call.operands
    to, origin = code.generic(target), code.generic(source)
    count, byte = code.resized(size, LONG, signed=False), code.writer.type(BYTE)
    last = code.emit("ISub", LONG, count, code.writer.constant(LONG, 1))
    upwards = code.emit("ULessThan", BOOL, *(code.emit("ConvertPtrToU", LONG, end) for end in (to, origin)))

    def move_byte(step: int) -> None:
        index = code.emit("Select", LONG, upwards, step, code.emit("ISub", LONG, last, step))
        value = code.load(code.advanced(origin, layout.GENERIC, BYTE, index), layout.GENERIC, byte, 1)
        code.store(code.advanced(to, layout.GENERIC, BYTE, index), layout.GENERIC, byte, value, 1)

    _count_to(code, count, move_byte)


def _fill(code: Code, call: Instruction) -> None:
    target, byte, size, _ = call.operands
    writer, start, space = code.writer, code.value(target), target.type.space
    if isinstance(size.value, int):
        unit = layout.integer(8 * math.gcd(size.value, target.alignment, 4))
        if byte.value == 0 and 0 < size.value <= _LARGEST_STORE:
            kind = writer.array(unit, size.value)
            code.store(start, space, kind, writer.declare("ConstantNull", kind), target.alignment)
            return
        count = writer.constant(LONG, size.value // unit.size)
    else:
        unit, count = BYTE, code.resized(size, LONG, signed=False)
    value = code.emit("IMul", unit, code.resized(byte, unit, signed=False), writer.constant(unit, 0x01010101))
    kind = writer.type(unit)
    _count_to(
        code, count, lambda n: code.store(code.advanced(start, space, unit, n), space, kind, value, unit.size)
    )


def _count_to(code: Code, count: int, body: Callable[[int], None]) -> None:
    zero, one = code.writer.constant(LONG, 0), code.writer.constant(LONG, 1)

    def step(index: int) -> tuple[int, int]:
        body(index)
        following = code.emit("IAdd", LONG, index, one)
        return following, code.emit("ULessThan", BOOL, following, count)

    with code.only_if(code.emit("INotEqual", BOOL, count, zero)):
        code.repeat(LONG, zero, step)


TRANSFERS: dict[str, Translation] = {"memcpy": _copy, "memmove": _move, "memset": _fill}
