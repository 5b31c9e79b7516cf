"""Replaces, in preprocessed source, the CUDA keywords that no macro can stand for."""

import re

LAUNCH_BOUND = "gpuabstract_launch_bound"  # a constant inside each kernel, which is how kernels are found

# A literal that is not closed runs to the end, so that no text is read twice. Numbers may hold quotes.
_LITERAL = (
    r"""R"([^(\s]{0,16})\((?s:.*?)(?:\)\1"|\Z)|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?|\b\d(?:'?\w|\.)*"""
)
_TOKEN = re.compile(
    _LITERAL + r"|\b(?:__(?:device|global|noinline)__|constexpr)\b|\b__launch_bounds__(?=\s*\()"
    r"|=\s*default\b|[(){};]"
)
_SPECIFIER = (
    r"(?:__attribute__|alignas|decltype)\s*\((?:[^();]|\((?:[^();]|\((?:[^();]|\([^();]*\))*\))*\))*\)"
)
_DECLARES_VARIABLE = re.compile(
    rf"(?:{_SPECIFIER}|(?!\boperator\b|\b__device__\b)[^(){{}};=\[])++(?:[;={{]|\[(?!\[)|\(\s*\*[\w\s]*[)\[])"
)
_STANDARD_ATTRIBUTES = re.compile(r"(?:\s*(?:\[\[[^\[\]\n]*\]\]|alignas\s*\([^()\n]*\)))*")
_CONTINUES_LAMBDA_OR_IF = re.compile(
    r"(?:\s|^#.*)*+(?:\((?!\s*\*\w+\s*\)\s*\()|[{<]|->|mutable\b|noexcept\b)", re.M
)
_INSIDE_ATTRIBUTE = re.compile(r"\s*[,)\]]")
_LINE_MARKER = re.compile(r"^#.*", re.MULTILINE)


def translate(text: str, mark: str) -> str:
    """Plain C++ with the same line numbers, in time that is linear in the text and with no recursion.

    The attribute `mark` is put on whatever device code may use.
    """
    pieces = []
    position = 0
    is_kernel, bounds = False, ""  # of the declaration whose body has not begun yet
    depth = 0
    while token := _TOKEN.search(text, position):
        pieces.append(text[position : token.start()])
        word, position = token[0], token.end()
        if word in ("__device__", "__global__", "constexpr"):
            is_kernel |= word == "__global__"
            word, position = _specifier(word, text, position, mark)
        elif word.startswith("="):
            word = f" __attribute__(({mark})) {word}"
        elif word == "__noinline__" and not _INSIDE_ATTRIBUTE.match(text, position):
            word = "__attribute__((noinline))"
        elif word == "__launch_bounds__":
            end = _end_of_parentheses(text, position)
            if end is None:  # the compiler will say what is wrong
                position = token.start()
                break
            bounds = " ".join(_LINE_MARKER.sub("", text[position:end]).split())
            word, position = _only_lines(text[position:end]), end
        elif word in "()":
            depth += 1 if word == "(" else -1
        elif word in "{;" and depth == 0:
            if word == "{" and is_kernel:
                word += f" __attribute__((used)) static const unsigned {LAUNCH_BOUND} = "
                word += f"::gpuabstract::launch_bound{bounds or '(0)'};"
            is_kernel, bounds = False, ""
        pieces.append(word)
    return "".join(pieces) + text[position:]


def _specifier(word: str, text: str, position: int, mark: str) -> tuple[str, int]:
    """What replaces the word that ends at `position`, and where to go on."""
    kept = word if word == "constexpr" else ""
    if _CONTINUES_LAMBDA_OR_IF.match(text, position):
        return kept, position
    # The host may launch a kernel that nothing refers to, and write to a variable that no kernel does.
    is_used = word == "__global__" or (not kept and _DECLARES_VARIABLE.match(text, position))
    standard = _STANDARD_ATTRIBUTES.match(text, position)  # these have to come first
    assert standard
    return f"{standard[0]} __attribute__(({mark}{', used' if is_used else ''})) {kept}", standard.end()


def _end_of_parentheses(text: str, position: int) -> int | None:
    depth = 0
    for token in _TOKEN.finditer(text, position):
        depth += (token[0] == "(") - (token[0] == ")")
        if depth == 0:
            return token.end()
    return None


def _only_lines(text: str) -> str:
    return "\n".join(line if line.startswith("#") else " " for line in text.split("\n"))
