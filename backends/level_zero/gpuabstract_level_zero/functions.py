"""The functions of ze_api.h that the backend uses, less their prefix. All return a status."""

from ctypes import POINTER, c_char_p, c_size_t, c_uint8, c_uint32, c_uint64, c_void_p

from gpuabstract.plugin import Function
from gpuabstract_level_zero import structures as ze

HANDLE = ADDRESS = c_void_p
HANDLES = POINTER(c_void_p)
COUNT = POINTER(c_uint32)
SIZE = POINTER(c_size_t)
EVENTS = (HANDLE, c_uint32, HANDLES)  # the one to signal, and those to wait for

_REQUIRED = {
    "Init": (c_uint32,),
    "DriverGet": (COUNT, HANDLES),
    "DriverGetApiVersion": (HANDLE, COUNT),
    "DriverGetProperties": (HANDLE, POINTER(ze.DriverProperties)),
    "DriverGetIpcProperties": (HANDLE, POINTER(ze.DriverIpcProperties)),
    "DriverGetExtensionProperties": (HANDLE, COUNT, POINTER(ze.DriverExtensionProperties)),
    "DeviceGet": (HANDLE, COUNT, HANDLES),
    "DeviceGetProperties": (HANDLE, POINTER(ze.DeviceProperties)),
    "DeviceGetComputeProperties": (HANDLE, POINTER(ze.DeviceComputeProperties)),
    "DeviceGetModuleProperties": (HANDLE, POINTER(ze.DeviceModuleProperties)),
    "DeviceGetCommandQueueGroupProperties": (HANDLE, COUNT, POINTER(ze.CommandQueueGroupProperties)),
    "DeviceGetMemoryProperties": (HANDLE, COUNT, POINTER(ze.DeviceMemoryProperties)),
    "DeviceGetMemoryAccessProperties": (HANDLE, POINTER(ze.DeviceMemoryAccessProperties)),
    "DeviceGetExternalMemoryProperties": (HANDLE, POINTER(ze.DeviceExternalMemoryProperties)),
    "DeviceGetCacheProperties": (HANDLE, COUNT, POINTER(ze.DeviceCacheProperties)),
    "DeviceCanAccessPeer": (HANDLE, HANDLE, POINTER(c_uint8)),
    "ContextCreate": (HANDLE, POINTER(ze.ContextDesc), HANDLES),
    "ContextDestroy": (HANDLE,),
    "ContextMakeMemoryResident": (HANDLE, HANDLE, ADDRESS, c_size_t),
    "CommandListCreate": (HANDLE, HANDLE, POINTER(ze.CommandListDesc), HANDLES),
    "CommandListCreateImmediate": (HANDLE, HANDLE, POINTER(ze.CommandQueueDesc), HANDLES),
    "CommandListHostSynchronize": (HANDLE, c_uint64),
    "CommandListClose": (HANDLE,),
    "CommandListDestroy": (HANDLE,),
    "CommandListAppendBarrier": (HANDLE, *EVENTS),
    "CommandListAppendWriteGlobalTimestamp": (HANDLE, ADDRESS, *EVENTS),
    "CommandListAppendMemoryCopy": (HANDLE, ADDRESS, ADDRESS, c_size_t, *EVENTS),
    "CommandListAppendMemoryFill": (HANDLE, ADDRESS, ADDRESS, c_size_t, c_size_t, *EVENTS),
    "CommandListAppendLaunchKernel": (HANDLE, HANDLE, ADDRESS, *EVENTS),
    "CommandListAppendLaunchCooperativeKernel": (HANDLE, HANDLE, ADDRESS, *EVENTS),
    "EventPoolCreate": (HANDLE, POINTER(ze.EventPoolDesc), c_uint32, HANDLES, HANDLES),
    "EventPoolDestroy": (HANDLE,),
    "EventPoolGetIpcHandle": (HANDLE, POINTER(ze.IpcEventPoolHandle)),
    "EventCreate": (HANDLE, POINTER(ze.EventDesc), HANDLES),
    "EventDestroy": (HANDLE,),
    "EventHostSignal": (HANDLE,),
    "EventHostReset": (HANDLE,),
    "EventHostSynchronize": (HANDLE, c_uint64),
    "MemAllocDevice": (HANDLE, POINTER(ze.DeviceMemAllocDesc), c_size_t, c_size_t, HANDLE, HANDLES),
    "MemAllocHost": (HANDLE, POINTER(ze.HostMemAllocDesc), c_size_t, c_size_t, HANDLES),
    "MemAllocShared": (
        *(HANDLE, POINTER(ze.DeviceMemAllocDesc), POINTER(ze.HostMemAllocDesc)),
        *(c_size_t, c_size_t, HANDLE, HANDLES),
    ),
    "MemFree": (HANDLE, ADDRESS),
    "MemGetAllocProperties": (HANDLE, ADDRESS, POINTER(ze.MemoryAllocationProperties), HANDLES),
    "MemGetAddressRange": (HANDLE, ADDRESS, HANDLES, SIZE),
    "MemGetIpcHandle": (HANDLE, ADDRESS, POINTER(ze.IpcMemHandle)),
    "MemOpenIpcHandle": (HANDLE, HANDLE, ze.IpcMemHandle, c_uint32, HANDLES),
    "MemCloseIpcHandle": (HANDLE, ADDRESS),
    "ModuleCreate": (HANDLE, HANDLE, POINTER(ze.ModuleDesc), HANDLES, HANDLES),
    "ModuleDestroy": (HANDLE,),
    "ModuleGetKernelNames": (HANDLE, COUNT, POINTER(c_char_p)),
    "ModuleGetGlobalPointer": (HANDLE, c_char_p, SIZE, HANDLES),
    "ModuleBuildLogGetString": (HANDLE, SIZE, c_char_p),
    "ModuleBuildLogDestroy": (HANDLE,),
    "KernelCreate": (HANDLE, POINTER(ze.KernelDesc), HANDLES),
    "KernelDestroy": (HANDLE,),
    "KernelGetProperties": (HANDLE, POINTER(ze.KernelProperties)),
    "KernelSetGroupSize": (HANDLE, c_uint32, c_uint32, c_uint32),
    "KernelSetArgumentValue": (HANDLE, c_uint32, c_size_t, ADDRESS),
    "KernelSetIndirectAccess": (HANDLE, c_uint32),
    "KernelSetCacheConfig": (HANDLE, c_uint32),
    "KernelSuggestMaxCooperativeGroupCount": (HANDLE, COUNT),
}
_LATER = {
    "InitDrivers": (COUNT, HANDLES, POINTER(ze.InitDriverTypeDesc)),
    "DevicePciGetPropertiesExt": (HANDLE, POINTER(ze.PciExtProperties)),
    "DeviceSynchronize": (HANDLE,),
    "CommandListImmediateAppendCommandListsExp": (HANDLE, c_uint32, HANDLES, *EVENTS),
    "DeviceImportExternalSemaphoreExt": (HANDLE, POINTER(ze.ExternalSemaphoreExtDesc), HANDLES),
    "DeviceReleaseExternalSemaphoreExt": (HANDLE,),
    "CommandListAppendWaitExternalSemaphoreExt": (
        *(HANDLE, c_uint32, HANDLES, POINTER(ze.ExternalSemaphoreWaitParamsExt)),
        *EVENTS,
    ),
    "CommandListAppendSignalExternalSemaphoreExt": (
        *(HANDLE, c_uint32, HANDLES, POINTER(ze.ExternalSemaphoreSignalParamsExt)),
        *EVENTS,
    ),
}
FUNCTIONS = {name: Function(types, optional=name in _LATER) for name, types in (_REQUIRED | _LATER).items()}
