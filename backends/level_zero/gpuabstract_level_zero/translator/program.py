"""A module as clang and opt print it, cut into functions and variables that can be edited as text."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from gpuabstract.compiler.interface import INCLUDE

HEADERS = Path(__file__).parents[1] / "include"
_LIBRARIES = (f"{INCLUDE}/", f"{HEADERS}/")

_FIRST_ADDRESS = 1 << 24
NAME = r'(?:[-\w$.]+|"[^"]*")'  # after "@" or "%"
_FUNCTION = re.compile(
    rf"^define (?P<prefix>[^@\n]*)@(?P<name>{NAME})(?P<suffix>.*) \{{\n(?P<body>(?:.*\n)*?)\}}\n",
    re.MULTILINE,
)
_GLOBAL = re.compile(rf"^@({NAME}) = (.*)\n", re.MULTILINE)


@dataclass
class Function:
    prefix: str  # linkage, calling convention and result
    name: str
    suffix: str  # parameters, attributes and metadata
    body: str  # one instruction on each line

    @property
    def is_kernel(self) -> bool:
        return "spir_kernel" in self.prefix

    def __str__(self) -> str:
        return f"define {self.prefix}@{self.name}{self.suffix} {{\n{self.body}}}\n"


class Program:
    def __init__(self, text: str) -> None:
        self.functions = {found["name"]: Function(**found.groupdict()) for found in _FUNCTION.finditer(text)}
        text = _FUNCTION.sub("", text)
        self.globals: dict[str, str] = dict(_GLOBAL.findall(text))  # what follows "@name = "
        self.rest = _GLOBAL.sub("", text)  # types, declarations, attributes and metadata

    def __str__(self) -> str:
        variables = [f"@{name} = {definition}\n" for name, definition in self.globals.items()]
        return "".join([self.rest, *variables, *map(str, self.functions.values())])

    @cached_property
    def function_addresses(self) -> dict[str, int]:
        """Numbers stand in for them. They are even, since an odd pointer to a member means a virtual one."""
        names = [*self.functions, *re.findall(f"^declare [^@]*@({NAME})", self.rest, re.MULTILINE)]
        return {name: _FIRST_ADDRESS + 8 * index for index, name in enumerate(names)}

    def place(self, *lines: str) -> str:
        """The user's "file:line" for the first of these instructions or suffixes that has one."""
        for line in lines:
            node = self._follow(line, "!dbg")
            while node:
                file = self._follow(node, "file:") or self._follow(self._follow(node, "scope:"), "file:")
                found, number = re.search(r'filename: (".*?")', file), re.search(r"line: ([1-9]\d*)", node)
                name = symbol(found[1]) if found else ""
                if number and not name.startswith(_LIBRARIES):
                    return f"{name}:{number[1]}"
                node = self._follow(node, "inlinedAt:")
        return "<unknown>"

    def _follow(self, text: str, label: str) -> str:
        reference = re.search(rf"{label} (!\d+)", text)
        node = reference and re.search(f"^{reference[1]} = (.*)", self.rest, re.MULTILINE)
        return node[1] if node else ""


def unquote(text: str) -> bytes:
    """The bytes of a name or a string, which LLVM quotes and escapes if it must."""
    escaped = text.strip('"').encode()
    return re.sub(
        rb"\\(\\|..)", lambda found: b"\\" if found[1] == b"\\" else bytes([int(found[1], 16)]), escaped
    )


def symbol(name: str) -> str:
    return unquote(name).decode(errors="replace")
