"""Converts one kernel argument by its parameter's type, or says what is wrong with it."""

import ctypes
import functools
import math
import numbers
import operator
import struct
from collections.abc import Callable
from typing import Any

import numpy as np

from gpuabstract.compiler import Parameter
from gpuabstract.compiler.signature import NUMBERS
from gpuabstract.interop import dlpack, imports, pytorch
from gpuabstract.runtime import lifetimes
from gpuabstract.runtime.buffer import Buffer
from gpuabstract.runtime.lifetimes import Resource, Usage
from gpuabstract.runtime.queue import Queue

_FLOAT_CODES = {"float16": "e", "float32": "f", "float64": "d"}
_INTEGER_CODES = {1: "b", 2: "h", 4: "i", 8: "q"}


class Uses:
    """What a launch's arguments refer to."""

    __slots__ = ("buffers", "has_foreign", "queue", "resources", "tensors")

    def __init__(self, queue: Queue) -> None:
        self.queue = queue
        self.buffers: list[Buffer] = []
        self.resources: list[Resource] = []
        self.tensors: list[object] = []  # the memory of PyTorch's, which are not worth a Buffer
        self.has_foreign = False

    def begin(self) -> None:
        """Before a launch that bypasses Queue.submit."""
        track = self.queue.track
        for resource in self.resources:
            if resource.track is not track:
                resource.use(track)
        if self.tensors:
            pytorch.follow_current_stream(self.queue)

    def end(self) -> None:
        if self.tensors:
            lifetimes.held.append((self.queue.track, self.tensors))
        lifetimes.collect_if_many()

    def for_submit(self) -> list[Resource]:
        if not self.tensors:
            return self.resources
        pytorch.follow_current_stream(self.queue)
        return [*self.resources, Resource(Usage(self.queue.context, keep=self.tensors))]


Converter = Callable[[Any, Uses], Any]


def struct_code(parameter: Parameter) -> str:
    """How the converted value is packed."""
    if parameter.pointer:
        return "Q"
    if parameter.type in _FLOAT_CODES:
        return _FLOAT_CODES[parameter.type]
    if parameter.type == "bool" or parameter.type.startswith("uint"):
        return _INTEGER_CODES[parameter.size].upper()
    if parameter.type in NUMBERS and parameter.type.startswith("int"):
        return _INTEGER_CODES[parameter.size]
    return f"{parameter.size}s"


def converter(parameter: Parameter) -> Converter:
    kind = parameter.type
    if parameter.pointer:
        return _Pointer(parameter).convert
    if kind in _FLOAT_CODES:
        return functools.partial(_real, struct.Struct("=" + _FLOAT_CODES[kind]))
    if kind == "bfloat16":
        return _bfloat16
    if kind == "bool":
        return functools.partial(_integer, 0, 1)
    if kind in NUMBERS:
        limits = np.iinfo(kind)
        return functools.partial(_integer, limits.min, limits.max)
    return functools.partial(_struct if kind == "struct" else _untyped, parameter)


def describe(value: object) -> str:
    if hasattr(value, "dtype") and not isinstance(value, np.generic):
        return f"{type(value).__name__} of {value.dtype}"
    text = repr(value)
    return (
        f"{type(value).__name__} {text if len(text) < 60 else ''}".rstrip() if value is not None else "None"
    )


def _integer(lowest: int, highest: int, value: Any, _: object) -> int:
    if type(value) is not int:
        if not isinstance(value, np.bool_) and not hasattr(value, "__index__"):
            raise TypeError
        value = int(value) if isinstance(value, np.bool_) else operator.index(value)
    if not lowest <= value <= highest:
        raise OverflowError(f"the range is {lowest} to {highest}")
    return value  # type: ignore[no-any-return]


def _real(packer: struct.Struct, value: Any, _: object) -> float:
    if type(value) is not float:
        if isinstance(value, np.ndarray) and not value.ndim:
            value = value[()]
        if not isinstance(value, numbers.Real | np.bool_):
            raise TypeError
        value = float(value)
    try:
        packer.pack(value)
    except OverflowError:
        raise OverflowError("it is too large") from None
    return value  # type: ignore[no-any-return]


