"""The facts that a backend reports, in the same form for every vendor."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

Memory = Literal["device", "pinned", "managed"]

FEATURES = {
    "compile": "device.compile (a backend without it only loads binaries)",
    "float64": "double in kernels",
    "atomics64": "atomics on 64-bit integers",
    "float_atomics": "atomicAdd on float, and on double with float64",
    "warp_vote": "__ballot_sync, __any_sync and __all_sync",
    "warp_shuffle": "__shfl_sync and its siblings",
    "fault_errors": "a kernel's fault raises DeviceFaultError, where otherwise the driver ends the process",
    "managed_memory": 'memory="managed"',
    "prefetch": "stream.prefetch",
    "pin_in_place": "device.pin",
    "host_calls": "stream.call",
    "graphs": "stream.capture",
    "stream_priorities": "device.stream(priority=...)",
    "foreign_streams": "device.wrap_stream",
    "cooperative_launch": "kernel.launch_cooperative",
    "cache_preference": "kernel.prefer_cache",
    "shared_memory_preference": "kernel.prefer_shared_memory",
    "peer_access": "device.enable_peer_access, where device.can_access_peer",
    "ipc_memory": "buffer.ipc_handle",
    "ipc_events": "device.event(ipc=True)",
    "external_memory": "device.import_memory",
    "external_semaphores": "device.import_semaphore",
}


def uuid_text(digits: str) -> str:
    """32 hexadecimal digits, grouped for DeviceProperties. The uuid module would slow start-up."""
    return "-".join((digits[:8], digits[8:12], digits[12:16], digits[16:20], digits[20:]))


@dataclass(frozen=True, kw_only=True)
class DeviceProperties:
    """Sizes are in bytes and clocks in Hz. What a device does not have, or does not tell, is 0 or ""."""

    name: str
    architecture: str = ""  # what its compiler takes: "sm_90", "gfx942", "x86_64"
    uuid: str = ""  # 8-4-4-4-12 hexadecimal digits
    pci_address: str = ""  # "0000:3b:00.0"
    driver_version: str = ""
    total_memory: int
    l1_cache_size: int = 0
    l2_cache_size: int = 0
    clock_rate: int = 0
    memory_clock_rate: int = 0
    compute_units: int = 0
    execution_units_per_compute_unit: int = 0
    warp_size: int = 0
    max_threads_per_block: int = 0
    max_block: tuple[int, int, int] = (0, 0, 0)
    max_grid: tuple[int, int, int] = (0, 0, 0)
    max_shared_memory_per_block: int = 0  # static and dynamic together


@dataclass(frozen=True, kw_only=True)
class KernelAttributes:
    """What one kernel needs. What the backend cannot tell is 0."""

    registers: int = 0
    shared_bytes: int = 0  # static
    local_bytes: int = 0
    constant_bytes: int = 0
    max_threads_per_block: int
    best_block: int  # the block size that fills the device best
    occupancy: float = 0.0  # the share of a compute unit's threads that are resident with best_block
    warp_size: int = 0  # that it was compiled for


class MemoryInfo(NamedTuple):
    free: int
    total: int


class PointerInfo(NamedTuple):
    memory: Memory | Literal["pageable"]
    device_index: int | None  # None for pageable memory, and for pinned memory that no device owns
