"""The functions and constants that both vendors have, under CUDA's names less the prefix."""

from collections.abc import Mapping
from ctypes import (
    POINTER,
    Structure,
    Union,
    c_char_p,
    c_float,
    c_int,
    c_size_t,
    c_ubyte,
    c_uint,
    c_ulonglong,
    c_ushort,
    c_void_p,
)
from typing import Any

from gpuabstract.plugin.dispatcher import Function


class Constant:
    """Numbers that have the same value in both vendors' headers."""

    INVALID_VALUE = 1
    NOT_READY = 600
    PEER_ACCESS_ALREADY_ENABLED = 704
    NOT_SUPPORTED = 801
    STREAM_NON_BLOCKING = 1
    STREAM_CAPTURE_MODE_RELAXED = 2
    STREAM_WAIT_VALUE_GEQ = 0
    EVENT_DISABLE_TIMING = 2
    EVENT_INTERPROCESS = 4
    HOST_PORTABLE = 1
    HOST_MAPPED = 2
    MEM_ATTACH_GLOBAL = 1
    IPC_LAZY_ENABLE_PEER_ACCESS = 1
    DEVICE_CPU = -1
    FUNC_MAX_THREADS_PER_BLOCK = 0
    FUNC_SHARED_SIZE_BYTES = 1
    FUNC_CONST_SIZE_BYTES = 2
    FUNC_LOCAL_SIZE_BYTES = 3
    FUNC_NUM_REGS = 4
    GRAPH_NODE_TYPE_KERNEL = 0
    GRAPH_NODE_TYPE_MEMCPY = 1
    GRAPH_NODE_TYPE_MEMSET = 2
    EXTERNAL_MEMORY_OPAQUE_FD = 1
    EXTERNAL_MEMORY_DEDICATED = 1
    EXTERNAL_SEMAPHORE_OPAQUE_FD = 1
    EXTERNAL_SEMAPHORE_TIMELINE_FD = 9


class IpcHandle(Structure):
    _fields_ = (("reserved", c_ubyte * 64),)


class _ExternalHandle(Union):
    _fields_ = (("fd", c_int), ("win32", c_void_p * 2))


_FLAGS = ("flags", c_uint), ("reserved", c_uint * 16)


class ExternalMemoryDesc(Structure):
    _fields_ = (("type", c_int), ("handle", _ExternalHandle), ("size", c_ulonglong), *_FLAGS)


class ExternalBufferDesc(Structure):
    _fields_ = (("offset", c_ulonglong), ("size", c_ulonglong), *_FLAGS)


class ExternalSemaphoreDesc(Structure):
    _fields_ = (("type", c_int), ("handle", _ExternalHandle), *_FLAGS)


class ExternalSemaphoreParams(Structure):
    """Of a wait and of a signal, which differ only in what is for other kinds of semaphore."""

    _fields_ = (("value", c_ulonglong), ("other_kinds", c_uint * 16), *_FLAGS)


HANDLE = ADDRESS = c_void_p
OUT = POINTER(c_void_p)

COMMON: dict[str, tuple[Any, ...]] = {
    "Init": (c_uint,),
    "DriverGetVersion": (POINTER(c_int),),
    "DeviceGetCount": (POINTER(c_int),),
    "DeviceCanAccessPeer": (POINTER(c_int), c_int, c_int),
    "CtxSynchronize": (),
    "StreamCreateWithPriority": (OUT, c_uint, c_int),
    "StreamDestroy": (HANDLE,),
    "StreamQuery": (HANDLE,),
    "StreamWaitEvent": (HANDLE, HANDLE, c_uint),
    "StreamBeginCapture": (HANDLE, c_int),
    "StreamEndCapture": (HANDLE, OUT),
    "StreamGetCaptureInfo": (
        HANDLE,
        POINTER(c_int),
        POINTER(c_ulonglong),
        OUT,
        POINTER(OUT),
        POINTER(c_size_t),
    ),
    "EventCreate": (OUT, c_uint),
    "EventDestroy": (HANDLE,),
    "EventRecord": (HANDLE, HANDLE),
    "EventQuery": (HANDLE,),
    "EventSynchronize": (HANDLE,),
    "EventElapsedTime": (POINTER(c_float), HANDLE, HANDLE),
    "MemGetInfo": (POINTER(c_size_t), POINTER(c_size_t)),
    "MemAlloc": (OUT, c_size_t),
    "MemAllocManaged": (OUT, c_size_t, c_uint),
    "MemHostAlloc": (OUT, c_size_t, c_uint),
    "MemFree": (ADDRESS,),
    "MemFreeHost": (ADDRESS,),
    "MemHostRegister": (ADDRESS, c_size_t, c_uint),
    "MemHostUnregister": (ADDRESS,),
    "MemHostGetDevicePointer": (OUT, ADDRESS, c_uint),
    "MemPrefetchAsync": (ADDRESS, c_size_t, c_int, HANDLE),
    "MemsetD8Async": (ADDRESS, c_ubyte, c_size_t, HANDLE),
    "MemsetD16Async": (ADDRESS, c_ushort, c_size_t, HANDLE),
    "MemsetD32Async": (ADDRESS, c_uint, c_size_t, HANDLE),
    "ModuleUnload": (HANDLE,),
    "ModuleGetFunction": (OUT, HANDLE, c_char_p),
    "ModuleGetGlobal": (OUT, POINTER(c_size_t), HANDLE, c_char_p),
    "FuncGetAttribute": (POINTER(c_int), c_int, HANDLE),
    "OccupancyMaxActiveBlocksPerMultiprocessor": (POINTER(c_int), HANDLE, c_int, c_size_t),
    "GraphInstantiateWithFlags": (OUT, HANDLE, c_ulonglong),
    "GraphGetNodes": (HANDLE, OUT, POINTER(c_size_t)),
    "GraphNodeGetType": (HANDLE, POINTER(c_int)),
    "GraphMemcpyNodeGetParams": (HANDLE, ADDRESS),
    "GraphMemsetNodeGetParams": (HANDLE, ADDRESS),
    "GraphLaunch": (HANDLE, HANDLE),
    "GraphDestroy": (HANDLE,),
    "GraphExecDestroy": (HANDLE,),
    "IpcGetMemHandle": (POINTER(IpcHandle), ADDRESS),
    "IpcOpenMemHandle": (OUT, IpcHandle, c_uint),
    "IpcCloseMemHandle": (ADDRESS,),
    "IpcGetEventHandle": (POINTER(IpcHandle), HANDLE),
    "IpcOpenEventHandle": (OUT, IpcHandle),
    "ImportExternalMemory": (OUT, POINTER(ExternalMemoryDesc)),
    "ExternalMemoryGetMappedBuffer": (OUT, HANDLE, POINTER(ExternalBufferDesc)),
    "DestroyExternalMemory": (HANDLE,),
    "ImportExternalSemaphore": (OUT, POINTER(ExternalSemaphoreDesc)),
    "WaitExternalSemaphoresAsync": (OUT, POINTER(ExternalSemaphoreParams), c_uint, HANDLE),
    "SignalExternalSemaphoresAsync": (OUT, POINTER(ExternalSemaphoreParams), c_uint, HANDLE),
    "DestroyExternalSemaphore": (HANDLE,),
}


def bind(renamed: Mapping[str, str], symbols: Mapping[str, str]) -> dict[str, Function]:
    """The common rows of a vendor's table, given its own names and its versioned symbols."""
    return {renamed.get(name, name): Function(types, symbols.get(name, "")) for name, types in COMMON.items()}
