"""Layouts as numpy dtypes."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from gpuabstract.compiler.signature import NUMBERS, Layout

# What stands for bfloat16 where ml_dtypes is not installed.
BFLOAT16_BITS = np.dtype([("bfloat16", np.uint16)], align=True)
_COMPLEX = {f"std::complex<{real}>": f"complex{bits}" for real, bits in (("float", 64), ("double", 128))}


def dtype_of(layout: Layout) -> np.dtype[Any]:
    """With the compiler's names, offsets and padding. Pointers are uint64, and what is opaque is bytes."""
    if layout.kind == "bfloat16":
        return _bfloat16()
    if layout.kind in (*NUMBERS, "char", "pointer"):
        return np.dtype({"char": "int8", "pointer": "uint64"}.get(layout.kind, layout.kind))
    if layout.item:
        item = dtype_of(layout.item)
        return np.dtype((item.base, (layout.size // max(item.itemsize, 1), *item.shape)))
    if layout.kind not in ("struct", "union"):
        return np.dtype((np.void, layout.size))
    if name := _COMPLEX.get(layout.name.removeprefix("cuda::")):
        return np.dtype(name)
    parts: Any = {
        "names": [field.name for field in layout.fields],
        "offsets": [field.offset for field in layout.fields],
        "formats": [dtype_of(field.layout) for field in layout.fields],
        "itemsize": layout.size,
    }
    with suppress(ValueError):  # which a packed struct gives
        return np.dtype(parts, align=True)  # type: ignore[no-any-return]
    return np.dtype(parts)  # type: ignore[no-any-return]


def leaves(layout: Layout) -> Iterator[Layout]:
    """The numbers, pointers and opaque parts of a value, with an array's item taken once."""
    if layout.kind == "array" and layout.item:
        yield from leaves(layout.item)
    elif layout.kind in ("struct", "union"):
        for field in layout.fields:
            yield from leaves(field.layout)
    else:
        yield layout


def _bfloat16() -> np.dtype[Any]:
    try:
        import ml_dtypes
    except ImportError:
        return BFLOAT16_BITS
    dtype: np.dtype[Any] = np.dtype(ml_dtypes.bfloat16)
    return dtype
