"""Memory and semaphores that another API, such as Vulkan, exported as opaque file descriptors."""

import os
from collections.abc import Callable
from contextlib import suppress
from ctypes import Structure, c_void_p

from gpuabstract.errors import DeviceError, DeviceFaultError, NotSupportedError
from gpuabstract.plugin.driver_api.bindings import (
    Constant,
    ExternalBufferDesc,
    ExternalMemoryDesc,
    ExternalSemaphoreDesc,
    ExternalSemaphoreParams,
)
from gpuabstract.plugin.driver_api.calls import Calls, out


class Imports:
    def __init__(self, calls: Calls, driver_closes_descriptors: bool) -> None:
        self._calls = calls
        self._driver_closes = driver_closes_descriptors
        self._memories: dict[int, int] = {}  # by address

    def open_memory(self, descriptor: int, size: int, dedicated: bool) -> int:
        flags = Constant.EXTERNAL_MEMORY_DEDICATED if dedicated else 0
        description = ExternalMemoryDesc(Constant.EXTERNAL_MEMORY_OPAQUE_FD, size=size, flags=flags)
        what = f"{size} bytes of {'dedicated ' * dedicated}memory"
        memory = self._import(self._calls.ImportExternalMemory, description, descriptor, what)
        try:
            whole = ExternalBufferDesc(size=size)
            pointer = int(out(c_void_p, self._calls.ExternalMemoryGetMappedBuffer, memory, whole))
        except BaseException as error:
            self._calls.DestroyExternalMemory(memory)
            if isinstance(error, DeviceError) and error.code == Constant.INVALID_VALUE:
                # CUDA looks at the size only now.
                raise ValueError(f"the file descriptor {descriptor} has less than {what} ({error})") from None
            raise
        self._memories[pointer] = memory
        return pointer

    def close_memory(self, pointer: int) -> None:
        if pointer in self._memories:  # else this is a second try
            self._calls.DestroyExternalMemory(self._memories[pointer])
            del self._memories[pointer]
        self._calls.MemFree(pointer)

    def open_semaphore(self, descriptor: int, timeline: bool) -> int:
        kind = Constant.EXTERNAL_SEMAPHORE_TIMELINE_FD if timeline else Constant.EXTERNAL_SEMAPHORE_OPAQUE_FD
        what = f"a {'timeline' if timeline else 'binary'} semaphore"
        return self._import(
            self._calls.ImportExternalSemaphore, ExternalSemaphoreDesc(kind), descriptor, what
        )

    def wait(self, semaphore: int, value: int, stream: int) -> None:
        self._calls.WaitExternalSemaphoresAsync(
            c_void_p(semaphore), ExternalSemaphoreParams(value), 1, stream
        )

    def signal(self, semaphore: int, value: int, stream: int) -> None:
        parameters = ExternalSemaphoreParams(value)
        self._calls.SignalExternalSemaphoresAsync(c_void_p(semaphore), parameters, 1, stream)

    def _import(self, call: Callable[..., None], description: Structure, descriptor: int, what: str) -> int:
        try:
            copy = description.handle.fd = os.dup(descriptor)
        except (OSError, OverflowError) as error:
            raise ValueError(f"the file descriptor {descriptor} cannot be used: {error}") from None
        try:
            handle = int(out(c_void_p, call, description))
        except DeviceError as error:
            with suppress(OSError):  # CUDA closes it on some failures, and the number may be in use again
                if os.path.sameopenfile(copy, descriptor):
                    os.close(copy)
            if isinstance(error, DeviceFaultError):
                raise
            if error.code == Constant.NOT_SUPPORTED:
                raise NotSupportedError(f"the driver cannot import {what} ({error})") from None
            # The other codes tell nothing: HIP's is "out of memory", and CUDA's "unknown".
            raise ValueError(
                f"the file descriptor {descriptor} is not {what} that was exported on this GPU ({error})"
            ) from None
        if not self._driver_closes:
            os.close(copy)
        return handle
