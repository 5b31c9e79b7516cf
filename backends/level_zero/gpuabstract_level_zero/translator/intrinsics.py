"""The intrinsics of LLVM that OpenCL has no function for, or none for these types."""

import math
import struct
from collections.abc import Callable

from gpuabstract_level_zero.translator import layout
from gpuabstract_level_zero.translator.code import Code
from gpuabstract_level_zero.translator.composites import composed, halves, joined
from gpuabstract_level_zero.translator.instructions import Instruction, Operand
from gpuabstract_level_zero.translator.layout import BOOL, LONG, Type


def _real(kind: Type, value: float) -> Operand:
    return Operand(kind, int.from_bytes(struct.pack(">f" if kind.bits == 32 else ">d", value)))


def _integer(kind: Type, value: int) -> Operand:
    return Operand(kind, value % (1 << kind.bits))


def _saturate(code: Code, call: Instruction) -> Operand:
    """SPIR-V's own decoration for this is one that drivers ignore."""
    (real,), kind, signed = call.operands, call.type, "fptosi" in call.callee
    if real.type.bits < 32:
        real = code.compute("fpext", layout.real(32), real)
    end = 1 << kind.bits - signed
    first = -end if signed else 0
    result = (
        _truncate_wide(code, real, kind)
        if kind.is_composite
        else code.compute("fptosi" if signed else "fptoui", kind, real)
    )
    beyond = math.inf if end >> 128 and real.type.bits == 32 else end
    for predicate, bound, limit in (("olt", first, first), ("oge", beyond, end - 1), ("uno", 0, 0)):
        is_outside = code.compute("fcmp", real.type, real, _real(real.type, bound), words=predicate)
        result = code.compute("select", kind, is_outside, _integer(kind, limit), result)
    return result


def _truncate_wide(code: Code, real: Operand, kind: Type) -> Operand:
    reals = real.type
    size = code.compute("call", reals, real, callee="@llvm.fabs")
    high = code.compute("fptoui", LONG, code.compute("fmul", reals, size, _real(reals, 2.0**-64)))
    taken = code.compute("fmul", reals, code.compute("uitofp", reals, high), _real(reals, 2.0**64))
    whole = joined(code, kind, code.compute("fptoui", LONG, code.compute("fsub", reals, size, taken)), high)
    is_negative = code.compute("fcmp", reals, real, Operand(reals, 0), words="olt")
    return code.compute(
        "select", kind, is_negative, code.compute("sub", kind, Operand(kind, 0), whole), whole
    )


def _with_overflow(code: Code, call: Instruction) -> Operand | None:
    name, variant = call.callee.split(".")[1:3]
    (a, b), signed, opcode = call.operands, name[0] == "s", name[1:]
    kind = a.type
    if variant != "with" or (opcode == "mul" and kind.bits > 65):
        return None
    result = code.compute(opcode, kind, a, b)
    if opcode == "mul":
        wide, extend = layout.integer(64 if kind.bits <= 32 else 128), "sext" if signed else "zext"
        exact = code.compute("mul", wide, *(code.compute(extend, wide, operand) for operand in (a, b)))
        overflows = code.compute("icmp", wide, exact, code.compute(extend, wide, result), words="ne")
    elif signed:  # the result is on the wrong side of `a`
        is_lower = code.compute("icmp", kind, result, a, words="slt")
        should_be = code.compute("icmp", kind, b, Operand(kind, 0), words="slt" if opcode == "add" else "sgt")
        overflows = code.compute("xor", BOOL, is_lower, should_be)
    else:
        overflows = code.compute("icmp", kind, *((result, a) if opcode == "add" else (a, b)), words="ult")
    return composed(code, call.type, result, overflows)


