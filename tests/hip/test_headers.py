"""Every constant, struct and prototype of the bindings, against the headers of HIP 6.1 and 7.1."""

import ctypes
import os

import abi
import pytest

from gpuabstract.plugin.driver_api import Constant
from gpuabstract.plugin.driver_api import bindings as common
from gpuabstract.plugin.driver_api.bindings import IpcHandle
from gpuabstract_hip import bindings
from gpuabstract_hip.compiler import hiprtc

COMMON_CONSTANTS = {
    "GRAPH_NODE_TYPE_KERNEL": "hipGraphNodeTypeKernel",
    "GRAPH_NODE_TYPE_MEMCPY": "hipGraphNodeTypeMemcpy",
    "GRAPH_NODE_TYPE_MEMSET": "hipGraphNodeTypeMemset",
    "INVALID_VALUE": "hipErrorInvalidValue",
    "NOT_READY": "hipErrorNotReady",
    "PEER_ACCESS_ALREADY_ENABLED": "hipErrorPeerAccessAlreadyEnabled",
    "NOT_SUPPORTED": "hipErrorNotSupported",
    "STREAM_NON_BLOCKING": "hipStreamNonBlocking",
    "STREAM_CAPTURE_MODE_RELAXED": "hipStreamCaptureModeRelaxed",
    "STREAM_WAIT_VALUE_GEQ": "hipStreamWaitValueGte",
    "EVENT_DISABLE_TIMING": "hipEventDisableTiming",
    "EVENT_INTERPROCESS": "hipEventInterprocess",
    "HOST_PORTABLE": "hipHostMallocPortable & hipHostRegisterPortable",
    "HOST_MAPPED": "hipHostMallocMapped & hipHostRegisterMapped",
    "MEM_ATTACH_GLOBAL": "hipMemAttachGlobal",
    "IPC_LAZY_ENABLE_PEER_ACCESS": "hipIpcMemLazyEnablePeerAccess",
    "DEVICE_CPU": "hipCpuDeviceId",
    "EXTERNAL_MEMORY_OPAQUE_FD": "hipExternalMemoryHandleTypeOpaqueFd",
    "EXTERNAL_MEMORY_DEDICATED": "hipExternalMemoryDedicated",
    "EXTERNAL_SEMAPHORE_OPAQUE_FD": "hipExternalSemaphoreHandleTypeOpaqueFd",
    "EXTERNAL_SEMAPHORE_TIMELINE_FD": "hipExternalSemaphoreHandleTypeTimelineSemaphoreFd",
}


@pytest.fixture(params=[6, 7], ids="HIP {}".format)
def major(request):
    return request.param


def mismatches(lines, major=6, header="hip/hip_runtime_api.h"):
    folders = os.environ[f"RIG_HIP_{major}_HEADERS"], os.environ["RIG_ROCM"] + "/include"
    includes = f"#include <{header}>\n#include <hip/hip_version.h>\n"
    lines = [*abi.constant("HIP_VERSION_MAJOR", major), *lines]
    defines = "-D__HIP_PLATFORM_AMD__", "-D__HIP_DISABLE_CPP_FUNCTIONS__"  # no templates over the C functions
    return abi.mismatches(includes, lines, [*defines, *(f"-I{folder}" for folder in folders)])


def prototypes(prefix, table):
    for name, row in table.items():
        yield from abi.prototype(row.symbol or prefix + name, row.argtypes)


def test_constants(major):
    values = {f"hipError{error.name}": error for error in bindings.Error}
    values |= {f"hipMemoryType{kind.name}": kind for kind in bindings.MemoryType}
    values |= {"hipMemcpyDefault": bindings.MEMCPY_DEFAULT, "hipStreamCaptureStatusNone": 0}
    values["hipMallocSignalMemory"] = bindings.MALLOC_SIGNAL_MEMORY
    for name in filter(str.isupper, vars(Constant)):
        in_c = name.replace("FUNC_", "HIP_FUNC_ATTRIBUTE_") if "FUNC_" in name else COMMON_CONSTANTS[name]
        values[in_c] = getattr(Constant, name)
    lines = [line for name, value in values.items() for line in abi.constant(name, value)]
    assert mismatches(lines, major) == []


def test_structs(major):
    nested = {"value": "params.fence.value", "other_kinds": None}
    gaps = {name: None for name, _ in bindings.DeviceProp._fields_ if name.startswith("_")}
    lines = [
        *abi.struct("hipDeviceProp_tR0600", bindings.DeviceProp, gaps),
        *abi.struct("hipPointerAttribute_t", bindings.PointerAttributes),
        *abi.struct("hipKernelNodeParams", bindings.KernelNodeParams),
        *abi.struct("hipIpcMemHandle_t", IpcHandle),
        *abi.struct("hipIpcEventHandle_t", IpcHandle),
        *abi.struct("hipExternalMemoryHandleDesc", common.ExternalMemoryDesc),
        *abi.struct("hipExternalMemoryBufferDesc", common.ExternalBufferDesc),
        *abi.struct("hipExternalSemaphoreHandleDesc", common.ExternalSemaphoreDesc),
        *abi.struct("hipExternalSemaphoreWaitParams", common.ExternalSemaphoreParams, nested),
        *abi.struct("hipExternalSemaphoreSignalParams", common.ExternalSemaphoreParams, nested),
    ]
    assert mismatches(lines, major) == []


def test_prototypes(major):
    assert mismatches(prototypes("hip", bindings.FUNCTIONS), major) == []


def test_prototypes_of_hiprtc():
    assert mismatches(prototypes("hiprtc", hiprtc.Hiprtc.table), header="hip/hiprtc.h") == []


def test_prototypes_of_comgr():
    lines = [
        *prototypes("amd_comgr_", hiprtc.COMGR_FUNCTIONS),
        *abi.struct("amd_comgr_action_info_t", hiprtc.ActionInfo),
    ]
    assert mismatches(lines, header="amd_comgr/amd_comgr.h") == []


def test_prototypes_of_roctx(major):
    lines = [*abi.prototype("roctxRangePushA", [ctypes.c_char_p]), *abi.prototype("roctxRangePop", [])]
    assert mismatches(lines, major, "roctracer/roctx.h") == []


def test_a_wrong_binding_is_noticed():
    class Swapped(ctypes.Structure):
        _fields_ = bindings.PointerAttributes._fields_[1::-1] + bindings.PointerAttributes._fields_[2:]

    errors = "\n".join(
        mismatches(
            [
                *abi.constant("hipMemoryTypeDevice", 1),  # as in ROCm 5
                *abi.struct("hipPointerAttribute_t", Swapped),
                *abi.prototype("hipFree", [ctypes.c_int]),
            ]
        )
    )
    assert "hipMemoryTypeDevice is not 1" in errors
    assert "offsetof(hipPointerAttribute_t, type) is not 4" in errors
    assert "hipFree" in errors
