"""Edits a source so that its shifts, and its conversions from reals to integers, go through our headers.

g++ has no option for them, and its assembly no longer shows the types. Every edit here either keeps all
other meaning or does not compile, so a wrong guess at the syntax costs only another run.
"""

import bisect
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from gpuabstract_host.compiler.source import LINE_MARKER, LITERAL

Line = tuple[str, int]  # a file and a number, as messages give them

_HELPERS = " ::gpuabstract::conversions::"
_TOKEN = re.compile(rf"^#.*|{LITERAL}|\w+|\.\.\.|::|->|<<=?|>>=|&&|\|\||[-+*/%&|^<>=!]=|\S", re.MULTILINE)
_TYPE_NAME = re.compile(
    r"\b(?:using|class|typename)\s+(\w+)\s*[=,>]|\btypedef\b[^;{]{0,300}?\b(\w+)\s*;|\b(\w+_t)\b"
)
_INTEGER_WORDS = {"char", "short", "int", "long", "signed", "unsigned"}
_BEFORE_OPERAND = {"return", "else", "do", "case"}
_COMPOUND = {"+=", "-=", "*=", "/="}
_STARTS_VALUE = {"=", "(", "[", "{", ",", ";", "return", *_COMPOUND}
_OPENERS = {")": "(", "]": "[", "}": "{"}
_MARGIN = 4  # tokens at each end, so that every real one has neighbours


class Edit(NamedTuple):
    position: int
    insertion: str
    line: Line  # edits of one line stand or fall together


