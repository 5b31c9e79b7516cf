"""Compiles through the disk cache. Whatever goes wrong with it, compiling goes on without it."""

import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gpuabstract import settings
from gpuabstract.compiler.cache_key import cache_key
from gpuabstract.compiler.image import Image
from gpuabstract.compiler.includes import contents, user_headers
from gpuabstract.compiler.interface import Compiler, Request
from gpuabstract.compiler.options import normalise
from gpuabstract.errors import InvalidImageError, NotFoundError, NotSupportedError

_OUR_NAMES = re.compile(r"[0-9a-f]{64}(\.[0-9a-f]{16})?")  # an entry, or one being written
# Listing the cache is slow, so a process does it again only when it has used its share of the room it saw.
_WRITERS = 64
_allowances: dict[tuple[Path, int], int] = {}  # bytes, by folder and limit


def folder() -> Path:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return settings.CACHE_DIR.get() or Path(home, "gpuabstract")


class Compilation(NamedTuple):
    image: Image
    # Each path whose change or appearance makes the image stale, with what it held (None for no file).
    # Empty if the source includes no file of the user's. The source's own file is not among them.
    paths: dict[str, bytes | None]
    is_complete: bool  # False if there may be more paths, as with `#include MACRO`
    compiler: Compiler
    request: Request

    def is_current(self) -> bool:
        """Whether the same request would give the same image, with the same compiler and settings."""
        return self.is_complete and _is_unchanged(self.paths)

    def dtype(self, name: str) -> np.dtype[Any]:
        """Like Image.dtype, but a name that the image lacks is put to the compiler."""
        try:
            return self.image.dtype(name)
        except NotFoundError as error:
            missing = error
        try:
            again = compile_request(self.compiler, self.request._replace(types=(name,)))
        except NotFoundError:
            raise missing from None
        if again.paths != self.paths:
            message = f"the module has no struct {name!r}, and a header was changed after it was compiled"
            raise NotFoundError(message, self.image.backend)
        return again.image.dtype(name)


def compile_cached(compiler: Compiler, request: Request) -> Image:
    return compile_request(compiler, request).image


def compile_request(compiler: Compiler, request: Request) -> Compilation:
    if request.warp_size and request.warp_size not in compiler.warp_sizes(request.architecture):
        raise NotSupportedError(f"{request.architecture} has no warps of {request.warp_size} lanes")
    # Options name folders in many spellings.
    headers, is_complete, paths = user_headers(normalise(request, for_nvidia=False))
    key = cache_key(compiler, request, headers) if is_complete and settings.CACHE_SIZE.get() else None
    image = _look_up(key) if key else None
    if image is None:
        image = compiler.compile(request)
        is_complete &= _is_unchanged(paths)  # or else the compiler may have read either version
        if key and is_complete:
            _keep(key, image)
    return Compilation(image, paths, is_complete, compiler, request)


def _is_unchanged(paths: dict[str, bytes | None]) -> bool:
    """By content, since two writes within a tick of the clock leave the same time on a file."""
    try:
        return all(contents(path) == data for path, data in paths.items())
    except OSError:
        return False


def _look_up(key: str) -> Image | None:
    with suppress(OSError, InvalidImageError), _opened() as directory:
        return _read(directory, key)
    return None


def _keep(key: str, image: Image) -> None:
    with suppress(OSError), _opened() as directory:
        cache = folder(), (limit := settings.CACHE_SIZE.get())
        _allowances[cache] = _allowances.get(cache, 0) - _write(directory, key, image)
        if _allowances[cache] < 0:
            _allowances[cache] = _evict(directory, limit) // _WRITERS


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
