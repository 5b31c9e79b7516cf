"""With nvcc, a function need not repeat the __device__ of another declaration, or of its template."""

import re
from collections import Counter
from collections.abc import Iterator

from gpuabstract.compiler.whole.libclang import CLASSES, FUNCTIONS, Kind, Node
from gpuabstract.compiler.whole.listing import Listing, Origin
from gpuabstract.compiler.whole.spans import Edit, body_of, head_of, statement

ON_DEVICE = re.compile(r"\b__(device|global)__\b")

_MARKS = re.compile(r"\b__(?:host|device|global)__\b")
_SCOPES = {Kind.NAMESPACE, Kind.LINKAGE, *CLASSES}
_TEMPLATE = re.compile(r"\s*template\s*<")
_SPECIALIZATION = re.compile(r"\s*template\s*<\s*>")


class Marks:
    def __init__(self, listing: Listing, root: Node) -> None:
        self._listing = listing
        self._by_identity: dict[str, str] = {}
        self._by_name: dict[tuple[str, str], set[str]] = {}
        functions = list(self._functions(root))
        definitions = Counter(function.identity for function in functions if body_of(function))
        for function in functions:
            head = head_of(listing.code, function)
            marks = " ".join(sorted(set(_MARKS.findall(head)))) if ON_DEVICE.search(head) else ""
            # Two definitions are clang's overloads by side.
            if marks and function.identity and definitions[function.identity] < 2:
                self._by_identity[function.identity] = marks
            is_generic = function.kind == Kind.FUNCTION_TEMPLATE or function.owner.kind in CLASSES
            if is_generic and not _SPECIALIZATION.match(head):
                self._by_name.setdefault(_name(function), set()).add(marks)

    def inherited(self, function: Node) -> Edit | None:
        """What writes out the marks of a function that has them only from elsewhere."""
        code = self._listing.code
        head = head_of(code, function)
        if _MARKS.search(head):
            return None
        marks = self._by_identity.get(function.identity)
        if not marks and _SPECIALIZATION.match(head):
            candidates = self._by_name.get(_name(function), {""})
            # Where a host template has the name too, clang tells whether this is one of its.
            marks = "" if "" in candidates and not function.is_invalid else max(candidates)
        position = statement(code, function).start if _TEMPLATE.match(head) else function.start
        while template := _TEMPLATE.match(code, position):
            position = self._listing.closing(template.end(), "<>")
        return Edit(position, position, f" {marks} ") if marks else None

    def _functions(self, scope: Node) -> Iterator[Node]:
        for node in scope.children():
            if node.kind in _SCOPES and self._listing.origin(node.start) is Origin.USER:
                yield from self._functions(node)
            elif node.kind in FUNCTIONS and self._listing.origin(node.start) is Origin.USER:
                yield node


def _name(function: Node) -> tuple[str, str]:
    owner = function.owner
    return "" if owner.kind == Kind.LINKAGE else owner.name.partition("<")[0], function.name.partition("<")[0]
