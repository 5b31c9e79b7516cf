"""Translates the instructions on structs and arrays that are values, and on integers of 65 to 128 bits."""

from gpuabstract_level_zero.translator import layout
from gpuabstract_level_zero.translator.code import Code, Translation
from gpuabstract_level_zero.translator.instructions import Instruction, Operand, UntranslatableError
from gpuabstract_level_zero.translator.layout import BOOL, LONG, Type

Halves = tuple[Operand, Operand]  # the low and the high 64 bits

_ZERO = Operand(LONG, 0)


def members(code: Code, whole: Operand) -> list[Operand]:
    return [
        code.operand(kind, code.emit("CompositeExtract", kind, code.value(whole), index))
        for index, (_, kind) in enumerate(whole.type.members())
    ]


def composed(code: Code, kind: Type, *parts: Operand) -> Operand:
    return code.operand(kind, code.emit("CompositeConstruct", kind, *map(code.value, parts)))


def halves(code: Code, number: Operand, signed: bool) -> Halves:
    """Of any integer, extended to 128 bits."""
    extend = "sext" if signed else "zext"
    if number.type.is_composite:
        if number.type.kind != "integer":
            raise UntranslatableError("the compiler's vector types are not supported")
        low, high = members(code, number)
        return low, code.compute(extend, LONG, high)
    low = code.compute(extend, LONG, number)
    return low, code.compute("ashr", LONG, low, Operand(LONG, 63)) if signed else _ZERO


def joined(code: Code, kind: Type, low: Operand, high: Operand) -> Operand:
    """The reverse of `halves`."""
    if not kind.is_composite:
        return code.compute("trunc", kind, low)
    return composed(code, kind, low, code.compute("trunc", kind.members()[1][1], high))


def _extract(code: Code, instruction: Instruction) -> int:
    whole = code.value(instruction.operands[0])
    return code.emit("CompositeExtract", instruction.type, whole, *map(int, instruction.words))


def _insert(code: Code, instruction: Instruction) -> int:
    whole, part = map(code.value, instruction.operands)
    return code.emit("CompositeInsert", instruction.type, part, whole, *map(int, instruction.words))


def _select(code: Code, instruction: Instruction) -> int:
    condition, first, second = instruction.operands
    pairs = zip(members(code, first), members(code, second), strict=True)
    chosen = [code.compute("select", a.type, condition, a, b) for a, b in pairs]
    return code.value(composed(code, instruction.type, *chosen))


def _resize(code: Code, instruction: Instruction) -> int:
    number = halves(code, instruction.operands[0], instruction.opcode == "sext")
    return code.value(joined(code, instruction.type, *number))


def _arithmetic(code: Code, instruction: Instruction) -> int:
    opcode = instruction.opcode
    (a, a_high), (b, b_high) = (halves(code, operand, False) for operand in instruction.operands)
    low = code.compute(opcode, LONG, a, b)
    if opcode == "mul":
        high = code.operand(LONG, code.opencl("u_mul_hi", LONG, code.value(a), code.value(b)))
        for pair in ((a, b_high), (a_high, b)):
            high = code.compute("add", LONG, high, code.compute("mul", LONG, *pair))
    else:
        high = code.compute(opcode, LONG, a_high, b_high)
    if opcode in ("add", "sub"):
        carry = code.compute("icmp", LONG, *((low, a) if opcode == "add" else (a, b)), words="ult")
        high = code.compute(opcode, LONG, high, code.compute("zext", LONG, carry))
    return code.value(joined(code, instruction.type, low, high))


def _shift(code: Code, instruction: Instruction) -> int:
    """Bits leave one half, which is the high one unless they go left, and enter the other."""
    opcode, (number, count) = instruction.opcode, instruction.operands
    order = -1 if opcode == "shl" else 1
    entered, left = halves(code, number, opcode == "ashr")[::order]
    along, against = ("shl", "lshr") if opcode == "shl" else ("lshr", "shl")
    count, most = halves(code, count, False)[0], Operand(LONG, 63)
    short = code.compute("and", LONG, count, most)
    crossing = code.compute(against, LONG, left, Operand(LONG, 1))  # in two steps, neither of which is 64
    crossing = code.compute(against, LONG, crossing, code.compute("xor", LONG, short, most))
    mixed = code.compute("or", LONG, code.compute(along, LONG, entered, short), crossing)
    moved = code.compute(opcode, LONG, left, short)
    filling = code.compute("ashr", LONG, left, most) if opcode == "ashr" else _ZERO
    is_long = code.compute("icmp", LONG, count, most, words="ugt")
    result = [code.compute("select", LONG, is_long, *pair) for pair in ((moved, mixed), (filling, moved))]
    return code.value(joined(code, instruction.type, *result[::order]))


def _compare(code: Code, instruction: Instruction) -> int:
    predicate = instruction.words[-1]
    (a, a_high), (b, b_high) = (
        halves(code, operand, predicate[0] == "s") for operand in instruction.operands
    )
    tie = code.compute("icmp", LONG, a_high, b_high, words="eq")
    by_low = code.compute("icmp", LONG, a, b, words=predicate.replace("s", "u"))
    return code.value(
        code.compute("select", BOOL, tie, by_low, code.compute("icmp", LONG, a_high, b_high, words=predicate))
    )


def _to_pointer(code: Code, instruction: Instruction) -> int:
    return code.value(
        code.compute("inttoptr", instruction.type, halves(code, instruction.operands[0], False)[0])
    )


def _from_pointer(code: Code, instruction: Instruction) -> int:
    return code.value(
        joined(code, instruction.type, code.compute("ptrtoint", layout.LONG, *instruction.operands), _ZERO)
    )


TRANSLATIONS: dict[str, Translation] = {
    **{"extractvalue": _extract, "insertvalue": _insert, "select": _select, "icmp": _compare},
    **{"inttoptr": _to_pointer, "ptrtoint": _from_pointer},
    **dict.fromkeys(("trunc", "zext", "sext"), _resize),
    **dict.fromkeys(("add", "sub", "mul", "and", "or", "xor"), _arithmetic),
    **dict.fromkeys(("shl", "lshr", "ashr"), _shift),
    "bundle": lambda code, instruction: code.value(composed(code, instruction.type, *instruction.operands)),
    "freeze": lambda code, instruction: code.value(instruction.operands[0]),
}
