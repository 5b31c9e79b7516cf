"""The disk cache of compiled images. Whatever goes wrong with it, compiling goes on without it."""

import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gpuabstract import settings
from gpuabstract.compiler.cache_key import cache_key
from gpuabstract.compiler.image import Image
from gpuabstract.compiler.interface import Compiler, Request
from gpuabstract.errors import InvalidImageError, NotSupportedError

_OUR_NAMES = re.compile(r"[0-9a-f]{64}(\.[0-9a-f]{16})?")  # an entry, or one being written
# Listing the cache is slow, so a process does it again only when it has used its share of the room it saw.
_WRITERS = 64
_allowances: dict[tuple[Path, int], int] = {}  # bytes, by folder and limit


def folder() -> Path:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return settings.CACHE_DIR.get() or Path(home, "gpuabstract")


def compile_cached(compiler: Compiler, request: Request) -> Image:
    if request.warp_size and request.warp_size not in compiler.warp_sizes(request.architecture):
        raise NotSupportedError(f"{request.architecture} has no warps of {request.warp_size} lanes")
    limit = settings.CACHE_SIZE.get()
    key = cache_key(compiler, request) if limit else None
    if key is None:
        return compiler.compile(request)
    with suppress(OSError, InvalidImageError), _opened() as directory:
        return _read(directory, key)
    image = compiler.compile(request)
    if cache_key(compiler, request) == key:  # or else a header was edited meanwhile
        with suppress(OSError), _opened() as directory:
            cache = folder(), limit
            _allowances[cache] = _allowances.get(cache, 0) - _write(directory, key, image)
            if _allowances[cache] < 0:
                _allowances[cache] = _evict(directory, limit) // _WRITERS
    return image


@contextmanager
def _opened() -> Iterator[int]:
    """The folder as a descriptor, so that the one that is checked is the one that is used."""
    path = folder()
    path.mkdir(0o700, parents=True, exist_ok=True)
    directory = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
    try:
        if not _is_private(directory):
            warnings.warn(
                f"the kernel cache {path} is not used, because another user could put code in it: "
                "run `chmod 700` on it, or set GPUABSTRACT_CACHE_DIR to a folder of your own",
                RuntimeWarning,
                stacklevel=1,
            )
            raise PermissionError(path)
        yield directory
    finally:
        os.close(directory)


def _is_private(descriptor: int) -> bool:
    status = os.fstat(descriptor)
    return status.st_uid == os.geteuid() and not status.st_mode & 0o022


def _read(directory: int, key: str) -> Image:
    with open(os.open(key, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=directory), "rb") as file:
        if not _is_private(file.fileno()):
            raise PermissionError(key)
        image = Image.from_bytes(file.read())
        with suppress(OSError):
            os.utime(file.fileno())  # eviction takes the entries that were used longest ago
        return image


def _write(directory: int, key: str, image: Image) -> int:
    """Returns the entry's size."""
    partial = f"{key}.{os.urandom(8).hex()}"
    try:
        with open(
            os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=directory), "wb"
        ) as file:
            size = file.write(image.to_bytes())
        os.replace(partial, key, src_dir_fd=directory, dst_dir_fd=directory)
        return size
    finally:
        with suppress(FileNotFoundError):
            os.unlink(partial, dir_fd=directory)


def _evict(directory: int, limit: int) -> int:
    """Returns the room that is left."""
    entries = []
    for name in filter(_OUR_NAMES.fullmatch, os.listdir(directory)):
        with suppress(FileNotFoundError):
            status = os.lstat(name, dir_fd=directory)
            entries.append((status.st_mtime_ns, status.st_size, name))
    total = 0
    for _, size, name in sorted(entries, reverse=True):
        total += size
        if total > limit:
            with suppress(FileNotFoundError):
                os.unlink(name, dir_fd=directory)
    return max(limit - total, 0)
