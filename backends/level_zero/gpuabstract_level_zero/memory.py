"""A device's memory: allocating it, pinning the program's own, and letting peers and processes reach it."""

import mmap
import threading
from collections.abc import Callable, Sequence
from ctypes import c_uint8

from gpuabstract.errors import DeviceError, DeviceFaultError, NotSupportedError, OutOfMemoryError
from gpuabstract.plugin import Memory, MemoryInfo, PointerInfo
from gpuabstract_level_zero import structures as ze
from gpuabstract_level_zero.constants import Constant, Extension, MemoryType
from gpuabstract_level_zero.context import Context
from gpuabstract_level_zero.driver import api, ask, out
from gpuabstract_level_zero.hardware import Hardware
from gpuabstract_level_zero.ranges import Ranges

_ALIGNMENT = 256
_KINDS: dict[int, Memory] = {
    MemoryType.HOST: "pinned",
    MemoryType.DEVICE: "device",
    MemoryType.SHARED: "managed",
}

_managed = Ranges[int]()  # with the device that allocated it
_pinned = Ranges[range]()  # the pages that any device pinned in place, with the addresses of their array
_pinning = threading.RLock()


class Allocator:
    def __init__(self, hardware: Hardware) -> None:
        self._hardware = hardware
        self._context = hardware.context
        self._sizes: dict[int, int] = {}  # of all device memory
        self._used = 0
        self._visitors: set[int] = set()  # the peers for which it is resident
        self._lock = threading.RLock()

    def info(self) -> MemoryInfo:
        total = self._hardware.properties.total_memory
        if Extension.DEVICE_USABLEMEM_SIZE_PROPERTIES_EXT not in self._hardware.driver.extensions:
            return MemoryInfo(max(total - self._used, 0), total)
        usable = ze.DeviceUsablememSizeExtProperties()
        ask(api().DeviceGetProperties, self._hardware.device, ze.DeviceProperties(usable))
        return MemoryInfo(min(usable.currUsableMemSize, total), total)

    def allocate(self, size: int, memory: Memory) -> int:
        """Managed memory stays on the host.

        Intel's driver moves a shared allocation when a command is appended, and not in the stream's order.
        """
        relaxed = None
        can_relax = Extension.RELAXED_ALLOCATION_LIMITS_EXP in self._hardware.driver.extensions
        if size > self._hardware.max_allocation and can_relax:
            flags = Constant.RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE
            relaxed = ze.RelaxedAllocationLimitsExpDesc(flags=flags)
        if memory == "device":
            place = size, _ALIGNMENT, self._hardware.device
            return self.adopt(
                out(api().MemAllocDevice, self._context, ze.DeviceMemAllocDesc(relaxed), *place), size
            )
        pointer = out(api().MemAllocHost, self._context, ze.HostMemAllocDesc(relaxed), size, _ALIGNMENT)
        if memory == "managed":
            _managed.add(pointer, size, self._hardware.device)
        return pointer

    def allocate_shared(self, size: int) -> int:
        """Memory that moves to the device for good, if the host touches it only before any command does."""
        descriptions = ze.DeviceMemAllocDesc(), ze.HostMemAllocDesc()
        return out(
            api().MemAllocShared, self._context, *descriptions, size, _ALIGNMENT, self._hardware.device
        )

    def free(self, pointer: int) -> None:
        self.forget(pointer)
        if _managed.find(pointer):
            _managed.remove(pointer)
        api().MemFree(self._context, pointer)

    def is_on_host(self, pointer: int) -> bool:
        kind = _describe(self._context, pointer)[0]
        return kind == "pinned" or _pinned.find(pointer) is not None

    def track(self, pointer: int, size: int) -> None:
        # The driver would find the pages at their first use, too late to say that it has none. Any other
        # failure to do it early is harmless.
        try:
            api().ContextMakeMemoryResident(self._context, self._hardware.device, pointer, size)
        except DeviceError as error:
            if isinstance(error, OutOfMemoryError | DeviceFaultError):
                raise
        with self._lock:
            for device in self._visitors:
                api().ContextMakeMemoryResident(self._context, device, pointer, size)
            self._used += size - self._sizes.get(pointer, 0)
            self._sizes[pointer] = size

    def forget(self, pointer: int) -> None:
        with self._lock:
            self._used -= self._sizes.pop(pointer, 0)

    def is_reachable_from(self, peer: Hardware) -> bool:
        if peer.driver is not self._hardware.driver:
            return False
        return bool(out(api().DeviceCanAccessPeer, peer.device, self._hardware.device, kind=c_uint8))

    def admit(self, peer: Hardware) -> None:
        with self._lock:
            if peer.device not in self._visitors:
                for pointer, size in self._sizes.items():
                    api().ContextMakeMemoryResident(self._context, peer.device, pointer, size)
                self._visitors.add(peer.device)

    def pin(self, address: int, size: int) -> None:
        pages = _pages(address, size)
        with _pinning:
            # Unpinning one of two such ranges would take the page from the other.
            if _pinned.find(pages.start, len(pages)):
                raise NotSupportedError("Level Zero cannot pin an array that shares a page with a pinned one")
            mapping = ze.ExternalMemmapSysmemExtDesc(pSystemMemory=pages.start, size=len(pages))
            out(api().MemAllocHost, self._context, ze.HostMemAllocDesc(mapping), len(pages), mmap.PAGESIZE)
            _pinned.add(pages.start, len(pages), range(address, address + size))

    def unpin(self, address: int) -> None:
        start = _pages(address, 1).start
        with _pinning:
            api().MemFree(self._context, start)
            _pinned.remove(start)

    def export(self, pointer: int) -> bytes:
        handle = ze.IpcMemHandle()
        api().MemGetIpcHandle(self._context, pointer, handle)
        return bytes(handle)

    def open(self, exported: bytes) -> int:
        handle = ze.IpcMemHandle.from_buffer_copy(exported)
        pointer = out(api().MemOpenIpcHandle, self._context, self._hardware.device, handle, 0)
        return self.adopt(pointer, 1, api().MemCloseIpcHandle)  # whole allocations become resident

    def close(self, pointer: int) -> None:
        self.forget(pointer)
        api().MemCloseIpcHandle(self._context, pointer)

    def adopt(self, pointer: int, size: int, release: Callable[[int, int], None] | None = None) -> int:
        """Track new device memory. If that fails, release it, by default as an allocation."""
        try:
            self.track(pointer, size)
        except BaseException:
            (release or api().MemFree)(self._context, pointer)
            raise
        return pointer


def locate(contexts: Sequence[Context], pointer: int) -> PointerInfo:
    if array := _pinned.find(pointer):  # the driver would count the rest of its first and last pages too
        return PointerInfo("pinned" if pointer in array else "pageable", None)
    devices = [device for context in contexts for device in context.driver.devices]
    if owner := _managed.find(pointer):
        return PointerInfo("managed", devices.index(owner))
    for context in contexts:
        if context.handle:
            kind, device = _describe(context.handle, pointer)
            if kind:
                return PointerInfo(kind, devices.index(device) if device in devices else None)
    return PointerInfo("pageable", None)


def _describe(context: int, pointer: int) -> tuple[Memory | None, int]:
    """The driver's kind of the memory at an address, and its device."""
    found = ze.MemoryAllocationProperties()
    device = pointer and out(api().MemGetAllocProperties, context, pointer, found)
    return _KINDS.get(found.type), device


def _pages(address: int, size: int) -> range:
    end = address + size
    return range(address - address % mmap.PAGESIZE, end + -end % mmap.PAGESIZE)
