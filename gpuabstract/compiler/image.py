"""`module.image`: for each of one or more targets, a vendor's binary with its kernels' names and signatures.

Users store images, so every later release must open this layout:

    8 bytes   MAGIC
    uint32    format version, little-endian
    32 bytes  SHA-256 of all that follows
    uint32    length of the header
    header    JSON
    binaries  the rest

In version 1 the header is one entry: backend, architecture, log, kernels and, optionally, refused and
warp_size. In version 2 it is a list of entries, in the order of their binaries. Each also has the size of its
binary, a table of layouts (layout_table.py), and types, which gives the row of each name. A parameter's
layout is a row or null.
"""

import bisect
import hashlib
import json
import operator
import re
import struct
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from gpuabstract.compiler import layout_table
from gpuabstract.compiler.dtypes import dtype_of, leaves
from gpuabstract.compiler.signature import (
    BIT_FIELDS,
    NUMBERS,
    POINTER_SIZE,
    TYPES,
    Layout,
    Parameter,
    Signature,
)
from gpuabstract.compiler.symbols import checked_type, plain, type_name
from gpuabstract.compiler.vectors import VECTORS
from gpuabstract.errors import InvalidImageError, NotFoundError, NotSupportedError

MAGIC = b"\x89GPUABS\n"
VERSION = 2
MAX_PARAMETER_BYTES = 1 << 20  # of one kernel
_START = struct.Struct("<8sI32s")


class KernelEntry(NamedTuple):
    name: str  # as the source spells it; overloads share one
    symbol: str  # what Backend.module_get_function takes
    signature: Signature


class Refusal(NamedTuple):
    """A kernel of the source that the backend cannot run, with the CompileError that asking for it raises."""

    name: str
    symbol: str
    message: str
    log: str


class Image(NamedTuple):
    """The entry for one target."""

    backend: str
    architecture: str
    binary: bytes
    kernels: tuple[KernelEntry, ...]
    log: str = ""
    refused: tuple[Refusal, ...] = ()
    warp_size: int = 0  # 0 for the device's native width
    types: tuple[tuple[str, Layout], ...] = ()  # structs, sorted by the names that the source has for them

    @property
    def target(self) -> str:
        return f"{self.backend}:{self.architecture}"

    def layout(self, name: str) -> Layout:
        wanted = type_name(re.sub(r"^\s*(struct|class|union)\s", "", checked_type(name)))
        place = bisect.bisect_left(self.types, wanted, key=operator.itemgetter(0))
        found = dict(self.types[place : place + 1]).get(wanted) or VECTORS.get(wanted)
        found = found or {plain(known): layout for known, layout in self.types}.get(plain(wanted))
        if found is None:
            names = ", ".join(known for known, _ in self.types) or "none"
            advice = "One that no parameter reaches comes from compile(types=[...])"
            raise NotFoundError(f"the module has no struct {name!r}. It has: {names}. {advice}", self.backend)
        return found

    def dtype(self, name: str) -> np.dtype[Any]:
        """The struct of that name, with the compiler's names, offsets and padding."""
        layout = self.layout(name)
        has_bit_fields = any(leaf.name == BIT_FIELDS for leaf in leaves(layout))
        if has_bit_fields or layout.kind == "opaque":
            what = "has bit fields" if has_bit_fields else "is not plain data"
            raise NotSupportedError(
                f"no dtype can describe {name}, which {what}: it takes {layout.size} bytes"
            )
        return dtype_of(layout)

    def to_bytes(self) -> bytes:
        return pack([self])

    @classmethod
    def from_bytes(cls, data: bytes) -> "Image":
        """For an image of one target."""
        first, *others = unpack(data)
        if others:
            raise InvalidImageError(f"this image has {1 + len(others)} targets, where one was expected")
        return first


def pack(images: Iterable[Image]) -> bytes:
    images = list(images)
    header = json.dumps([_entry(image) for image in images], separators=(",", ":")).encode()
    body = b"".join([len(header).to_bytes(4, "little"), header, *(image.binary for image in images)])
    return _START.pack(MAGIC, VERSION, hashlib.sha256(body).digest()) + body


