"""Has g++ unroll short loops before its thread sanitizer adds calls, which then keep it from doing so.

A load that is the same at each turn is then made and checked once, and a small array can be registers.
"""

import itertools
import re
from collections.abc import Iterator

from gpuabstract_host.compiler.changes import Change, Tokens

NOTES = re.compile(r"^cc1plus: note: (?:enable|disable) pass .*\n", re.MULTILINE)  # that the flags cause

_PRAGMA = "#pragma GCC unroll (16)"  # as many turns as g++ unrolls with no checks
_MOST_TOKENS = 100
_COUNTING = re.compile(r"(?:\w+ )+(\w+) = [^;()]+ ; \1 [<>!] [-+*=\w ]+ ; [-+=\w ]+")
_JUMPS = {"do", "case", "default", "break", "return", "goto"}


def flags(text: str) -> list[str]:
    """Without the second, the pragma would also make copies of a loop whose length is not known."""
    return ["-fenable-tree-cunrolli", "-fdisable-rtl-loop2_unroll"] if _PRAGMA in text else []


def changes(tokens: Tokens) -> Iterator[Change]:
    """For loops that count, and have no loop or call within, so that the copies are small."""
    words = tokens.words
    for index, word in enumerate(words):
        if word != "for" or not (head_end := tokens.closers.get(index + 1)):
            continue
        end = tokens.closers.get(head_end + 1) if words[head_end + 1] == "{" else tokens.seek(head_end, ";")
        if not end or end - head_end > _MOST_TOKENS:
            continue
        body = words[head_end + 1 : end]
        has_call = any(b == "(" and a.isidentifier() and a != "if" for a, b in itertools.pairwise(body))
        if (
            not has_call
            and _JUMPS.isdisjoint(body)
            and _COUNTING.fullmatch(" ".join(words[index + 2 : head_end]))
        ):
            file, line = tokens.place(index)
            pragma = f'\n{_PRAGMA}\n# {line} "{file}"\n'
            yield tokens.change(index, (tokens.start(index), pragma))
