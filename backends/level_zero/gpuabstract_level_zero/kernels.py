"""Kernels. Arguments and block size are state of a Level Zero kernel, so launches of one take turns."""

import math
import threading
from collections.abc import Callable, Mapping
from ctypes import addressof, byref, c_size_t, c_uint32, c_uint64, c_void_p, sizeof

from gpuabstract.compiler.symbols import demangle
from gpuabstract.errors import LaunchError, NotSupportedError
from gpuabstract.plugin import KernelAttributes, LaunchRecord
from gpuabstract.plugin.launch_record import Dim3
from gpuabstract_level_zero import spirv
from gpuabstract_level_zero import structures as ze
from gpuabstract_level_zero.constants import Constant, Extension
from gpuabstract_level_zero.driver import api, ask, out
from gpuabstract_level_zero.hardware import WARP_SIZE, Hardware
from gpuabstract_level_zero.kernel_memory import KernelMemory
from gpuabstract_level_zero.lists import CommandList
from gpuabstract_level_zero.modules import Module

# Without these, memory that a kernel reaches through a struct or a stored pointer may be paged out.
_INDIRECT_ACCESS = (
    Constant.KERNEL_INDIRECT_ACCESS_FLAG_HOST
    | Constant.KERNEL_INDIRECT_ACCESS_FLAG_DEVICE
    | Constant.KERNEL_INDIRECT_ACCESS_FLAG_SHARED
)
_CACHE_CONFIGS = {"shared": Constant.CACHE_CONFIG_FLAG_LARGE_SLM, "l1": Constant.CACHE_CONFIG_FLAG_LARGE_DATA}
_PREFERRED_BLOCK = 256


