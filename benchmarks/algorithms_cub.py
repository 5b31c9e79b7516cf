"""The inputs of the algorithms' benchmarks, CUB's way through them, and a stopwatch on the device."""

import ctypes
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from gpuabstract import algorithms

SCRAMBLE = """
__global__ void scramble(unsigned n, unsigned* keys, float* reals) {
    unsigned long long i = blockIdx.x * blockDim.x + threadIdx.x, h = (i + 1) * 0x9e3779b97f4a7c15;
    for (int round = 0; round < 2; ++round) h = (h ^ h >> 29) * 0xbf58476d1ce4e5b9;
    if (i < n) keys[i] = h >> 32, reals[i] = int(h ^ h >> 27) * 0x1p-31f;
}
"""
OURS = {
    "sum": lambda stream, keys, reals: algorithms.reduce(stream, reals),
    "scan": lambda stream, keys, reals: algorithms.scan(stream, reals),
    "select_positive": lambda stream, keys, reals: algorithms.select(stream, reals, where="x > 0"),
    "sort_keys": lambda stream, keys, reals: algorithms.sort(stream, keys),
    "sort_reals": lambda stream, keys, reals: algorithms.sort(stream, reals),
    "sort_pairs": lambda stream, keys, reals: algorithms.sort_by_key(stream, keys, reals),
    "histogram": lambda stream, keys, reals: algorithms.histogram(stream, reals, 256, (-1, 1)),
}


def inputs(stream, n):
    """Random uint32 keys, and float32 values between -1 and 1."""
    keys, reals = stream.empty(n, np.uint32), stream.empty(n, np.float32)
    stream.device.compile(SCRAMBLE).kernel("scramble").launch(stream, -(-n // 256), 256, n, keys, reals)
    return keys, reals


def load_cub(device, built=None):
    if built:
        return ctypes.CDLL(str(built.resolve()))
    with tempfile.TemporaryDirectory() as folder:
        flags = ["-O3", f"-arch={device.properties.architecture}", "-shared", "-Xcompiler", "-fPIC"]
        subprocess.run(
            ["nvcc", *flags, Path(__file__).with_suffix(".cu"), "-o", f"{folder}/cub.so"], check=True
        )
        return ctypes.CDLL(f"{folder}/cub.so")


class Call(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_void_p) for name in ("stream", "scratch", "scratch_bytes")),
        ("n", ctypes.c_int),
        *((name, ctypes.c_void_p) for name in ("reals", "keys", "reals_out", "keys_out")),
    )


class Cub:
    """Its scratch memory and its outputs are allocated beforehand."""

    def __init__(self, library, stream, keys, reals):
        self._library, self._stream, n = library, stream, keys.size
        self._scratch = stream.empty(10 * n + (1 << 20), np.uint8)
        self._keys, self._reals = stream.empty(n, np.uint32), stream.empty(n, np.float32)
        arrays = (reals.ptr, keys.ptr, self._reals.ptr, self._keys.ptr)
        self._call = Call(stream.handle, self._scratch.ptr, self._scratch.nbytes, n, *arrays)

    def run(self, work):
        if status := getattr(self._library, work)(self._call):
            raise RuntimeError(f"CUB's {work} failed with {status}")

    def agrees(self, work, result):
        """Whether our result is CUB's, but for the rounding of sums and of bins' edges."""
        self.run(work)
        read, n = self._stream.to_host, self._keys.size
        if work == "histogram":
            return np.abs(read(result) - read(self._keys[:256])).max() <= 1 + n * 1e-6
        if work in ("sum", "scan"):
            return self._match(
                result.reshape(-1), self._reals[: result.size], f"fabsf(a - b) <= {n**0.5 * 1e-4}"
            )
        if work == "select_positive":
            count = int(read(result[1]))
            return count == read(self._keys[:1])[0] and self._match(result[0][:count], self._reals[:count])
        if work == "sort_pairs":
            return self._match(result[0], self._keys) and self._match(result[1], self._reals)
        return self._match(result, self._keys if work == "sort_keys" else self._reals)

    def _match(self, a, b, test="a == b"):
        same = algorithms.transform(self._stream, test, a=a, b=b, dtype=bool)
        return bool(self._stream.to_host(algorithms.reduce(self._stream, same, "min")))


def device_time(stream, work):
    """A sampler of the device's seconds. A run before the timed one gives the host time to queue it."""
    start, end = (stream.device.event(timing=True) for _ in range(2))

    def sample():
        work()
        stream.record(start)
        work()
        stream.record(end)
        return end.seconds_since(start)

    return sample
