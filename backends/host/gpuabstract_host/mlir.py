"""Compiles MLIR's kernels for the CPU, which MLIR has no target for."""

import functools
import os
import re

from gpuabstract.compiler import Request, mlir, nvvm
from gpuabstract.errors import CompileError
from gpuabstract_host import architectures
from gpuabstract_host.compiler import HostCompiler

# One system thread runs a whole block.
_SHARED = "thread_local(localdynamic) addrspace(3) global"


def target(architecture: str) -> mlir.MlirTarget:
    if architecture not in architectures.KNOWN:
        known = ", ".join(architectures.KNOWN)
        raise CompileError(f"the host backend compiles for {known}, not for {architecture!r}")
    return mlir.MlirTarget(nvvm.PASSES, nvvm.ATTRIBUTE, functools.partial(_compile, architecture))


def _compile(architecture: str, llvm_ir: str) -> bytes:
    adapted = nvvm.adapt(llvm_ir)
    compiler = HostCompiler(_to_assembly(adapted.llvm_ir, architecture))
    return adapted.rename(compiler.compile(Request(adapted.source, "the MLIR program", architecture)))


def _to_assembly(llvm_ir: str, architecture: str) -> str:
    # Shared memory of no size is the launch's.
    llvm_ir = re.sub(
        r"\w+ addrspace\(3\) global (\[0 x \w+\]) \w+", rf"external hidden {_SHARED} \1", llvm_ir
    )
    llvm_ir = re.sub(r"(?<=\w )addrspace\(3\) global", _SHARED, llvm_ir)
    triple = f"-mtriple={architectures.family(architecture)}-linux-gnu"
    passes = "-passes=internalize,default<O3>", f"-internalize-public-api-list={nvvm.ENTRIES}"
    llvm_ir = os.fsdecode(mlir.run("opt", "-S", triple, *passes, text=llvm_ir))
    options = "-relocation-model=pic", "-function-sections", "-data-sections", "-no-integrated-as"
    assembly = os.fsdecode(mlir.run("llc", triple, *options, text=llvm_ir))
    # It joins the C++ compiler's assembly, which has labels of the same names.
    return re.sub(r'("(?:[^"\\\n]|\\.)*")|(?<!\w)\.L', lambda found: found[1] or ".Lmlir", assembly)
