"""Copies between numpy arrays and the device. Each is timed until it is complete, and checked."""

import ctypes
from collections.abc import Iterator

import cupy
import numpy as np
import torch
from gpu_bare import Bare, cuda
from harness import OURS, Row, compare, loop, measure

import gpuabstract as gpu

GIB = 1 << 30
# A route is at its worst just past the size at which it takes over.
PAST_A_CHANGE = (33 << 10, 65 << 10, 1025 << 10)
SWEEP = sorted({*(4**n for n in range(1, 16)), *(2**n for n in range(15, 28)), *PAST_A_CHANGE})
DIRECTIONS = {
    "to the device": {
        OURS: "stream.copy(buffer, source); stream.synchronize()",
        "the driver": "up(d, address(source.ctypes.data), size(source.nbytes), s); wait(s)",
        "with ready arguments": "up(d, h, n, s); wait(s)",
    },
    "to the host": {
        OURS: "stream.copy(target, buffer)",
        "the driver": "down(address(target.ctypes.data), d, size(target.nbytes), s); wait(s)",
        "with ready arguments": "down(t, d, n, s); wait(s)",
    },
}


def copy_scope(
    stream: gpu.Stream,
    bare: Bare,
    ours: gpu.Buffer,
    theirs: gpu.Buffer,
    source: np.ndarray,
    target: np.ndarray,
) -> dict[str, object]:
    """The names that the statements of DIRECTIONS use."""
    return {
        "stream": stream,
        "buffer": ours,
        "source": source,
        "target": target,
        "up": cuda.cuMemcpyHtoDAsync_v2,
        "down": cuda.cuMemcpyDtoHAsync_v2,
        "wait": cuda.cuStreamSynchronize,
        "s": bare.stream,
        "n": ctypes.c_size_t(source.nbytes),
        "d": ctypes.c_void_p(theirs.ptr),
        "h": ctypes.c_void_p(source.ctypes.data),
        "t": ctypes.c_void_p(target.ctypes.data),
        "address": ctypes.c_void_p,
        "size": ctypes.c_size_t,
    }


def noise(size: int) -> np.ndarray:
    # Its period divides no size of a staging buffer, so a misplaced piece shows.
    return np.resize(np.random.default_rng(0).integers(1, 256, 10_000_019, np.uint8), size)


def rows(device: gpu.Device) -> Iterator[Row]:
    stream, source = device.stream(), noise(GIB)
    targets = {name: np.ones(GIB, np.uint8) for name in ("to_ours", "to_cupy", "to_torch")}
    ours, pinned = stream.zeros(GIB, np.uint8), stream.to_device(source, memory="pinned")
    scope = {
        "stream": stream,
        "source": source,
        "ours": ours,
        "spare": stream.empty(GIB, np.uint8),
        "pinned": pinned,
        "array": cupy.zeros(GIB, np.uint8),
        "tensor": torch.zeros(GIB, dtype=torch.uint8, device="cuda"),
        "from_numpy": torch.from_numpy,
        "wait": device.synchronize,
        **targets,
    }

    def run(work: str, target: float, statements: dict[str, str]) -> Row:
        samplers = {name: loop(f"{text}; wait()", scope, 1, int) for name, text in statements.items()}
        return compare(work, samplers, ["CuPy", "PyTorch"], target, 7, "ms")

    up = {OURS: "stream.copy(ours, source)", "CuPy": "array.set(source)"}
    up |= {"PyTorch": "tensor.copy_(from_numpy(source))", "pinned memory": "stream.copy(spare, pinned)"}
    yield run("1 GiB numpy array to the device", 1 / 3, up)
    stream.fill(pinned, 0)
    stream.synchronize()
    down = {OURS: "stream.to_host(ours, out=to_ours)", "CuPy": "array.get(out=to_cupy)"}
    down |= {"PyTorch": "from_numpy(to_torch).copy_(tensor)", "pinned memory": "stream.copy(pinned, spare)"}
    yield run("1 GiB back into a numpy array", 1 / 2, down)
    assert all(np.array_equal(target, source) for target in (*targets.values(), np.asarray(pinned)))
    for size in (48 << 10, 1 << 20):
        yield uploads_in_a_row(device, size)


def uploads_in_a_row(device: gpu.Device, size: int) -> Row:
    """All but the first find the stream busy, where the driver may block and we may not."""
    stream, source = device.stream(), noise(size)
    ours, theirs = (stream.zeros(size, np.uint8) for _ in range(2))
    stream.synchronize()
    scope = copy_scope(stream, Bare(device.handle), ours, theirs, source, np.empty_like(source))
    samplers = {}
    for name in (OURS, "the driver"):
        upload, wait = DIRECTIONS["to the device"][name].split("; ")
        samplers[name] = loop(f"for _ in range(20): {upload}\n{wait}", scope, 1, int)
    row = compare(f"20 uploads of {size >> 10} KiB, and one wait", samplers, ["the driver"], None, 61)
    assert all(np.array_equal(stream.to_host(buffer), source) for buffer in (ours, theirs))
    return row


def sweep(device: gpu.Device) -> Iterator[Row]:
    """Beside the driver's own copy and wait, through ctypes, given the array or ready arguments."""
    stream, bare = device.stream(), Bare(device.handle)
    whole_source, whole_target = noise(SWEEP[-1]), np.ones(SWEEP[-1], np.uint8)
    ours, theirs = (stream.zeros(SWEEP[-1], np.uint8) for _ in range(2))
    device.synchronize()
    for size in SWEEP:
        source, target = whole_source[:size], whole_target[:size]
        scope = copy_scope(stream, bare, ours[:size], theirs, source, target)
        count = max(1, min(50, (8 << 20) // size))
        rounds = 61 if size <= 1 << 24 else 15 if size <= 1 << 27 else 2
        for work, statements in DIRECTIONS.items():
            samplers = {name: loop(statement, scope, count, int) for name, statement in statements.items()}
            quartiles = measure(samplers, rounds)
            allowed = max(1.1, 1 + 2 / quartiles["the driver"][1])  # 10% or 2 us
            row = Row(f"{size} bytes {work}", "us", quartiles, ["the driver"], allowed)
            print(
                str(row).partition("\n")[0],
                *(f"{row.median(name):.1f}" for name in samplers),
                "us",
                flush=True,
            )
            yield row
        for round_trip in zip(*(statements.values() for statements in DIRECTIONS.values()), strict=True):
            target[:] = 0
            stream.fill(ours[:size], 0)
            stream.fill(theirs[:size], 0)
            stream.synchronize()
            exec("; ".join(round_trip), scope)
            assert all(np.array_equal(source[i : i + GIB], target[i : i + GIB]) for i in range(0, size, GIB))
