"""Answers one program's calls of the mgpu functions. No exception can pass through its machine code."""

import ctypes
import functools
import mmap
import platform
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from ctypes import c_int32, c_int64, c_uint8, c_uint16, c_uint32, c_uint64
from typing import Any

from gpuabstract.mgpu import functions, kernels, memrefs

_WORD = c_uint64  # a handle, a pointer or a size
PARAMETERS: dict[str, Sequence[Any]] = {
    "mgpuSetDefaultDevice": [c_int32],
    "mgpuStreamCreate": [],
    "mgpuStreamDestroy": [_WORD],
    "mgpuStreamSynchronize": [_WORD],
    "mgpuStreamWaitEvent": [_WORD, _WORD],
    "mgpuEventCreate": [],
    "mgpuEventDestroy": [_WORD],
    "mgpuEventSynchronize": [_WORD],
    "mgpuEventRecord": [_WORD, _WORD],
    "mgpuMemAlloc": [_WORD, _WORD, c_uint8],
    "mgpuMemFree": [_WORD, _WORD],
    "mgpuMemcpy": [_WORD, _WORD, _WORD, _WORD],
    "mgpuMemset32": [_WORD, c_uint32, _WORD, _WORD],
    "mgpuMemset16": [_WORD, c_uint16, _WORD, _WORD],
    "mgpuMemHostRegister": [_WORD, _WORD],
    "mgpuMemHostUnregister": [_WORD],
    "mgpuMemHostRegisterMemRef": [c_int64, _WORD, c_int64],
    "mgpuMemHostUnregisterMemRef": [c_int64, _WORD, c_int64],
    "mgpuModuleLoad": [_WORD, _WORD],
    "mgpuModuleLoadJIT": [_WORD, c_int32],  # assembly.py says why not the size
    "mgpuModuleUnload": [_WORD],
    "mgpuModuleGetFunction": [_WORD, _WORD],
    "mgpuLaunchKernel": [_WORD, *[c_int64] * 6, c_int32, _WORD, _WORD, _WORD, _WORD],
    "mgpuLaunchKernelCooperative": [_WORD, *[c_int64] * 9, c_int32, _WORD, _WORD, _WORD],
}
# MLIR's runtime for AMD has these. They return a struct, whose place is a first argument only on x86-64.
_DEVICE_MEMREFS = ("mgpuMemGetDeviceMemRef1dFloat", "mgpuMemGetDeviceMemRef1dInt32")
if platform.machine() == "x86_64":
    PARAMETERS.update(dict.fromkeys(_DEVICE_MEMREFS, [c_int64] * 6))
_FUNCTIONS = {**vars(functions), **vars(kernels)}
# What ends the thing that each function makes.
_RELEASES = {
    "mgpuStreamCreate": "mgpuStreamDestroy",
    "mgpuEventCreate": "mgpuEventDestroy",
    "mgpuMemAlloc": "mgpuMemFree",
    "mgpuMemHostRegister": "mgpuMemHostUnregister",
    "mgpuModuleLoad": "mgpuModuleUnload",
    "mgpuModuleLoadJIT": "mgpuModuleUnload",
}
_NO_RESERVE = 0x4000

Thing = tuple[str, int]  # the function that releases it, and its handle or address


class Run:
    """One stay of a thread in the program's code."""

    def __init__(self) -> None:
        self.failure: BaseException | None = None
        self.is_serving = False
        self.stand_ins: dict[int, mmap.mmap] = {}  # by address

    def fail(self, failure: BaseException) -> None:
        if self.failure is None:
            self.failure = failure


