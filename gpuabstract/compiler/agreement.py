"""Compares a user's numpy dtypes and ctypes types with the compiler's layouts.

Only the place and type of each number count, so three floats agree with a float3 however they are grouped
and named. The results depend on types alone, and so are worth keeping.
"""

import ctypes
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpuabstract.compiler.dtypes import BFLOAT16_BITS, dtype_of, leaves
from gpuabstract.compiler.signature import NUMBERS, Field, Layout

_BITS = {kind: 1 << index for index, kind in enumerate((*NUMBERS, "char", "pointer"))}
_ALSO_TAKES = {
    "char": ("int8", "uint8"),
    "int8": ("char",),
    "uint8": ("char",),
    "pointer": ("uint64", "int64"),
    "uint64": ("pointer",),
}
_FLOAT8 = {"float8_e4m3fn": "e4m3", "float8_e5m2": "e5m2"}  # ml_dtypes' names, and the ends of CUDA's


def mismatch(given: np.dtype[Any] | type, layout: Layout, path: str) -> str | None:
    """Why a value of that dtype or ctypes type is not one of `layout`, which is called `path`, or None."""
    if isinstance(given, np.dtype) and given.itemsize == layout.size and given == dtype_of(layout):
        return None
    theirs = _from_numpy(given) if isinstance(given, np.dtype) else _from_ctypes(given)
    if any(leaf.name == "object" for leaf in leaves(theirs)):
        return f"{path} is {layout.spelling}, and the value holds Python objects"
    if theirs.kind != "void":  # which is bytes, and says nothing more
        starts = np.zeros(max(theirs.size, layout.size) + 1, np.uint32)
        starts[: theirs.size] = _starts(theirs)
        if missing := _first_missing(layout, starts, 0, path):
            name, offset, wanted = missing
            return f"{name} is {wanted.spelling} at byte {offset}, where the value has {_at(theirs, offset)}"
    if theirs.size != layout.size:
        return f"{path} is {layout.spelling}, which has {layout.size} bytes, and the value has {theirs.size}"
    return _exchanged(theirs, layout, path)


def array_mismatch(dtype: np.dtype[Any], layout: Layout, path: str) -> str | None:
    """Why memory with items of `dtype` cannot be an array of `layout`, or None.

    It can if they are bytes, the one kind of number that the layout has, or records that agree with it.
    """
    if dtype == np.uint8 or not layout.size:
        return None
    theirs = _from_numpy(dtype)
    if theirs.kind == "void" or (dtype.names is not None and theirs.kind == "struct"):
        return mismatch(dtype, layout, path)
    if layout.name.startswith("__nv_fp8") and layout.name.endswith(_FLOAT8.get(dtype.name, " ")):
        return None
    kind = next(leaves(theirs)).kind
    # Memory of one member's type is an array of a union that the member fills.
    members = [field.layout for field in layout.fields if layout.kind == "union"]
    for choice in (layout, *(member for member in members if member.size == layout.size)):
        takes = [_accepted(leaf) & _BITS.get(kind, 0) for leaf in leaves(choice)]
        if takes and all(takes) and layout.size % dtype.itemsize == 0:
            return None
    return f"its items are {dtype.name if dtype.isnative else dtype.str}, which do not make {layout.spelling}"


def _accepted(leaf: Layout) -> int:
    kinds = [leaf.kind, *_ALSO_TAKES.get(leaf.kind, ())]
    if leaf.name and "int" in leaf.kind:  # an enum, whose sign is often the compiler's choice
        kinds += [f"int{8 * leaf.size}", f"uint{8 * leaf.size}"]
    return sum(_BITS.get(kind, 0) for kind in set(kinds))


