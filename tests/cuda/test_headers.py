"""Every constant, struct and prototype against the real cuda.h and nvrtc.h, oldest and newest."""

import ctypes
import os
from pathlib import Path

import abi
import pytest

from gpuabstract.plugin.driver_api import Constant
from gpuabstract.plugin.driver_api import bindings as common
from gpuabstract.plugin.driver_api.bindings import IpcHandle
from gpuabstract.plugin.launch_record import CONFIG
from gpuabstract_cuda import bindings
from gpuabstract_cuda.compiler import Nvrtc

ENUMS = {
    bindings.Error: "CUDA_ERROR_",
    bindings.DeviceAttribute: "CU_DEVICE_ATTRIBUTE_",
    bindings.FuncAttribute: "CU_FUNC_ATTRIBUTE_",
    bindings.FuncCachePrefer: "CU_FUNC_CACHE_PREFER_",
    bindings.PointerAttribute: "CU_POINTER_ATTRIBUTE_",
    bindings.MemoryType: "CU_MEMORYTYPE_",
    bindings.Jit: "CU_JIT_",
    bindings.LaunchAttributeId: "CU_LAUNCH_ATTRIBUTE_",
}
STRUCTS = {
    "CUlaunchAttribute": bindings.LaunchAttribute,
    "CUlaunchConfig": bindings.LaunchConfig,
    "CUDA_KERNEL_NODE_PARAMS": bindings.KernelNodeParams,
    "CUDA_MEMCPY2D": bindings.Memcpy2D,
    "CUuuid": bindings.Uuid,
    "CUipcMemHandle": IpcHandle,
    "CUipcEventHandle": IpcHandle,
    "CUDA_EXTERNAL_MEMORY_HANDLE_DESC": common.ExternalMemoryDesc,
    "CUDA_EXTERNAL_MEMORY_BUFFER_DESC": common.ExternalBufferDesc,
    "CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC": common.ExternalSemaphoreDesc,
}
# Shared constants whose name in cuda.h is not CU_ and their own.
SPELLINGS = {
    "INVALID_VALUE": ["CUDA_ERROR_INVALID_VALUE"],
    "NOT_READY": ["CUDA_ERROR_NOT_READY"],
    "PEER_ACCESS_ALREADY_ENABLED": ["CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED"],
    "NOT_SUPPORTED": ["CUDA_ERROR_NOT_SUPPORTED"],
    "EXTERNAL_MEMORY_OPAQUE_FD": ["CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD"],
    "EXTERNAL_MEMORY_DEDICATED": ["CUDA_EXTERNAL_MEMORY_DEDICATED"],
    "EXTERNAL_SEMAPHORE_OPAQUE_FD": ["CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD"],
    "EXTERNAL_SEMAPHORE_TIMELINE_FD": ["CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_FD"],
    "HOST_PORTABLE": ["CU_MEMHOSTALLOC_PORTABLE", "CU_MEMHOSTREGISTER_PORTABLE"],
    "HOST_MAPPED": ["CU_MEMHOSTALLOC_DEVICEMAP", "CU_MEMHOSTREGISTER_DEVICEMAP"],
    "IPC_LAZY_ENABLE_PEER_ACCESS": ["CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS"],
}


@pytest.fixture(params=[12, 13])
def version(request):
    return request.param


@pytest.fixture
def mismatches(version):
    folders = {path.parent for path in Path(os.environ[f"RIG_CUDA_{version}"]).rglob("include/*.h")}
    flags = [f"-I{folder}" for folder in folders]
    # The driver's own view declares every version of a function under its exported symbol.
    includes = "#define __CUDA_API_VERSION_INTERNAL\n#include <cuda.h>\n#include <nvrtc.h>"
    return lambda lines, as_exported=False: abi.mismatches(
        includes if as_exported else includes.partition("\n")[2], lines, flags
    )


def test_constants(mismatches, version):
    lines = abi.constant("CUDA_VERSION", version * 1000)
    for enum, prefix in ENUMS.items():
        for member in enum:
            lines += abi.constant(prefix + member.name, member)
    for name, value in {**bindings.LaunchParam.__members__, "END": 0}.items():
        lines += abi.constant(f"CU_LAUNCH_PARAM_{name}_AS_INT", value)
    for name in filter(str.isupper, vars(Constant)):
        for spelling in SPELLINGS.get(name, ["CU_" + name.replace("FUNC_", "FUNC_ATTRIBUTE_")]):
            lines += abi.constant(spelling, getattr(Constant, name))
    assert mismatches(lines) == []


def test_structs(mismatches):
    lines = [line for name, structure in STRUCTS.items() for line in abi.struct(name, structure)]
    nested = {"value": "params.fence.value", "other_kinds": None}
    for kind in ("WAIT", "SIGNAL"):
        lines += abi.struct(f"CUDA_EXTERNAL_SEMAPHORE_{kind}_PARAMS", common.ExternalSemaphoreParams, nested)
    lines += abi.constant("offsetof(CUlaunchConfig, attrs)", CONFIG.size)
    assert mismatches(lines) == []


def test_prototypes(mismatches, version):
    lines = []
    for prefix, table in (("cu", bindings.FUNCTIONS), ("nvrtc", Nvrtc.table)):
        for name, function in table.items():
            if version == 13 or not function.optional:
                lines += abi.prototype(function.symbol or prefix + name, function.argtypes)
    assert mismatches(lines, as_exported=version == 13) == []


def test_each_symbol_is_the_one_that_a_cuda_12_program_links_to(mismatches, version):
    lines = ["#include <string_view>", "#define TEXT(name) #name", "#define EXPANDED(name) TEXT(name)"]
    for name, function in bindings.FUNCTIONS.items():
        symbol = function.symbol or f"cu{name}"
        is_newer = name == "DeviceGetUuid"  # there since 11.4, and the default from 13
        if version == (13 if is_newer else 12):
            lines.append(f'static_assert(std::string_view(EXPANDED(cu{name})) == "{symbol}", "{symbol}");')
    assert mismatches(lines) == []


def test_the_check_can_fail(mismatches):
    assert mismatches(abi.constant("CUDA_ERROR_NOT_READY", 601))
    assert mismatches(abi.struct("CUuuid", IpcHandle, {"reserved": "bytes"}))
    assert mismatches(abi.prototype("cuInit", [ctypes.c_size_t]))
