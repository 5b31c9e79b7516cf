"""Takes apart what a kernel is given for a struct, a union or an array in one."""

import ctypes
import dataclasses
import functools
import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gpuabstract.compiler.agreement import mismatch
from gpuabstract.compiler.signature import BIT_FIELDS, Field, Layout
from gpuabstract.kernels.sites import MISTAKES, Converter, Site, Uses, same_kind

_CTYPES = ctypes.Structure, ctypes.Union, ctypes.Array
ABSENT = object()  # a member of a union that is not the one given


class Packed(bytes):
    """A struct as a compiled program laid it out, with no type to compare."""


class Parts:
    def __init__(self, layout: Layout, path: str) -> None:
        self._layout = layout
        self._mismatch = functools.lru_cache(64)(lambda given: mismatch(given, layout, path))
        self.fields = [field for field in layout.fields if field.layout.size and not _is_empty(field.layout)]
        self.names = [field.name for field in self.fields]
        spans = sorted((field.offset, field.offset + field.layout.size) for field in self.fields)
        self.overlap = any(later[0] < earlier[1] for earlier, later in itertools.pairwise(spans))
        self._has_bit_fields = any(field.layout.name == BIT_FIELDS for field in self.fields)

    def whole(self, value: Any) -> bytes | None:
        """The bytes of a value that has a layout of its own."""
        size = self._layout.size
        if type(value) is Packed and len(value) == size:
            return bytes(value)
        if isinstance(value, np.ndarray) and not value.ndim:
            value = value[()]
        if isinstance(value, complex | np.complexfloating) and size in (8, 16):
            with np.errstate(over="ignore"):
                value, given = (np.complex64 if size == 8 else np.complex128)(value), value
            if np.isfinite(given) and not np.isfinite(value):
                raise OverflowError("it is too large")
        if isinstance(value, _CTYPES):
            kind, data = type(value), bytes(value)
        elif isinstance(value, np.void | np.complexfloating) or (
            isinstance(value, np.generic) and self.fields
        ):
            if value.dtype.hasobject or not value.dtype.isnative:
                raise TypeError("its fields must be numbers in this machine's byte order")
            kind, data = value.dtype, value.tobytes()  # type: ignore[assignment]
        else:
            return None
        if self._layout.kind == "opaque":
            if len(data) != size:
                raise TypeError(f"that has {len(data)} bytes")
        elif reason := self._mismatch(kind):
            raise TypeError(reason)
        return data

    def of_struct(self, value: Any) -> bytes | Sequence[Any]:
        """Its bytes, or else a value for each field."""
        names = self.names
        if (
            type(value) is tuple
            and len(value) == len(names) > 0
            and not (self.overlap or self._has_bit_fields)
        ):
            return value
        if (data := self.whole(value)) is not None:
            return data
        if self._layout.kind == "opaque" or self._has_bit_fields:
            why = "it has bit fields, so " * self._has_bit_fields
            raise TypeError(f"{why}pass a numpy structured scalar or a ctypes.Structure")
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            value = {name: getattr(value, name) for name in _field_names(type(value))}
        elif isinstance(value, tuple) and hasattr(value, "_asdict"):
            value = value._asdict()
        if isinstance(value, Mapping):
            return self._by_name(value)
        if not isinstance(value, tuple | list | np.ndarray) or self.overlap:
            raise TypeError(f"pass a dict with {'some of ' * self.overlap}the fields {', '.join(names)}")
        if len(names) == 1 != len(value) and self.fields[0].layout.kind in ("array", "struct"):
            return (value,)  # such as a std::array, for which C++ needs no inner braces either
        if len(value) != len(names):
            raise TypeError(f"that has {len(value)} values, for the fields {', '.join(names)}")
        return tuple(value)

    def of_array(self, value: Any) -> bytes | Sequence[Any]:
        item = self._layout.item
        assert item
        count = self._layout.size // max(item.size, 1)
        if isinstance(value, bytes) and item.kind in ("char", "uint8") and len(value) <= count:
            return value.ljust(count, b"\0")
        if (data := self.whole(value)) is not None:
            return data
        if not isinstance(value, tuple | list | range | np.ndarray):
            raise TypeError(f"pass a sequence of {count} values")
        if len(value) != count:
            raise TypeError(f"that has {len(value)} values")
        return value  # type: ignore[return-value]

    def _by_name(self, given: Mapping[Any, Any]) -> Sequence[Any]:
        if unknown := given.keys() - {field.name for field in self._layout.fields}:
            raise TypeError(
                f"there is no field {min(map(repr, unknown))}. The fields: {', '.join(self.names)}"
            )
        present = [field for field in self.fields if field.name in given]
        for field in self.fields if self.overlap or len(present) < len(self.fields) else ():
            rivals = [other.name for other in present if other is not field and _overlap(field, other)]
            if field.name in given and rivals:
                raise TypeError(f"{field.name} and {rivals[0]} share their bytes: give one of them")
            if field.name not in given and not rivals:
                raise TypeError(f"the field {field.name} is missing")
        return [given.get(name, ABSENT) for name in self.names]


def array_converter(parts: Parts, item: Converter, site: Site) -> Converter:
    split = site.explained(parts.of_array)

    def convert(value: Any, key: Any, uses: Uses) -> bytes:
        if isinstance(values := split(value), bytes):
            return values
        packed: list[bytes] = []
        try:
            for each in values:
                packed.append(item(each, key, uses))
        except MISTAKES as error:
            message = str(error).replace(f"{site.path}[]", f"{site.path}[{len(packed)}]")
            raise same_kind(error)(message) from None
        return b"".join(packed)

    return convert


def union_converter(parts: Parts, size: int, members: Sequence[Converter], site: Site) -> Converter:
    split = site.explained(parts.of_struct)

    def convert(value: Any, key: Any, uses: Uses) -> bytes:
        if isinstance(values := split(value), bytes):
            return values
        data = bytearray(size)
        for field, member, each in zip(parts.fields, members, values, strict=True):
            if each is not ABSENT:
                data[field.offset : field.offset + field.layout.size] = member(each, key, uses)
        return bytes(data)

    return convert


@functools.lru_cache(256)
def _field_names(kind: Any) -> tuple[str, ...]:
    return tuple(field.name for field in dataclasses.fields(kind))


def _is_empty(layout: Layout) -> bool:
    return layout.kind == "struct" and all(_is_empty(field.layout) for field in layout.fields)


def _overlap(a: Field, b: Field) -> bool:
    return a.offset < b.offset + b.layout.size and b.offset < a.offset + a.layout.size
