"""Finds the user's headers without running a compiler."""

import functools
import os
import re
from pathlib import Path
from typing import NamedTuple

from gpuabstract.compiler.interface import Request

_INCLUDE = re.compile(
    r"(?:#[ \t]*(?:(?:include(?:_next)?|import|embed)\b|(?=/\*))|__has_include(?:_next)?[ \t]*\()"
    r'[ \t]*(?:"([^"\n]{1,4096})"|<([^>\n]{1,4096})>)?'
)
_FOLDER_OPTION = re.compile(r"(?:-I|-iquote|-idirafter)[= ]?(.*)")
_FILE_OPTION = re.compile(r"@|-?-include|-imacros|-Wp,|--options-file|-optf")


class Header(NamedTuple):
    spelling: str  # in the #include
    path: str
    data: bytes


class Search(NamedTuple):
    headers: list[Header]
    is_complete: bool  # whether those are surely all
    places: dict[str, bytes | None]  # each path that was tried, with what it held


def user_headers(request: Request) -> Search:
    """Each file that an #include could mean, whichever way the #ifs go."""
    folders = list(request.include_dirs)
    for variable in ("CPATH", "CPLUS_INCLUDE_PATH"):  # which gcc and clang read
        folders += filter(None, os.environ.get(variable, "").split(":"))
    for option, following in zip(request.options, (*request.options, "")[1:], strict=True):
        if match := _FOLDER_OPTION.fullmatch(option):
            folders.append(match[1] or following)
    is_complete = not any(map(_FILE_OPTION.match, request.options))

    headers: dict[tuple[str, str], Header] = {}
    places: dict[str, bytes | None] = {}
    unread: list[tuple[str | bytes, str]] = [(request.text, os.curdir)]
    while unread:
        text, beside = unread.pop()
        for quoted, bracketed in _includes(text):
            spelling = quoted or bracketed
            is_complete &= bool(spelling)  # or else a macro names the file, or a comment is in the way
            for folder in (beside, *folders, os.curdir):
                path = os.path.join(folder, spelling)
                try:
                    data = places[path] if path in places else contents(path)
                except OSError:
                    is_complete = False
                    continue
                if data is not None or quoted or folder in folders:  # only quotes look anywhere else
                    places[path] = data
                if data is not None and (key := (spelling, os.path.realpath(path))) not in headers:
                    headers[key] = Header(*key, data)
                    unread.append((data, os.path.dirname(path)))
    return Search(list(headers.values()), is_complete, places)


def contents(path: str) -> bytes | None:
    """None if there is no such file."""
    return Path(path).read_bytes() if os.path.isfile(path) else None


@functools.lru_cache(256)  # one compilation searches several times
def _includes(text: str | bytes) -> list[tuple[str, str]]:
    return list(dict.fromkeys(_INCLUDE.findall(re.sub(r"\\\r?\n", "", os.fsdecode(text)))))
