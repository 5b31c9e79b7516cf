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

import numpy as np
from harness import measure

import gpuabstract as gpu

SIDE, SMALL_SIDE, TILE = 2048, 256, 16
KERNELS = (
    *("axpy", "polynomial", "strided_copy", "vector_copy", "invert", "mask", "gather", "blur", "stencil"),
    *("plain_product", "product", "transpose", "reduction", "histogram"),
)


def bind(stream: gpu.Stream, module: gpu.Module, name: str) -> Callable[[], object]:
    kernel = module.kernel(name)
    side = SMALL_SIDE if "product" in name else SIDE
    n = side * side
    x, y = (stream.to_device(np.random.default_rng(seed).random(n, np.float32)) for seed in (0, 1))
    square = (side // TILE,) * 2, (TILE,) * 2
    if name in ("invert", "mask", "blur"):
        x, y = x.view("u1")[:n], y.view("u1")[:n]
    if "product" in name:
        return kernel.bind(stream, *square, side, x, y, stream.zeros(n, np.float32))
    if name in ("blur", "stencil", "transpose"):
        return kernel.bind(stream, *square, side, x, y)
    if name in ("axpy", "polynomial"):
        return kernel.bind(stream, n // 256, 256, n, 0.5, x, y)
    if name == "mask":
        return kernel.bind(stream, n // 256, 256, n, 0x7F, y)
    n //= 4 if name == "vector_copy" else 1
    return kernel.bind(stream, n // (4096 if name == "strided_copy" else 256), 256, n, x, y)


def serve(connection: Connection, checked: bool) -> None:
    """Answers a kernel's name with the processor time of one launch, which other programs change little."""
    os.environ["GPUABSTRACT_CHECK"] = str(int(checked))
    device = gpu.device("host")
    module, stream = device.compile(Path(__file__).with_name("checker_kernels.cu")), device.stream()
    bound = ""
    while name := connection.recv():
        if name != bound:
            launch, bound = bind(stream, module, name), name
            stream.synchronize()
        start = time.process_time()
        launch()
        stream.synchronize()
        connection.send(time.process_time() - start)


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
    print("| Kernel | Unchecked, ms | Checked, ms | Times |\n|---|---|---|---|")
    for name in options.kernels:
        samplers = {
            mode: lambda connection=connection, name=name: connection.send(name) or connection.recv()
            for mode, connection in connections.items()
        }
        plain, checked = (row[1] for row in measure(samplers, max(options.rounds, 2), "ms").values())
        print(f"| `{name}` | {plain:.1f} | {checked:.0f} | {checked / plain:.0f} |", flush=True)
    for connection in connections.values():
        connection.send("")


if __name__ == "__main__":
    main()
