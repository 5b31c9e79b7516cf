"""`module.image`: a vendor's binary together with its kernels' names and signatures.

Users store images, so every later release must open this layout:

    8 bytes   MAGIC
    uint32    format version, little-endian
    32 bytes  SHA-256 of all that follows
    uint32    length of the header
    header    JSON: backend, architecture, log, kernels and, optionally, refused and warp_size
    binary    the rest
"""

import hashlib
import json
import operator
import struct
from typing import Any, NamedTuple

from gpuabstract.compiler.signature import NUMBERS, POINTER_SIZE, TYPES, Parameter, Signature
from gpuabstract.errors import InvalidImageError

MAGIC = b"\x89GPUABS\n"
VERSION = 1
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
    backend: str
    architecture: str
    binary: bytes
    kernels: tuple[KernelEntry, ...]
    log: str = ""
    refused: tuple[Refusal, ...] = ()
    warp_size: int = 0  # 0 for the device's native width

    def to_bytes(self) -> bytes:
        kernels = [
            {
                "name": name,
                "symbol": symbol,
                "parameters": [dict(zip(Parameter._fields[:5], p)) for p in signature],
            }
            for name, symbol, signature in self.kernels
        ]
        fields = self._asdict() | {"kernels": kernels, "refused": [row._asdict() for row in self.refused]}
        del fields["binary"]
        header = json.dumps(fields).encode()
        body = len(header).to_bytes(4, "little") + header + self.binary
        return _START.pack(MAGIC, VERSION, hashlib.sha256(body).digest()) + body

    @classmethod
    def from_bytes(cls, data: bytes) -> "Image":
        if len(data) < _START.size or not data.startswith(MAGIC):
            raise InvalidImageError("this is not a whole gpuabstract image: it is truncated or damaged")
        _, version, digest = _START.unpack_from(data)
        if version != VERSION:
            raise InvalidImageError(
                f"this gpuabstract image has format version {version}, and this release reads {VERSION}: "
                "upgrade gpuabstract"
            )
        body = data[_START.size :]
        if hashlib.sha256(body).digest() != digest:
            raise InvalidImageError("this gpuabstract image is truncated or damaged: its checksum is wrong")
        end = 4 + int.from_bytes(body[:4], "little")
        try:
            header = json.loads(body[4:end])
            kernels = tuple(map(_kernel, header["kernels"]))
            backend, architecture, log = (str(header[key]) for key in ("backend", "architecture", "log"))
            refused = tuple(
                Refusal(*(str(row[key]) for key in Refusal._fields)) for row in header.get("refused", ())
            )
            warp_size = operator.index(header.get("warp_size", 0))
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise InvalidImageError(f"this gpuabstract image has a malformed header: {error!r}") from None
        return cls(backend, architecture, body[end:], kernels, log, refused, warp_size)


def _kernel(row: dict[str, Any]) -> KernelEntry:
    signature = Signature(map(_parameter, row["parameters"]))
    if sum(parameter.size for parameter in signature) > MAX_PARAMETER_BYTES:
        raise ValueError(f"a kernel's parameters are limited to {MAX_PARAMETER_BYTES} bytes")
    if not str.isprintable(row["symbol"]):
        raise ValueError(f"impossible symbol {row['symbol']!r}")
    return KernelEntry(str(row["name"]), row["symbol"], signature)


def _parameter(fields: dict[str, Any]) -> Parameter:
    parameter = Parameter(**fields)
    size = POINTER_SIZE if parameter.pointer else NUMBERS.get(parameter.type, parameter.size)
    known = parameter.type in TYPES and tuple(map(type, parameter[:5])) == (str, int, bool, bool, str)
    if not known or parameter.size != size or size <= 0:
        raise ValueError(f"impossible parameter {fields}")
    return parameter
