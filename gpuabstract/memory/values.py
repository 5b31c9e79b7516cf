"""Checks of the shapes, dtypes and fill values that users give."""

import numbers
import operator
import struct
from collections.abc import Sequence
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import DTypeLike

Shape = SupportsIndex | Sequence[SupportsIndex]

# Equal number types become one object, which operations compare by identity.
plain_dtypes: dict[Any, np.dtype[Any]] = {}
# The types that struct.pack converts and checks by itself.
REALS = frozenset({int, bool, float, *(np.dtype(code).type for code in np.typecodes["AllInteger"] + "efd")})
_PACKERS = {np.dtype(code): struct.Struct("=" + code).pack for code in "bBhHiIqQefd"}


def dtype_of(spec: DTypeLike) -> np.dtype[Any]:
    try:
        return plain_dtypes[spec]
    except (KeyError, TypeError):
        pass
    if spec is None:
        raise TypeError("a dtype is needed, and None is not one")
    dtype = np.dtype(spec)
    if dtype.hasobject:
        raise TypeError(f"a device cannot hold Python objects, as dtype {dtype} does")
    if not dtype.isnative:
        raise TypeError(f"dtype {dtype} is not in this machine's byte order")
    if dtype.subdtype or not dtype.itemsize:
        raise TypeError(f"dtype {dtype} is not that of one item of a fixed size")
    if dtype.kind in "biufc":
        dtype = np.dtype(dtype.name)
        if isinstance(spec, type | str | np.dtype):
            plain_dtypes[spec] = dtype
    return dtype


def axes_of(sizes: Any) -> Any:
    """One size, even as an array with no dimensions, becomes a sequence."""
    is_sequence = hasattr(sizes, "__len__") and not isinstance(sizes, set | frozenset | dict)
    return sizes if is_sequence and getattr(sizes, "ndim", None) != 0 else (sizes,)


def shape_of(shape: Shape, smallest: int = 0) -> tuple[int, ...]:
    if type(shape) is tuple:
        for size in shape:
            if type(size) is not int or size < smallest:
                break
        else:
            return shape
    try:
        sizes = tuple(map(operator.index, axes_of(shape)))
    except TypeError:
        raise TypeError(f"a shape is an integer or a sequence of integers, not {shape!r}") from None
    if sizes and min(sizes) < smallest:
        raise ValueError(f"the shape {sizes} has a negative size")
    return sizes


def repeated_bits(value: Any, dtype: np.dtype[Any]) -> int | None:
    """The 32 bits that a fill with a plain number repeats. None for any other fill."""
    if (item := _plain_bytes(value, dtype)) and (len(item) < 8 or item[:4] == item[4:]):
        return int.from_bytes((item * 4)[:4], "little")
    return None


def _plain_bytes(value: Any, dtype: np.dtype[Any]) -> bytes | None:
    kind = type(value)
    try:
        if kind in REALS:
            return bytes(value.data) if kind is dtype.type else _PACKERS[dtype](value)  # a NaN keeps its bits
    except (KeyError, struct.error, OverflowError):
        pass
    return None


def item_bytes(value: object, dtype: np.dtype[Any]) -> bytes:
    """One item as it is in memory. Refuses what numpy would silently cut down to fit."""
    if data := _plain_bytes(value, dtype):
        return data
    if isinstance(value, np.ndarray) and not value.ndim:
        value = value[()]
    if isinstance(value, np.bool_):
        value = bool(value)
    wanted = {"b": numbers.Integral, "i": numbers.Integral, "u": numbers.Integral, "f": numbers.Real}
    wrong = TypeError(f"{value!r} is not a value of dtype {dtype}")
    if dtype.names and isinstance(value, list | np.ndarray):
        raise wrong
    if dtype.kind in "biufc" and not isinstance(value, wanted.get(dtype.kind, numbers.Complex)):
        raise wrong
    if isinstance(value, np.void) and value.dtype.names and value.dtype != dtype:
        value = tuple(value[name] for name in value.dtype.names)  # numpy would cast them in silence
    for position, name in enumerate(dtype.names or ()):
        is_listed = isinstance(value, tuple) and len(value) == len(dtype.names or ())
        if is_listed or isinstance(value, numbers.Number):
            field = value[position] if is_listed else value  # type: ignore[index]
            for part in np.asarray(field, object).flat if dtype[name].subdtype else (field,):
                item_bytes(part, dtype[name].base if dtype[name].subdtype else dtype[name])
    item = np.zeros((), dtype)  # so that a struct's padding is zero
    try:
        with np.errstate(over="raise"):
            item[()] = operator.index(value) if dtype.kind in "iu" else value  # type: ignore[arg-type]
        if (dtype.kind == "b" and value not in (0, 1)) or (dtype.kind in "SU" and item[()] != value):
            raise OverflowError
        if isinstance(value, np.datetime64 | np.timedelta64) and dtype.kind in "mM":
            if item.astype(value.dtype).tobytes() != value.tobytes():
                raise OverflowError
        elif isinstance(value, bytes) and len(value) > dtype.itemsize:
            raise OverflowError
    except (OverflowError, FloatingPointError):
        raise OverflowError(f"{value!r} does not fit dtype {dtype}") from None
    except (TypeError, ValueError):
        raise wrong from None
    return item.tobytes()
