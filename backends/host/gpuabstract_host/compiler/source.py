"""Replaces, in preprocessed source, the CUDA keywords that no macro can stand for."""

import functools
import re
from typing import NamedTuple

from gpuabstract.errors import CompileError
from gpuabstract_host.compiler.host_code import PTX, Declaration

LAUNCH_BOUND = "gpuabstract_launch_bound"  # a constant inside each kernel, which is how kernels are found
LINE_MARKER = re.compile(r'^# (\d+) "(.*)"[ \d]*$', re.MULTILINE)
# A literal that is not closed runs to the end, so that no text is read twice. Numbers may hold quotes.
LITERAL = (
    r"""R"([^(\s]{0,16})\((?s:.*?)(?:\)\1"|\Z)|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?|\b\d(?:'?\w|\.)*"""
)

_NOINLINE = "__attribute__((noinline))"
_KEYWORD = re.compile(
    rf"""(?=[R"'\d_aci=])(?:{LITERAL}|\b(?:__(?:device|global|noinline)__|constexpr|inline|__inline__)\b"""
    r"|\b(?:__launch_bounds__|alignas)(?=\s*\()|=\s*default\b|\bconst(?=\s*+\w*+\s*+\.\.\.)"
    r"|\b(?:asm|__asm|__asm__)\b(?:\s+_*volatile_*)?(?=\s*\())"
)
_PUNCTUATION = re.compile(rf"{LITERAL}|\b\w+(?=\s*\()|[(){{}};,]")
_PARENTHESES = r"\((?:[^();]|\((?:[^();]|\((?:[^();]|\([^();]*\))*\))*\))*\)"
_DECLARES_VARIABLE = re.compile(
    rf"(?:(?:__attribute__|alignas|decltype)\s*{_PARENTHESES}|(?!\boperator\b|\b__device__\b)[^(){{}};=\[])++"
    r"(?:[;={]|\[(?!\[)|\(\s*\*[\w\s]*[)\[]"
    r"|\(\s*(?:[-+!~\d'\"{]|\.\d|(?:true|false|nullptr|sizeof)\b))"  # no parameter begins so
)
_STANDARD_ATTRIBUTES = re.compile(r"(?:\s*\[\[[^\[\]\n]*\]\])*")
_CONTINUES_LAMBDA_OR_IF = re.compile(
    r"(?:\s|^#.*)*+(?:\((?!\s*\*?\w+\s*\)\s*\(|\s*\*)|[{<]|->|mutable\b|noexcept\b)", re.MULTILINE
)
_INLINE_AGAIN = re.compile(r"[\w\s]{0,100}?\b(?:inline|__inline__)\b")
_AFTER_STORAGE = re.compile(r"\b(?:thread_local|static|extern|__device__|const|volatile)\s*(?:__attr.*)?\Z")
_INSIDE_ATTRIBUTE = re.compile(r"\s*[,)\]]")
_EMPTY_ASSEMBLY = re.compile(r'\s*\(\s*(?:"(?:\s|\\[nt])*"\s*)+[:)]')
_INITIALISED_SHARED = re.compile(
    rf"\bthread_local\b(?:\s*__attribute__{_PARENTHESES})?[\w\s:*]*?(\w+)\s*(?:\[[^\[\];]*\]\s*)*="
)
_REAL_TYPE = re.compile(r"\b(?:float|double)")
_MASKLESS = re.compile(r"\bgpuabstract_(?:shfl(?:_up|_down|_xor)?|ballot|any|all)\b")  # wavefronts.h's names
# With literals as 0, which leaves out `asm volatile("")`. A needless match costs only time.
_NEEDS_STEPS = re.compile(
    rf"volatile\w*+(?!\s*\(\s*0)|\b(?:add_cv\w*|__ldcv|__activemask|coalesced_threads)\b|{_MASKLESS.pattern}"
)