class Editor:
    def __init__(self, text: str, library: tuple[str, ...]) -> None:
        self._text = text
        self._type_names = _INTEGER_WORDS | {"".join(names) for names in _TYPE_NAME.findall(text)}
        # The library's own conversions are all within range.
        markers = list(LINE_MARKER.finditer(text))
        ends = [*(marker.start() for marker in markers[1:]), len(text)]
        tokens = [
            token
            for marker, end in zip(markers, ends, strict=False)
            if not marker[2].startswith(library)
            for token in _TOKEN.finditer(text, marker.end(), end)
            if token[0][0] != "#"
        ]
        self._library = library
        self._words = [*";" * _MARGIN, *(token[0] for token in tokens), *";" * _MARGIN]
        self._starts = [*[0] * _MARGIN, *(token.start() for token in tokens), *[len(text)] * _MARGIN]
        self._row_starts = [0, *(match.end() for match in re.finditer("\n", text)), len(text)]
        self._lines: list[Line] = []  # by row
        self._rows: dict[Line, list[int]] = defaultdict(list)
        file, number = "", 1
        for row, start in enumerate(self._row_starts[:-1]):
            self._lines.append((file, number))
            if marker := LINE_MARKER.match(text, start):
                file, number = marker[2], int(marker[1])
            else:
                self._rows[file, number].append(row)
                number += 1

    def apply(self, edits: Iterable[Edit]) -> str:
        pieces: list[str] = []
        position = 0
        for edit in sorted(edits):
            pieces += self._text[position : edit.position], edit.insertion
            position = edit.position
        return "".join(pieces) + self._text[position:]

    def likely_casts(self) -> set[Edit]:
        """For the casts in bodies of functions, which usually spares a second run of g++."""
        return {
            edit for index in self._in_bodies() if self._words[index] == "(" for edit in self._cast(index)
        }

    def shifts(self) -> set[Edit]:
        """For those whose count is not a plain number."""
        likely = (index for index in self._in_bodies() if not self._may_end_templates(index))
        return {edit for index in likely for edit in self._shift(index)}

    def shifts_on(self, lines: Collection[Line]) -> set[Edit]:
        """For all that may be one, where g++ has found one that `shifts` missed."""
        return {edit for index in self._statements(lines) for edit in self._shift(index)}

    def casts(self, lines: Collection[Line]) -> set[Edit]:
        openers = (index for index in self._statements(lines) if self._words[index] == "(")
        return {edit for index in openers for edit in self._cast(index)}

    def _statements(self, lines: Collection[Line]) -> set[int]:
        """The tokens of all that touch these lines, since g++'s columns are not exact."""
        indices: set[int] = set()
        for row in (row for line in lines for row in self._rows[line]):
            first, end = (
                bisect.bisect_left(self._starts, start) for start in self._row_starts[row : row + 2]
            )
            while first and self._words[first - 1] not in ";{}":
                first -= 1
            while end < len(self._words) and self._words[end - 1] not in ";{}":
                end += 1
            indices.update(range(first, end))
        return indices

    def in_short_rows(self) -> str:
        """The same characters with no line markers, and in lines so short that g++ counts their columns."""
        text = LINE_MARKER.sub(lambda marker: " " * len(marker[0]), self._text)
        pieces: list[str] = []
        position = row_start = 0
        for start in self._starts:
            if start - row_start > 1000 and text[start - 1] == " ":
                if "\n" not in text[row_start:start]:
                    pieces += text[position : start - 1], "\n"
                    position = start
                row_start = start
        return "".join(pieces) + text[position:]

    def implicit(self, positions: Iterable[int]) -> set[Edit]:
        """For the values that warnings of -Wfloat-conversion point into."""
        return {self._implicit(at) for at in positions if not self._line(at)[0].startswith(self._library)}

    def _implicit(self, position: int) -> Edit:
        index = bisect.bisect_right(self._starts, position) - 1
        if self._words[index] not in _COMPOUND:
            index = self._before_value(index + (self._words[index] in _OPENERS))
        if self._words[index] in _COMPOUND or self._is_assignment(index):
            return self._edit(index, f" ->*{_HELPERS}Assign{{}} ")
        return self._edit(index + 1, f"{_HELPERS}Implicit{{}} = ")

    def _is_assignment(self, index: int) -> bool:
        """Surely, and not an initialisation or to a bit-field."""
        words = self._words
        before_name = words[index - 3] if words[index - 2] == "*" else words[index - 2]
        return words[index] == "=" and (words[index - 1] == "]" or before_name in (";", "{", "}", "else"))

    def _in_bodies(self) -> Iterator[int]:
        depth = 0
        for index, word in enumerate(self._words[:-_MARGIN]):
            if word == "{" and (depth or self._words[index - 1] in (")", "const", "noexcept")):
                depth += 1
            elif depth:
                depth -= word == "}"
                yield index

    def _is_double_angle(self, index: int) -> bool:
        return self._words[index] == ">" and self._text.startswith(">>", self._starts[index])

    def _may_end_templates(self, index: int) -> bool:
        return self._is_double_angle(index) and (
            self._words[index - 1] == ">" or self._partner(index + 1, -1) != index + 1
        )

    def _shift(self, index: int) -> Iterator[Edit]:
        words = self._words
        word, count = (">>", index + 2) if self._is_double_angle(index) else (words[index], index + 1)
        if word not in ("<<", ">>", "<<=", ">>=") or words[index - 1] in ("operator", "..."):
            return
        if not words[count][0].isdigit() or words[count + 1] in "+-*/%":
            yield self._edit(index, f" {'->*' if '=' in word else word}{_HELPERS}Shift{{}} ")

    def _cast(self, opener: int) -> Iterator[Edit]:
        words, closer = self._words, self._partner(opener, 1)
        previous, following = words[opener - 1], words[closer + 1]
        start = self._start_of_type(opener)
        if previous == ">" and words[(angle := self._partner(opener - 1, -1)) - 1] == "static_cast":
            start, end = angle + 1, opener - 1
        elif start < opener:  # as in `int(x)`
            if words[opener + 1] == ")" or (words[opener + 1] == "*" and following in "(["):
                return
            end = opener
        else:  # as in `(int)x`
            is_call = previous == "]" or (previous.isidentifier() and previous not in _BEFORE_OPERAND)
            has_operand = following[0].isalnum() or following[0] in "_(-+*!~.:"
            if not is_call and has_operand and self._start_of_type(closer) == opener + 1 < closer:
                yield self._edit(closer + 1, f"({self._helper(opener + 1, closer)})")
            return
        if self._start_of_type(end) == start and self._is_one_value(opener, closer):
            yield self._edit(opener, f"(({self._helper(start, end)})")
            yield self._edit(closer, ")")._replace(line=self._edit(opener, "").line)

    def _is_one_value(self, opener: int, closer: int) -> bool:
        """A class may be made of several, which in parentheses would be a comma expression."""
        depth = 0
        for word in self._words[opener + 1 : closer]:
            depth += (word in "([{") - (word in _OPENERS)
            if depth == 0 and word in (",", "..."):
                return False
        return True

    def _helper(self, start: int, end: int) -> str:
        type_ = re.sub(
            r"^#.*|\n", " ", self._text[self._starts[start] : self._starts[end]], flags=re.MULTILINE
        )
        return f"{_HELPERS}Cast<{type_}>"

    def _start_of_type(self, end: int) -> int:
        """Of what may name an integer type and ends before `end`, else `end`."""
        words, index = self._words, end
        while words[index - 1] in _INTEGER_WORDS or words[index - 1] == "const":
            index -= 1
        if _INTEGER_WORDS.intersection(words[index:end]):
            return index
        while True:
            name = index - 1
            is_decltype = words[name] == ")"
            if words[name] in ">)":
                name = self._partner(name, -1) - 1
            if is_decltype != (words[name] == "decltype"):
                return end
            is_last = words[index] != "::"
            if not words[name].isidentifier() or words[name] in _BEFORE_OPERAND:
                return end if is_last else index
            if is_last and words[name] not in self._type_names and not is_decltype:
                return end
            if words[name - 1] != "::":
                return (
                    end
                    if words[name - 1] in (".", "->")
                    else name - (words[name - 1] in ("typename", "const"))
                )
            index = name - 1

    def _before_value(self, index: int) -> int:
        """The token that comes before the whole argument, initialiser or right side."""
        index -= 1
        while index > 0 and self._words[index] not in _STARTS_VALUE:
            is_template = self._words[index] == ">" and self._words[index + 1] in ("(", "::")
            if self._words[index] in _OPENERS or is_template:
                index = self._partner(index, -1)
            index -= 1
        return index

    def _partner(self, index: int, direction: int) -> int:
        """The bracket that matches this one, or itself."""
        word = self._words[index]
        other = {"(": ")", ">": "<", **_OPENERS}[word]
        depth = parentheses = 0
        for position in range(index, len(self._words) if direction > 0 else -1, direction):
            found = self._words[position]
            parentheses += (found == ")") - (found == "(")
            if word == ">" and (parentheses < 0 or found in (";", "{", "}", "=", "?", "&&", "||")):
                break
            if word != ">" or parentheses == 0:
                depth += (found == word) - (found == other)
            if depth == 0:
                return position
        return index

    def _edit(self, index: int, insertion: str) -> Edit:
        return Edit(self._starts[index], insertion, self._line(self._starts[index]))

    def _line(self, position: int) -> Line:
        return self._lines[min(bisect.bisect_right(self._row_starts, position), len(self._lines)) - 1]
