"""Translates the instructions that reserve, address, read and write memory."""

import math
from collections.abc import Iterator
from dataclasses import replace

from gpuabstract_level_zero.spirv import grammar
from gpuabstract_level_zero.translator import atomics, layout
from gpuabstract_level_zero.translator.code import Code, Translation, whole_integer
from gpuabstract_level_zero.translator.composites import members
from gpuabstract_level_zero.translator.instructions import Instruction, Operand, UntranslatableError
from gpuabstract_level_zero.translator.layout import BYTE, LONG
from gpuabstract_level_zero.translator.waits import UNCACHED

MAX_LOCAL_BYTES = 1 << 19  # CUDA's limit for a whole thread
VARIABLE_LENGTH = "the length of a local array must be a constant"


def _allocate(code: Code, instruction: Instruction) -> int:
    count = instruction.operands[0].value if instruction.operands else 1
    if not isinstance(count, int):
        raise UntranslatableError(VARIABLE_LENGTH)
    writer, unit, size = code.writer, instruction.type.unit, instruction.type.size * count
    if size > MAX_LOCAL_BYTES:
        raise UntranslatableError(f"a local variable has {size} bytes, and the limit is {MAX_LOCAL_BYTES}")
    kind, variable = writer.array(unit, size), writer.new_id()
    code.locals.add("Variable", writer.pointer(layout.PRIVATE, kind), variable, grammar.FUNCTION)
    writer.decorate(variable, grammar.ALIGNMENT, max(instruction.alignment, unit.size))
    return code.untyped(variable, layout.PRIVATE, kind)


def _address(code: Code, instruction: Instruction) -> int:
    base, *indices = instruction.operands
    pointer, outer = code.value(base), layout.array(instruction.type, 1)
    for index in indices:
        if isinstance(index.value, int):
            sign = 1 << index.type.bits - 1
            offset, inner = outer.member((index.value ^ sign) - sign)
            unit = outer.unit if offset % outer.unit.size == 0 else BYTE
            count = offset and code.writer.constant(LONG, offset // unit.size)
        else:
            inner, unit = outer.parts[0], outer.unit
            count = inner.size and code.resized(index, LONG, signed=True)
            if inner.size > unit.size:
                count = code.emit("IMul", LONG, count, code.writer.constant(LONG, inner.size // unit.size))
        if count:
            pointer = code.advanced(pointer, base.type.space, unit, count, "inbounds" in instruction.words)
        outer = inner
    return pointer


def _change_space(code: Code, instruction: Instruction) -> int:
    (source,), kind = instruction.operands, instruction.type
    if source.value == 0:
        return code.writer.constant(kind, 0)
    if isinstance(source.value, str) and source.value[1:] in code.variables.program.functions:
        return code.function_address(source.value, kind)
    value = code.generic(source)
    return value if kind.space == layout.GENERIC else code.emit("GenericCastToPtr", kind, value)


def _access(code: Code, instruction: Instruction) -> int | None:
    """SPIR-V's Volatile leaves a load to the L1 cache, and its atomics fail on some GPUs' host memory."""
    access = _load if instruction.opcode == "load" else _store
    if not instruction.is_watched:
        return access(code, instruction)
    is_uncached = UNCACHED in instruction.words and atomics.scope(instruction) < atomics.BLOCK
    with atomics.ordered(code, instruction):
        if is_uncached and access is _load:
            atomics.fence(code, atomics.scope(instruction), atomics.ACQUIRE | atomics.GLOBAL_MEMORY)
        result = access(
            code,
            replace(
                instruction, operands=[*instruction.operands[:-1], code.uncast(instruction.operands[-1])]
            ),
        )
        if is_uncached and access is _store:
            atomics.fence(code, atomics.scope(instruction), atomics.RELEASE | atomics.GLOBAL_MEMORY)
    return result


def _of_members(code: Code, access: Instruction, kind: layout.Type) -> Iterator[Instruction]:
    """The same access to each member of a composite, with its address as the only operand."""
    pointer = access.operands[-1]
    for offset, member in kind.members():
        address = code.compute("getelementptr", BYTE, pointer, Operand(LONG, offset))
        yield replace(access, type=member, operands=[address], alignment=math.gcd(access.alignment, offset))


def _load(code: Code, instruction: Instruction) -> int:
    (source,), kind, volatile = instruction.operands, instruction.type, instruction.is_watched
    space, result = source.type.space, code.writer.type(kind)
    if kind.is_composite:
        return code.emit(
            "CompositeConstruct", kind, *(_load(code, part) for part in _of_members(code, instruction, kind))
        )
    if kind.is_whole:
        return code.load(code.value(source), space, result, instruction.alignment, volatile)
    whole = whole_integer(kind)
    value = code.writer.constant(whole, 0)
    for place, shift in _bytes_of(code, source, kind):
        byte = code.load(place, space, code.writer.type(BYTE), 1, volatile)
        byte = byte if whole == BYTE else code.emit("UConvert", whole, byte)
        value = code.emit("BitwiseOr", whole, value, code.emit("ShiftLeftLogical", whole, byte, shift))
    return code.narrowed(value, kind)


def _store(code: Code, instruction: Instruction) -> None:
    (source, target), volatile = instruction.operands, instruction.is_watched
    space, kind = target.type.space, code.writer.type(source.type)
    if source.type.is_composite:
        for part, member in zip(
            _of_members(code, instruction, source.type), members(code, source), strict=True
        ):
            _store(code, replace(part, operands=[member, *part.operands]))
        return
    if source.type.is_whole:
        code.store(code.value(target), space, kind, code.value(source), instruction.alignment, volatile)
        return
    whole, value = whole_integer(source.type), code.widened(source, signed=False)
    for place, shift in _bytes_of(code, target, source.type):
        byte = code.emit("ShiftRightLogical", whole, value, shift)
        byte = byte if whole == BYTE else code.emit("UConvert", BYTE, byte)
        code.store(place, space, code.writer.type(BYTE), byte, 1, volatile)


def _bytes_of(code: Code, pointer: Operand, kind: layout.Type) -> list[tuple[int, int]]:
    """The address and the shift of each byte of an integer of odd width, which bit fields give."""
    start, constant = code.value(pointer), code.writer.constant
    return [
        (
            code.advanced(start, pointer.type.space, BYTE, constant(LONG, n)),
            constant(whole_integer(kind), 8 * n),
        )
        for n in range((kind.bits + 7) // 8)
    ]


TRANSLATIONS: dict[str, Translation] = {
    "alloca": _allocate,
    "getelementptr": _address,
    "addrspacecast": _change_space,
    "load": _access,
    "store": _access,
}
