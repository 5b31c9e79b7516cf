"""Reads SPIR-V modules, and refuses those that are malformed."""

from gpuabstract_level_zero.spirv.atomics import Origin
from gpuabstract_level_zero.spirv.description import (
    FAULT_ARGUMENT,
    GRID_ARGUMENT,
    HEAP_ARGUMENT,
    HIDDEN_POINTERS,
    LAUNCH_BOUND,
    SHARED_ARGUMENT,
    Description,
    Kernel,
    read,
)

__all__ = [
    "FAULT_ARGUMENT",
    "GRID_ARGUMENT",
    "HEAP_ARGUMENT",
    "HIDDEN_POINTERS",
    "LAUNCH_BOUND",
    "SHARED_ARGUMENT",
    "Description",
    "Kernel",
    "Origin",
    "read",
]
