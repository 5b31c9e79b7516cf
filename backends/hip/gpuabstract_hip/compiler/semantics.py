"""Gives CUDA's meaning to casts, shifts and inline assembly, where AMD's target has another."""

import functools
import re

from gpuabstract.compiler.symbols import demangle
from gpuabstract.errors import CompileError
from gpuabstract_hip.compiler.ir import Function, Module, symbol

_CAST = re.compile(r"@llvm\.(fpto[su]i)\.sat\.i(8|16|32|64)\.f(16|32|64)\(")
_REALS = {"16": "half", "32": "float", "64": "double"}
_SHIFT = re.compile(r"= (shl|lshr|ashr)(?: n[su]w)* i(32|64) ([^\s,]+), (%[\w.]+)")
_ASSEMBLY = re.compile(r'( asm (?:\w+ )*"([^"]*)", )"([^"]*)"')
_AMD_ASSEMBLY = re.compile(
    r"(\\0[9A]|\s)*;|.*(\b|\\0[9A])(v|s|ds|global|flat|buffer|tbuffer|scratch|image)_\w+([\s\\]|$)"
)


def convert_as_nvidia(module: Module) -> None:
    """A cast saturates at no fewer than 32 bits, and only a float's NaN becomes 0, and only in those 32."""
    casts = set()

    def rename(cast: re.Match[str]) -> str:
        casts.add(cast.groups())
        return "@gpuabstract.{}.{}.{}(".format(*cast.groups())

    for function in module.functions.values():
        function.body = _CAST.sub(rename, function.body)
    for operation, bits, real_bits in sorted(casts):
        width, real = max(int(bits), 32), _REALS[real_bits]
        intrinsic = f"i{width} @llvm.{operation}.sat.i{width}.f{real_bits}({real}"
        of_nan = -(1 << width - 1) if width == 64 or real == "double" else 0
        body = (
            f"  %limited = call {intrinsic} %x)\n"
            f"  %nan = fcmp uno {real} %x, 0.0\n"
            f"  %wide = select i1 %nan, i{width} {of_nan}, i{width} %limited\n"
            f"  %result = {'trunc' if int(bits) < width else 'bitcast'} i{width} %wide to i{bits}\n"
        )
        _define(module, f"gpuabstract.{operation}.{bits}.{real_bits}", f"i{bits}", f"{real} %x", body)
        if f"declare {intrinsic})" not in module.rest:
            module.rest += f"declare {intrinsic})\n"


def shift_as_nvidia(module: Module) -> None:
    """A shift by the width or more leaves no bits, as masks such as (1u << n) - 1 need. AMD's would wrap."""
    shifts = set()

    def replace(shift: re.Match[str]) -> str:
        operation, bits, value, count = shift.groups()
        shifts.add((operation, bits))
        return f"= call i{bits} @gpuabstract.{operation}.{bits}(i{bits} {value}, i{bits} {count})"

    for function in module.functions.values():
        if not function.name.startswith("__oc"):  # AMD's library
            function.body = _SHIFT.sub(replace, function.body)
    for operation, bits in sorted(shifts):
        kind = f"i{bits}"
        body = (
            f"  %low = and {kind} %count, {-1 if bits == '32' else 0xFFFFFFFF}\n"
            f"  %fits = icmp ult {kind} %low, {bits}\n"
            f"  %near = {operation} {kind} %x, %low\n"
            f"  %far = ashr {kind} {'%x' if operation == 'ashr' else 0}, {int(bits) - 1}\n"
            f"  %result = select i1 %fits, {kind} %near, {kind} %far\n"
        )
        _define(module, f"gpuabstract.{operation}.{bits}", kind, f"{kind} %x, {kind} %count", body)


def _define(module: Module, name: str, kind: str, parameters: str, body: str) -> None:
    body += f"  ret {kind} %result\n"
    module.functions[name] = Function(name, f"internal {kind} ", f"({parameters}) alwaysinline", body)


def check_assembly(module: Module, filename: str) -> None:
    """AMD's code generator can end the process over assembly that is not its own."""

    def check(function: Function, statement: re.Match[str]) -> str:
        start, text, constraints = statement.groups()
        if _AMD_ASSEMBLY.match(text):
            return statement[0]
        if not text.strip() and re.fullmatch(r"([=&,\drvsni]|~\{\w+\})*", constraints):
            # It only hides values from the optimiser. To AMD, "r" is one register for the whole wavefront.
            return start + '"' + re.sub(r"\br\b", "v", constraints) + '"'
        where = demangle(symbol(function.name), trusted=True)
        raise CompileError(
            f"{filename} is not portable: it uses inline PTX, which only the cuda backend has",
            f'{filename}: error: {where} has asm("{symbol(text)}"): put this under #if GPUABSTRACT_CUDA',
        )

    for function in module.functions.values():
        function.body = _ASSEMBLY.sub(functools.partial(check, function), function.body)
