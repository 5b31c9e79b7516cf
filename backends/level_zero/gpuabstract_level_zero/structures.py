"""The structures of ze_api.h that the backend uses. DeviceProperties is ze_device_properties_t, and so on."""

from collections.abc import Sequence
from ctypes import (
    Structure,
    addressof,
    c_char,
    c_char_p,
    c_int,
    c_int64,
    c_size_t,
    c_uint8,
    c_uint32,
    c_uint64,
    c_void_p,
)
from typing import Any, ClassVar

from gpuabstract_level_zero.constants import StructureType

_UUID = c_uint8 * 16
_NAME = c_char * 256


def _words(names: str) -> list[tuple[str, Any]]:
    """Fields of 32 bits: numbers, flags and enums."""
    return [(name, c_uint32) for name in names.split()]


class Tagged(Structure):
    """Starts with its type, which is filled in, and the address of an extension, which it keeps alive."""

    STYPE: ClassVar[StructureType]
    _fields_: ClassVar[Sequence[Any]] = (("stype", c_uint32), ("pNext", c_void_p))

    def __init__(self, extension: "Tagged | None" = None, **fields: Any) -> None:
        self._extension = extension
        super().__init__(**{"stype": self.STYPE, "pNext": extension and addressof(extension), **fields})


class InitDriverTypeDesc(Tagged):
    STYPE = StructureType.INIT_DRIVER_TYPE_DESC
    _fields_ = _words("flags")


class DriverProperties(Tagged):
    STYPE = StructureType.DRIVER_PROPERTIES
    _fields_ = (("uuid", _UUID), *_words("driverVersion"))


class DriverIpcProperties(Tagged):
    STYPE = StructureType.DRIVER_IPC_PROPERTIES
    _fields_ = _words("flags")


class DriverExtensionProperties(Structure):
    _fields_ = (("name", _NAME), *_words("version"))


class DeviceProperties(Tagged):
    STYPE = StructureType.DEVICE_PROPERTIES
    _fields_ = (
        *_words("type vendorId deviceId flags subdeviceId coreClockRate"),
        ("maxMemAllocSize", c_uint64),
        *_words("maxHardwareContexts maxCommandQueuePriority numThreadsPerEU physicalEUSimdWidth"),
        *_words("numEUsPerSubslice numSubslicesPerSlice numSlices"),
        ("timerResolution", c_uint64),
        *_words("timestampValidBits kernelTimestampValidBits"),
        ("uuid", _UUID),
        ("name", _NAME),
    )


class DeviceUsablememSizeExtProperties(Tagged):
    STYPE = StructureType.DEVICE_USABLEMEM_SIZE_EXT_PROPERTIES
    _fields_ = (("currUsableMemSize", c_uint64),)


class DeviceComputeProperties(Tagged):
    STYPE = StructureType.DEVICE_COMPUTE_PROPERTIES
    _fields_ = (
        *_words("maxTotalGroupSize maxGroupSizeX maxGroupSizeY maxGroupSizeZ"),
        *_words("maxGroupCountX maxGroupCountY maxGroupCountZ maxSharedLocalMemory numSubGroupSizes"),
        ("subGroupSizes", c_uint32 * 8),
    )


class DeviceModuleProperties(Tagged):
    STYPE = StructureType.DEVICE_MODULE_PROPERTIES
    _fields_ = (
        *_words(
            "spirvVersionSupported flags fp16flags fp32flags fp64flags maxArgumentsSize printfBufferSize"
        ),
        ("nativeKernelSupported", _UUID),
    )


class CommandQueueGroupProperties(Tagged):
    STYPE = StructureType.COMMAND_QUEUE_GROUP_PROPERTIES
    _fields_ = (*_words("flags"), ("maxMemoryFillPatternSize", c_size_t), *_words("numQueues"))


class DeviceMemoryProperties(Tagged):
    STYPE = StructureType.DEVICE_MEMORY_PROPERTIES
    _fields_ = (*_words("flags maxClockRate maxBusWidth"), ("totalSize", c_uint64), ("name", _NAME))


class DeviceMemoryAccessProperties(Tagged):
    STYPE = StructureType.DEVICE_MEMORY_ACCESS_PROPERTIES
    _fields_ = (
        *_words("hostAllocCapabilities deviceAllocCapabilities sharedSingleDeviceAllocCapabilities"),
        *_words("sharedCrossDeviceAllocCapabilities sharedSystemAllocCapabilities"),
    )


class DeviceExternalMemoryProperties(Tagged):
    STYPE = StructureType.DEVICE_EXTERNAL_MEMORY_PROPERTIES
    _fields_ = _words(
        "memoryAllocationImportTypes memoryAllocationExportTypes imageImportTypes imageExportTypes"
    )


