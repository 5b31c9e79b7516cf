"""Finds the system's C++ compiler, and runs it."""

import functools
import glob
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

from gpuabstract import settings
from gpuabstract.errors import CompileError, NotConfiguredError
from gpuabstract_host import architectures

CXX: settings.Setting[list[str]] = settings.Setting(
    "CXX", shlex.split, [], "the host backend's C++ compiler; by default $CXX, else g++ or clang++ on PATH"
)
_NAMES = ("c++", "g++", "clang++", "g++-[0-9]*", "clang++-[0-9]*")
_ADVICE = (
    "Install g++ or clang++ (`apt install g++`, `dnf install gcc-c++` or `conda install cxx-compiler`), "
    f"or set {CXX.variable} to its path"
)
_LANGUAGE = (
    *("-std=c++17", "-fPIC", "-fno-exceptions", "-fno-strict-aliasing", "-fno-stack-protector"),
    *("-fvisibility=hidden", "-fsigned-char", "-ftls-model=local-dynamic", "-fcf-protection=none"),
    "-U_FORTIFY_SOURCE",
)


def find_compiler() -> tuple[str, ...]:
    """The command that runs the compiler, with an absolute path first. A named one never falls back."""
    variable, command = CXX.variable, CXX.get()
    if not command:
        variable, command = "CXX", shlex.split(os.environ.get("CXX", ""))
    if command:
        path = shutil.which(os.path.expanduser(command[0]))
        if path is None:
            raise NotConfiguredError(f"{variable} names {command[0]}, which is not a program. {_ADVICE}")
        return (os.path.abspath(path), *command[1:])
    for name in _NAMES:
        for folder in filter(None, os.get_exec_path()):
            paths = [path for path in glob.glob(f"{glob.escape(folder)}/{name}") if os.access(path, os.X_OK)]
            if paths:
                newest = max(paths, key=lambda path: (len(path), path))
                return (os.path.abspath(newest),)
    raise NotConfiguredError(f"the host backend found no C++ compiler on PATH. {_ADVICE}")


class Target(NamedTuple):
    """What a source and the runtime that is linked to it must agree on."""

    command: tuple[str, ...]
    architecture: str
    checked: bool

    def flags(self) -> list[str]:
        checked = f"-DGPUABSTRACT_HOST_CHECKED={self.checked:d}"
        return [*_LANGUAGE, *architectures.options(self.architecture), checked]

    def run(self, *arguments: str, folder: Path | None = None, text: str = "") -> tuple[str, str]:
        """The compiler's output and its messages."""
        try:
            result = subprocess.run(
                [*self.command, *arguments],
                input=text,
                capture_output=True,
                encoding="utf-8",
                errors="surrogateescape",
                cwd=folder,
                env={**os.environ, "LC_ALL": "C"},
            )
        except OSError as error:
            raise NotConfiguredError(f"the C++ compiler did not start: {error}") from None
        log = result.stderr.encode(errors="replace").decode()
        if result.returncode:
            raise CompileError(f"{Path(self.command[0]).name} could not compile the source", log)
        return result.stdout, log


class Description(NamedTuple):
    family: str  # of the CPUs that it builds for
    is_clang: bool
    version: int  # the major one


@functools.cache
def describe(target: Target) -> Description:
    try:
        macros, _ = target.run("-dM", "-E", "-x", "c++", "-")
    except CompileError as error:
        raise NotConfiguredError(
            f"{target.command[0]} is not a working g++ or clang++: {error.log}"
        ) from None
    family = next((name for name in architectures.KNOWN if f" __{name}__ " in macros), "another CPU")
    version = re.search(r" __clang_major__ (\d+)", macros) or re.search(r" __GNUC__ (\d+)", macros)
    return Description(family, " __clang__ " in macros, int(version[1]) if version else 0)
