"""Chooses the declarations that kernels need, and writes them out as a source of their own."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from gpuabstract.compiler.whole.libclang import Kind, Tree
from gpuabstract.compiler.whole.listing import WORD, Listing
from gpuabstract.compiler.whole.outline import Declaration, Edit, Span
from gpuabstract.compiler.whole.unportable import Use, replace_uses

_NEVER_GLOBAL = {
    Kind.FIELD,
    Kind.PARAMETER,
    Kind.TYPE_PARAMETER,
    Kind.VALUE_PARAMETER,
    Kind.TEMPLATE_PARAMETER,
}
_FUNCTIONS = {Kind.FUNCTION, Kind.FUNCTION_TEMPLATE, Kind.METHOD, Kind.CONSTRUCTOR}


class Selection:
    """It goes by names, which also finds overloads, specializations and what templates will call."""

    def __init__(
        self, listing: Listing, tree: Tree, declarations: list[Declaration], is_nvidia: bool
    ) -> None:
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
        for span, _ in _pieces(declaration, edits):
            for word in WORD.finditer(self._listing.code, *span):
                if word[0] in self._unmentioned and not self._is_local(word.start()):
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
        for body in () if self._is_nvidia else declaration.bodies:
            yield from replace_uses(self._listing, body, self._own_names, self.uses)

    def _is_local(self, offset: int) -> bool:
        """Whether the word only happens to be spelled like something at namespace scope."""
        named = self._tree.declaration_named_at(offset)
        return named.kind in _NEVER_GLOBAL or (named.kind == Kind.VARIABLE and named.owner.kind in _FUNCTIONS)


def _pieces(declaration: Declaration, edits: list[Edit]) -> Iterator[tuple[Span, str]]:
    """Each part that stays, and the text that follows it."""
    position = declaration.start
    for edit in sorted(edits, key=lambda edit: edit.start):
        if edit.end >= position:  # or else it lies inside an earlier one
            yield Span(position, max(position, edit.start)), edit.text
            position = edit.end
    yield Span(position, declaration.end), ""