def _starts(layout: Layout) -> NDArray[np.uint32]:
    """For each byte, the kinds of number that start there."""
    if layout.kind == "array" and layout.item and layout.size:
        return np.tile(_starts(layout.item), layout.size // layout.item.size)
    starts = np.zeros(layout.size, np.uint32)
    starts[:1] = _BITS.get(layout.kind, 0)
    for field in layout.fields:
        starts[field.offset : field.offset + field.layout.size] |= _starts(field.layout)
    return starts


def _first_missing(
    layout: Layout, starts: NDArray[np.uint32], offset: int, path: str
) -> tuple[str, int, Layout] | None:
    if layout.kind in _BITS:
        return None if int(starts[offset]) & _accepted(layout) else (path, offset, layout)
    if layout.item and layout.size:
        step = layout.item.size
        rows = starts[offset : offset + layout.size].reshape(-1, step)
        # An item that is like the one before it needs no look.
        for index in (0, *(np.flatnonzero((rows[1:] != rows[:-1]).any(axis=1)) + 1).tolist()):
            if missing := _first_missing(layout.item, starts, offset + index * step, f"{path}[{index}]"):
                return missing
    results = [
        (field, _first_missing(field.layout, starts, offset + field.offset, f"{path}.{field.name}"))
        for field in layout.fields
    ]
    for field, missing in results:
        # Of a union's members, one is enough.
        if missing and not any(_overlap(field, other) for other, lacks in results if not lacks):
            return missing
    return None


def _overlap(a: Field, b: Field) -> bool:
    is_empty = b.layout.kind == "struct" and not b.layout.fields
    return a.offset < b.offset + b.layout.size and b.offset < a.offset + a.layout.size and not is_empty


def _exchanged(theirs: Layout, layout: Layout, path: str) -> str | None:
    """Names may differ, but the kernel's own names in another order are a mistake."""
    if theirs.kind == layout.kind == "array" and theirs.item and layout.item:
        return _exchanged(theirs.item, layout.item, f"{path}[0]")
    named = {field.name: field for field in theirs.fields}
    if named.keys() != {field.name for field in layout.fields}:
        return None
    for name, offset, inner in layout.fields:
        if named[name].offset != offset:
            return f"{path}.{name} is at byte {offset}, and the value has it at byte {named[name].offset}"
        if reason := _exchanged(named[name].layout, inner, f"{path}.{name}"):
            return reason
    return None


def _at(layout: Layout, offset: int, path: str = "") -> str:
    """What lies at the offset, in words."""
    if offset >= layout.size:
        return "ended"
    if layout.kind == "array" and layout.item:
        index, rest = divmod(offset, layout.item.size)
        return _at(layout.item, rest, f"{path}[{index}]")
    for name, start, inner in layout.fields:
        if start <= offset < start + inner.size:
            return _at(inner, offset - start, f"{path}.{name}")
    if layout.kind == "struct":
        return "padding"
    what = "bytes" if layout.kind == "void" else layout.name or layout.kind
    return f"{'a part of ' * bool(offset)}{what} {path.removeprefix('.')}".rstrip()


def _from_numpy(dtype: np.dtype[Any]) -> Layout:
    size = dtype.itemsize
    if dtype == BFLOAT16_BITS:
        return Layout("bfloat16", size, 1)
    if dtype.subdtype:
        return _array(_from_numpy(dtype.base), math.prod(dtype.shape))
    if dtype.names is not None and dtype.fields is not None:
        parts = ((name, *dtype.fields[name][:2]) for name in dtype.names)
        fields = tuple(Field(name, offset, _from_numpy(inner)) for name, inner, offset in parts)
        return Layout("struct", size, 1, fields=fields)
    if not dtype.isnative:
        return Layout("opaque", size, 1, f"big-endian {dtype.name}")
    if dtype.kind == "c":
        return _array(Layout(f"float{4 * size}", size // 2, 1), 2)
    if dtype.kind == "S":
        return _array(Layout("char", 1, 1), size)
    if dtype.name in _FLOAT8:
        return Layout("uint8", 1, 1, dtype.name)
    if dtype.name in NUMBERS:
        return Layout(dtype.name, size, 1)
    return Layout("void", size, 1) if dtype.type is np.void else Layout("opaque", size, 1, dtype.name)


def _from_ctypes(kind: Any) -> Layout:
    size = ctypes.sizeof(kind)
    if issubclass(kind, ctypes.Array):
        return _array(_from_ctypes(kind._type_), kind._length_)
    if issubclass(kind, ctypes.Structure | ctypes.Union):
        return Layout("struct", size, 1, fields=tuple(_ctypes_fields(kind)))
    code = getattr(kind, "_type_", None)
    if not isinstance(code, str) or code in "PzZ":
        return Layout("pointer", size, 1)
    return Layout("int32", size, 1) if code == "u" else _from_numpy(np.dtype(kind))


def _ctypes_fields(kind: type) -> Iterator[Field]:
    for base in reversed(kind.__mro__):
        for name, inner, *bits in vars(base).get("_fields_", ()):
            layout = Layout("opaque", 1, 1, "bit field") if bits else _from_ctypes(inner)
            yield Field(name, getattr(base, name).offset, layout)


def _array(item: Layout, count: int) -> Layout:
    return Layout("array", item.size * count, 1, item=item)
