"""Builds the MLIR programs that the tests run.

For a machine with no MLIR, `python tests/mlir_programs.py BACKEND FOLDER [ARCHITECTURE]` fills a folder on
another, and RIG_MLIR_PROGRAMS names it.
"""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import gpuabstract as gpu
from gpuabstract import mgpu
from gpuabstract.compiler import mlir

EXAMPLES = Path(__file__).parent.parent / "examples" / "mlir"
KINDS = Path(__file__).parent / "common" / "programs" / "kinds.mlir"


def build_all(backend, folder, architecture=None):
    Path(folder).mkdir(exist_ok=True)
    for source in (*EXAMPLES.glob("*.mlir"), KINDS):
        mgpu.build(source, Path(folder, f"{source.stem}.so"), backend, architecture)
    return folder


def built(tmp_path_factory, backend):
    if ready := os.environ.get("RIG_MLIR_PROGRAMS"):
        return Path(ready)
    need_tools()
    folder = tmp_path_factory.getbasetemp() / f"mlir-{backend}"  # once for all test files
    return folder if (folder / "kinds.so").exists() else build_all(backend, folder)


def need_tools():
    try:
        mlir.find_mlir_opt()
    except gpu.NotConfiguredError:
        pytest.skip("MLIR is not installed, as it is under tests/rigs/run")


def build_by_hand(source, passes, folder):
    """With one of MLIR's own pipelines, as docs/mgpu.md shows. The source is put beside the library."""
    need_tools()
    library, code = folder / f"{source.stem}.so", folder / f"{source.stem}.o"
    lowered = mlir.run("mlir-opt", source, *passes).decode()
    llvm_ir = mlir.run("mlir-translate", "--mlir-to-llvmir", text=lowered).decode()
    mlir.run("llc", "-filetype=obj", "-relocation-model=pic", "-o", code, text=llvm_ir)
    subprocess.run(["cc", "-shared", code, "-o", library], check=True)
    library.with_suffix(".mlir").write_bytes(source.read_bytes())
    return library


if __name__ == "__main__":
    build_all(*sys.argv[1:])
