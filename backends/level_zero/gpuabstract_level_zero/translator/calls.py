"""Translates the calls that inlining leaves: LLVM's intrinsics, and the prelude's declarations."""

import re

from gpuabstract.compiler.symbols import demangle
from gpuabstract_level_zero.spirv import FAULT_ARGUMENT, GRID_ARGUMENT, HEAP_ARGUMENT, grammar
from gpuabstract_level_zero.translator import layout, memory, warps
from gpuabstract_level_zero.translator.code import Code
from gpuabstract_level_zero.translator.instructions import Instruction, UntranslatableError
from gpuabstract_level_zero.translator.intrinsics import INTRINSICS
from gpuabstract_level_zero.translator.printf import PRINTF, printf
from gpuabstract_level_zero.translator.program import symbol
from gpuabstract_level_zero.translator.routines import FAULT
from gpuabstract_level_zero.translator.transfers import TRANSFERS

_HIDDEN = {"@gpuabstract_grid": GRID_ARGUMENT, "@gpuabstract_heap": HEAP_ARGUMENT}
_HINTS = {"assume", "donothing", "invariant", "lifetime", "prefetch", "sideeffect", "stackrestore"}
# Intrinsics that OpenCL has under another name, or with fewer operands. Other real functions keep theirs.
_OPENCL_NAMES = {
    **{"fmuladd": "fma", "maxnum": "fmax", "minnum": "fmin", "nearbyint": "rint", "roundeven": "rint"},
    **{"smax": "s_max", "smin": "s_min", "umax": "u_max", "umin": "u_min", "abs": "s_abs"},
    **{"ctpop": "popcount", "ctlz": "clz", "cttz": "ctz", "powi": "pown"},
    **{"sadd": "s_add_sat", "uadd": "u_add_sat", "ssub": "s_sub_sat", "usub": "u_sub_sat"},
}
_SPIRV = re.compile(r"@_Z(\d+)(?=__spirv_)")


def call(code: Code, instruction: Instruction) -> int | None:
    callee = instruction.callee
    if callee.startswith("@llvm."):
        return _intrinsic(code, instruction, callee.split(".")[1])
    if mangled := _SPIRV.match(callee):
        return _spirv(code, instruction, callee[mangled.end() :][: int(mangled[1])].removeprefix("__spirv_"))
    if callee.startswith(PRINTF):
        return printf(code, instruction)
    if callee in warps.TRANSLATIONS:
        return warps.TRANSLATIONS[callee](code, instruction)
    if callee in _HIDDEN:
        return code.hidden_argument(_HIDDEN[callee])
    if callee == FAULT:
        word, cause = code.hidden_argument(FAULT_ARGUMENT), code.value(instruction.operands[0])
        code.store(word, layout.GLOBAL, code.writer.type(layout.WORD), cause, 4, volatile=True)
        return None
    if callee.startswith("@gpuabstract_") and (function := code.support(callee[1:])):
        code.built_ins |= function.built_ins
        code.uses_warps |= function.uses_warps
        return code.emit(
            "FunctionCall", instruction.type, function.id, *map(code.value, instruction.operands)
        )
    raise UntranslatableError(f"{demangle(symbol(callee[1:]))} has no definition")


def _intrinsic(code: Code, instruction: Instruction, name: str) -> int | None:
    kind = instruction.type
    if name in _HINTS:
        return None
    if name in TRANSFERS:
        return TRANSFERS[name](code, instruction)
    if name == "stacksave":
        raise UntranslatableError(memory.VARIABLE_LENGTH)
    if name in INTRINSICS and (result := INTRINSICS[name](code, instruction)):
        return code.value(result)
    function = _OPENCL_NAMES.get(name, name)
    is_number = kind.kind in ("integer", "real") and kind.is_whole and not kind.is_composite
    if function not in grammar.OPENCL_FUNCTIONS or not is_number:
        raise UntranslatableError(f"the builtin behind {instruction.callee[1:]} is not supported")
    values = [code.value(operand) for operand in instruction.operands if operand.type != layout.BOOL]
    return code.opencl(function, kind, *values)


def _spirv(code: Code, instruction: Instruction, name: str) -> int | None:
    writer, kind = code.writer, instruction.type
    values = list(map(code.value, instruction.operands))
    if name.startswith("ocl_") and name[4:] in grammar.OPENCL_FUNCTIONS:
        return code.opencl(name[4:], kind, *values)
    if (built_in := name.removeprefix("BuiltIn")) in grammar.BUILT_INS:
        whole = writer.declare("TypeVector", writer.type(kind), 3) if values else writer.type(kind)
        variable = writer.built_in(built_in, whole)
        code.built_ins.add(variable)
        loaded, axes = code.emit("Load", whole, variable), [operand.value for operand in instruction.operands]
        return (
            code.emit("CompositeExtract", kind, loaded, axes[0])
            if axes and isinstance(axes[0], int)
            else loaded
        )
    if name in ("AtomicLoad", "AtomicIAdd"):  # on words of global memory, where no thread needs to give way
        if kind.bits == 64:
            writer.capabilities.add("Int64Atomics")
        pointer = code.uncast(instruction.operands[0])
        return code.emit(
            name, kind, code.typed(code.value(pointer), pointer.type.space, writer.type(kind)), *values[1:]
        )
    raise UntranslatableError(f"__spirv_{name} has no definition")
