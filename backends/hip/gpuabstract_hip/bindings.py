"""The parts of hip_runtime_api.h that are not common with CUDA. Each is named as there, less its prefix."""

from ctypes import POINTER, Structure, c_char, c_char_p, c_int, c_size_t, c_ubyte, c_uint, c_uint64, c_void_p
from enum import IntEnum

from gpuabstract.plugin import Function
from gpuabstract.plugin.driver_api import bind
from gpuabstract.plugin.driver_api.bindings import ADDRESS, HANDLE, OUT


class Error(IntEnum):
    OutOfMemory = 2
    NoDevice = 100
    InvalidDevice = 101
    InvalidImage = 200
    NoBinaryForGpu = 209
    ECCNotCorrectable = 214
    InvalidKernelFile = 218
    SharedObjectSymbolNotFound = 302
    SharedObjectInitFailed = 303
    InvalidHandle = 400
    NotFound = 500
    IllegalAddress = 700
    LaunchOutOfResources = 701
    LaunchTimeOut = 702
    Assert = 710
    LaunchFailure = 719
    CooperativeLaunchTooLarge = 720


class MemoryType(IntEnum):
    Host = 1
    Device = 2
    Managed = 3


MALLOC_SIGNAL_MEMORY = 2
MEMCPY_DEFAULT = 4


class PointerAttributes(Structure):
    _fields_ = (
        ("type", c_int),
        ("device", c_int),
        ("devicePointer", c_void_p),
        ("hostPointer", c_void_p),
        ("isManaged", c_int),
        ("allocationFlags", c_uint),
    )


class KernelNodeParams(Structure):
    _fields_ = (
        ("blockDim", c_uint * 3),
        ("extra", c_void_p),
        ("func", c_void_p),
        ("gridDim", c_uint * 3),
        ("kernelParams", OUT),
        ("sharedMemBytes", c_uint),
    )


class DeviceProp(Structure):
    """The layout of ROCm 6.0, which later releases keep. `_1`, `_2`... stand for fields that are not read."""

    _fields_ = (
        ("name", c_char * 256),
        ("uuid", c_ubyte * 16),
        ("_1", c_ubyte * 16),
        ("totalGlobalMem", c_size_t),
        ("sharedMemPerBlock", c_size_t),
        ("regsPerBlock", c_int),
        ("warpSize", c_int),
        ("memPitch", c_size_t),
        ("maxThreadsPerBlock", c_int),
        ("maxThreadsDim", c_int * 3),
        ("maxGridSize", c_int * 3),
        ("clockRate", c_int),
        ("totalConstMem", c_size_t),
        ("major", c_int),
        ("_2", c_ubyte * 24),
        ("multiProcessorCount", c_int),
        ("_3", c_ubyte * 216),
        ("memoryClockRate", c_int),
        ("memoryBusWidth", c_int),
        ("l2CacheSize", c_int),
        ("persistingL2CacheMaxSize", c_int),
        ("maxThreadsPerMultiProcessor", c_int),
        ("_4", c_ubyte * 48),
        ("concurrentManagedAccess", c_int),
        ("_5", c_ubyte * 8),
        ("cooperativeLaunch", c_int),
        ("_6", c_ubyte * 468),
        ("gcnArchName", c_char * 256),
        ("_7", c_ubyte * 56),
    )


# HIP's names for the common functions.
RENAMED = {
    "DeviceGetCount": "GetDeviceCount",
    "CtxSynchronize": "DeviceSynchronize",
    "EventCreate": "EventCreateWithFlags",
    "MemAlloc": "Malloc",
    "MemAllocManaged": "MallocManaged",
    "MemHostAlloc": "HostMalloc",
    "MemFree": "Free",
    "MemFreeHost": "HostFree",
    "MemHostRegister": "HostRegister",
    "MemHostUnregister": "HostUnregister",
    "MemHostGetDevicePointer": "HostGetDevicePointer",
    "OccupancyMaxActiveBlocksPerMultiprocessor": "ModuleOccupancyMaxActiveBlocksPerMultiprocessor",
}

# The function, grid, block, shared bytes, stream and arguments.
_LAUNCH = (HANDLE, *[c_uint] * 7, HANDLE, OUT)

FUNCTIONS = bind(RENAMED, {"StreamGetCaptureInfo": "hipStreamGetCaptureInfo_v2"}) | {
    "GetLastError": Function(()),
    "GetDevice": Function((POINTER(c_int),)),
    "SetDevice": Function((c_int,)),
    # The plain symbols of these two still have the layout of ROCm 5.
    "GetDeviceProperties": Function((POINTER(DeviceProp), c_int), "hipGetDevicePropertiesR0600"),
    "ChooseDevice": Function((POINTER(c_int), POINTER(DeviceProp)), "hipChooseDeviceR0600"),
    "DeviceGetPCIBusId": Function((c_char_p, c_int, c_int)),
    "DeviceEnablePeerAccess": Function((c_int, c_uint)),
    "StreamGetDevice": Function((HANDLE, POINTER(c_int))),
    "StreamIsCapturing": Function((HANDLE, POINTER(c_int))),
    "StreamWriteValue32": Function((HANDLE, ADDRESS, c_uint, c_uint)),
    "StreamWaitValue32": Function((HANDLE, ADDRESS, c_uint, c_uint, c_uint)),
    "StreamWriteValue64": Function((HANDLE, ADDRESS, c_uint64, c_uint)),
    "ExtMallocWithFlags": Function((OUT, c_size_t, c_uint)),
    "MemcpyAsync": Function((ADDRESS, ADDRESS, c_size_t, c_int, HANDLE)),
    "PointerGetAttributes": Function((POINTER(PointerAttributes), ADDRESS)),
    "GraphKernelNodeGetParams": Function((HANDLE, POINTER(KernelNodeParams))),
    "GraphExecMemcpyNodeSetParams": Function((HANDLE, HANDLE, ADDRESS)),
    "GraphExecMemcpyNodeSetParams1D": Function((HANDLE, HANDLE, ADDRESS, ADDRESS, c_size_t, c_int)),
    "GraphExecMemsetNodeSetParams": Function((HANDLE, HANDLE, ADDRESS)),
    "GraphExecKernelNodeSetParams": Function((HANDLE, HANDLE, POINTER(KernelNodeParams))),
    "ModuleLoadData": Function((OUT, c_void_p)),
    "ModuleLaunchKernel": Function((*_LAUNCH, OUT)),
    "ModuleLaunchCooperativeKernel": Function(_LAUNCH),
}