def _reverse(code: Code, call: Instruction) -> Operand:
    """Swaps ever smaller neighbours, down to bytes or to bits."""
    kind, value, least = call.type, call.operands[0], 8 if "bswap" in call.callee else 1
    if not kind.is_whole or kind.bits.bit_count() != 1:
        whole = layout.integer(1 << (kind.bits - 1).bit_length())
        value = code.compute("call", whole, code.compute("zext", whole, value), callee=call.callee)
        return code.compute(
            "trunc", kind, code.compute("lshr", whole, value, Operand(whole, whole.bits - kind.bits))
        )
    width = kind.bits // 2
    while width >= least:
        mask, shift = Operand(kind, ((1 << kind.bits) - 1) // ((1 << width) + 1)), Operand(kind, width)
        down = code.compute("and", kind, code.compute("lshr", kind, value, shift), mask)
        value = code.compute(
            "or", kind, down, code.compute("shl", kind, code.compute("and", kind, value, mask), shift)
        )
        width //= 2
    return value


def _funnel(code: Code, call: Instruction) -> Operand:
    (high, low, count), kind, is_left = call.operands, call.type, "fshl" in call.callee
    along, against, kept, other = ("shl", "lshr", high, low) if is_left else ("lshr", "shl", low, high)
    count = code.compute("urem", kind, count, Operand(kind, kind.bits))
    rest = code.compute("sub", kind, Operand(kind, kind.bits - 1), count)
    entering = code.compute(against, kind, code.compute(against, kind, other, Operand(kind, 1)), rest)
    return code.compute("or", kind, code.compute(along, kind, kept, count), entering)


def _count_wide(code: Code, call: Instruction) -> Operand | None:
    """Counts the leading zeros, the trailing zeros or the ones of more than 64 bits."""
    kind, name = call.type, call.callee.split(".")[1]
    if not kind.is_composite or kind.kind != "integer" or (name == "cttz" and not kind.is_whole):
        return None
    near, far = halves(code, call.operands[0], False)[:: -1 if name == "ctlz" else 1]
    first, second = (code.compute("call", LONG, half, callee=call.callee) for half in (near, far))
    count = code.compute("add", LONG, first, second)
    if name != "ctpop":
        is_empty = code.compute("icmp", LONG, near, Operand(LONG, 0), words="eq")
        count = code.compute("select", LONG, is_empty, count, first)
        count = code.compute("sub", LONG, count, Operand(LONG, 128 - kind.bits))
    return code.compute("zext", kind, count)


def _classify(code: Code, call: Instruction) -> Operand:
    """The classes are ranges of a real's bits, and the second operand has a flag for each."""
    real, wanted = call.operands
    kind, fraction = layout.integer(real.type.bits), {16: 10, 32: 23, 64: 52}[real.type.bits]
    sign, normal = 1 << kind.bits - 1, 1 << fraction
    infinity, quiet = sign - normal, sign - normal // 2
    sizes = [(0, 0), (1, normal - 1), (normal, infinity - 1), (infinity, infinity)]
    ranges = [(0, infinity + 1, quiet - 1), (1, quiet, sign - 1)]
    ranges += [(flag, sign + low, sign + high) for flag, low, high in ranges]
    for step, (low, high) in enumerate(sizes):
        ranges += [(5 - step, sign + low, sign + high), (6 + step, low, high)]
    bits, result = code.compute("bitcast", kind, real), Operand(BOOL, 0)
    for flag, low, high in ranges:
        if isinstance(wanted.value, int) and wanted.value >> flag & 1:
            above = code.compute("sub", kind, bits, Operand(kind, low))
            result = code.compute(
                "or", BOOL, result, code.compute("icmp", kind, above, Operand(kind, high - low), words="ule")
            )
    return result


# Each returns None for a form that it leaves to others.
INTRINSICS: dict[str, Callable[[Code, Instruction], Operand | None]] = {
    **dict.fromkeys(("fptosi", "fptoui"), _saturate),
    **dict.fromkeys(("sadd", "uadd", "ssub", "usub", "smul", "umul"), _with_overflow),
    **dict.fromkeys(("bswap", "bitreverse"), _reverse),
    **dict.fromkeys(("fshl", "fshr"), _funnel),
    **dict.fromkeys(("ctlz", "cttz", "ctpop"), _count_wide),
    "is": _classify,
}
