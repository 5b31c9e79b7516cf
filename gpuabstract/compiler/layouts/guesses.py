"""Guesses the names that a source gives to types. The compiler then says what, if anything, each means."""

import os
import re

from gpuabstract.compiler.includes import user_headers
from gpuabstract.compiler.interface import INCLUDE, Request
from gpuabstract.compiler.symbols import without_comments

MAX_GUESSES = 500

_LIBRARY = f"{INCLUDE.resolve()}/"
_NOT_CODE = re.compile(r'"(?:\\.|[^"\\\n])*"?|^[ \t]*#(?:.*\\\n)*.*', re.MULTILINE)
_PUNCTUATION = re.compile(r"([;{}])")
_LONGEST_HEAD = 400  # characters before a brace or a semicolon
_ATTRIBUTE = re.compile(r"\b(?:alignas|__align__|__attribute__)\s*\((?:[^()]|\([^()]*\))*\)*")
_NAMESPACE = re.compile(r"\bnamespace\b\s*([\w:]*)\s*$|\bextern\s*$")
_DEFINITION = re.compile(r"\b(?:struct|class|union|enum)\s+(\w+)\s*(?:final\s*)?(?::(?!:)[^()]*)?$")
_USING = re.compile(r"\busing\s+(\w+)\s*=")
_LAST_NAME = re.compile(r"\b(\w+)\s*$")


def type_names(request: Request) -> list[str]:
    """Of structs, enums and typedefs outside functions, classes and templates, with their namespaces."""
    headers = [header for header in user_headers(request).headers if not header.path.startswith(_LIBRARY)]
    texts = [request.text, *(os.fsdecode(header.data) for header in headers)]
    names = [name for text in texts for name in _names_in(_NOT_CODE.sub(" ", without_comments(text)))]
    return list(dict.fromkeys(names))[:MAX_GUESSES]


def _names_in(code: str) -> list[str]:
    names, scopes = [], list[str]()
    depth, before_body = 0, ""  # of braces that are no namespace's, and what came before the outermost
    pieces = _PUNCTUATION.split(code)
    for piece, mark in zip(pieces[::2], pieces[1::2], strict=False):
        if depth:
            depth += (mark == "{") - (mark == "}")
            continue
        head, found = _ATTRIBUTE.sub(" ", piece[-_LONGEST_HEAD:]), None
        if mark == "}":
            del scopes[-1:]
        elif mark == "{" and (namespace := _NAMESPACE.search(head)):
            scopes.append(namespace[1] or "")
        elif mark == "{":
            depth, found = 1, _DEFINITION.search(head)
        else:
            found = _LAST_NAME.search(head) if "typedef" in before_body + head else _USING.search(head)
        if found and not re.search(r"\btemplate\b", head) and len(scopes) < 32:
            names.append("::".join([*filter(None, scopes), found[1]]))
        before_body = head if depth else ""
    return names
