"""One interface to streams, events, memory and kernels on NVIDIA, AMD and Intel GPUs and on the CPU."""

import importlib
from typing import TYPE_CHECKING

from gpuabstract import shutdown as _shutdown  # noqa: F401  (registers now, to run after the user's handlers)
from gpuabstract.errors import (
    ClosedError,
    CompileError,
    DeviceError,
    DeviceFaultError,
    Error,
    InvalidImageError,
    LaunchError,
    NotConfiguredError,
    NotFoundError,
    NotSupportedError,
    OutOfMemoryError,
)
from gpuabstract.version import VERSION as _VERSION

__version__ = _VERSION

__all__ = [
    "BackendStatus",
    "Buffer",
    "ClosedError",
    "CompileError",
    "Device",
    "DeviceError",
    "DeviceFaultError",
    "DeviceProperties",
    "Error",
    "Event",
    "Graph",
    "InvalidImageError",
    "IpcEvent",
    "IpcMemory",
    "Kernel",
    "KernelAttributes",
    "LaunchError",
    "MemoryInfo",
    "Module",
    "Node",
    "NotConfiguredError",
    "NotFoundError",
    "NotSupportedError",
    "OutOfMemoryError",
    "PointerInfo",
    "Pool",
    "PoolStats",
    "Semaphore",
    "Stream",
    "annotate",
    "backends",
    "compile",
    "device",
    "devices",
    "wait_all",
]

if TYPE_CHECKING:
    from gpuabstract.api.annotations import annotate
    from gpuabstract.api.buffer import Buffer
    from gpuabstract.api.device import Device
    from gpuabstract.api.event import Event
    from gpuabstract.api.external import Semaphore
    from gpuabstract.api.graph import Graph, Node
    from gpuabstract.api.ipc import IpcEvent, IpcMemory
    from gpuabstract.api.kernel import Kernel
    from gpuabstract.api.module import Module
    from gpuabstract.api.pool import Pool
    from gpuabstract.api.selection import BackendStatus, backends, compile, device, devices
    from gpuabstract.api.stream import Stream, wait_all
    from gpuabstract.memory.pool import PoolStats
    from gpuabstract.plugin import DeviceProperties, KernelAttributes, MemoryInfo, PointerInfo
else:
    # The other classes have a module of their own name, and the other functions are in `selection`.
    _HOMES = {
        **dict.fromkeys(("DeviceProperties", "KernelAttributes", "MemoryInfo", "PointerInfo"), "plugin"),
        **dict.fromkeys(("IpcEvent", "IpcMemory"), "api.ipc"),
        "BackendStatus": "api.selection",
        "Node": "api.graph",
        "PoolStats": "memory.pool",
        "Semaphore": "api.external",
        "annotate": "api.annotations",
        "wait_all": "api.stream",
    }

    def __getattr__(name: str) -> object:
        # pytest imports the package in every run, so numpy and the runtime wait for their first use.
        if name not in __all__:
            raise AttributeError(f"module 'gpuabstract' has no attribute {name!r}")
        home = _HOMES.get(name) or f"api.{'selection' if name.islower() else name.lower()}"
        globals()[name] = getattr(importlib.import_module(f"gpuabstract.{home}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
