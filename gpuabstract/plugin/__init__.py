"""What the author of a backend uses. See docs/backends.md."""

from gpuabstract.plugin.backend import Backend, GraphStep, QuickCalls, ReadyCall, poll
from gpuabstract.plugin.descriptions import (
    FEATURES,
    DeviceProperties,
    KernelAttributes,
    Memory,
    MemoryInfo,
    PointerInfo,
)
from gpuabstract.plugin.dispatcher import Dispatcher, Failure, Function
from gpuabstract.plugin.kernel_backend import KernelBackend
from gpuabstract.plugin.launch_record import LaunchRecord
from gpuabstract.plugin.libraries import Library
from gpuabstract.plugin.observer import ArrayArgument, Observer
from gpuabstract.plugin.platform import Platform, hookimpl
from gpuabstract.plugin.reclaimer import Backlog, Finalizer, Reclaimer
from gpuabstract.settings import Setting

__all__ = [
    "FEATURES",
    "ArrayArgument",
    "Backend",
    "Backlog",
    "DeviceProperties",
    "Dispatcher",
    "Failure",
    "Finalizer",
    "Function",
    "GraphStep",
    "KernelAttributes",
    "KernelBackend",
    "LaunchRecord",
    "Library",
    "Memory",
    "MemoryInfo",
    "Observer",
    "Platform",
    "PointerInfo",
    "QuickCalls",
    "ReadyCall",
    "Reclaimer",
    "Setting",
    "hookimpl",
    "poll",
]
