"""The host backend beside plain C++ loops and PoCL, on the same number of threads.

usage: python benchmarks/host.py [--rounds N]

For PoCL, install conda-forge's pocl-cpu and set OPENCL_LIBRARY to its libOpenCL.so.1 (and OCL_ICD_VENDORS
to its etc/OpenCL/vendors), or install the system's PoCL. Without it, that peer is left out.
"""

import argparse
import ctypes
import os
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

# Idle threads that spin would take the cores from whoever is measured next.
os.environ.update(OMP_WAIT_POLICY="passive", OPENBLAS_NUM_THREADS="1")

import numpy as np
from harness import OURS, Sampler, compare, loop
from host_pocl import Pocl, Unavailable

import gpuabstract as gpu
from gpuabstract_host.toolchain import find_compiler

HERE = Path(__file__).parent
ELEMENTS, SIDE, TILE = 1 << 24, 1024, 16


def timed(run: Callable[[], object]) -> Sampler:
    return loop("run()", {"run": run}, 1, int)


def build_loops() -> ctypes.CDLL:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "loops.so")
        flags = ["-O3", "-march=native", "-fopenmp", "-shared", "-fPIC"]
        subprocess.run([*find_compiler(), *flags, HERE / "host_loops.cpp", "-o", path], check=True)
        return ctypes.CDLL(path)


def compare_with_loop(
    stream: gpu.Stream,
    kernel: gpu.Kernel,
    plain: Callable[..., object],
    term: Callable[[np.ndarray], np.ndarray],
    rounds: int,
    remark: str = "no barriers",
) -> None:
    threads = stream.device.properties.compute_units
    values = np.random.default_rng(0).random(ELEMENTS, np.float32)
    # Both get the same kind of pages.
    x, ours, theirs = (stream.to_device(values) for _ in range(3))
    launch = kernel.bind(stream, *kernel.config(ELEMENTS), ELEMENTS, 0.5, x, ours)
    arguments = threads, ELEMENTS, ctypes.c_float(0.5), ctypes.c_void_p(x.ptr), ctypes.c_void_p(theirs.ptr)
    stream.synchronize()
    samplers = {
        OURS: timed(lambda: (launch(), stream.synchronize())),
        "C++ loop": timed(lambda: plain(*arguments)),
    }
    compare(f"{kernel.name} over {ELEMENTS} floats, {remark}", samplers, ["C++ loop"], 1.5, rounds, "ms")
    expected = values + (rounds + 1) * term(values)
    for result in (ours, theirs):
        np.testing.assert_allclose(stream.to_host(result), expected, rtol=1e-4)


def compare_product(stream: gpu.Stream, kernel: gpu.Kernel, rounds: int) -> None:
    a, b = np.random.default_rng(0).random((2, SIDE, SIDE), np.float32)
    out = stream.zeros(a.shape, np.float32)
    grid, block = (SIDE // TILE,) * 2, (TILE,) * 2
    launch = kernel.bind(stream, grid, block, SIDE, stream.to_device(a), stream.to_device(b), out)
    contestants = {OURS: lambda: (launch(), stream.synchronize())}
    results = [lambda: stream.to_host(out)]
    try:
        pocl = Pocl(stream.device.properties.compute_units)
    except Unavailable as reason:
        print(f"PoCL is left out: {reason}")
    else:
        buffers = [pocl.buffer(array) for array in (a, b, np.zeros_like(a))]
        source = (HERE / "host_product.cl").read_text()
        contestants[pocl.version] = pocl.runner(
            source, "product", a.shape, block, ctypes.c_int(SIDE), *buffers
        )
        results.append(lambda: pocl.read(buffers[2], a.shape, np.float32))
    work = f"Product of two {SIDE} x {SIDE} matrices, in tiles of {TILE} x {TILE}"
    samplers = {name: timed(run) for name, run in contestants.items()}
    compare(work, samplers, list(samplers)[1:], None, rounds, "ms")
    for result in results:
        np.testing.assert_allclose(result(), a @ b, rtol=1e-4)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "--rounds", type=int, default=9, help="of the product; the loops take five times as many"
    )
    rounds = max(parser.parse_args().rounds, 2)
    device = gpu.device("host")
    print(f"{device.properties.name}, {device.properties.compute_units} threads, {find_compiler()[0]}")
    module, loops = device.compile(HERE / "host_kernels.cu"), build_loops()
    terms = {"axpy": lambda x: 0.5 * x, "polynomial": lambda x: np.polyval(np.full(17, 0.5, np.float32), x)}
    with device.stream() as stream:
        for name, term in terms.items():
            compare_with_loop(stream, module.kernel(name), loops[name], term, 5 * rounds)
        mixed = device.compile(HERE / "host_kernels.cu", defines={"WITH_VOLATILE": 1}).kernel("axpy")
        compare_with_loop(stream, mixed, loops["axpy"], terms["axpy"], 5 * rounds, "beside a volatile kernel")
        compare_product(stream, module.kernel("product"), rounds)


if __name__ == "__main__":
    main()
