"""What a device is, and what it can do."""

import os
from contextlib import suppress
from typing import NamedTuple

from gpuabstract.errors import DeviceError
from gpuabstract.plugin import FEATURES, DeviceProperties
from gpuabstract.plugin.descriptions import uuid_text
from gpuabstract_level_zero import structures as ze
from gpuabstract_level_zero.constants import Constant, Extension, StructureType
from gpuabstract_level_zero.context import Context
from gpuabstract_level_zero.driver import api, ask, ask_all, out

WARP_SIZE = 32  # the sub-group size that the compiler asks for
_BARE_HANDLE_BYTES = 28

# Float atomics are compare-and-swap loops where the hardware has none. Traps write to host memory.
_ALWAYS = (
    *("compile", "float_atomics", "fault_errors", "host_calls", "graphs"),
    *("stream_priorities", "cache_preference", "peer_access", "managed_memory", "prefetch"),
)


class Clock(NamedTuple):
    frequency: float
    bits: int


class Hardware:
    def __init__(self, context: Context, device: int) -> None:
        self.driver = driver = context.driver
        self.context = context.handle
        self.device = device
        stype = StructureType.DEVICE_PROPERTIES_1_2  # which has the timer's resolution in hertz
        core = ask(api().DeviceGetProperties, device, ze.DeviceProperties(stype=stype))
        self.clock = Clock(core.timerResolution, core.timestampValidBits)
        self.max_allocation: int = core.maxMemAllocSize
        self.threads_per_compute_unit: int = core.numEUsPerSubslice * core.numThreadsPerEU  # sub-groups

        # Everything goes to the compute engines. Copy engines fill only bytes, and would need more events.
        groups = ask_all(ze.CommandQueueGroupProperties, api().DeviceGetCommandQueueGroupProperties, device)
        self.queue_group, group = next(
            (ordinal, group)
            for ordinal, group in enumerate(groups)
            if group.flags & Constant.COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE
        )
        self.queue_count: int = group.numQueues
        self.max_fill_pattern: int = group.maxMemoryFillPatternSize
        self.recorded_lists = Extension.IMMEDIATE_COMMAND_LIST_APPEND_EXP in driver.extensions and (
            driver.offers("CommandListImmediateAppendCommandListsExp", since=(1, 9))
        )

        access = ask(api().DeviceGetMemoryAccessProperties, device, ze.DeviceMemoryAccessProperties())
        self.has_host_atomics = bool(access.hostAllocCapabilities & Constant.MEMORY_ACCESS_CAP_FLAG_ATOMIC)

        compute = ask(api().DeviceGetComputeProperties, device, ze.DeviceComputeProperties())
        self.properties = self._describe(core, compute)
        self.features = self._features(compute, group)

    def _describe(self, core: ze.DeviceProperties, compute: ze.DeviceComputeProperties) -> DeviceProperties:
        memories = ask_all(ze.DeviceMemoryProperties, api().DeviceGetMemoryProperties, self.device)
        caches = ask_all(ze.DeviceCacheProperties, api().DeviceGetCacheProperties, self.device)
        version = ask(api().DriverGetProperties, self.driver.handle, ze.DriverProperties()).driverVersion
        digits = bytes(core.uuid).hex()
        return DeviceProperties(
            name=core.name.decode(errors="replace"),
            architecture="spirv64",
            uuid=uuid_text(digits),
            pci_address=self._pci_address(),
            driver_version=f"{version >> 24}.{version >> 16 & 0xFF}.{version & 0xFFFF}",
            total_memory=sum(memory.totalSize for memory in memories),
            l1_cache_size=0,
            l2_cache_size=max((cache.cacheSize for cache in caches), default=0),
            clock_rate=core.coreClockRate * 1_000_000,
            memory_clock_rate=max((memory.maxClockRate for memory in memories), default=0) * 1_000_000,
            compute_units=core.numSlices * core.numSubslicesPerSlice,
            execution_units_per_compute_unit=core.numEUsPerSubslice * core.physicalEUSimdWidth,
            warp_size=WARP_SIZE,
            max_threads_per_block=compute.maxTotalGroupSize,
            max_block=(compute.maxGroupSizeX, compute.maxGroupSizeY, compute.maxGroupSizeZ),
            max_grid=(compute.maxGroupCountX, compute.maxGroupCountY, compute.maxGroupCountZ),
            max_shared_memory_per_block=compute.maxSharedLocalMemory,
        )

    def _pci_address(self) -> str:
        if Extension.PCI_PROPERTIES_EXT not in self.driver.extensions:
            return ""
        answer = ze.PciExtProperties()
        # A driver that does not know the address, as under WSL, fails.
        if not api().has("DevicePciGetPropertiesExt") or api().unchecked("DevicePciGetPropertiesExt")(
            self.device, answer
        ):
            return ""
        address = answer.address
        return f"{address.domain:04x}:{address.bus:02x}:{address.device:02x}.{address.function:x}"

    def _features(
        self, compute: ze.DeviceComputeProperties, group: ze.CommandQueueGroupProperties
    ) -> set[str]:
        kernels = ask(api().DeviceGetModuleProperties, self.device, ze.DeviceModuleProperties()).flags
        warps = WARP_SIZE in compute.subGroupSizes[: compute.numSubGroupSizes]
        ipc = ask(api().DriverGetIpcProperties, self.driver.handle, ze.DriverIpcProperties()).flags
        pins = Extension.EXTERNAL_MEMORY_MAPPING_EXT in self.driver.extensions
        imports = self._imports_descriptors()
        optional = {
            "float64": kernels & Constant.DEVICE_MODULE_FLAG_FP64,
            "atomics64": kernels & Constant.DEVICE_MODULE_FLAG_INT64_ATOMICS,
            "warp_vote": warps,
            "warp_shuffle": warps,
            "pin_in_place": pins,
            "cooperative_launch": group.flags
            & Constant.COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COOPERATIVE_KERNELS,
            "ipc_memory": ipc & Constant.IPC_PROPERTY_FLAG_MEMORY and self._ipc_handles_travel(),
            "ipc_events": pins,
            "external_memory": imports,
            "external_semaphores": imports
            and Extension.EXTERNAL_SEMAPHORES_EXTENSION in self.driver.extensions
            and api().has("DeviceImportExternalSemaphoreExt"),
        }
        return {*_ALWAYS, *(feature for feature in FEATURES if optional.get(feature))}

    def _imports_descriptors(self) -> bool:
        """Before 1.15, whether Intel's driver closes an imported descriptor differs between releases."""
        kinds = ask(api().DeviceGetExternalMemoryProperties, self.device, ze.DeviceExternalMemoryProperties())
        opaque = kinds.memoryAllocationImportTypes & Constant.EXTERNAL_MEMORY_TYPE_FLAG_OPAQUE_FD
        return bool(opaque) and self.driver.version >= (1, 15)

    def _ipc_handles_travel(self) -> bool:
        """Whether a handle names its process, and is not just a file descriptor of this one.

        Intel's driver chooses by its own version and by the product, and has no query for it.
        """
        handle = ze.IpcEventPoolHandle()
        flags = Constant.EVENT_POOL_FLAG_HOST_VISIBLE | Constant.EVENT_POOL_FLAG_IPC
        with suppress(DeviceError):
            pool = out(api().EventPoolCreate, self.context, ze.EventPoolDesc(flags=flags, count=1), 0, None)
            try:
                api().EventPoolGetIpcHandle(pool, handle)
            finally:
                api().EventPoolDestroy(pool)
        return os.getpid() in memoryview(bytes(handle)[_BARE_HANDLE_BYTES:]).cast("I")
