"""Edits a source so that its local arrays have gaps around them (local_arrays.h).

The sanitizer that would do this cannot be used with the one that finds races. An array that is only ever
indexed is left alone: the compiler checks its indices, at far less cost. As in edits.py, an edit either
keeps the meaning or does not compile.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from gpuabstract.errors import CompileError
from gpuabstract_host.compiler.source import LINE_MARKER, LITERAL, Assembly, Unit

_TOKEN = re.compile(rf"^#.*|{LITERAL}|\w+|::|->|&&|\S", re.MULTILINE)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_BEFORE_BODY = {")", "const", "noexcept"}
_ATTRIBUTES = {"__attribute__", "alignas"}
_NOT_A_LOCAL = {
    *("static", "extern", "thread_local", "constexpr", "volatile", "typedef", "using"),
    *("return", "else", "do", "delete", "case", "default", "new"),
}
_RENAMED = "gpuabstract_first_"


class Array(NamedTuple):
    name: str
    position: int  # of its name
    end: int  # of its declaration
    has_initialiser: bool
    line: str  # "file:number:", as messages give it


def compile_guarded(unit: Unit, compile_unit: Callable[[Unit], Assembly]) -> Assembly:
    arrays = list(_Finder(unit).arrays())
    while arrays:
        try:
            return compile_unit(unit._replace(text=_edited(unit.text, arrays)))
        except CompileError as error:
            unblamed = [array for array in arrays if array.line not in error.log]
            arrays = unblamed if unblamed != arrays else []
    return compile_unit(unit)


def _edited(text: str, arrays: list[Array]) -> str:
    """`int a[2] = {1, 2};` only gives the type and the values of a guarded array, which takes its name."""
    insertions: list[tuple[int, str]] = []
    for name, position, end, has_initialiser, _ in arrays:
        first, guarded = _RENAMED + name, f"gpuabstract_guarded_{name}"
        type_ = f"::gpuabstract::Guarded<decltype({first}), __alignof__({first})>"
        values = f", {first}" * has_initialiser
        insertions += (position, _RENAMED), (end, f' {type_} {guarded}("{name}"{values});')
        insertions.append((end, f" auto& {name} = {guarded}.array();"))
    pieces: list[str] = []
    start = 0
    for position, insertion in sorted(insertions, key=lambda pair: pair[0]):
        pieces += text[start:position], insertion
        start = position
    return "".join(pieces) + text[start:]


class _Finder:
    def __init__(self, unit: Unit) -> None:
        self._text = unit.text
        markers = list(LINE_MARKER.finditer(unit.text))
        ends = [*(marker.start() for marker in markers[1:]), len(unit.text)]
        self._tokens = [
            (token, marker)
            for marker, end in zip(markers, ends, strict=False)
            if not marker[2].startswith(unit.library)
            for token in _TOKEN.finditer(unit.text, marker.end(), end)
            if token[0][0] != "#"
        ]
        self._words = [*(token[0] for token, _ in self._tokens), ";", ";"]
        self._closers: dict[int, int] = {}
        opened = []
        for index, word in enumerate(self._words):
            if word in _CLOSERS:
                opened.append(index)
            elif opened and word == _CLOSERS[self._words[opened[-1]]]:
                self._closers[opened.pop()] = index

    def arrays(self) -> Iterator[Array]:
        scopes: list[int] = []  # the ends of the blocks of a function that the word is in
        for index, word in enumerate(self._words):
            is_block = word == "{" and (scopes or self._words[index - 1] in _BEFORE_BODY)
            if is_block and index in self._closers:
                scopes.append(self._closers[index])
            elif scopes and index == scopes[-1]:
                scopes.pop()
            if scopes and word in ("{", "}", ";") and (name := self._first_name(index + 1)):
                yield from self._declared(name, scopes[-1])

    def _first_name(self, start: int) -> int | None:
        """Of the variables that a statement declares, if it may be such a one."""
        words, index, angles, has_type = self._words, start, 0, False
        while words[index] not in _NOT_A_LOCAL:
            word = words[index]
            if word in _ATTRIBUTES:
                index = self._closers.get(index + 1, index)
            elif word.isidentifier():
                if has_type and not angles and words[index + 1] in ("[", ",", "="):
                    return index
                has_type = True
            elif word in (";", "{", "}") or not (angles or (has_type and word in ("*", "<")) or word == "::"):
                return None
            angles += (word == "<") - (word == ">")
            index += 1
        return None

    def _declared(self, first: int, scope_end: int) -> Iterator[Array]:
        words, names, end = self._words, [first], first
        while words[end] != ";" and end < scope_end:
            if words[end] == ",":
                names.append(end + 1)
            end = self._closers.get(end, end) + 1
        for index in names:
            name, (rank, after) = words[index], self._subscripts(index)
            is_array = rank and name.isidentifier() and words[end] == ";" and name not in words[after:end]
            if is_array and self._has_pointer(name, rank, end, scope_end):
                token, marker = self._tokens[index]
                number = int(marker[1]) + self._text.count("\n", marker.end(), token.start()) - 1
                line, has_initialiser = f"{marker[2]}:{number}:", words[after] not in (",", ";")
                yield Array(name, token.start(), self._tokens[end][0].end(), has_initialiser, line)

    def _subscripts(self, index: int) -> tuple[int, int]:
        """How many follow a name, and where they end."""
        count, index = 0, index + 1
        while self._words[index] == "[" and index in self._closers:
            count, index = count + 1, self._closers[index] + 1
        return count, index

    def _has_pointer(self, name: str, rank: int, start: int, end: int) -> bool:
        words = self._words
        uses = [at for at in range(start, end) if words[at] == name and words[at - 1] not in (".", "->")]
        if any(words[at - 2] in ("decltype", "__typeof__", "typeof") for at in uses):
            return False  # the name would have the type of a reference
        return any(
            words[at - 1] == "&" or (self._subscripts(at)[0] < rank and "sizeof" not in words[at - 2 : at])
            for at in uses
        )
