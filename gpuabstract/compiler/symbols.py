"""C++ symbols, and the names that a source gives them."""

import ctypes
import functools
import math
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

MAX_SYMBOL_LENGTH = 4096  # longer ones stay mangled: the demangler recurses on the C stack
MAX_EXPANSION = 1 << 28  # so do those that might expand to more characters: it has no limit of its own
# The demangler adds its parameters, which C++ would read as a call.
_FUNCTION_ARGUMENT = re.compile(r"&\((?:[^()]* )?([\w:]+(?:<[^()]*>)?)\([^()]*\)\)")
_COMMENT = re.compile(r"//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TYPES = {
    **{"int8_t": "signed char", "int16_t": "short", "int32_t": "int", "int64_t": "long", "half": "__half"},
    **{"uint8_t": "unsigned char", "uint16_t": "unsigned short", "uint32_t": "unsigned", "uint": "unsigned"},
    **{"uint64_t": "unsigned long", "size_t": "unsigned long", "half2": "__half2"},
    **{"nv_bfloat16": "__nv_bfloat16", "nv_bfloat162": "__nv_bfloat162"},
}


@functools.cache
def _libstdcxx() -> tuple[Any, Any]:
    library = ctypes.CDLL("libstdc++.so.6")  # numpy has loaded it
    library.__cxa_demangle.restype = ctypes.c_void_p
    return library.__cxa_demangle, library.free


def demangle(symbol: str, trusted: bool = False) -> str:
    """`trusted` is for a symbol that a compiler has just written."""
    if not symbol.startswith("_Z") or len(symbol) > MAX_SYMBOL_LENGTH or not symbol.isprintable():
        return symbol
    # At worst, each thing that is referred back to is all that came before it.
    references = Counter(re.findall(r"S[0-9A-Z]*_|T\d*_", symbol))
    if not trusted and len(symbol) * math.prod(1 + n for n in references.values()) > MAX_EXPANSION:
        return symbol
    cxa_demangle, free = _libstdcxx()
    address = cxa_demangle(symbol.encode(), None, None, None)
    if not address:
        return symbol
    text = ctypes.string_at(address).decode(errors="replace")
    free(ctypes.c_void_p(address))
    return re.sub(r"\(anonymous namespace\)::|_INTERNAL_\w+::", "", text)


def split_function(symbol: str, trusted: bool = False) -> tuple[str, str | None]:
    """A kernel's name as the source spells it, and its parameter list if the symbol holds one."""
    text = demangle(symbol, trusted)
    depth = 0
    for position in reversed(range(len(text)) if text.endswith(")") else range(0)):
        depth += {")": 1, "(": -1}.get(text[position], 0)
        if depth == 0:
            return _FUNCTION_ARGUMENT.sub(r"&\1", _without_result(text[:position])), text[position + 1 : -1]
    return text, None


def _without_result(text: str) -> str:
    """A template's symbol holds its result, which can be `std::enable_if<...>::type`."""
    depth = 0
    for position in reversed(range(len(text))):
        depth += (text[position] in ">)") - (text[position] in "<(")
        if text[position] == " " and depth == 0:
            return text[position + 1 :]
    return text


def split_list(text: str) -> Iterator[str]:
    """The items between commas, except commas inside brackets."""
    depth = start = 0
    for position, character in enumerate(text):
        depth += (character in "<([{") - (character in ">)]}")
        if character == "," and depth == 0:
            yield text[start:position].strip()
            start = position + 1
    if text.strip():
        yield text[start:].strip()


def canonical(name: str) -> str:
    """The name without the white space that C++ ignores."""
    return re.sub(r" ?(\W) ?", r"\1", " ".join(name.split())).removeprefix("::")


def plain(name: str) -> str:
    """One spelling for the ways to write a template's arguments: `<unsigned, 2>` and `<unsigned int, 2u>`."""
    name = _without_suffixes(canonical(name))
    name = re.sub(
        r"(?:(?<=[<,])|(?<=const ))&?(?:std::)?(\w+)",
        lambda word: _TYPES.get(word[1], word[0].lstrip("&")),
        name,
    )
    return re.sub(r"\b(unsigned|short|long) int\b", r"\1", name)


def _without_suffixes(name: str) -> str:
    return re.sub(r"(?:\([\w: ]+\))?\b(\d+)[uUlL]*\b", r"\1", name)


def checked_type(name: object) -> str:
    """It is written into a source, where it must stay one type."""
    if not isinstance(name, str):
        raise TypeError(f"a type's name is text, not {type(name).__name__}")
    if not re.fullmatch(r"[\w :<>,*&+()\[\]-]{1,4096}", name) or len(list(split_list(name))) != 1:
        raise ValueError(f"{name[:100]!r} is not the name of a type")
    return name


def type_name(name: str) -> str:
    """A type as people write it, such as `View<const float, 2>`, from the way that the demangler does."""
    name = re.sub(r"(?<=std::)__\w+::", "", _without_suffixes(canonical(name)))
    while (moved := _const_first(name)) != name:
        name = moved
    return re.sub(r"(?<=[*>])const\b", " const", name).replace(",", ", ")


def _const_first(name: str) -> str:
    """Moves the first `const` that follows its type."""
    found = re.search(r"(?: |(?<=>))const\b(?! \w)", name)
    if not found:
        return name
    start, depth = found.start(), 0
    while start and (depth or name[start - 1] not in "<,("):
        start -= 1
        depth += (name[start] in ">)") - (name[start] in "<(")
    return f"{name[:start]}const {name[start : found.start()]}{name[found.end() :]}"


def without_comments(text: str) -> str:
    return _COMMENT.sub(" ", text)


def variable_symbols(name: str, binary: bytes) -> list[str]:
    """The symbols that a variable of this name can have: external, then static."""
    if "<" in name:  # only a compiler can mangle these, and every format holds its symbols as text
        found = {symbol.decode() for symbol in re.findall(rb"_Z\w+", binary)}
        return [symbol for symbol in found if plain(demangle(symbol)) == plain(name)]
    *scopes, last = (f"{len(part.encode())}{part}" for part in canonical(name).split("::"))
    if not scopes:
        return [name, f"_ZL{last}", f"_ZN12_GLOBAL__N_1{last}E"]
    return [f"_ZN{''.join(scopes)}{last}E", f"_ZN{''.join(scopes)}L{last}E"]
