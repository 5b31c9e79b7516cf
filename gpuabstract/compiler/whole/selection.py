"""Chooses the declarations that kernels need, and writes them out as a source of their own."""

import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from gpuabstract.compiler.whole.libclang import FUNCTIONS, Kind, Tree
from gpuabstract.compiler.whole.library import library_words
from gpuabstract.compiler.whole.listing import WORD, Listing, Origin
from gpuabstract.compiler.whole.outline import Declaration, Outline
from gpuabstract.compiler.whole.spans import Edit, Span
from gpuabstract.compiler.whole.unportable import HOST_CODE, Use, replace_uses, stand_in

_NEVER_GLOBAL = {
    Kind.FIELD,
    Kind.PARAMETER,
    Kind.TYPE_PARAMETER,
    Kind.VALUE_PARAMETER,
    Kind.TEMPLATE_PARAMETER,
}


class Selection:
    """It goes by names, which also finds overloads, specializations and what templates will call."""

    def __init__(self, listing: Listing, tree: Tree, outline: Outline, is_nvidia: bool) -> None:
        declarations = outline.declarations
        self._host_starts = outline.host_starts
        self._listing = listing
        self._tree = tree
        self._is_nvidia = is_nvidia
        self._roots = [declaration for declaration in declarations if declaration.is_needed]
        self._unmentioned: dict[str, list[Declaration]] = defaultdict(list)
        for declaration in declarations:
            for name in declaration.names:
                self._unmentioned[name].append(declaration)
        self._classes = {
            name for declaration in declarations if declaration.is_class for name in declaration.names
        }
        self._own_names = set(self._unmentioned)
        self._chosen: dict[Declaration, list[Edit]] = {}
        self.uses: list[Use] = []

    def choose(self, names: Iterable[str]) -> None:
        """What is always needed, what has these names, and all that those mention."""
        pending = [found for name in names for found in self._unmentioned.pop(name, ())]
        while pending := [*pending, *self._ready_roots()]:
            while pending:
                pending += self._add(pending.pop())

    def _ready_roots(self) -> list[Declaration]:
        """An operator on classes that nothing uses would only bring them in."""
        used = {name for chosen in self._chosen for name in chosen.names}
        ready = [root for root in self._roots if root.operands & used or not root.operands & self._classes]
        return [root for root in ready if root not in self._chosen]

    def _add(self, declaration: Declaration) -> Iterator[Declaration]:
        """Yields what it is the first to mention."""
        if declaration in self._chosen:
            return
        edits = self._chosen[declaration] = [*declaration.edits, *self._unportable(declaration)]
        for name in declaration.mentions:
            yield from self._unmentioned.pop(name, ())
        for span, _ in _pieces(declaration, edits):
            for word in WORD.finditer(self._listing.code, *span):
                if word[0] in self._unmentioned and not self._is_local(word):
                    yield from self._unmentioned.pop(word[0])

    def text(self, revise: Callable[[Span], Iterable[Edit]] = lambda _: ()) -> str:
        """`revise` gives more edits for the body of each function."""
        parts = []
        in_order = sorted(self._chosen, key=lambda declaration: declaration.start)
        for scopes, group in itertools.groupby(in_order, key=lambda declaration: declaration.scopes):
            declarations = list(group)
            parts += [
                *(declaration.before for declaration in declarations),
                *(f"{scope} {{" for scope in scopes),
            ]
            for declaration in declarations:
                revisions = [edit for body in declaration.bodies for edit in revise(body)]
                pieces = _pieces(declaration, self._chosen[declaration] + revisions)
                parts += [self._listing.excerpt(*span) + after for span, after in pieces]
            parts.append(f"\n{'}' * len(scopes)}\n")
        return "".join(parts)

    def _unportable(self, declaration: Declaration) -> Iterator[Edit]:
        for body in declaration.bodies:
            words = WORD.finditer(self._listing.code, *body) if body in declaration.two_sided else ()
            # nvcc only warns of this, as long as no kernel calls the function.
            if word := next(filter(self._is_host_code, words), None):
                yield Edit(*body, f"{{ {stand_in(self._listing, HOST_CODE, word.start(), self.uses)} }}")
            elif not self._is_nvidia:
                yield from replace_uses(self._listing, body, self._own_names, self.uses)

    def _is_host_code(self, word: re.Match[str]) -> bool:
        if word[0] == "throw":
            return True
        if word[0] in self._own_names or word[0] in library_words() or word[0].startswith("__"):
            return False
        named = self._tree.declaration_named_at(word.start())
        if named.name != word[0] or self._listing.origin(named.start) is not Origin.SYSTEM:
            return named.name == word[0] and named.start in self._host_starts
        # Macros make the names of the device library's maths.
        return named.kind != Kind.FIELD and "math" not in self._listing.place(named.start)

    def _is_local(self, word: re.Match[str]) -> bool:
        """Whether the word only happens to be spelled like something at namespace scope."""
        named = self._tree.declaration_named_at(word.start())
        if named.name != word[0]:  # where clang has no node for a word, it gives the one around it
            return False
        return named.kind in _NEVER_GLOBAL or (named.kind == Kind.VARIABLE and named.owner.kind in FUNCTIONS)


def _pieces(declaration: Declaration, edits: list[Edit]) -> Iterator[tuple[Span, str]]:
    """Each part that stays, and the text that follows it."""
    position = declaration.start
    for edit in sorted(edits, key=lambda edit: edit.start):
        if edit.end >= position:  # or else it lies inside an earlier one
            yield Span(position, max(position, edit.start)), edit.text
            position = edit.end
    yield Span(position, declaration.end), ""
