"""What a device is, and what it can do."""

import os
import re
import resource
from ctypes import byref, create_string_buffer

from gpuabstract.compiler.interface import DEFAULT_WARP_SIZE
from gpuabstract.plugin import FEATURES, DeviceProperties
from gpuabstract.plugin.descriptions import uuid_text
from gpuabstract_hip import driver
from gpuabstract_hip.bindings import DeviceProp


def query(index: int) -> DeviceProp:
    device = DeviceProp()
    driver.api().GetDeviceProperties(byref(device), index)
    return device


def features(device: DeviceProp) -> set[str]:
    present = {
        # HIP accepts these two and does nothing: on AMD GPUs, L1 and shared memory are separate stores.
        "cache_preference": False,
        "shared_memory_preference": False,
        # Without the kernel's support, managed memory stays on the host and a prefetch is ignored.
        "prefetch": device.concurrentManagedAccess,
        "cooperative_launch": device.cooperativeLaunch,
        "fault_errors": driver.version() >= (7, 0) and not _wants_abort(),
        "external_semaphores": False,  # HIP has them only on Windows
    }
    return {feature for feature in FEATURES if present.get(feature, True)}


def _wants_abort() -> bool:
    """ROCm 7 reports a fault only if no core file could be written, and its own setting does not object."""
    skips = os.environ.get("HIP_SKIP_ABORT_ON_GPU_ERROR", "1")
    is_on = re.match(r"\s*[-+]?0*[1-9]", skips)  # ROCm 7.2 reads it as a number, so "true" is off
    return not is_on or resource.getrlimit(resource.RLIMIT_CORE)[0] != 0


def describe(device: DeviceProp, index: int) -> DeviceProperties:
    pci_address = create_string_buffer(32)
    driver.api().DeviceGetPCIBusId(pci_address, len(pci_address), index)
    digits = bytes(device.uuid).hex()
    return DeviceProperties(
        name=device.name.decode(errors="replace"),
        # Code for the bare processor runs with any of the settings that follow it, as in "gfx90a:xnack-".
        architecture=device.gcnArchName.decode().partition(":")[0],
        uuid=uuid_text(digits),
        pci_address=pci_address.value.decode(),
        driver_version="{}.{}".format(*driver.version()),
        total_memory=device.totalGlobalMem,
        l1_cache_size=0,  # HIP does not tell
        l2_cache_size=device.l2CacheSize,
        clock_rate=device.clockRate * 1000,
        memory_clock_rate=device.memoryClockRate * 1000,
        compute_units=device.multiProcessorCount,
        # From gfx10 on, what HIP counts is a pair of AMD's compute units.
        execution_units_per_compute_unit=128 if device.major >= 10 else 64,
        warp_size=DEFAULT_WARP_SIZE,
        max_threads_per_block=device.maxThreadsPerBlock,
        max_block=tuple(device.maxThreadsDim),
        max_grid=tuple(device.maxGridSize),
        max_shared_memory_per_block=device.sharedMemPerBlock,
    )
