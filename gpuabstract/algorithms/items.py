"""What numpy's dtypes are in C++."""

from typing import Any

import numpy as np

DType = np.dtype[Any]

_STORED = {
    "bool": "bool",
    "int8": "signed char",
    "int16": "short",
    "int32": "int",
    "int64": "long long",
    "uint8": "unsigned char",
    "uint16": "unsigned short",
    "uint32": "unsigned",
    "uint64": "unsigned long long",
    "float16": "__half",
    "bfloat16": "__nv_bfloat16",
    "float32": "float",
    "float64": "double",
    "complex64": "algorithms::Complex<float>",
    "complex128": "algorithms::Complex<double>",
}
_HEADERS = {"float16": "float16", "bfloat16": "bfloat16", "complex64": "complex", "complex128": "complex"}


def is_number(dtype: DType) -> bool:
    return dtype.name in _STORED and dtype.isnative


def require_number(dtype: DType, name: str) -> None:
    if not is_number(dtype):
        raise TypeError(f"{name} must be of numbers, not of {dtype}")


def kind(dtype: DType) -> str:
    """numpy's letter, with bfloat16 among the reals."""
    return "f" if dtype.name == "bfloat16" else dtype.kind


def stored(dtype: DType) -> str:
    return _STORED[dtype.name]


def widened(dtype: DType) -> DType:
    """The type to compute in."""
    return np.dtype(np.float32) if kind(dtype) == "f" and dtype.itemsize == 2 else dtype


def computed(dtype: DType) -> str:
    return stored(widened(dtype))


def unsigned(size: int) -> str:
    return _STORED[f"uint{8 * size}"]


def includes(*dtypes: DType) -> str:
    headers = {_HEADERS.get(dtype.name, "items") for dtype in dtypes}
    return "".join(f"#include <{header}.cuh>\n" for header in sorted(headers))


def alignment(dtype: DType) -> int:
    """The most bytes that one instruction moves of such items."""
    size = dtype.itemsize | 16
    return size & -size


def opaque(size: int) -> str:
    """A type that is only moved."""
    return "uint4" if size == 16 else unsigned(size)