class DeviceCacheProperties(Tagged):
    STYPE = StructureType.DEVICE_CACHE_PROPERTIES
    _fields_ = (*_words("flags"), ("cacheSize", c_size_t))


class PciAddressExt(Structure):
    _fields_ = _words("domain bus device function")


class PciExtProperties(Tagged):
    STYPE = StructureType.PCI_EXT_PROPERTIES
    _fields_ = (("address", PciAddressExt), ("maxSpeed", c_int64 * 2))


class ContextDesc(Tagged):
    STYPE = StructureType.CONTEXT_DESC
    _fields_ = _words("flags")


class CommandQueueDesc(Tagged):
    STYPE = StructureType.COMMAND_QUEUE_DESC
    _fields_ = _words("ordinal index flags mode priority")


class CommandListDesc(Tagged):
    STYPE = StructureType.COMMAND_LIST_DESC
    _fields_ = _words("commandQueueGroupOrdinal flags")


class EventPoolDesc(Tagged):
    STYPE = StructureType.EVENT_POOL_DESC
    _fields_ = _words("flags count")


class EventDesc(Tagged):
    STYPE = StructureType.EVENT_DESC
    _fields_ = _words("index signal wait")


class IpcEventPoolHandle(Structure):
    _fields_ = (("data", c_uint8 * 64),)


class DeviceMemAllocDesc(Tagged):
    STYPE = StructureType.DEVICE_MEM_ALLOC_DESC
    _fields_ = _words("flags ordinal")


class HostMemAllocDesc(Tagged):
    STYPE = StructureType.HOST_MEM_ALLOC_DESC
    _fields_ = _words("flags")


class RelaxedAllocationLimitsExpDesc(Tagged):
    STYPE = StructureType.RELAXED_ALLOCATION_LIMITS_EXP_DESC
    _fields_ = _words("flags")


class ExternalMemmapSysmemExtDesc(Tagged):
    STYPE = StructureType.EXTERNAL_MEMMAP_SYSMEM_EXT_DESC
    _fields_ = (("pSystemMemory", c_void_p), ("size", c_uint64))


class ExternalMemoryImportFd(Tagged):
    STYPE = StructureType.EXTERNAL_MEMORY_IMPORT_FD
    _fields_ = (*_words("flags"), ("fd", c_int))


class ExternalSemaphoreExtDesc(Tagged):
    STYPE = StructureType.EXTERNAL_SEMAPHORE_EXT_DESC
    _fields_ = _words("flags")


class ExternalSemaphoreFdExtDesc(Tagged):
    STYPE = StructureType.EXTERNAL_SEMAPHORE_FD_EXT_DESC
    _fields_ = (("fd", c_int),)


class ExternalSemaphoreSignalParamsExt(Tagged):
    STYPE = StructureType.EXTERNAL_SEMAPHORE_SIGNAL_PARAMS_EXT
    _fields_ = (("value", c_uint64),)


class ExternalSemaphoreWaitParamsExt(Tagged):
    STYPE = StructureType.EXTERNAL_SEMAPHORE_WAIT_PARAMS_EXT
    _fields_ = (("value", c_uint64),)


class MemoryAllocationProperties(Tagged):
    STYPE = StructureType.MEMORY_ALLOCATION_PROPERTIES
    _fields_ = (*_words("type"), ("id", c_uint64), ("pageSize", c_uint64))


class IpcMemHandle(Structure):
    _fields_ = (("data", c_uint8 * 64),)


class ModuleDesc(Tagged):
    STYPE = StructureType.MODULE_DESC
    _fields_ = (
        *_words("format"),
        ("inputSize", c_size_t),
        ("pInputModule", c_char_p),
        ("pBuildFlags", c_char_p),
        ("pConstants", c_void_p),
    )


class KernelDesc(Tagged):
    STYPE = StructureType.KERNEL_DESC
    _fields_ = (*_words("flags"), ("pKernelName", c_char_p))


class KernelProperties(Tagged):
    STYPE = StructureType.KERNEL_PROPERTIES
    _fields_ = (
        *_words("numKernelArgs requiredGroupSizeX requiredGroupSizeY requiredGroupSizeZ"),
        *_words("requiredNumSubGroups requiredSubgroupSize maxSubgroupSize maxNumSubgroups"),
        *_words("localMemSize privateMemSize spillMemSize"),
        ("uuid", c_uint8 * 32),
    )


class KernelMaxGroupSizeExtProperties(Tagged):
    STYPE = StructureType.KERNEL_MAX_GROUP_SIZE_EXT_PROPERTIES
    _fields_ = _words("maxGroupSize")