class Server:
    def __init__(self, names: set[str]) -> None:
        self._thread = threading.local()
        self._background = Run()  # stands for the threads that the program starts itself
        self._owned: dict[Thing, Run] = {}
        self._callbacks = {
            name: ctypes.CFUNCTYPE(_WORD, *PARAMETERS[name])(functools.partial(self._serve, name))
            for name in names
        }
        self.addresses = {
            name: ctypes.c_size_t.from_buffer(callback).value for name, callback in self._callbacks.items()
        }

    @contextmanager
    def running(self, ends: Callable[[Thing], bool]) -> Iterator[Run]:
        """Surrounds the program's code, and raises its first failure.

        Of what the code made and left, this releases all after a failure, and else what `ends` chooses.
        """
        outer = getattr(self._thread, "run", None)
        run = self._thread.run = Run()
        try:
            with _interrupts_as_failures(run):
                yield run
        except BaseException as error:
            run.fail(error)
        self._thread.run = outer
        if self._background.failure is not None:
            run.fail(self._background.failure)
            self._background.failure = None
        made = self._made_by(run)
        self._release(list(filter(ends, made)), run)
        if run.failure is not None:
            self._release(made, run)
            try:
                raise run.failure
            finally:
                run.failure = None

    def close(self, unload: Callable[[], None]) -> None:
        """Serve the program's destructors, and release all that it has left. Failures no longer matter."""
        with suppress(Exception), self.running(lambda _: True):
            unload()
        self._release(list(self._owned), Run())

    def free_results(self, allocations: set[int], run: Run) -> None:
        """Free the memory that a run has allocated and returned."""
        self._release(
            [(name, at) for name, at in self._made_by(run) if name == "mgpuMemFree" and at in allocations],
            run,
        )

    def _made_by(self, run: Run) -> list[Thing]:
        return [thing for thing, maker in self._owned.copy().items() if maker is run]

    def _release(self, things: list[Thing], run: Run) -> None:
        for thing in reversed(things):
            if self._owned.pop(thing, None):
                try:
                    _FUNCTIONS[thing[0]](thing[1])
                except Exception as error:
                    run.fail(error)

    def _serve(self, name: str, *args: int) -> int:
        if name in _DEVICE_MEMREFS:  # the host's address serves, since launches and copies translate it
            memrefs.words_type(1).from_address(args[0])[:] = list(args[1:])
            return args[0]
        run = getattr(self._thread, "run", None) or self._background
        if run.failure is None:
            try:
                try:
                    run.is_serving = True
                    return self._perform(run, name, args)
                finally:
                    run.is_serving = False
            except BaseException as error:
                error.add_note(f"The program called {name}({', '.join(map(_spell, args))})")
                run.fail(error)
        if name == "mgpuMemAlloc" and args[2]:
            # The program cannot know of the failure, and will go on to use this from the host.
            with suppress(OSError, OverflowError):
                memory = mmap.mmap(-1, args[0], mmap.MAP_PRIVATE | _NO_RESERVE)
                address = ctypes.addressof(ctypes.c_char.from_buffer(memory))
                run.stand_ins[address] = memory
                return address
        return 0

    def _perform(self, run: Run, name: str, args: tuple[int, ...]) -> int:
        if name.endswith("MemRef"):
            name, args = name.removesuffix("MemRef"), memrefs.extent(*args)
            if not args[1]:
                return 0
            args = args if name in _RELEASES else args[:1]
        # Before the call, since another thread may be given the same address as soon as it is free.
        maker = self._owned.pop((name, args[0]), None) if args else None
        try:
            result: int = _FUNCTIONS[name](*args) or 0
        except BaseException:
            if maker:
                self._owned[name, args[0]] = maker
            raise
        if name == "mgpuMemHostRegister" and args[1]:
            self._owned[_RELEASES[name], args[0]] = run
        elif name in _RELEASES and result:
            self._owned[_RELEASES[name], result] = run
        return result


@contextmanager
def _interrupts_as_failures(run: Run) -> Iterator[None]:
    """Otherwise Ctrl-C is raised on entry to the next callback, where ctypes drops it, and that call too."""
    handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield
        return

    def interrupt(*args: Any) -> None:
        try:
            handler(*args)
        except BaseException as error:
            run.fail(error)
            if run.is_serving:
                raise

    signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def _spell(number: int) -> str:
    return hex(number) if number >> 32 > 0 else str(number)
