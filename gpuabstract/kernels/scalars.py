"""Converts a number by its type, or says what is wrong with it."""

import functools
import math
import numbers
import operator
import struct
from collections.abc import Callable
from typing import Any

import numpy as np

_FLOAT_CODES = {"float16": "e", "float32": "f", "float64": "d"}
_INTEGER_CODES = {1: "b", 2: "h", 4: "i", 8: "q"}


def converter(kind: str, size: int) -> tuple[str, Callable[[Any], Any]]:
    """How a value is packed, and what makes that value."""
    if code := _FLOAT_CODES.get(kind):
        return code, functools.partial(_real, struct.Struct("=" + code))
    if kind == "bfloat16":
        return "2s", _bfloat16
    if kind in ("char", "integer"):
        return f"{size}s", functools.partial(_of_either_sign, size)
    if kind == "bool":
        return "B", functools.partial(_integer, 0, 1)
    limits, code = np.iinfo(kind), _INTEGER_CODES[size]
    return code if limits.min else code.upper(), functools.partial(_integer, limits.min, limits.max)


def _of_either_sign(size: int, value: Any) -> bytes:
    bits = 8 * size  # both signs agree on the bits of any number that either can hold
    return (_integer(-(1 << bits - 1), (1 << bits) - 1, value) % (1 << bits)).to_bytes(size, "little")


def _integer(lowest: int, highest: int, value: Any) -> int:
    if type(value) is not int:
        if not isinstance(value, np.bool_) and not hasattr(value, "__index__"):
            raise TypeError
        value = int(value) if isinstance(value, np.bool_) else operator.index(value)
    if not lowest <= value <= highest:
        raise OverflowError(f"the range is {lowest} to {highest}")
    return value  # type: ignore[no-any-return]


def _real(packer: struct.Struct, value: Any) -> float:
    if type(value) is not float:
        if isinstance(value, np.ndarray) and not value.ndim:
            value = value[()]
        if not isinstance(value, numbers.Real | np.bool_):
            raise TypeError
        value, given = float(value), value
        if math.isinf(value) and value != given:  # a long double
            raise OverflowError("it is too large")
    try:
        packer.pack(value)
    except OverflowError:
        raise OverflowError("it is too large") from None
    return value  # type: ignore[no-any-return]


def _bfloat16(value: Any) -> bytes:
    if type(value).__name__ == "bfloat16":  # ml_dtypes' scalar is no numbers.Real
        value = float(value)
    number = _real(struct.Struct("=f"), value)
    (bits,) = struct.unpack("=I", struct.pack("=f", number))
    rounded = 0x7FC0 if math.isnan(number) else (bits + 0x7FFF + (bits >> 16 & 1)) >> 16  # to nearest even
    return struct.pack("=H", rounded)
