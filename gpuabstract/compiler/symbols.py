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
    name = re.sub(r"(?:\([\w: ]+\))?\b(\d+)[uUlL]*\b", r"\1", canonical(name))
    name = re.sub(r"(?<=[<,])&?(?:std::)?(\w+)", lambda word: _TYPES.get(word[1], word[0].lstrip("&")), name)
    return re.sub(r"\b(unsigned|short|long) int\b", r"\1", name)


def variable_symbols(name: str, binary: bytes) -> list[str]:
    """The symbols that a variable of this name can have: external, then static."""
    if "<" in name:  # only a compiler can mangle these, and every format holds its symbols as text
        found = {symbol.decode() for symbol in re.findall(rb"_Z\w+", binary)}
        return [symbol for symbol in found if plain(demangle(symbol)) == plain(name)]
    *scopes, last = (f"{len(part.encode())}{part}" for part in canonical(name).split("::"))
    if not scopes:
        return [name, f"_ZL{last}", f"_ZN12_GLOBAL__N_1{last}E"]
    return [f"_ZN{''.join(scopes)}{last}E", f"_ZN{''.join(scopes)}L{last}E"]