def _bfloat16(value: Any, uses: object) -> bytes:
    if type(value).__name__ == "bfloat16":  # ml_dtypes' scalar is no numbers.Real
        value = float(value)
    number = _real(struct.Struct("=f"), value, uses)
    (bits,) = struct.unpack("=I", struct.pack("=f", number))
    rounded = 0x7FC0 if math.isnan(number) else (bits + 0x7FFF + (bits >> 16 & 1)) >> 16  # to nearest even
    return struct.pack("=H", rounded)


def _struct(parameter: Parameter, value: Any, _: object) -> bytes:
    if isinstance(value, np.ndarray) and not value.ndim:
        value = value[()]
    if type(value) is complex and parameter.size in (8, 16):
        return struct.pack("=ff" if parameter.size == 8 else "=dd", value.real, value.imag)
    if isinstance(value, np.void | np.complexfloating):
        if value.dtype.hasobject or not value.dtype.isnative:
            raise TypeError("its fields must be numbers in this machine's byte order")
        data = value.tobytes()
    elif isinstance(value, ctypes.Structure | ctypes.Union | ctypes.Array):
        data = bytes(value)
    else:
        raise TypeError(f"pass a numpy structured scalar or a ctypes.Structure of {parameter.size} bytes")
    if len(data) != parameter.size:
        raise TypeError(f"that has {len(data)} bytes, not {parameter.size}")
    return data


def _untyped(parameter: Parameter, value: Any, uses: Uses) -> bytes:
    """For a loaded binary that tells less than the type: the value itself must tell the rest."""
    size, is_integer = parameter.size, parameter.type == "integer"
    if is_integer and isinstance(value, numbers.Integral | np.bool_):
        bits = 8 * size  # both signs agree on the bits of any number that either can hold
        return (_integer(-(1 << bits - 1), (1 << bits) - 1, value, uses) % (1 << bits)).to_bytes(
            size, "little"
        )
    if isinstance(value, np.number | np.bool_) and not is_integer:
        if value.nbytes != size:
            raise TypeError(f"that has {value.nbytes} bytes")
        return value.tobytes()
    if isinstance(value, np.void | ctypes.Structure | ctypes.Union | ctypes.Array):
        return _struct(parameter, value, uses)
    if size == 8 and not isinstance(value, numbers.Number):
        return _ANY_POINTER.convert(value, uses).to_bytes(8, "little")
    if is_integer:
        raise TypeError
    raise TypeError(
        "the binary does not tell its type, so pass a numpy scalar, or give module.kernel a signature"
    )


class _Pointer:
    def __init__(self, parameter: Parameter) -> None:
        self._const = parameter.const
        # The names of the dtypes that it takes, or None for all.
        self._names: tuple[str, ...] | None = (
            ("int8", "uint8", "bytes8") if parameter.type == "char" else None
        )
        if parameter.type in NUMBERS:
            self._names = (parameter.type,)
        self._accepted: set[object] = set()  # since making a dtype's name is slow

    def convert(self, value: Any, uses: Uses) -> int:
        if not isinstance(value, Buffer):
            if value is None:
                return 0
            if address := pytorch.address(uses.queue.context, value):
                if value.dtype not in self._accepted:
                    self._accept(value.dtype, str(value.dtype).removeprefix("torch."))
                uses.tensors.append(value.untyped_storage())  # the tensor may be given another
                return address
            if isinstance(value, ctypes.c_void_p):
                return value.value or 0
            if isinstance(value, int):
                raise TypeError("wrap a raw address in ctypes.c_void_p")
            value, uses.has_foreign = imports.borrow(uses.queue, value, only_address=True), True
        if value._dtype not in self._accepted:
            is_stand_in = value._dtype is dlpack.BFLOAT16_BITS
            self._accept(value._dtype, "bfloat16" if is_stand_in else value._dtype.name)
        resource = value._open() if self._const else value._open_for_writing()
        if value._context is not uses.queue.context:
            resource.check_reach(uses.queue.context)
        uses.buffers.append(value)
        uses.resources.append(resource)
        return value._ptr  # type: ignore[no-any-return]

    def _accept(self, dtype: object, name: str) -> None:
        if self._names and name not in self._names:
            raise TypeError(f"its items are {name}")
        self._accepted.add(dtype)


_ANY_POINTER = _Pointer(Parameter("void", 8, pointer=True, const=True))
