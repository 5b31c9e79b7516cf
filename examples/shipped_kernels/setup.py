"""Compiles kernels.cu into the wheel, with no GPU. TARGETS="cuda:sm_90 host" pip wheel . builds for fewer."""

import os
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

import gpuabstract as gpu

# PTX (compute_75) serves each NVIDIA GPU that has no cubin here.
TARGETS = "cuda:sm_80,sm_90,compute_75 hip:gfx90a,gfx942,gfx1100 level_zero host:x86_64,x86_64_v3"


class BuildWithKernels(build_py):
    def run(self) -> None:
        super().run()
        package = Path("." if self.editable_mode else self.build_lib, "shipped_kernels")
        image = gpu.compile(Path("kernels.cu"), targets=os.environ.get("TARGETS", TARGETS).split())
        (package / "kernels.gpu").write_bytes(image)


setup(cmdclass={"build_py": BuildWithKernels})
