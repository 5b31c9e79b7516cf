"""A preprocessed source, and which file and line each part of it came from."""

import bisect
import re
from enum import Enum, auto
from pathlib import PurePath
from typing import NamedTuple

from gpuabstract.compiler.interface import INCLUDE

WORD = re.compile(r"(?<![\w\x80-\xff])[A-Za-z_\x80-\xff][\w\x80-\xff]*", re.ASCII)

_MARKER = re.compile(r'^# (\d+) "(.*)"([ \d]*)\n', re.MULTILINE)
_NOT_CODE = re.compile(
    r"""^#.*|R"([^(\s]{0,16})\((?s:.*?)(?:\)\1"|\Z)|"(?:\\.|[^"\\\n])*"?|(?<!\w)(?:u8|[uUL])?'(?:\\.|[^'\\\n])*'?""",
    re.MULTILINE,
)
# Other headers in the system's folders are libraries such as glm, which may hold device code.
_C_OR_CPP_LIBRARY = re.compile(
    r"/c\+\+/|/clang/|include/(\w+-linux-gnu\w*/)?((sys|linux|arpa|net\w*)/)?[^/]*$"
)
# Without the user's macros, clang could not read the count.
_UNROLL_BY_NAME = re.compile(r"^#pragma +unroll\b.*[A-Za-z_].*", re.MULTILINE)


class Origin(Enum):
    USER = auto()
    SYSTEM = auto()  # the C and C++ libraries
    DEVICE_LIBRARY = auto()


class _Part(NamedTuple):
    start: int
    line: int
    file: str  # escaped, as in a string literal
    origin: Origin


class Listing:
    """Its text has a character for each byte, so that clang's offsets are indices."""

    def __init__(self, data: bytes) -> None:
        self.text = data.decode("latin-1")
        self.system_headers: dict[str, None] = {}  # by name, even those that only others include
        self.library_headers: dict[str, None] = {}  # as the user's #include spells them
        self.needs_system = False  # whether the user includes a header that device code cannot
        self._parts = [_Part(0, 1, "", Origin.SYSTEM)]
        open_files = [Origin.USER]
        for marker in _MARKER.finditer(self.text):
            if "1" in marker[3]:
                open_files.append(self._enter(_unescaped(marker[2]), "3" in marker[3], open_files[-1]))
            elif "2" in marker[3]:
                open_files.pop()
            # The first file has only the preamble, which each backend makes anew.
            is_preamble = marker[2] == (self._parts[1].file if self._parts[1:] else marker[2])
            origin = Origin.DEVICE_LIBRARY if is_preamble else open_files[-1]
            self._parts.append(_Part(marker.end(), int(marker[1]), marker[2], origin))
        self._starts = [part.start for part in self._parts]
        self._breaks = [found.start() for found in re.finditer("\n", self.text)]
        # The same with spaces for literals and directives, so that every brace in it is one of the code's.
        self.code = _NOT_CODE.sub(lambda found: " " * len(found[0]), self.text)

    def origin(self, offset: int) -> Origin:
        return self._part(offset).origin

    def place(self, offset: int) -> str:
        """As "file:line"."""
        return f"{_unescaped(self._part(offset).file)}:{self._line(offset)}"

    def excerpt(self, start: int, end: int) -> str:
        """That part of the text, with its own line numbers."""
        text = _UNROLL_BY_NAME.sub("", _MARKER.sub(r'#line \1 "\2"\n', self.text[start:end]))
        return f'\n#line {self._line(start)} "{self._part(start).file}"\n{text}'

    def closing(self, position: int, pair: str) -> int:
        """The end of the brackets of that kind which are open at the position."""
        depth = 1
        for bracket in re.compile(f"[{pair}]").finditer(self.code, position):
            depth += 1 if bracket[0] == pair[0] else -1
            if not depth:
                return bracket.end()
        return position

    def _enter(self, path: str, is_system: bool, includer: Origin) -> Origin:
        if PurePath(path).is_relative_to(INCLUDE):
            folder, *rest = PurePath(path).relative_to(INCLUDE).parts
            is_public = folder not in ("reading", "gpuabstract") or rest == ["view.h"]
            if includer is Origin.USER and is_public:
                self.library_headers[
                    "/".join(rest if folder in ("toolkit", "freestanding") else (folder, *rest))
                ] = None
            return Origin.DEVICE_LIBRARY
        if includer is Origin.USER and is_system:
            self.needs_system |= not (INCLUDE / "freestanding" / PurePath(path).name).is_file()
        if includer is Origin.USER and not (is_system and _C_OR_CPP_LIBRARY.search(path)):
            return Origin.USER
        self.system_headers[PurePath(path).name] = None
        return Origin.SYSTEM

    def _part(self, offset: int) -> _Part:
        return self._parts[bisect.bisect_right(self._starts, offset) - 1]

    def _line(self, offset: int) -> int:
        part = self._part(offset)
        return (
            part.line
            + bisect.bisect_left(self._breaks, offset)
            - bisect.bisect_left(self._breaks, part.start)
        )


def as_text(latin: str) -> str:
    """What a piece of a Listing's text says."""
    return latin.encode("latin-1").decode(errors="replace")


def _unescaped(name: str) -> str:
    return as_text(name.encode("latin-1").decode("unicode_escape"))
