"""Finds the array that a subscript is of, from the line and column that the compiler gives for it."""

import codecs
import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from gpuabstract_host.compiler.source import LINE_MARKER

_PATH_BEFORE = re.compile(r"(?:\w+\s*(?:\.|->|::)\s*)*\w+(?=[\s)]*$)")
_NAME_AND_BRACKET = re.compile(r"[(*\s]*(?:\w+\s*(?:\.|->|::)\s*)*\w+[\s)]*\[")
_REACH = 200  # characters of a path


class ArrayName(NamedTuple):
    name: str
    has_axes: bool


def array_at(compiled: str, file: str, line: int, column: int) -> ArrayName | None:
    """`compiled` is the text that the compiler had, in which one line may have become several."""
    found = {_array(text, at) for text, at in _positions(compiled, file, line, column)} - {None}
    return found.pop() if len(found) == 1 else None


def _positions(compiled: str, file: str, line: int, column: int) -> Iterator[tuple[str, int]]:
    parts = LINE_MARKER.split(compiled)
    for first, quoted, text in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        rows, row = text.split("\n"), line - int(first) + 1
        name = os.fsdecode(codecs.escape_decode(os.fsencode(quoted))[0])
        if name.endswith(file) and 0 < row < len(rows) and 0 < column <= len(os.fsencode(rows[row])):
            before = os.fsdecode(os.fsencode(rows[row])[: column - 1])
            yield text, sum(len(each) + 1 for each in rows[:row]) + len(before)


def _array(text: str, at: int) -> ArrayName | None:
    """g++ points at one of the brackets, and clang at the name."""
    if named := _NAME_AND_BRACKET.match(text, at):
        at = named.end() - 1
    elif text[at] == "]":
        at = _partner(text, at, -1)
    if text[at] != "[":
        return None
    has_axes = text[_partner(text, at, 1) + 1 :].lstrip().startswith("[")
    while (before := text[:at].rstrip()).endswith("]"):
        at, has_axes = _partner(text, len(before) - 1, -1), True
    path = _PATH_BEFORE.search(before[-_REACH:])
    return ArrayName("".join(path[0].split()), has_axes) if path else None


def _partner(text: str, at: int, direction: int) -> int:
    depth = 0
    for position in range(at, len(text) if direction > 0 else -1, direction):
        depth += (text[position] == "[") - (text[position] == "]")
        if not depth:
            return position
    return 0
