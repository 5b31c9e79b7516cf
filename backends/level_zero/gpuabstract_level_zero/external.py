"""Memory and semaphores of another API. Intel's driver closes the descriptors, so it gets copies."""

import errno
import fcntl
import os
from collections.abc import Callable
from ctypes import byref, c_size_t, c_void_p

from gpuabstract.errors import DeviceError
from gpuabstract.plugin import Finalizer
from gpuabstract_level_zero import structures as ze
from gpuabstract_level_zero.constants import Constant, Result
from gpuabstract_level_zero.driver import api, keep_result, out
from gpuabstract_level_zero.hardware import Hardware
from gpuabstract_level_zero.lists import Stream

_COPY = fcntl.F_DUPFD_CLOEXEC, 3  # the driver would leave descriptor 0 open


def import_memory(hardware: Hardware, descriptor: int, size: int) -> int:
    source = ze.ExternalMemoryImportFd(
        flags=Constant.EXTERNAL_MEMORY_TYPE_FLAG_OPAQUE_FD, fd=_copy(descriptor)
    )
    try:
        pointer = out(
            api().MemAllocDevice, hardware.context, ze.DeviceMemAllocDesc(source), size, 0, hardware.device
        )
    except DeviceError as error:
        os.close(source.fd)
        if error.code != Result.ERROR_INVALID_ARGUMENT:
            raise
        raise ValueError(f"descriptor {descriptor} is not memory that this device can import") from None
    try:
        # The driver takes what there is, whatever size it was told.
        whole = out(api().MemGetAddressRange, hardware.context, pointer, None, kind=c_size_t)
        if size > whole:
            raise ValueError(f"the memory of descriptor {descriptor} has {whole} bytes, not {size}")
    except BaseException:
        api().MemFree(hardware.context, pointer)
        raise
    return pointer


class _Import:
    """One handle of a semaphore. `release` cleans up after however much of `open` was done."""

    def __init__(self) -> None:
        self.handle = c_void_p()
        self._copies: list[int] = []
        self._statuses: list[int] = []

    def open(self, device: int, descriptor: int, flags: int) -> int:
        """Returns the driver's status."""
        keep_result(self._copies, fcntl.fcntl, descriptor, *_COPY)
        description = ze.ExternalSemaphoreExtDesc(
            ze.ExternalSemaphoreFdExtDesc(fd=self._copies[0]), flags=flags
        )
        function = api().unchecked("DeviceImportExternalSemaphoreExt")
        keep_result(self._statuses, function, device, description, byref(self.handle))
        return self._statuses[0]

    def release(self) -> None:
        if self.handle:
            api().DeviceReleaseExternalSemaphoreExt(self.handle.value)
        elif self._copies and self._statuses != [Result.ERROR_UNSUPPORTED_FEATURE]:  # its word for a bad one
            os.close(self._copies.pop())


class Semaphore:
    def __init__(
        self,
        hardware: Hardware,
        put_off: Callable[[Callable[[], object]], None],
        descriptor: int,
        timeline: bool,
    ) -> None:
        self._device = hardware.device
        self._put_off = put_off
        self._flags = Constant.EXTERNAL_SEMAPHORE_EXT_FLAG_OPAQUE_FD
        if timeline:
            self._flags = Constant.EXTERNAL_SEMAPHORE_EXT_FLAG_VK_TIMELINE_SEMAPHORE_FD
        self._descriptor = _copy(descriptor)
        self._for_signals = _Import()
        try:
            status = self._for_signals.open(self._device, self._descriptor, self._flags)
            if status == Result.ERROR_UNSUPPORTED_FEATURE:
                raise ValueError(f"descriptor {descriptor} is not a semaphore that this device can import")
            _check(status)
        except BaseException:
            self.destroy()
            raise

    def wait(self, value: int, stream: Stream) -> None:
        """Each has its own handle: after one wait, Intel's driver lets all others on a handle through."""
        own = _Import()
        lease = Finalizer(self._put_off, own.release)
        _check(own.open(self._device, self._descriptor, self._flags))
        append = api().CommandListAppendWaitExternalSemaphoreExt
        parameters = ze.ExternalSemaphoreWaitParamsExt(value=value)
        stream.submit(stream.signals.take(), append, 1, byref(own.handle), parameters, keep=lease)

    def signal(self, value: int, stream: Stream) -> None:
        stream.mark()  # which makes the results of earlier work visible outside the device
        append = api().CommandListAppendSignalExternalSemaphoreExt
        stream.append(
            append, 1, byref(self._for_signals.handle), ze.ExternalSemaphoreSignalParamsExt(value=value)
        )

    def destroy(self) -> None:
        self._for_signals.release()
        os.close(self._descriptor)


def _check(status: int) -> None:
    if status:
        raise api().error("DeviceImportExternalSemaphoreExt", status)


def _copy(descriptor: int) -> int:
    try:
        return fcntl.fcntl(descriptor, *_COPY)
    except (OSError, OverflowError, ValueError) as error:
        if isinstance(error, OSError) and error.errno != errno.EBADF:
            raise
        raise ValueError(f"descriptor {descriptor} is not open") from None
