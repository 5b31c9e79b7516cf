"""Where the parts of a declaration are in a Listing's code."""

import re
from typing import NamedTuple

from gpuabstract.compiler.whole.libclang import FUNCTIONS, Kind, Node

_ACCESS = re.compile(r"(\s*(public|private|protected)\s*:)*\s*")


class Span(NamedTuple):
    start: int
    end: int


class Edit(NamedTuple):
    start: int
    end: int
    text: str


def statement(code: str, node: Node) -> Span:
    """A node's own extent can lack its attributes, its type and its semicolon."""
    start, end = node.start, node.end
    while start and code[start - 1] not in ";{}":
        start -= 1
    access = _ACCESS.match(code, start)
    if not (node.kind in FUNCTIONS and code[end - 1] == "}"):
        end = code.find(";", end - 1) + 1 or end
    return Span(min(access.end() if access else start, node.start), end)


def body_of(function: Node) -> Span | None:
    blocks = [child for child in function.children() if child.kind in (Kind.BLOCK, Kind.TRY)]
    return Span(blocks[0].start, blocks[0].end) if blocks else None


def head_of(code: str, function: Node) -> str:
    span, body = statement(code, function), body_of(function)
    return code[span.start : body.start if body else span.end]
