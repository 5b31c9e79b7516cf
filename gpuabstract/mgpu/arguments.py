"""Checks Python's values against a function's types, and converts them for the call."""

import ctypes
import math
import numbers
import struct
from typing import Any

import numpy as np

from gpuabstract import Buffer
from gpuabstract.mgpu import internals, memrefs
from gpuabstract.mgpu.memrefs import Descriptor
from gpuabstract.mgpu.types import DTYPES, POINTER, FunctionType, MemRef, Type

Array = Buffer | np.ndarray[Any, Any]


class Bits(ctypes.Structure):
    """Travels where a float does. A real of 16 bits is its low half."""

    _fields_ = (("_", ctypes.c_float),)


class Arguments:
    """A wrapper takes a memref by address, and a bare function by field."""

    def __init__(self, name: str, function: FunctionType, values: tuple[object, ...], wrapper: bool) -> None:
        if len(values) != len(function.parameters):
            raise TypeError(
                f"{name}{function} takes {len(function.parameters)} arguments, and got {len(values)}"
            )
        self.converted: list[Any] = []
        self.host_extents: list[tuple[int, int]] = []
        self._wrapper = wrapper
        self._held: list[object] = []
        for position, (parameter, value) in enumerate(zip(function.parameters, values, strict=True), 1):
            try:
                self.converted += self._convert(parameter, value)
            except (TypeError, ValueError, OverflowError) as error:
                raise type(error)(f"{name}: argument {position}, {parameter}: {error}") from None
        for value in values:
            if isinstance(value, Buffer):
                internals.wait_for_work(value)

    def _convert(self, parameter: Type, value: object) -> list[Any]:
        if isinstance(value, Buffer):
            self._held.append(internals.hold(value))
        if isinstance(parameter, MemRef):
            return self._memref(parameter, value)
        if parameter == POINTER:
            return [self._pointer(value)]
        return _number(parameter, value.value if isinstance(value, ctypes._SimpleCData) else value)

    def _memref(self, memref: MemRef, array: object) -> list[Any]:
        if not isinstance(array, Buffer | np.ndarray):
            raise TypeError(f"it takes a numpy array or a Buffer, not {type(array).__name__}")
        if array.dtype.name not in DTYPES[memref.element] or not array.dtype.isnative:
            raise TypeError(f"it takes items of {' or '.join(DTYPES[memref.element])}, not {array.dtype}")
        descriptor = _describe(memref, array)
        if isinstance(array, np.ndarray):
            self.host_extents.append(descriptor.extent(array.itemsize))
        fields = descriptor.words()
        if memref.shape is None:
            self._held.append(ranked := memrefs.words_type(array.ndim)(*fields))
            fields = array.ndim, ctypes.addressof(ranked)
        return (
            [(ctypes.c_int64 * len(fields))(*fields)] if self._wrapper else list(map(ctypes.c_int64, fields))
        )

    def _pointer(self, value: object) -> Any:
        if isinstance(value, Buffer | np.ndarray):
            descriptor = _describe(MemRef(POINTER, "", (None,) * value.ndim), value)
            if isinstance(value, np.ndarray):
                self.host_extents.append(descriptor.extent(value.itemsize))
            return ctypes.c_void_p(descriptor.data)
        if value is None or isinstance(
            value, ctypes.c_void_p | ctypes.c_char_p | ctypes._Pointer | ctypes.Array
        ):
            return value
        raise TypeError(f"it takes an array, a ctypes pointer or None, not {type(value).__name__}")


def _describe(memref: MemRef, array: Array) -> Descriptor:
    shape, item_bytes = array.shape, array.dtype.itemsize
    if memref.shape is not None:
        if len(shape) != len(memref.shape):
            raise TypeError(f"it takes an array of rank {len(memref.shape)}, not one of shape {shape}")
        if any(size not in (None, actual) for size, actual in zip(memref.shape, shape, strict=True)):
            raise ValueError(f"an array of shape {shape} does not have those sizes")
    if isinstance(array, np.ndarray) and not array.flags.writeable:
        raise ValueError("the array is not writable, and a memref is: pass array.copy()")
    address = internals.address_of(array) if isinstance(array, Buffer) else array.ctypes.data
    contiguous = memrefs.contiguous_strides(shape)
    in_bytes = getattr(array, "strides", None) or tuple(stride * item_bytes for stride in contiguous)
    wanted = (None,) * len(shape) if memref.shape is None else memref.strides or contiguous
    strides = []
    for size, actual, required, usual in zip(shape, in_bytes, wanted, contiguous, strict=True):
        if size == 1 or 0 in shape:  # then no step is ever taken
            strides.append(usual if required is None else required)
        elif actual % item_bytes or required not in (None, actual // item_bytes):
            raise ValueError(_stride_mismatch(memref, in_bytes, item_bytes))
        else:
            strides.append(actual // item_bytes)
    if address % array.dtype.alignment:
        raise ValueError(f"the array is not aligned to {array.dtype.alignment} bytes: pass a copy")
    offset = memref.offset or 0
    # With no allocation, a function that frees its argument does no harm, and a view of one is recognised.
    return Descriptor(0, address - offset * item_bytes, offset, shape, tuple(strides))


def _stride_mismatch(memref: MemRef, in_bytes: tuple[int, ...], item_bytes: int) -> str:
    if any(stride % item_bytes for stride in in_bytes):
        return f"the array's strides, {in_bytes} in bytes, are not whole items: pass a contiguous copy"
    got = f"the array's strides are {[stride // item_bytes for stride in in_bytes]}"
    if memref.strides is not None:
        return f"{got}, which that layout does not allow"
    layout = f"strided<[{', '.join('?' * len(in_bytes))}]>"
    return f"it is C-contiguous, and {got}: pass a contiguous copy, or declare a memref with {layout}"


def _number(kind: str, value: Any) -> list[Any]:
    dtypes = DTYPES[kind]
    is_scalar = isinstance(value, numbers.Number | np.generic)
    if kind == "i1" or "int" in dtypes[0]:
        if not isinstance(value, numbers.Integral | np.bool_):
            raise TypeError(f"it takes an integer, not {type(value).__name__}")
        low, high = (0, 1) if kind == "i1" else (np.iinfo(dtypes[0]).min, np.iinfo(dtypes[-1]).max)
        if not low <= int(value) <= high:
            raise OverflowError(f"{value} is not between {low} and {high}")
        return [ctypes.c_int64(int(value))]  # narrower integers are passed in the same place
    if kind.startswith("complex") and isinstance(value, numbers.Complex):
        return [_real(kind[8:-1], float(part)) for part in (value.real, value.imag)]
    if not isinstance(value, numbers.Real) and not (is_scalar and type(value).__name__ == "bfloat16"):
        raise TypeError(f"it takes a number of that kind, not {type(value).__name__}")
    return [_real(kind, float(value))]


def _real(kind: str, value: float) -> Any:
    if kind == "f64":
        return ctypes.c_double(value)
    try:
        packed = struct.pack("<e" if kind == "f16" else "<f", value)
    except OverflowError:
        raise OverflowError(f"{value} is too large") from None
    if kind == "bf16":
        bits = int.from_bytes(packed, "little")
        bits += 0 if math.isnan(value) else 0x7FFF + (bits >> 16 & 1)  # to the nearest, and then to even
        packed = (bits >> 16).to_bytes(2, "little")
    return Bits.from_buffer_copy(packed.ljust(4, b"\0"))
