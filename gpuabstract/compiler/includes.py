"""Finds the user's headers without running a compiler."""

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


def user_headers(request: Request) -> tuple[list[Header], bool]:
    """Each file that an #include could mean, whichever way the #ifs go, and whether those are surely all."""
    folders = [*request.include_dirs, os.curdir]
    for variable in ("CPATH", "CPLUS_INCLUDE_PATH"):  # which gcc and clang read
        folders += filter(None, os.environ.get(variable, "").split(":"))
    for option, following in zip(request.options, (*request.options, "")[1:], strict=True):
        if match := _FOLDER_OPTION.fullmatch(option):
            folders.append(match[1] or following)
    is_complete = not any(map(_FILE_OPTION.match, request.options))

    headers: dict[tuple[str, str], Header] = {}
    unread = [(request.text, os.curdir)]
    while unread:
        text, beside = unread.pop()
        for quoted, bracketed in dict.fromkeys(_INCLUDE.findall(re.sub(r"\\\r?\n", "", text))):
            spelling = quoted or bracketed
            is_complete &= bool(spelling)  # or else a macro names the file, or a comment is in the way
            for folder in (beside, *folders):
                path = os.path.join(folder, spelling)
                if os.path.isfile(path) and (key := (spelling, os.path.realpath(path))) not in headers:
                    try:
                        headers[key] = Header(*key, Path(path).read_bytes())
                    except OSError:
                        is_complete = False
                    else:
                        unread.append((os.fsdecode(headers[key].data), os.path.dirname(path)))
    return list(headers.values()), is_complete
