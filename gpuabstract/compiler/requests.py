"""Turns what a user gives to `compile` into a Request."""

import operator
import os
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TypeVar

import numpy as np

from gpuabstract.compiler.interface import INCLUDE, Request
from gpuabstract.compiler.symbols import checked_type
from gpuabstract.errors import CompileError

Source = str | os.PathLike[str]
_T = TypeVar("_T")

# Every one is defined, as 0 or 1, so that `#if` on another backend's name draws no warning.
_BUILT_IN = ("cuda", "hip", "level_zero", "host")
_QUOTED_INCLUDE = re.compile(r'((?:#[ \t]*include|__has_include[ \t]*\()[ \t]*)"([^"\n]+)"')
# Others that host code is likely to reach. A program that was built beside its source may have such a name.
_SYSTEM_HEADERS = (
    *("ctype.h", "endian.h", "errno.h", "features.h", "locale.h", "pthread.h", "sched.h", "strings.h"),
    *("atomic", "bitset", "list", "map", "memory", "queue", "random", "set", "stack", "string", "vector"),
)


def make_request(
    source: Source,
    backend: str,
    architecture: str,
    names: Iterable[str] = (),
    defines: Mapping[str, object] | None = None,
    include_dirs: Iterable[Source] = (),
    options: Iterable[str] = (),
    warp_size: int | None = None,
    types: Iterable[str] = (),
) -> Request:
    folders = [os.path.abspath(folder) for folder in _listed("include_dirs", include_dirs)]
    if isinstance(source, os.PathLike):
        path = Path(source)
        text, filename = (
            path.read_text("utf-8", errors="replace"),
            os.fsencode(path.name).decode(errors="replace"),
        )
        if "include" in text or options:
            text = _look_beside(text, os.path.abspath(path.parent), folders)
    elif not isinstance(source, str):
        raise TypeError(f"a source is text or a Path, not {type(source).__name__}")
    elif re.fullmatch(r"[^\n;{}#]+\.(cu|hip|cpp|cc|cuh|h)", source):
        raise ValueError(f"text is taken as source code: to compile the file, pass Path({source!r})")
    else:
        text, filename = re.sub(r"\r\n?", "\n", source), "<source>"
        if re.search(r'#\s*include\s*"', text):  # only some compilers would look there by themselves
            folders.append(os.getcwd())
    if "\0" in text:
        raise CompileError(f"{filename} holds NUL bytes, like UTF-16 text or a binary: save it as UTF-8")

    switches = {f"GPUABSTRACT_{name.upper()}": name == backend for name in (*_BUILT_IN, backend)}
    request = Request(
        text.removeprefix("\ufeff"),
        filename,
        architecture,
        tuple(map(str, _listed("names", names))),
        tuple(_define(name, value) for name, value in {**switches, **(defines or {})}.items()),
        tuple(folders),
        tuple(os.fspath(option) for option in _listed("options", options)),
        warp_size=0 if warp_size is None else operator.index(warp_size),
        types=tuple(map(checked_type, _listed("types", types))),
    )
    if warp_size not in (None, 32, 64):
        raise ValueError(f"a warp has 32 or 64 lanes, not {warp_size}")
    for word in (architecture, *request.names, *request.flags()):
        if re.search("[\0\r\n]", word):
            raise ValueError(f"{word!r} cannot be given to a compiler: it holds a line break or a NUL")
    return request


def request_maker(
    source: Source,
    names: Iterable[str],
    defines: Mapping[str, object] | None,
    include_dirs: Iterable[Source],
    options: Iterable[str],
    warp_size: int | None,
    types: Iterable[str],
) -> Callable[[str, str], Request]:
    """make_request for any backend and architecture. An iterator is read only once."""
    names, types = _listed("names", names), _listed("types", types)
    include_dirs, options = _listed("include_dirs", include_dirs), _listed("options", options)
    return lambda backend, architecture: make_request(
        source, backend, architecture, names, defines, include_dirs, options, warp_size, types
    )


def _look_beside(text: str, folder: str, folders: list[str]) -> str:
    """Lets a file find the headers beside it, and keeps a math.h among them from replacing the real one."""
    standard = (*os.listdir(INCLUDE / "freestanding"), *os.listdir(INCLUDE / "toolkit"), *_SYSTEM_HEADERS)
    if not any(os.path.isfile(os.path.join(folder, name)) for name in standard):
        folders.insert(0, folder)
        return text

    def in_full(include: re.Match[str]) -> str:
        path = os.path.join(folder, include[2])
        return f'{include[1]}"{path}"' if os.path.isfile(path) else include[0]

    return _QUOTED_INCLUDE.sub(in_full, text)


def _listed(keyword: str, values: Iterable[_T]) -> list[_T]:
    if isinstance(values, str | bytes | os.PathLike):
        raise TypeError(f"{keyword} takes a list: write {keyword}=[{values!r}]")
    return list(values)


def _define(name: str, value: object) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*(\([\w, .]*\))?", name):
        raise ValueError(f"{name!r} is not the name of a macro")
    if isinstance(value, bool | np.bool_):
        value = int(value)  # the preprocessor would read True as an undefined name, and so as 0
    if "/*" in re.sub(r'"(\\.|[^"])*"|/\*.*?\*/', "", str(value)):
        raise ValueError(f"the value of {name} opens a comment, and does not close it")
    return name if value is None else f"{name}={value}"
