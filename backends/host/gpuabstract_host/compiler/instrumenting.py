"""What a build with checks adds. The sanitizers only insert calls, which instrumentation.h answers."""

import json
import re
import struct
import zlib
from collections.abc import Collection
from typing import NamedTuple

from gpuabstract_host import binary

VERSION = 9  # of hooks.h
VARIABLE_GAP = 4096  # as in checker/interface.h
IMAGE_END = "gpuabstract_host_end"  # the symbol after all that is loaded
LINK = (f"-Wl,--defsym={IMAGE_END}=_end",)

_BOTH = (
    *("-O1", "-gdwarf-4", "-g1", "-fsanitize=alignment,object-size,shift-exponent"),
    "-fno-jump-tables",  # outlines.py cannot follow them
    *("-fno-builtin-memcpy", "-fno-builtin-memmove", "-fno-builtin-memset"),
)
# For g++, in both copies of the code (batches.py). It would otherwise fuse other operations in each.
SAME_ROUNDING = ("-ffp-contract=off",)
# Of the passes that move loads, only the first never adds one that the source would not have made.
GCC = (
    *_BOTH,
    *SAME_ROUNDING,
    "-fsanitize=bounds-strict",
    "-ftree-pre",
    "-fexpensive-optimizations",
    "-fcaller-saves",
    "-fno-tree-loop-im",
    "-fno-tree-sink",
    "-freorder-blocks-algorithm=stc",
    # So that a small kernel becomes part of the loop over its threads.
    *("-finline-small-functions", "-finline-functions", "--param=max-inline-insns-auto=150"),
)
CLANG = (*_BOTH, "-fno-optimize-sibling-calls", "-fsanitize=thread,array-bounds")
CLANG_SETTINGS = (
    "inline-threshold=1000",  # as for g++
    "disable-branch-fold",  # it would make one call of those on two lines
    *("tsan-distinguish-volatile", "tsan-instrument-read-before-write"),
    *("tsan-instrument-func-entry-exit=0", "tsan-instrument-atomics=0", "tsan-handle-cxx-exceptions=0"),
)

_STAND_INS = {
    "memmove": r"(?:__tsan_)?mem(?:cpy|move)",
    "memset": r"(?:__tsan_)?memset",
    "malloc": r"malloc|_Zn[wa]m",
    "free": r"free|_Zd[la]Pvm?",
}
_LIBRARY_CALL = re.compile(
    rf"^(\s+(?:callq?|jmp|bl?)\s+)(?:{'|'.join(f'(?P<{name}>{rest})' for name, rest in _STAND_INS.items())})"
    r"(?=@PLT|\s)",
    re.MULTILINE,
)
_NOTES_END = struct.Struct("<Q16s")  # their size, and _NOTES_MAGIC
_NOTES_MAGIC = b"checker's notes."
_LABEL = re.compile(r'^"?([^\s":]+)"?:', re.MULTILINE)


class Notes(NamedTuple):
    """What follows a checked binary's shared object, so that a report needs none of the files."""

    variables: list[str]  # the symbols that have gaps
    library: list[str]  # the folders of headers that are not the user's
    sources: dict[str, str]  # by the name of the file
    compiled: str  # the user's code after all changes, which the compiler's columns are of
    version: int = VERSION


def with_notes(shared_object: bytes, notes: Notes) -> bytes:
    """In place of any that it has."""
    data = zlib.compress(json.dumps(notes._asdict()).encode())
    return _split(shared_object)[0] + data + _NOTES_END.pack(len(data), _NOTES_MAGIC)


def read_notes(sealed: bytes) -> Notes | None:
    """None for a binary with no checks."""
    if not (data := _split(binary.contents(sealed))[1]):
        return None
    fields = json.loads(zlib.decompress(data))
    return Notes(**fields) if fields["version"] == VERSION else Notes([], [], {}, "", fields["version"])


def _split(contents: bytes) -> tuple[bytes, bytes]:
    if not contents.endswith(_NOTES_MAGIC):
        return contents, b""
    end = len(contents) - _NOTES_END.size
    start = end - _NOTES_END.unpack_from(contents, end)[0]
    return contents[:start], contents[start:end]


def adapt(assembly: str, variables: Collection[str]) -> str:
    """Sends the libraries' work on memory through the checker, and leaves a gap around each variable."""
    gap = f".zero {VARIABLE_GAP}"

    def with_gaps(label: re.Match[str]) -> str:
        return (
            f".subsection 1\n{gap}\n.subsection 0\n{gap}\n{label[0]}" if label[1] in variables else label[0]
        )

    assembly = _LIBRARY_CALL.sub(lambda call: f"{call[1]}gpuabstract_host_{call.lastgroup}", assembly)
    return _LABEL.sub(with_gaps, assembly)
