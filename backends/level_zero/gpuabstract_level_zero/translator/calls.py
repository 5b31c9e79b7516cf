"""Translates the calls that inlining leaves: LLVM's intrinsics, and the prelude's declarations."""

import re

from gpuabstract.compiler.symbols import demangle
from gpuabstract_level_zero.spirv import FAULT_ARGUMENT, GRID_ARGUMENT, HEAP_ARGUMENT, grammar
from gpuabstract_level_zero.translator import layout, memory
from gpuabstract_level_zero.translator.code import Code
from gpuabstract_level_zero.translator.printf import printf
from gpuabstract_level_zero.translator.program import symbol
from gpuabstract_level_zero.translator.syntax import Instruction, UntranslatableError
from gpuabstract_level_zero.translator.transfers import TRANSFERS
from gpuabstract_level_zero.translator.variables import INDIRECT_CALLS

FAULT = "@gpuabstract_fault"
# The functions that need a hidden argument. The last two return it.
HIDDEN = {FAULT: FAULT_ARGUMENT, "@gpuabstract_grid": GRID_ARGUMENT, "@gpuabstract_heap": HEAP_ARGUMENT}

_HINTS = {"assume", "donothing", "invariant", "lifetime", "prefetch", "sideeffect", "stackrestore"}
# Intrinsics that OpenCL has under another name, or with fewer operands. Other real functions keep theirs.
_OPENCL_NAMES = {
    **{"fmuladd": "fma", "maxnum": "fmax", "minnum": "fmin", "nearbyint": "rint", "roundeven": "rint"},
    **{"smax": "s_max", "smin": "s_min", "umax": "u_max", "umin": "u_min", "abs": "s_abs"},
    **{"ctpop": "popcount", "ctlz": "clz", "cttz": "ctz", "powi": "pown"},
}
_PRELUDE = re.compile(r"@_Z(\d+)(?=__spirv_|gpuabstract_printf)")


def call(code: Code, instruction: Instruction) -> int | None:
    callee = instruction.callee
    if not callee.startswith("@"):
        raise UntranslatableError(INDIRECT_CALLS)
    if callee.startswith("@llvm."):
        return _intrinsic(code, instruction, callee.split(".")[1])
    if mangled := _PRELUDE.match(callee):
        name = callee[mangled.end() :][: int(mangled[1])]
        if name == "gpuabstract_printf":
            return printf(code, instruction)
        return _spirv(code, instruction, name.removeprefix("__spirv_"))
    if callee == FAULT:
        word, cause = code.values[FAULT_ARGUMENT], code.value(instruction.operands[0])
        code.store(word, layout.GLOBAL, code.writer.type(layout.WORD), cause, 4, volatile=True)
    elif callee in HIDDEN:
        return code.values[HIDDEN[callee]]
    elif callee == "@gpuabstract_uses_warps":
        code.uses_warps = True
    else:
        raise UntranslatableError(f"{demangle(symbol(callee[1:]))} has no definition")
    return None


def _intrinsic(code: Code, instruction: Instruction, name: str) -> int | None:
    kind = instruction.type
    if name in _HINTS:
        return None
    if name in TRANSFERS:
        return TRANSFERS[name](code, instruction)
    if name == "stacksave":
        raise UntranslatableError(memory.VARIABLE_LENGTH)
    if name == "bswap":
        return _swap_bytes(code, kind, code.value(instruction.operands[0]))
    function = _OPENCL_NAMES.get(name, name)
    if function not in grammar.OPENCL_FUNCTIONS or kind.kind not in ("integer", "real") or not kind.is_whole:
        raise UntranslatableError(f"the builtin behind {instruction.callee[1:]} is not supported")
    values = [code.value(operand) for operand in instruction.operands if operand.type != layout.BOOL]
    return code.opencl(function, kind, *values)


def _swap_bytes(code: Code, kind: layout.Type, value: int) -> int:
    constant = code.writer.constant
    result = constant(kind, 0)
    for shift in range(0, kind.bits, 8):
        byte = code.emit("ShiftRightLogical", kind, value, constant(kind, shift))
        byte = code.emit("BitwiseAnd", kind, byte, constant(kind, 0xFF))
        byte = code.emit("ShiftLeftLogical", kind, byte, constant(kind, kind.bits - 8 - shift))
        result = code.emit("BitwiseOr", kind, result, byte)
    return result


def _spirv(code: Code, instruction: Instruction, name: str) -> int | None:
    writer, kind = code.writer, instruction.type
    values = list(map(code.value, instruction.operands))
    if name.startswith("ocl_") and name[4:] in grammar.OPENCL_FUNCTIONS:
        return code.opencl(name[4:], kind, *values)
    if (built_in := name.removeprefix("BuiltIn")) in grammar.BUILT_INS:
        whole = writer.declare("TypeVector", writer.type(kind), 3) if values else writer.type(kind)
        variable = code.variables.built_in(built_in, whole)
        code.built_ins.add(variable)
        loaded, axes = code.emit("Load", whole, variable), [operand.value for operand in instruction.operands]
        return (
            code.emit("CompositeExtract", kind, loaded, axes[0])
            if axes and isinstance(axes[0], int)
            else loaded
        )
    match name:
        case "ControlBarrier" | "MemoryBarrier":
            code.out.add(name, *values)
            return None
        case "GroupIAdd":
            writer.capabilities.add("Groups")
            return code.emit(name, kind, values[0], grammar.REDUCE, values[1])
        case "GroupNonUniformBallot":
            writer.capabilities |= {"GroupNonUniform", name}
            ballot = code.emit(name, writer.declare("TypeVector", writer.type(kind), 4), *values)
            return code.emit("CompositeExtract", kind, ballot, 0)
        case "SubgroupShuffleINTEL":
            writer.capabilities.add(name)
            writer.extensions.add("SPV_INTEL_subgroups")
            return code.emit(name, kind, *values)
        case _ if name.startswith("Atomic") and name in grammar.OPCODES:
            return _atomic(code, instruction, name, values[1:])
    raise UntranslatableError(f"__spirv_{name} has no definition")


def _atomic(code: Code, instruction: Instruction, name: str, values: list[int]) -> int:
    writer, kind, pointer = code.writer, instruction.type, instruction.operands[0]
    if kind.kind == "real":
        writer.capabilities.add(f"AtomicFloat{kind.bits}AddEXT")
        writer.extensions.add("SPV_EXT_shader_atomic_float_add")
    elif kind.bits == 64:
        writer.capabilities.add("Int64Atomics")
    # An atomic on a generic pointer tests at run time which memory it is in.
    pointer = code.uncast(pointer)
    return code.emit(
        name, kind, code.typed(code.value(pointer), pointer.type.space, writer.type(kind)), *values
    )
