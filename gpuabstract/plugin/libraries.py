"""Finds a vendor's shared library, and says where it looked when there is none."""

import ctypes
import glob
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from gpuabstract import settings
from gpuabstract.errors import NotConfiguredError


class Library:
    """A shared library, looked for on first use.

    The order: the path in GPUABSTRACT_<setting>, which never falls back; a copy that the process has
    loaded, if `reuse_loaded`; `folders`; where the dynamic loader looks. `names` are file names, best
    first. A folder may hold glob patterns, `{site}` for each entry of sys.path, and `{NAME}` for an
    environment variable.
    """

    def __init__(
        self,
        title: str,
        setting: str,
        names: Sequence[str],
        folders: Sequence[str],
        advice: str,
        reuse_loaded: bool = False,
    ) -> None:
        self.title = title
        self.names = names
        self._override: settings.Setting[Path | None] = settings.Setting(
            setting, settings.path, None, f"the path of {title}"
        )
        self._folders = folders
        self._advice = advice
        self._reuse_loaded = reuse_loaded
        self._loaded: ctypes.CDLL | None = None

    def find(self, names: Sequence[str] | None = None) -> Path:
        """The library's file, without loading it. `names` narrows the choice."""
        tried = []
        for candidate in self._candidates(names or self.names):
            if _may_load(candidate):
                return candidate
            tried.append(str(candidate.parent))
        if override := self._override.get():
            raise NotConfiguredError(
                f"{self._override.variable} names {override}, which is not a readable 64-bit library"
            )
        raise NotConfiguredError(
            f"{self.title} ({' or '.join(names or self.names)}) was not found. {self._advice}, or set "
            f"{self._override.variable} to its path. Looked in: {', '.join(dict.fromkeys(tried))}"
        )

    def load(self) -> ctypes.CDLL:
        if self._loaded is None:
            self._loaded = self.open(self.find())
        return self._loaded

    def open(self, path: Path) -> ctypes.CDLL:
        try:
            return ctypes.CDLL(str(path))
        except OSError as error:
            raise NotConfiguredError(f"{self.title} did not load: {error}. {self._advice}") from None

    def _candidates(self, names: Sequence[str]) -> Iterator[Path]:
        if override := self._override.get():
            yield from (override / name for name in names) if override.is_dir() else [override]
            return
        if self._reuse_loaded:
            yield from _mapped_files(names[0].partition(".so")[0])
        for folder in (*expand(self._folders), *_loader_folders()):
            yield from (Path(folder, name) for name in names)


def _may_load(path: Path) -> bool:
    """Like the dynamic loader, passes over folders that it may not search, and 32-bit libraries."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(5) != b"\x7fELF\x01"
    return False


def _mapped_files(stem: str) -> Iterator[Path]:
    """Loaded copies under any version or name suffix, since wheels rename the libraries they bundle."""
    for line in os.fsdecode(Path("/proc/self/maps").read_bytes()).splitlines():
        path = Path(line.split(maxsplit=5)[-1])
        name = path.name.partition(".so")[0]
        head, _, suffix = name.rpartition("-")
        if name == stem or (head == stem and len(suffix) == 8 and set(suffix) <= set("0123456789abcdef")):
            yield path


def expand(patterns: Sequence[str]) -> Iterator[str]:
    """The folders that exist, of patterns such as a Library takes."""
    for pattern in patterns:
        roots = [""]
        if pattern.startswith("{"):
            variable, _, pattern = pattern[1:].partition("}")
            roots = sys.path if variable == "site" else [os.environ.get(variable, "")]
            roots = [root for root in roots if root]
        for root in roots:
            yield from sorted(glob.glob(glob.escape(root) + pattern), reverse=True)


def _loader_folders() -> Iterator[str]:
    yield from filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(":"))
    yield os.path.join(sys.prefix, "lib")  # a conda environment, activated or not
    for config in sorted(Path("/etc/ld.so.conf.d").glob("*.conf")):
        yield from (line for line in config.read_text().split() if line.startswith("/"))
    yield from ("/usr/lib64", "/usr/lib")
