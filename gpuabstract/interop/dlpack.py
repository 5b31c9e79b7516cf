"""DLPack's structures and numbers."""

import ctypes
from ctypes import (
    POINTER,
    Structure,
    c_char_p,
    c_int32,
    c_int64,
    c_uint8,
    c_uint16,
    c_uint32,
    c_uint64,
    c_void_p,
)
from typing import Any

import numpy as np

from gpuabstract.compiler.dtypes import BFLOAT16_BITS
from gpuabstract.memory import values

CPU, CUDA, CUDA_HOST, ROCM, ROCM_HOST, CUDA_MANAGED = 1, 2, 3, 10, 11, 13
ON_HOST = (CPU, CUDA_HOST, ROCM_HOST)  # PyTorch says CUDA_HOST for what any vendor's driver has pinned
VERSION = (1, 0)
BFLOAT = 4
READ_ONLY = 1

# The device types whose consumers name a stream, with the number that DLPack gives the default one.
DEFAULT_STREAMS = {CUDA: 1, CUDA_MANAGED: 1, ROCM: 0}

_KINDS = {0: "int", 1: "uint", 2: "float", BFLOAT: "bfloat", 5: "complex"}
_BOOL = 6


class Tensor(Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


class Versioned(Structure):
    _fields_ = (
        ("major", c_uint32),
        ("minor", c_uint32),
        ("manager", c_void_p),
        ("deleter", c_void_p),
        ("flags", c_uint64),
        ("tensor", Tensor),
    )


_is_valid = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, c_char_p)(
    ("PyCapsule_IsValid", ctypes.pythonapi)
)
_pointer = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))


def open_capsule(capsule: object) -> tuple[Tensor, int]:
    """The tensor inside, which lives as long as the capsule, and its flags."""
    if _is_valid(capsule, b"dltensor"):
        return Tensor.from_address(_pointer(capsule, b"dltensor")), 0
    if not _is_valid(capsule, b"dltensor_versioned"):
        raise TypeError("its __dlpack__ did not return an unused DLPack capsule")
    managed = Versioned.from_address(_pointer(capsule, b"dltensor_versioned"))
    if managed.major != VERSION[0]:
        raise TypeError(f"it has DLPack version {managed.major}, and version {VERSION[0]} was asked for")
    return managed.tensor, managed.flags


def dtype_of(tensor: Tensor, only_address: bool) -> np.dtype[Any]:
    name = (
        "bool" if tensor.code == _BOOL else f"{_KINDS.get(tensor.code, f'code {tensor.code}, ')}{tensor.bits}"
    )
    return dtype_named(name if tensor.lanes == 1 else f"{name}, {tensor.lanes} to an item", only_address)


def dtype_named(name: str, only_address: bool) -> np.dtype[Any]:
    """With `only_address` no item is read, so that a stand-in for a dtype of ml_dtypes will do."""
    try:
        if name.isidentifier():
            return values.dtype_of(name)
    except TypeError:
        if only_address and name == "bfloat16":
            return BFLOAT16_BITS
    advice = "; import ml_dtypes to give it one" if name.startswith(("bfloat16", "float8")) else ""
    raise TypeError(f"numpy has no dtype for its items ({name}){advice}")
