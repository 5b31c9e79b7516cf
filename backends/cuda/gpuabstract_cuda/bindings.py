"""The parts of cuda.h that are not common with HIP. Each is named as there, less its prefix."""

from ctypes import POINTER, Structure, c_char_p, c_int, c_size_t, c_ubyte, c_uint, c_uint64, c_void_p
from enum import IntEnum

from gpuabstract.plugin import Function
from gpuabstract.plugin.driver_api import bind
from gpuabstract.plugin.driver_api.bindings import ADDRESS, HANDLE, OUT

# The version whose functions and layouts are bound. Later drivers keep them.
ABI_VERSION = 12000


class Error(IntEnum):
    INVALID_VALUE = 1
    OUT_OF_MEMORY = 2
    STUB_LIBRARY = 34
    NO_DEVICE = 100
    INVALID_IMAGE = 200
    INVALID_CONTEXT = 201
    NO_BINARY_FOR_GPU = 209
    ECC_UNCORRECTABLE = 214
    INVALID_PTX = 218
    UNSUPPORTED_PTX_VERSION = 222
    INVALID_SOURCE = 300
    SHARED_OBJECT_SYMBOL_NOT_FOUND = 302
    INVALID_HANDLE = 400
    NOT_FOUND = 500
    ILLEGAL_ADDRESS = 700
    LAUNCH_OUT_OF_RESOURCES = 701
    LAUNCH_TIMEOUT = 702
    CONTEXT_IS_DESTROYED = 709
    ASSERT = 710
    HARDWARE_STACK_ERROR = 714
    ILLEGAL_INSTRUCTION = 715
    MISALIGNED_ADDRESS = 716
    INVALID_ADDRESS_SPACE = 717
    INVALID_PC = 718
    LAUNCH_FAILED = 719
    COOPERATIVE_LAUNCH_TOO_LARGE = 720


class DeviceAttribute(IntEnum):
    MAX_THREADS_PER_BLOCK = 1
    MAX_BLOCK_DIM_X = 2
    MAX_BLOCK_DIM_Y = 3
    MAX_BLOCK_DIM_Z = 4
    MAX_GRID_DIM_X = 5
    MAX_GRID_DIM_Y = 6
    MAX_GRID_DIM_Z = 7
    WARP_SIZE = 10
    CLOCK_RATE = 13
    MULTIPROCESSOR_COUNT = 16
    MEMORY_CLOCK_RATE = 36
    L2_CACHE_SIZE = 38
    MAX_THREADS_PER_MULTIPROCESSOR = 39
    COMPUTE_CAPABILITY_MAJOR = 75
    COMPUTE_CAPABILITY_MINOR = 76
    STREAM_PRIORITIES_SUPPORTED = 78
    MAX_SHARED_MEMORY_PER_MULTIPROCESSOR = 81
    MANAGED_MEMORY = 83
    CONCURRENT_MANAGED_ACCESS = 89
    COOPERATIVE_LAUNCH = 95
    MAX_SHARED_MEMORY_PER_BLOCK_OPTIN = 97
    HOST_REGISTER_SUPPORTED = 99
    PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES = 100
    IPC_EVENT_SUPPORTED = 125


class FuncAttribute(IntEnum):
    MAX_DYNAMIC_SHARED_SIZE_BYTES = 8
    PREFERRED_SHARED_MEMORY_CARVEOUT = 9


class FuncCachePrefer(IntEnum):
    NONE = 0
    SHARED = 1
    L1 = 2
    EQUAL = 3


class PointerAttribute(IntEnum):
    MEMORY_TYPE = 2
    IS_MANAGED = 8
    DEVICE_ORDINAL = 9


class MemoryType(IntEnum):
    HOST = 1
    DEVICE = 2
    UNIFIED = 4


class Jit(IntEnum):
    ERROR_LOG_BUFFER = 5
    ERROR_LOG_BUFFER_SIZE_BYTES = 6


class LaunchAttributeId(IntEnum):
    COOPERATIVE = 2


class LaunchAttribute(Structure):
    _fields_ = (("id", c_int), ("value", c_uint64 * 8))


class LaunchConfig(Structure):
    _fields_ = (
        *((f"{what}Dim{axis}", c_uint) for what in ("grid", "block") for axis in "XYZ"),
        ("sharedMemBytes", c_uint),
        ("hStream", c_void_p),
        ("attrs", POINTER(LaunchAttribute)),
        ("numAttrs", c_uint),
    )


class LaunchParam(IntEnum):
    BUFFER_POINTER = 1
    BUFFER_SIZE = 2


class LaunchExtra(Structure):
    """The `extra` array of a launch, which a null pointer ends."""

    _fields_ = (
        ("buffer_key", c_void_p),
        ("buffer", c_void_p),
        ("size_key", c_void_p),
        ("size", POINTER(c_size_t)),
        ("end", c_void_p),
    )


class KernelNodeParams(Structure):
    _fields_ = (
        ("func", c_void_p),
        *((f"{what}Dim{axis}", c_uint) for what in ("grid", "block") for axis in "XYZ"),
        ("sharedMemBytes", c_uint),
        ("kernelParams", OUT),
        *((name, c_void_p) for name in ("extra", "kern", "ctx")),
    )