class Kernel:
    def __init__(self, hardware: Hardware, module: Module, symbol: str, memory: KernelMemory) -> None:
        self._hardware = hardware
        self._allocator = memory.allocator
        self._symbol = symbol
        handle = c_void_p()  # known to the module first, so that not even an interrupt can lose it
        module.on_destroy(lambda handle: handle and api().KernelDestroy(handle), handle)
        api().KernelCreate(module.handle, ze.KernelDesc(pKernelName=symbol.encode()), byref(handle))
        self.handle = handle.value or 0
        api().KernelSetIndirectAccess(self.handle, _INDIRECT_ACCESS)

        has_limit = Extension.KERNEL_MAX_GROUP_SIZE_PROPERTIES_EXT in hardware.driver.extensions
        limit = ze.KernelMaxGroupSizeExtProperties()
        found = ask(api().KernelGetProperties, self.handle, ze.KernelProperties(limit if has_limit else None))
        self._properties = found
        required = found.requiredGroupSizeX, found.requiredGroupSizeY, found.requiredGroupSizeZ
        self._required_block: Dim3 | None = required if all(required) else None

        facts = module.kernel_facts(symbol)
        self._argument_count = len(facts.parameters) if facts else found.numKernelArgs
        self._shared_argument = facts.shared_argument if facts else None
        hidden = facts.hidden_pointers if facts else {}
        if spirv.FAULT_ARGUMENT in hidden:
            self._set_pointer(hidden[spirv.FAULT_ARGUMENT], memory.fault_word)
        if spirv.HEAP_ARGUMENT in hidden:
            self._set_pointer(hidden[spirv.HEAP_ARGUMENT], memory.heap())
        self._grid_argument = hidden.get(spirv.GRID_ARGUMENT)
        # Empty unless an atomic on host memory would end the process.
        self._atomic_targets = facts.atomic_targets if facts else ()
        limits = (
            hardware.properties.max_threads_per_block,
            limit.maxGroupSize or found.maxSubgroupSize * found.maxNumSubgroups,
            facts.launch_bound if facts else 0,
            math.prod(required),
        )
        self._max_threads: int = min(filter(None, limits))
        self._shape: tuple[Dim3, int] | None = None  # the block and shared bytes that the driver has
        self._lock = threading.RLock()

    def attributes(self) -> KernelAttributes:
        best = self._max_threads if self._required_block else min(self._max_threads, _PREFERRED_BLOCK)
        resident = self.occupancy(best, 0) * self._sub_groups(best)
        return KernelAttributes(
            registers=0,
            shared_bytes=self._properties.localMemSize,
            local_bytes=self._properties.privateMemSize + self._properties.spillMemSize,
            constant_bytes=0,
            max_threads_per_block=self._max_threads,
            best_block=best,
            occupancy=min(resident / self._hardware.threads_per_compute_unit, 1.0),
        )

    def occupancy(self, block: int, shared: int) -> int:
        device = self._hardware.properties
        blocks = self._hardware.threads_per_compute_unit // self._sub_groups(block)
        if total_shared := shared + self._properties.localMemSize:
            blocks = min(blocks, device.max_shared_memory_per_block // total_shared)
        if "cooperative_launch" in self._hardware.features:
            with self._lock:
                self._reshape(self._required_block or (block, 1, 1), shared)
                # Arc A-series GPUs promise only one block in all, which says nothing about occupancy.
                blocks = min(blocks, self._cooperative_limit() // device.compute_units or blocks)
        return max(blocks, 1)

    def prefer_cache(self, preference: str) -> None:
        with self._lock:
            api().KernelSetCacheConfig(self.handle, _CACHE_CONFIGS.get(preference, 0))

    def launcher(self, record: LaunchRecord, lists: Mapping[int, CommandList]) -> Callable[[], None]:
        if len(record.sizes) != self._argument_count:
            raise TypeError(f"{self._symbol} has {self._argument_count} parameters, not {len(record.sizes)}")
        set_argument = api().unchecked("KernelSetArgumentValue", convert=False)
        arguments = [
            (c_void_p(self.handle), index, c_size_t(size), c_void_p(record.address + offset))
            for index, (size, offset) in enumerate(zip(record.sizes, record.offsets, strict=True))
        ]
        append = getattr(api(), f"CommandListAppendLaunch{'Cooperative' if record.cooperative else ''}Kernel")
        grid = record.address + record.config_offset  # the configuration starts as a ze_group_count_t does
        atomic_addresses = self._atomic_addresses(record)

        def launch() -> None:
            for index, address in atomic_addresses:
                if self._allocator.is_on_host(address.value):
                    raise self._refuse_atomics(index)
            groups, block, shared, stream = record.config()
            commands = lists[stream]
            with self._lock, commands.lock:
                if (block, shared) != self._shape:
                    self._reshape(block, shared)
                if record.cooperative and math.prod(groups) > (limit := self._cooperative_limit()):
                    raise LaunchError(
                        f"the limit on blocks in a cooperative launch of {self._symbol} is {limit}"
                    )
                for argument in arguments:
                    if status := set_argument(*argument):
                        raise api().error("KernelSetArgumentValue", status)
                if self._grid_argument is not None:
                    barrier = commands.zeroed_word() if record.cooperative else 0
                    self._set_pointer(self._grid_argument, barrier)
                commands.append(append, self.handle, grid)

        return launch

    def _set_pointer(self, index: int, address: int) -> None:
        value = c_void_p(address)
        api().KernelSetArgumentValue(self.handle, index, sizeof(value), addressof(value))

    def _atomic_addresses(self, record: LaunchRecord) -> list[tuple[int, c_uint64]]:
        """The words of the record that may hold an address which an atomic uses, and their parameters."""
        word, found = sizeof(c_uint64), []
        for index, offset in self._atomic_targets:
            start, last = record.address + record.offsets[index], record.sizes[index] - word
            offsets = range(0, last + 1, word) if offset is None else [offset]
            found += [(index, c_uint64.from_address(start + at)) for at in offsets if at <= last]
        return found

    def _refuse_atomics(self, index: int) -> NotSupportedError:
        return NotSupportedError(
            f"{demangle(self._symbol)} may use atomics on its argument {index + 1}, which is pinned or "
            f"managed memory. {self._hardware.properties.name} has them only for device memory"
        )

    def _reshape(self, block: Dim3, shared: int) -> None:
        if self._required_block not in (None, block):
            raise LaunchError(f"{self._symbol} was built for a block of {self._required_block}, not {block}")
        self._shape = None
        api().KernelSetGroupSize(self.handle, *block)
        if self._shared_argument is not None:
            api().KernelSetArgumentValue(self.handle, self._shared_argument, max(shared, 1), None)
        self._shape = block, shared

    def _cooperative_limit(self) -> int:
        return out(api().KernelSuggestMaxCooperativeGroupCount, self.handle, kind=c_uint32)

    def _sub_groups(self, block: int) -> int:
        return math.ceil(block / int(self._properties.maxSubgroupSize or WARP_SIZE))
