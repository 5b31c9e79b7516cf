"""Compiles MLIR's kernels to SPIR-V, with the same translator as CUDA C++.

The XeVM target of MLIR 22 cannot lower workgroup memory, gpu.all_reduce or cf.assert.
"""

import os
import re

from gpuabstract.compiler import Request, mlir, nvvm
from gpuabstract_level_zero.compiler import ClangCompiler

_GENERIC = "ptr addrspace(4)"
_VARIABLE = re.compile(r"^(@[\w.$]+) = ((?:\w+ )*?)(?=global |constant )", re.MULTILINE)
_EDITS = (
    (_VARIABLE.pattern, r"\1 = \2addrspace(1) "),
    (r"= alloca (.*), i\d+ (\d+),", r"= alloca [\2 x \1],"),
    (r"%(\w+) = (alloca .*)", rf"%own\1 = \2\n  %\1 = addrspacecast ptr %own\1 to {_GENERIC}"),
    (r"^(?:declare|define)(?: internal| private| hidden)*+(?!.*@llvm\.)", r"\g<0> spir_func"),
    (r"\bcall(?: (?:fast|nnan|ninf|nsz|arcp|contract|afn|reassoc))*+(?= .*@(?!llvm\.))", r"\g<0> spir_func"),
    (r"\w+ (addrspace\(3\) global \[0 x \w+\]) \w+", r"external \1"),  # of no size, it is the launch's
)


def _compile(llvm_ir: str) -> bytes:
    adapted = nvvm.adapt(llvm_ir)
    # Only a function with some attribute is marked for inlining later.
    passes = ["-passes=internalize,globaldce,forceattrs", "-force-attribute=nounwind"]
    passes.append(f"-internalize-public-api-list={nvvm.ENTRIES}")
    llvm_ir = os.fsdecode(mlir.run("opt", "-S", *passes, text=adapted.llvm_ir))
    compiler = ClangCompiler(_for_spirv(llvm_ir))
    request = Request(adapted.source, "the MLIR program", compiler.default_architecture())
    return adapted.rename(compiler.compile(request))


def _for_spirv(llvm_ir: str) -> str:
    """In SPIR-V, address space 0 is a thread's own memory, and functions have another calling convention."""
    variables = {name for name, _ in _VARIABLE.findall(llvm_ir)}

    def make_generic(word: re.Match[str]) -> str:
        if word[0] in variables and llvm_ir[word.start() - 1] != "\n":
            return f"addrspacecast (ptr addrspace(1) {word[0]} to {_GENERIC})"
        return _GENERIC if word[0] == "ptr" else word[0]

    text = re.sub(r'"[^"]*"|[@%][\w.$]+|\bptr\b(?! addrspace)', make_generic, llvm_ir)
    for pattern, replacement in _EDITS:
        text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
    return text


TARGET = mlir.MlirTarget(nvvm.PASSES, nvvm.ATTRIBUTE, _compile)
