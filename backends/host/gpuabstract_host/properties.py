"""The CPU, described as a device."""

import os

from gpuabstract.plugin import DeviceProperties, KernelAttributes
from gpuabstract.plugin.control_groups import usable_cores
from gpuabstract_host import abi, architectures, machine

_GOOD_BLOCK = 256  # long enough for a vectorised loop, and short enough for fibers to stay in the cache


def device_properties() -> DeviceProperties:
    limit = abi.MAX_THREADS_PER_BLOCK
    return DeviceProperties(
        name=machine.cpu_facts().get("model name") or f"{os.uname().machine} CPU",
        architecture=(os.uname().machine, *architectures.runnable())[-1],
        uuid="",
        pci_address="",
        driver_version="",
        total_memory=machine.memory().total,
        l1_cache_size=machine.cache_size(1),
        l2_cache_size=machine.cache_size(2),
        clock_rate=machine.clock_rate(),
        memory_clock_rate=0,
        compute_units=usable_cores(),
        execution_units_per_compute_unit=1,
        warp_size=abi.WARP_SIZE,
        max_threads_per_block=limit,
        # CUDA's, so that a launch which works here works there.
        max_block=(limit, limit, 64),
        max_grid=((1 << 31) - 1, 65535, 65535),
        max_shared_memory_per_block=abi.MAX_SHARED_BYTES,
    )


def kernel_attributes(kernel: abi.Kernel) -> KernelAttributes:
    return KernelAttributes(
        registers=0,
        shared_bytes=kernel.shared_bytes,
        local_bytes=0,
        constant_bytes=0,
        max_threads_per_block=kernel.max_threads_per_block,
        best_block=min(_GOOD_BLOCK, kernel.max_threads_per_block),
        occupancy=1.0,
    )
