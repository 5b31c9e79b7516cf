"""Clang offload bundles, which hold a code object for each of several processors."""

import hashlib
import re
import struct
import sys
import zlib
from collections.abc import Callable

from gpuabstract.errors import InvalidImageError

MAX_ENTRIES = 1024
MAX_NAME_LENGTH = 256
MAX_EXPANDED_BYTES = 2 << 30

_HEADER = struct.Struct("<24sQ")  # the magic and the number of entries
_ENTRY = struct.Struct("<QQQ")  # offset, size and the length of the name, which follows
_TARGET = re.compile(r"-amdhsa-.*?(gfx.+)")

_COMPRESSED = b"CCOB"
_FORMAT = struct.Struct("<4xHH")  # version and method
_ZLIB, _ZSTD = 0, 1
# By version, the whole header. It ends with the expanded size and the start of the expanded bytes' MD5.
_COMPRESSED_HEADERS = {1: struct.Struct("<8xI8s"), 2: struct.Struct("<12xI8s"), 3: struct.Struct("<16xQ8s")}


def best_entry(bundle: bytes, rank: Callable[[str], int | None], device: str) -> bytes:
    """The code object whose target ranks highest. `device` is for the error."""
    entries = _entries(_expand(bundle) if bundle.startswith(_COMPRESSED) else bundle)
    ranks = {target: value for target in entries if (value := rank(target)) is not None}
    if not ranks:
        held = ", ".join(entries) or "no AMD GPU"
        raise InvalidImageError(f"this offload bundle has code for {held}, and the device is {device}")
    return bytes(entries[max(ranks, key=ranks.__getitem__)])


def _expand(data: bytes) -> bytes:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    try:
        version, method = _FORMAT.unpack_from(data)
        if version not in _COMPRESSED_HEADERS or method not in (_ZLIB, _ZSTD):
            raise InvalidImageError(
                f"this offload bundle is compressed in an unknown way (version {version}, method {method}): "
                "build it with --no-offload-compress"
            )
        header = _COMPRESSED_HEADERS[version]
        size, digest = header.unpack_from(data)
        if size > MAX_EXPANDED_BYTES:
            raise _damaged(f"it would expand to more than {MAX_EXPANDED_BYTES} bytes")
        # clang's window is as large as the bundle, which may be past the library's default limit.
        any_window: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}
        reader = zlib.decompressobj() if method == _ZLIB else zstd.ZstdDecompressor(options=any_window)
        bundle = reader.decompress(memoryview(data)[header.size :], size + 1)
    except (struct.error, zlib.error, zstd.ZstdError) as error:
        raise _damaged(str(error)) from None
    if len(bundle) != size or not hashlib.md5(bundle, usedforsecurity=False).digest().startswith(digest):
        raise _damaged("what it expands to does not have the size and checksum that it states")
    return bundle


def _entries(bundle: bytes) -> dict[str, memoryview]:
    def part(offset: int, size: int) -> memoryview:
        if offset + size > len(bundle):
            raise _damaged(f"it has {len(bundle)} bytes and refers to byte {offset + size}")
        return memoryview(bundle)[offset : offset + size]

    _, count = _HEADER.unpack(part(0, _HEADER.size))
    if count > MAX_ENTRIES:
        raise _damaged(f"it has more than {MAX_ENTRIES} entries")
    entries: dict[str, memoryview] = {}
    position, total = _HEADER.size, 0
    for _ in range(count):
        offset, size, length = _ENTRY.unpack(part(position, _ENTRY.size))
        if length > MAX_NAME_LENGTH:
            raise _damaged(f"a name is longer than {MAX_NAME_LENGTH} bytes")
        name = bytes(part(position + _ENTRY.size, length)).decode(errors="replace")
        position += _ENTRY.size + length
        if found := _TARGET.search(name):
            entries.setdefault(found[1], part(offset, size))
            total += size
    if total > len(bundle):
        raise _damaged("its entries overlap")
    return entries


def _damaged(reason: str) -> InvalidImageError:
    return InvalidImageError(f"this looks like a truncated or damaged offload bundle: {reason}")
