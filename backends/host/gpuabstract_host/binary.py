"""The host backend's binary: a shared object, and a trailer that is checked before any of it runs.

Users store binaries, so every later release must read this trailer:

    32 bytes  the architecture, padded with zeros
    uint32    the version of include/gpuabstract_host/abi.h, little-endian
    16 bytes  MAGIC
    32 bytes  SHA-256 of all that comes before
"""

import hashlib
import struct

from gpuabstract.errors import InvalidImageError
from gpuabstract_host import abi, architectures

MAGIC = b"gpuabstract host"
_TRAILER = struct.Struct("<32sI16s")
_DIGEST_SIZE = 32


def seal(shared_object: bytes, architecture: str) -> bytes:
    body = shared_object + _TRAILER.pack(architecture.encode(), abi.VERSION, MAGIC)
    return body + hashlib.sha256(body).digest()


def contents(binary: bytes) -> bytes:
    """What `seal` was given."""
    return binary[: -_TRAILER.size - _DIGEST_SIZE]


def verify(binary: bytes) -> None:
    """Raise InvalidImageError unless the binary is ours, whole, and for this CPU."""
    body, digest = binary[:-_DIGEST_SIZE], binary[-_DIGEST_SIZE:]
    if len(body) < _TRAILER.size or not body.endswith(MAGIC):
        raise InvalidImageError(
            "this looks like a binary for a CPU, but is truncated or was not compiled by gpuabstract"
        )
    if hashlib.sha256(body).digest() != digest:
        raise InvalidImageError("this host binary is damaged: its checksum is wrong")
    padded_name, version, _ = _TRAILER.unpack(body[-_TRAILER.size :])
    if version != abi.VERSION:
        raise InvalidImageError(
            f"this host binary has version {version}, and this release runs {abi.VERSION}: "
            "upgrade gpuabstract"
        )
    architecture = padded_name.rstrip(b"\0").decode(errors="replace")
    if architecture not in architectures.runnable():
        raise InvalidImageError(
            f"this binary was compiled for {architecture}, and this CPU runs "
            f"{', '.join(architectures.runnable())}"
        )
