"""Hands launches to the C++ engine (runtime/engine.h), and words the fault that it reports."""

import ctypes
import struct
import threading

from gpuabstract.compiler.symbols import split_function
from gpuabstract.plugin import LaunchRecord
from gpuabstract_host import abi
from gpuabstract_host.modules import Module

_SHAPE_BYTES = 32  # the start of a record's configuration is abi.h's Shape, padded


class Launch:
    """A kernel and its record, ready to be packed as abi.h's PackedLaunch."""

    def __init__(self, kernel: int, record: LaunchRecord) -> None:
        count = len(record.offsets)
        offsets = struct.Struct(f"={count}I{count % 2 * 4}x")
        start = abi.PACKED_LAUNCH.size + offsets.size
        end = record.config_offset + _SHAPE_BYTES
        self.head = abi.PACKED_LAUNCH.pack(
            kernel, start + end, start + record.config_offset, record.cooperative, count
        ) + offsets.pack(*(start + offset for offset in record.offsets))
        self.body = record.memory[:end]
        self.stream = record.memory[end : end + 8].cast("Q")

    def __repr__(self) -> str:
        kernel = abi.Kernel.from_address(abi.PACKED_LAUNCH.unpack_from(self.head)[0])
        return f"<{kernel_name(kernel)}>"


class Engine:
    def __init__(self, cores: int) -> None:
        self.fault = abi.Fault()
        self.source: Module | None = None  # the module whose engine runs all kernels; never unloaded
        self._cores = cores
        self._lock = threading.RLock()

    def adopt(self, module: Module) -> None:
        """The engine comes inside binaries, so that running one needs no compiler."""
        with self._lock:
            self.source = self.source or module

    def device(self, priority: int, fault: abi.Fault) -> abi.Device:
        return abi.Device(ctypes.pointer(fault), self._cores, priority=priority)

    def run(self, device: abi.Device, launches: bytes) -> None:
        assert self.source is not None
        self.source.engine.run_packed(device, launches, len(launches))

    def fail(self, reason: str) -> None:
        """A fault outside any kernel."""
        if not self.fault.state:
            self.fault.reason = reason.encode()[: abi.Fault.reason.size - 1]
            self.fault.state = abi.FAULT_WRITTEN

    def describe_fault(self) -> str:
        fault = self.fault
        reason: str = fault.reason.decode(errors="replace")
        if not fault.kernel:
            return reason
        place = ""
        if fault.has_position:
            place = f" in block {tuple(fault.position.block)}, thread {tuple(fault.position.thread)}"
        address = f" (address {fault.address:#x})" if fault.address else ""
        is_vague = not fault.has_position and not fault.kernel.contents.code.contents.is_checked
        advice = ". With GPUABSTRACT_CHECK=1, this would name the thread and the line" if is_vague else ""
        return f"kernel {kernel_name(fault.kernel.contents)} faulted{place}: {reason}{address}{advice}"


def kernel_name(kernel: abi.Kernel) -> str:
    return split_function(kernel.symbol.decode())[0]
