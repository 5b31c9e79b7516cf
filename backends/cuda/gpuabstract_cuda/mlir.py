"""Compiles MLIR's kernels to PTX, through its NVVM dialect."""

import functools
import os
import re

from gpuabstract.compiler import mlir
from gpuabstract.errors import CompileError
from gpuabstract.plugin import Library

LIBDEVICE = Library(
    "NVIDIA's maths library",
    "LIBDEVICE",
    ["libdevice.10.bc"],
    [
        *(f"{{site}}/nvidia/{wheel}/nvvm/libdevice" for wheel in ("cu13", "cuda_nvcc")),
        *(f"{root}/nvvm/libdevice" for root in ("{CUDA_HOME}", "{CUDA_PATH}", "{CONDA_PREFIX}")),
        *(
            "/usr/local/cuda/nvvm/libdevice",
            "/usr/local/cuda-*/nvvm/libdevice",
            "/usr/lib/cuda/nvvm/libdevice",
        ),
    ],
    "Install gpuabstract's `cuda` extra or the CUDA toolkit",
)
_NEWEST = 121  # that LLVM 22 knows. Later GPUs run its PTX too.
_TRIPLE = "-mtriple=nvptx64-nvidia-cuda"


def target(architecture: str) -> mlir.MlirTarget:
    found = re.fullmatch(r"(?:sm|compute)_(\d+)([af]?)", architecture)
    if not found:
        raise CompileError(f'an architecture of NVIDIA\'s is such as "sm_90", not {architecture!r}')
    chip = f"sm_{min(int(found[1]), _NEWEST)}{found[2]}"
    passes = "convert-nvgpu-to-nvvm,convert-gpu-to-nvvm,convert-nvvm-to-llvm"
    return mlir.MlirTarget(passes, f'#nvvm.target<chip = "{chip}">', functools.partial(_compile, chip))


def _compile(chip: str, llvm_ir: str) -> bytes:
    if "@__nv_" in llvm_ir:
        linking = "-S", "--only-needed", "--internalize", "--suppress-warnings", "-", LIBDEVICE.find()
        llvm_ir = os.fsdecode(mlir.run("llvm-link", *linking, text=llvm_ir))
    llvm_ir = os.fsdecode(mlir.run("opt", "-S", "-O3", _TRIPLE, f"-mcpu={chip}", text=llvm_ir))
    return mlir.run("llc", "-O3", _TRIPLE, f"-mcpu={chip}", text=llvm_ir)