def _end_of_copy(side: str) -> tuple[tuple[str, type], ...]:
    fields = {"XInBytes": c_size_t, "Y": c_size_t, "MemoryType": c_int, "Host": c_void_p}
    fields |= {"Device": c_void_p, "Array": c_void_p, "Pitch": c_size_t}
    return tuple((side + name, kind) for name, kind in fields.items())


class Memcpy2D(Structure):
    _fields_ = (*_end_of_copy("src"), *_end_of_copy("dst"), ("WidthInBytes", c_size_t), ("Height", c_size_t))


class Uuid(Structure):
    _fields_ = (("bytes", c_ubyte * 16),)


_SECOND_VERSIONS = (
    "StreamDestroy",
    "StreamBeginCapture",
    "StreamGetCaptureInfo",
    "EventDestroy",
    "MemGetInfo",
    "MemAlloc",
    "MemFree",
    "MemHostRegister",
    "MemHostGetDevicePointer",
    "ModuleGetGlobal",
    "IpcOpenMemHandle",
)

FUNCTIONS = bind({}, {name: f"cu{name}_v2" for name in _SECOND_VERSIONS}) | {
    "GetErrorName": Function((c_int, POINTER(c_char_p))),
    "GetErrorString": Function((c_int, POINTER(c_char_p))),
    "GetProcAddress": Function((c_char_p, OUT, c_int, c_uint64, POINTER(c_int)), "cuGetProcAddress_v2"),
    "DeviceGet": Function((POINTER(c_int), c_int)),
    "DeviceGetName": Function((c_char_p, c_int, c_int)),
    "DeviceGetUuid": Function((POINTER(Uuid), c_int), "cuDeviceGetUuid_v2"),
    "DeviceGetPCIBusId": Function((c_char_p, c_int, c_int)),
    "DeviceGetAttribute": Function((POINTER(c_int), c_int, c_int)),
    "DeviceTotalMem": Function((POINTER(c_size_t), c_int), "cuDeviceTotalMem_v2"),
    "DevicePrimaryCtxRetain": Function((OUT, c_int)),
    "CtxGetCurrent": Function((OUT,)),
    "CtxPushCurrent": Function((HANDLE,), "cuCtxPushCurrent_v2"),
    "CtxPopCurrent": Function((OUT,), "cuCtxPopCurrent_v2"),
    "StreamIsCapturing": Function((HANDLE, POINTER(c_int))),
    "ThreadExchangeStreamCaptureMode": Function((POINTER(c_int),)),
    "UserObjectCreate": Function((OUT, c_void_p, c_void_p, c_uint, c_uint)),
    "UserObjectRelease": Function((HANDLE, c_uint)),
    "GraphRetainUserObject": Function((HANDLE, HANDLE, c_uint, c_uint)),
    "CtxEnablePeerAccess": Function((HANDLE, c_uint)),
    "StreamGetCtx": Function((HANDLE, OUT)),
    "StreamWriteValue32": Function((HANDLE, ADDRESS, c_uint, c_uint), "cuStreamWriteValue32_v2"),
    "StreamWaitValue32": Function((HANDLE, ADDRESS, c_uint, c_uint), "cuStreamWaitValue32_v2"),
    "MemcpyAsync": Function((ADDRESS, ADDRESS, c_size_t, HANDLE)),
    "Memcpy2DAsync": Function((POINTER(Memcpy2D), HANDLE), "cuMemcpy2DAsync_v2"),
    "PointerGetAttributes": Function((c_uint, POINTER(c_int), OUT, ADDRESS)),
    "ModuleLoadDataEx": Function((OUT, c_void_p, c_uint, POINTER(c_int), OUT)),
    "ModuleGetFunctionCount": Function((POINTER(c_uint), HANDLE), optional=True),
    "ModuleEnumerateFunctions": Function((OUT, c_uint, HANDLE), optional=True),
    "FuncGetName": Function((POINTER(c_char_p), HANDLE), optional=True),
    "FuncGetParamInfo": Function((HANDLE, c_size_t, POINTER(c_size_t), POINTER(c_size_t)), optional=True),
    "FuncSetAttribute": Function((HANDLE, c_int, c_int)),
    "FuncSetCacheConfig": Function((HANDLE, c_int)),
    "GraphKernelNodeGetParams": Function(
        (HANDLE, POINTER(KernelNodeParams)), "cuGraphKernelNodeGetParams_v2"
    ),
    "GraphExecKernelNodeSetParams": Function(
        (HANDLE, HANDLE, POINTER(KernelNodeParams)), "cuGraphExecKernelNodeSetParams_v2"
    ),
    "GraphExecMemcpyNodeSetParams": Function((HANDLE, HANDLE, ADDRESS, HANDLE)),
    "GraphExecMemsetNodeSetParams": Function((HANDLE, HANDLE, ADDRESS, HANDLE)),
    "LaunchKernelEx": Function((POINTER(LaunchConfig), HANDLE, OUT, OUT)),
}
