"""Translates the instructions that compute one value from others."""

from gpuabstract_level_zero.translator import layout
from gpuabstract_level_zero.translator.code import Code, Translation, whole_integer
from gpuabstract_level_zero.translator.instructions import Instruction, Operand

_INTEGER = {
    **{"add": "IAdd", "sub": "ISub", "mul": "IMul", "udiv": "UDiv", "sdiv": "SDiv", "urem": "UMod"},
    **{"srem": "SRem", "and": "BitwiseAnd", "or": "BitwiseOr", "xor": "BitwiseXor"},
    **{"shl": "ShiftLeftLogical", "lshr": "ShiftRightLogical", "ashr": "ShiftRightArithmetic"},
}
_LOGICAL = {"and": "LogicalAnd", "or": "LogicalOr", "xor": "LogicalNotEqual"}
_DIRECT = {
    **{"fadd": "FAdd", "fsub": "FSub", "fmul": "FMul", "fdiv": "FDiv", "fneg": "FNegate"},
    **{"fpext": "FConvert", "fptrunc": "FConvert", "select": "Select"},
}
_RELATIONS = {
    **{"eq": "Equal", "ne": "NotEqual", "gt": "GreaterThan", "ge": "GreaterThanEqual"},
    **{"lt": "LessThan", "le": "LessThanEqual"},
}


def _direct(code: Code, instruction: Instruction) -> int:
    return code.emit(_DIRECT[instruction.opcode], instruction.type, *map(code.value, instruction.operands))


def _remainder(code: Code, instruction: Instruction) -> int:
    return code.opencl("fmod", instruction.type, *map(code.value, instruction.operands))


def _integer(code: Code, instruction: Instruction) -> int:
    opcode, kind = instruction.opcode, instruction.type
    if kind == layout.BOOL and opcode in _LOGICAL:
        return code.emit(_LOGICAL[opcode], kind, *map(code.value, instruction.operands))
    values = [code.widened(operand, opcode in ("sdiv", "srem", "ashr")) for operand in instruction.operands]
    return code.narrowed(code.emit(_INTEGER[opcode], whole_integer(kind), *values), kind)


def _compare_integers(code: Code, instruction: Instruction) -> int:
    predicate = instruction.words[-1]
    sign = predicate[:-2].upper() or "I"
    values = [_number(code, operand, sign == "S") for operand in instruction.operands]
    return code.emit(sign + _RELATIONS[predicate[-2:]], layout.BOOL, *values)


def _number(code: Code, operand: Operand, signed: bool) -> int:
    if operand.type.kind == "pointer":
        return code.emit("ConvertPtrToU", layout.LONG, code.value(operand))
    return code.widened(operand, signed)


def _compare_reals(code: Code, instruction: Instruction) -> int:
    predicate = instruction.words[-1]
    if predicate in ("true", "false"):
        return code.writer.constant(layout.BOOL, predicate == "true")
    name = {"ord": "Ordered", "uno": "Unordered"}.get(predicate)
    name = name or ("FOrd" if predicate[0] == "o" else "FUnord") + _RELATIONS[predicate[1:]]
    return code.emit(name, layout.BOOL, *map(code.value, instruction.operands))


def _cast(code: Code, instruction: Instruction) -> int:
    (source,), kind = instruction.operands, instruction.type
    signed = instruction.opcode in ("sext", "fptosi", "sitofp")
    letter = "S" if signed else "U"
    match instruction.opcode:
        case "trunc" | "zext" | "sext":
            return code.resized(source, kind, signed)
        case "sitofp" | "uitofp":
            return code.emit(f"Convert{letter}ToF", kind, code.widened(source, signed))
        case "fptosi" | "fptoui":
            return code.narrowed(
                code.emit(f"ConvertFTo{letter}", whole_integer(kind), code.value(source)), kind
            )
        case "ptrtoint" | "ptrtoaddr":
            return code.narrowed(code.emit("ConvertPtrToU", whole_integer(kind), code.value(source)), kind)
        case "inttoptr":
            return code.emit("ConvertUToPtr", kind, code.resized(source, layout.LONG, signed=False))
    return code.value(source) if source.type == kind else code.emit("Bitcast", kind, code.value(source))


TRANSLATIONS: dict[str, Translation] = {
    **dict.fromkeys(_DIRECT, _direct),
    **dict.fromkeys(_INTEGER, _integer),
    **dict.fromkeys(("trunc", "zext", "sext", "sitofp", "uitofp", "fptosi", "fptoui"), _cast),
    **dict.fromkeys(("ptrtoint", "ptrtoaddr", "inttoptr", "bitcast", "freeze"), _cast),
    "frem": _remainder,
    "icmp": _compare_integers,
    "fcmp": _compare_reals,
}