class Assembly(NamedTuple):
    text: str
    log: str
    declarations: list[Declaration]
    source: str  # as the compiler had it, after the prelude


class Unit(NamedTuple):
    """A preprocessed source."""

    prelude: str
    text: str  # all that follows
    log: str
    flags: list[str]
    in_step: bool  # see steps.h
    library: tuple[str, ...]  # the folders of headers that are not the user's
    is_checked: bool = False

    def may_need_steps(self) -> bool:
        return bool(self._search_users_code(_NEEDS_STEPS))

    def keeps_rounds(self) -> bool:
        """See rounds.py."""
        return self.in_step and bool(self._search_users_code(_MASKLESS))

    def mentions_reals(self) -> bool:
        return bool(self._search_users_code(_REAL_TYPE))

    def refuse_initialised_shared(self) -> None:
        if found := self._search_users_code(_INITIALISED_SHARED):
            raise CompileError(f"{found[1]} is __shared__, and so cannot have an initialiser")

    def translated(self, mark: str) -> tuple[str, str]:
        """The prelude and the rest."""
        # Flattened, the library's code has an address for each of the user's lines that calls it.
        settings = mark, "flatten, used" if self.in_step or self.is_checked else "used", self.library
        # Only within one function do addresses tell which lanes are behind.
        noinline = "" if self.in_step else _NOINLINE
        return _translate_prelude(self.prelude, *settings), translate(self.text, *settings, noinline)

    def _search_users_code(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        parts = LINE_MARKER.split(self.text)
        pieces = zip(parts[2::3], parts[3::3], strict=True)
        code = "".join(piece for file, piece in pieces if not file.startswith(self.library))
        return pattern.search(re.sub(LITERAL, "0", code))


def users_part(text: str, library: tuple[str, ...]) -> str:
    """With its line markers."""
    parts = LINE_MARKER.split(text)
    pieces = zip(parts[1::3], parts[2::3], parts[3::3], strict=True)
    return "".join(f'# {line} "{file}"{code}' for line, file, code in pieces if not file.startswith(library))


def split_prelude(text: str) -> tuple[str, str]:
    """The source's first line includes the prelude."""
    found = re.search(r'^# 2 "<stdin>" 2$', text, re.MULTILINE)
    end = found.start() if found else 0
    return text[:end], text[end:]


def translate(
    text: str, mark: str, kernel_mark: str = "used", library: tuple[str, ...] = (), noinline: str = _NOINLINE
) -> str:
    """Plain C++ with the same line numbers, in time that is linear in the text and with no recursion.

    The attribute `mark` is put on whatever device code may use.
    """
    pieces = []
    position = 0
    kernels = _Kernels(text)
    places = _Places(text)
    while token := _KEYWORD.search(text, position):
        pieces.append(kernels.copy(position, token.start()))
        word, position = token[0], token.end()
        if word == "__global__":
            kernels.begin(position)
            word, position = _specifier("", text, position, f"{mark}, {kernel_mark}")
        elif word == "__device__":
            # The host may write to a variable that no kernel does, so its value must not be folded.
            used = ", used" if _DECLARES_VARIABLE.match(text, position) else ""
            word, position = _specifier("", text, position, mark + used)
        elif word == "constexpr":
            word, position = _specifier(word, text, position, mark)
        elif word == "const":  # g++ cannot find the instance of a kernel that has a pack of const values
            word = "" if kernels.is_in_head(position) else word
        elif word.startswith("="):
            word = f" __attribute__(({mark})) {word}"
        elif word == "__noinline__":
            word = word if _INSIDE_ATTRIBUTE.match(text, position) else noinline
        elif word in ("inline", "__inline__"):
            word = "" if _INLINE_AGAIN.match(text, position) else word
        elif word.startswith(("__launch", "alignas", "asm", "__asm")):
            end = _end_of_parentheses(text, position)
            if end is None:  # the compiler will say what is wrong
                position = token.start()
                break
            operands = " ".join(LINE_MARKER.sub("", text[position:end]).split())
            if word == "__launch_bounds__":
                kernels.bounds, word = operands, ""
            elif word == "alignas" and _AFTER_STORAGE.search(text[max(0, position - 99) : token.start()]):
                word = f"__attribute__((aligned(::gpuabstract::alignment<{operands[1:-1]}>())))"
            elif (
                word == "alignas" or _EMPTY_ASSEMBLY.match(text, position) or places.is_in(library, position)
            ):
                end = position
            else:
                place = re.sub(r"[^ -~]|[%{|}$]", "?", places.at(position))
                word = f'__asm__ volatile("{PTX} {place}")'
            word, position = word + _only_lines(text[position:end]), end
        pieces.append(word)
    return "".join(pieces) + kernels.copy(position, len(text))


_translate_prelude = functools.lru_cache(4)(translate)  # it is most of a small source, and always the same


class _Kernels:
    """Starts the body of each kernel with its launch bound."""

    def __init__(self, text: str) -> None:
        self.bounds = ""  # of the declaration that is being read
        self._text = text
        self._declared: dict[tuple[str, int], str] = {}
        self._name = ("", 0)  # and the number of commas, which tells most overloads apart
        self._end = -1  # of the declaration's head

    def is_in_head(self, position: int) -> bool:
        return position <= self._end

    def begin(self, position: int) -> None:
        if self.is_in_head(position):
            return
        name, commas, depth, self._end = "", 0, 0, len(self._text)
        is_in_parameters = False
        for token in _PUNCTUATION.finditer(self._text, position):
            word = token[0]
            depth += (word == "(") - (word == ")")
            if depth < 0 or (depth == 0 and word in "{};"):
                self._end = token.start()
                break
            if depth == 0 and word != ")":
                is_in_parameters = not word.startswith("__")
                name = word if is_in_parameters else name
            commas += is_in_parameters and word == ","
        self._name = name, commas

    def copy(self, start: int, end: int) -> str:
        if not start <= self._end < end:
            return self._text[start:end]
        bounds, self.bounds = self.bounds, ""
        if bounds and self._text[self._end] == ";":
            self._declared[self._name] = bounds
        if self._text[self._end] != "{":
            return self._text[start:end]
        bounds = bounds or self._declared.get(self._name, "(0)")
        constant = f"__attribute__((used)) static const unsigned {LAUNCH_BOUND} = ::gpuabstract::launch_bound"
        return f"{self._text[start : self._end + 1]} {constant}{bounds};{self._text[self._end + 1 : end]}"


class _Places:
    """The file and line of positions that are asked for in order."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._position, self._file, self._line = 0, "", 1

    def is_in(self, folders: tuple[str, ...], position: int) -> bool:
        return self.at(position).startswith(folders)

    def at(self, position: int) -> str:
        for marker in LINE_MARKER.finditer(self._text, self._position, position):
            self._position, self._file, self._line = marker.end(), marker[2], int(marker[1]) - 1
        self._line += self._text.count("\n", self._position, position)
        self._position = position
        return f"{self._file}:{self._line}"


def _specifier(kept: str, text: str, position: int, attributes: str) -> tuple[str, int]:
    """What replaces the word that ends at `position`, and where to go on."""
    if _CONTINUES_LAMBDA_OR_IF.match(text, position):
        return kept, position
    standard = _STANDARD_ATTRIBUTES.match(text, position)  # these have to come first
    assert standard
    return f"{standard[0]} __attribute__(({attributes})) {kept}", standard.end()


def _end_of_parentheses(text: str, position: int) -> int | None:
    depth = 0
    for token in _PUNCTUATION.finditer(text, position):
        depth += (token[0] == "(") - (token[0] == ")")
        if depth == 0:
            return token.end()
    return None


def _only_lines(text: str) -> str:
    return "\n".join(line if line.startswith("#") else " " * bool(line) for line in text.split("\n"))
