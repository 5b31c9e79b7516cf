"""How many times longer a kernel takes on the host backend with GPUABSTRACT_CHECK=1.

usage: python benchmarks/checker.py [--rounds N] [KERNEL...]

A process is checked as a whole, so two of them take turns. GPUABSTRACT_CXX chooses the compiler.
"""

import argparse
import multiprocessing
import os
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

import numpy as np
from harness import measure

import gpuabstract as gpu

TILE, DEGREE, TAPS, ROW_ITEMS, STRING_BYTES = 16, 8, 7, 8, 64
DENSE_PRODUCTS = ("plain_product", "product")
KERNELS = (
    *("axpy", "polynomial", "horner", "filter", "strided_copy", "vector_copy", "invert", "mask", "threshold"),
    *("look_up", "gather", "scatter", "hashed_gather", "find_any", "sparse_product", "copy_strings"),
    *("row_sums", "atomic_sum", "serial_sum", "clip_rows", "copy_and_count", "blur", "stencil"),
    *("plain_product", "product", "transpose", "reduction", "histogram"),
)
OF_BYTES = ("invert", "mask", "threshold", "look_up", "blur", "copy_strings", "copy_and_count")


class Case(NamedTuple):
    kernel: str
    side: int
    launches: int = 1  # in a row. If there are more, they follow one that brings the arrays into the cache


def cases_of(name: str) -> tuple[Case, Case]:
    large, small = (256, 64) if name in DENSE_PRODUCTS else (2048, 256)
    return Case(name, large), Case(name, small, 20)


def row_starts(stream: gpu.Stream, n: int, rows: int) -> gpu.Buffer:
    """Of rows that share the items at random."""
    lengths = np.random.default_rng(0).multinomial(n, np.full(rows, 1 / rows))
    return stream.to_device(np.pad(lengths.cumsum(), (1, 0)).astype(np.int32))


def bind(stream: gpu.Stream, module: gpu.Module, name: str, side: int) -> Callable[[], object]:
    kernel = module.kernel(name)
    n = side * side
    x, y = (stream.to_device(np.random.default_rng(seed).random(n, np.float32)) for seed in (0, 1))
    square = (side // TILE,) * 2, (TILE,) * 2
    if name in OF_BYTES:
        x, y = x.view("u1")[:n], y.view("u1")[:n]
    if name in ("row_sums", "atomic_sum"):
        return kernel.bind(stream, side // 64, 64, side, x.view("u4"), y.view("u4"))
    if name == "clip_rows":
        return kernel.bind(stream, side // 64, 64, side, y)
    if name == "copy_and_count":
        return kernel.bind(stream, side // 64, 64, side, x, y, stream.zeros(1, np.int32))
    if name == "copy_strings":
        return kernel.bind(
            stream, n // STRING_BYTES // 256, 256, row_starts(stream, n, n // STRING_BYTES), x, y
        )
    if name == "find_any":
        y = stream.zeros(1, np.int32)
    if name == "serial_sum":
        return kernel.bind(stream, 1, 1, n, x.view("u4"), y.view("u4"))
    if name == "scatter":
        x = stream.to_device(np.random.default_rng(0).permutation(n).astype(np.int32))
    if name == "sparse_product":
        rows = n // ROW_ITEMS
        starts = row_starts(stream, n, rows)
        columns = stream.to_device(np.random.default_rng(0).integers(0, rows, n, np.int32))
        return kernel.bind(stream, rows // 256, 256, starts, columns, x, x[:rows], y)
    if name in DENSE_PRODUCTS:
        return kernel.bind(stream, *square, side, x, y, stream.zeros(n, np.float32))
    if name in ("blur", "stencil", "transpose"):
        return kernel.bind(stream, *square, side, x, y)
    if name in ("axpy", "polynomial"):
        return kernel.bind(stream, n // 256, 256, n, 0.5, x, y)
    if name == "horner":
        return kernel.bind(stream, n // 256, 256, n, DEGREE, x[: DEGREE + 1], x, y)
    if name == "filter":
        return kernel.bind(stream, n // 256, 256, n, x[:TAPS], x, y)
    if name == "mask":
        return kernel.bind(stream, n // 256, 256, n, 0x7F, y)
    n //= 4 if name == "vector_copy" else 1
    return kernel.bind(stream, n // (4096 if name == "strided_copy" else 256), 256, n, x, y)


def serve(connection: Connection, checked: bool) -> None:
    """Answers a case with the processor time of one launch, which other programs change little."""
    os.environ["GPUABSTRACT_CHECK"] = str(int(checked))
    device = gpu.device("host")
    module, stream = device.compile(Path(__file__).with_name("checker_kernels.cu")), device.stream()
    bound = None
    while case := connection.recv():
        if case != bound:
            launch, bound = bind(stream, module, case.kernel, case.side), case
        if case.launches > 1:
            launch()
        stream.synchronize()
        start = time.process_time()
        for _ in range(case.launches):
            launch()
        stream.synchronize()
        connection.send((time.process_time() - start) / case.launches)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("kernels", nargs="*", default=KERNELS)
    options = parser.parse_args()
    connections = {}
    for mode in ("unchecked", "checked"):
        connections[mode], theirs = multiprocessing.Pipe()
        multiprocessing.Process(target=serve, args=(theirs, mode == "checked"), daemon=True).start()
        theirs.close()
    print("| Kernel | Items | Unchecked, ms | Checked, ms | Times |\n|---|---|---|---|---|")
    for case in (case for name in options.kernels for case in cases_of(name)):
        samplers = {
            mode: lambda connection=connection, case=case: connection.send(case) or connection.recv()
            for mode, connection in connections.items()
        }
        plain, checked = (row[1] for row in measure(samplers, max(options.rounds, 2), "ms").values())
        items = f"{case.side} x {case.side}" + ", cached" * (case.launches > 1)
        print(
            f"| `{case.kernel}` | {items} | {plain:.3g} | {checked:.4g} | {checked / plain:.1f} |", flush=True
        )
    for connection in connections.values():
        connection.send(None)


if __name__ == "__main__":
    main()
