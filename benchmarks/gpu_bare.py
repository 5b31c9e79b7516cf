"""The driver with nothing of ours in between: from C loops, and through ctypes."""

import ctypes
import subprocess
import tempfile
import time
from collections.abc import Callable
from ctypes import byref, c_void_p
from pathlib import Path

from harness import Sampler

from gpuabstract_cuda.bindings import LaunchConfig

cuda = ctypes.CDLL("libcuda.so.1")


def check(status: int) -> None:
    if status:
        raise RuntimeError(f"the driver returned {status}")


def made_by(function: Callable[..., int], *args: object) -> c_void_p:
    handle = c_void_p()
    check(function(byref(handle), *args))
    return handle


def kernel_and_table(cubin: bytes, name: str, values: list) -> tuple[c_void_p, ctypes.Array]:
    table = (c_void_p * len(values))(*map(ctypes.addressof, values))
    table.values = values
    return made_by(cuda.cuModuleGetFunction, made_by(cuda.cuModuleLoadData, cubin), name.encode()), table


class Bare:
    def __init__(self, context: int) -> None:
        check(cuda.cuCtxSetCurrent(c_void_p(context)))
        self.stream = made_by(cuda.cuStreamCreate, 1)
        with tempfile.TemporaryDirectory() as folder:
            source, library = Path(__file__).with_name("gpu_floor.c"), Path(folder, "floor.so")
            subprocess.run(["cc", "-O2", "-shared", "-fPIC", source, "-o", library], check=True)
            self._floor = ctypes.CDLL(library)

    def launches(self, cubin: bytes, name: str, values: list, count: int, wait: bool = False) -> Sampler:
        kernel, table = kernel_and_table(cubin, name, values)
        waiter = cuda.cuStreamSynchronize if wait else None
        return self._timed(self._floor.launch, count, cuda.cuLaunchKernel, waiter, kernel, self.stream, table)

    def launch_arguments(self, cubin: bytes, name: str, values: list) -> tuple:
        """For cuLaunchKernelEx, in the form that ctypes takes fastest."""
        kernel, table = kernel_and_table(cubin, name, values)
        config = LaunchConfig(1, 1, 1, 32, 1, 1, 0, self.stream)
        return byref(config), c_void_p.from_param(kernel.value), byref(table), None

    def records(self, count: int) -> Sampler:
        event = made_by(cuda.cuEventCreate, 2)
        return self._timed(self._floor.queue, count, cuda.cuEventRecord, None, event, self.stream)

    def graph_replays(self, captured: Sampler, count: int) -> Sampler:
        graph = c_void_p()
        check(cuda.cuStreamBeginCapture_v2(self.stream, 2))
        captured(settle=False)
        check(cuda.cuStreamEndCapture(self.stream, byref(graph)))
        ready = made_by(cuda.cuGraphInstantiateWithFlags, graph, ctypes.c_ulonglong(0))
        wait = cuda.cuStreamSynchronize
        return self._timed(self._floor.queue, count, cuda.cuGraphLaunch, wait, ready, self.stream)

    def _timed(self, function: Callable[..., int], count: int, *args: object) -> Sampler:
        def sample(settle: bool = True) -> float:
            start = time.perf_counter()
            check(function(count, *args))
            seconds = time.perf_counter() - start
            if settle:
                check(cuda.cuStreamSynchronize(self.stream))
            return seconds / count

        return sample