def unpack(data: bytes) -> list[Image]:
    version, body = _verified(data)
    end = 4 + int.from_bytes(body[:4], "little")
    try:
        header = json.loads(body[4:end])
        if version == 1:
            return [_image(header, body[end:])]
        images = []
        for entry in header:
            start, end = end, end + max(operator.index(entry["size"]), 0)
            images.append(_image(entry, body[start:end]))
        if not images or end != len(body):
            raise ValueError("its entries do not match its binaries")
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise InvalidImageError(f"this gpuabstract image has a malformed header: {error!r}") from None
    return images


def entries_for(data: bytes, backend: str, device: str, rank: Callable[[str], int | None]) -> list[Image]:
    """Those that a device may run, the best first. `device` is its architecture, for the error."""
    images = unpack(data)
    ours = [image for image in images if image.backend == backend]
    if _START.unpack_from(data)[1] > 1:  # version 1 has the architecture that was asked for, not the binary's
        ranked = [(found, image) for image in ours if (found := rank(image.architecture)) is not None]
        ours = [image for _, image in sorted(ranked, key=lambda pair: -pair[0])]
    if not ours:
        targets = ", ".join(image.target for image in images)
        message = f"this image was compiled for {targets}, and has nothing that {backend}:{device} runs"
        raise InvalidImageError(message, backend)
    return ours


def _verified(data: bytes) -> tuple[int, bytes]:
    """The version, and what follows the checksum."""
    if len(data) < _START.size or not data.startswith(MAGIC):
        raise InvalidImageError("this is not a whole gpuabstract image: it is truncated or damaged")
    _, version, digest = _START.unpack_from(data)
    if not 1 <= version <= VERSION:
        raise InvalidImageError(
            f"this gpuabstract image has format version {version}, and this release reads 1 to {VERSION}: "
            "upgrade gpuabstract"
        )
    body = data[_START.size :]
    if hashlib.sha256(body).digest() != digest:
        raise InvalidImageError("this gpuabstract image is truncated or damaged: its checksum is wrong")
    return version, body


def _entry(image: Image) -> dict[str, object]:
    table = layout_table.Table()
    kernels = [
        {
            "name": name,
            "symbol": symbol,
            "parameters": [row._asdict() | {"layout": table.add(row.layout)} for row in signature],
        }
        for name, symbol, signature in image.kernels
    ]
    fields = image._asdict() | {"kernels": kernels, "refused": [row._asdict() for row in image.refused]}
    fields["types"] = {name: table.add(layout) for name, layout in image.types}
    size = len(fields.pop("binary"))
    return fields | {"size": size, "layouts": list(table.rows)}


def _image(entry: dict[str, Any], binary: bytes) -> Image:
    layouts = layout_table.read(entry.get("layouts", []))
    kernels = tuple(_kernel(row, layouts) for row in entry["kernels"])
    backend, architecture, log = (str(entry[key]) for key in ("backend", "architecture", "log"))
    refused = tuple(Refusal(*(str(row[key]) for key in Refusal._fields)) for row in entry.get("refused", ()))
    types = tuple((name, layouts[row]) for name, row in sorted(entry.get("types", {}).items()))
    warp_size = operator.index(entry.get("warp_size", 0))
    return Image(backend, architecture, binary, kernels, log, refused, warp_size, types)


def _kernel(row: dict[str, Any], layouts: dict[int, Layout]) -> KernelEntry:
    signature = Signature(_parameter(fields, layouts) for fields in row["parameters"])
    if sum(parameter.size for parameter in signature) > MAX_PARAMETER_BYTES:
        raise ValueError(f"a kernel's parameters are limited to {MAX_PARAMETER_BYTES} bytes")
    if not str.isprintable(row["symbol"]):
        raise ValueError(f"impossible symbol {row['symbol']!r}")
    return KernelEntry(str(row["name"]), row["symbol"], signature)


def _parameter(fields: dict[str, Any], layouts: dict[int, Layout]) -> Parameter:
    layout = None if fields.get("layout") is None else layouts[fields["layout"]]
    parameter = Parameter(**fields)._replace(layout=layout)
    own_size = layout.size if layout else parameter.size
    size = POINTER_SIZE if parameter.pointer else NUMBERS.get(parameter.type, own_size)
    known = parameter.type in TYPES and tuple(map(type, parameter[:5])) == (str, int, bool, bool, str)
    if not known or parameter.size != size or size <= 0:
        raise ValueError(f"impossible parameter {fields}")
    return parameter
