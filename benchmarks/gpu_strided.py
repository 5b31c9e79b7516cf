"""Strided copies, fills and transposes beside CuPy's, on an NVIDIA GPU. Each is timed to its end."""

import sys
import time
import timeit
from collections.abc import Callable, Iterator

import cupy
import numpy as np
from harness import OURS, Row, Sampler, compare

import gpuabstract as gpu

SIDE = 512
# A name, the view of `cube`, and how many calls make a sample.
VIEWS = [
    ("the face [0]", "cube[0]", 200),
    ("the face [:, 0]", "cube[:, 0]", 200),
    ("the face [:, :, 0]", "cube[:, :, 0]", 200),
    ("every second item", "cube.reshape(-1)[::2]", 5),
    ("an 8192^2 transpose", "cube[: len(cube) // 2].reshape(8192, 8192).T", 5),
]
# What we do, what CuPy does, and which array then holds the result.
WORK = {
    "Copy from": ("stream.copy(packed, view)", "copyto(packed, view)", "packed"),
    "Copy to": ("stream.copy(view, packed)", "copyto(view, packed)", "cube"),
    "Fill": ("stream.fill(view, 1.5)", "view.fill(1.5)", "cube"),
}


def until_done(statement: str, scope: dict[str, object], count: int, wait: Callable[[], object]) -> Sampler:
    timer = timeit.Timer(statement, "import gc; gc.enable()", globals=scope)

    def sample() -> float:
        start = time.perf_counter()
        timer.timeit(count)
        wait()
        return (time.perf_counter() - start) / count

    return sample


def as_cupy(buffer: gpu.Buffer) -> cupy.ndarray:
    memory = cupy.cuda.UnownedMemory(buffer.ptr, buffer.nbytes, buffer)
    return cupy.ndarray(buffer.shape, buffer.dtype, cupy.cuda.MemoryPointer(memory, 0))


def rows(device: gpu.Device) -> Iterator[Row]:
    with device.stream() as stream, cupy.cuda.Stream(non_blocking=True) as peer_stream:
        # Both work on the same memory, since where it lies changes the time of a sparse view.
        our_cube = stream.empty((SIDE,) * 3, np.float32)
        cube = as_cupy(our_cube)
        for name, expression, count in VIEWS:
            view = eval(expression, {"cube": cube})
            packed = stream.empty(view.shape, np.float32)
            theirs = {"copyto": cupy.copyto, "cube": cube, "view": view, "packed": as_cupy(packed)}
            ours = {"stream": stream, "packed": packed, "view": eval(expression, {"cube": our_cube})}
            for work, (our_call, their_call, result) in WORK.items():
                results = []
                for statement, scope in ((our_call, ours), (their_call, theirs)):
                    cube.view(np.uint32).ravel()[:] = cupy.arange(cube.size, dtype=np.uint32)
                    theirs["packed"].view(np.uint32).ravel()[:] = ~cupy.arange(view.size, dtype=np.uint32)
                    peer_stream.synchronize()
                    exec(statement, scope)
                    stream.synchronize()
                    results.append(theirs[result].view(np.uint32).copy())
                if not cupy.array_equal(*results):
                    sys.exit(f"WRONG: {work} {name}")
                samplers = {
                    OURS: until_done(our_call, ours, count, stream.synchronize),
                    "CuPy": until_done(their_call, theirs, count, peer_stream.synchronize),
                }
                yield compare(f"{work} {name}", samplers, ["CuPy"], 1, 15)
