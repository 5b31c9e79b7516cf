"""Compiles translated source to assembly with g++."""

import re
from collections.abc import Iterator

from gpuabstract_host.host_code import Declaration

MARK = "no_reorder"  # changes no code, and shows in the dump of the call graph

_NODE = re.compile(r"^(\S.*?)/(\d+) \((.*)\)(?: @\w+)?\n((?: .*\n)+)", re.MULTILINE)
_INITIALISER = re.compile(r"_GLOBAL__sub_I|_Z41__static_initialization")


def declarations(dump: str) -> Iterator[Declaration]:
    """Reads -fdump-ipa-cgraph. Its first table has everything, and only later ones have every symbol."""
    symbols = {number: symbol for symbol, number, _, _ in _NODE.findall(dump) if " " not in symbol}
    first_table = dump.partition("Initial Symbol table:")[2].partition("\nRemoving unused symbols")[0]
    for name, number, _, facts in reversed(_NODE.findall(first_table)):
        fields = dict(re.findall(r"^  (\w[\w ]*): ?(.*)", facts, re.MULTILINE))
        flags = f"{fields['Type']} {fields.get('Visibility')} {fields.get('Varpool flags')}".split()
        is_function = flags[0] == "function"
        if number not in symbols and not (is_function and "definition" in flags):
            continue  # nothing uses it
        is_exempt = any(flag in (MARK, "artificial", "read-only") or flag[:4] == "tls-" for flag in flags)
        calls, uses = (
            [symbols[found] for found in re.findall(r"/(\d+)\b", fields.get(field, "")) if found in symbols]
            for field in ("Calls", "References")
        )
        initialises = [use for use in uses if use != "__dso_handle"] if _INITIALISER.match(name) else []
        yield Declaration(symbols.get(number, name), is_function, is_exempt, calls, initialises)
