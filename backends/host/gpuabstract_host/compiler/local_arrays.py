"""Edits a source so that its local arrays have gaps around them (local_arrays.h).

The sanitizer that would do this cannot be used with the one that finds races. An array that is only ever
indexed is left alone: the compiler checks its indices, at far less cost.
"""

from collections.abc import Iterator

from gpuabstract_host.compiler.changes import Change, Tokens

_CLASSES = {"struct", "class", "union"}
_BEFORE_BODY = {")", "const", "noexcept"}
_ATTRIBUTES = {"__attribute__", "alignas"}
_NOT_A_LOCAL = {
    *("static", "extern", "thread_local", "typedef", "using"),
    *("return", "else", "do", "delete", "case", "default", "new"),
}
_KEPT = {"constexpr", "volatile", "for"}
_RENAMED = "gpuabstract_first_"


def changes(tokens: Tokens) -> Iterator[Change]:
    return Locals(tokens).guards()


def member_arrays(tokens: Tokens) -> Iterator[tuple[str, int]]:
    """Names and ranks."""
    words = tokens.words
    for body in {tokens.seek(at, "{", ";", "=") for at, word in enumerate(words) if word in _CLASSES}:
        at = body + 1
        while words[body - 1] != ")" and at < tokens.closers.get(body, 0):
            if words[at + 1] == "[" and words[at].isidentifier() and words[at] != "operator":
                yield words[at], tokens.subscripts(at)[0]
            at = tokens.closers.get(at, at) + 1


def _guard(name: str, has_initialiser: bool) -> str:
    """`int a[2] = {1, 2};` only gives the type and the values of a guarded array, which takes its name."""
    first, guarded = _RENAMED + name, f"gpuabstract_guarded_{name}"
    type_ = f"::gpuabstract::Guarded<decltype({first}), __alignof__({first})>"
    values = f", {first}" * has_initialiser
    kept = f"__is_trivial(decltype({first})) ? nullptr : &{first}"  # else it would take room on the stack
    return f' {type_} {guarded}("{name}"{values}); auto& {name} = {guarded}.array("{name}", {kept});'


class Locals:
    def __init__(self, tokens: Tokens) -> None:
        self._tokens, self._words, self._closers = tokens, tokens.words, tokens.closers

    def guards(self) -> Iterator[Change]:
        words, tokens = self._words, self._tokens
        for index, end, scope_end in self._declared():
            name, (rank, after) = words[index], tokens.subscripts(index)
            if rank and not self._may_be_replaced(index, end):
                for at in self._pointers(name, rank, after, scope_end):
                    mark = f' ::gpuabstract::marked_member("{name}", '
                    yield tokens.change(at, (tokens.start(at), mark), (tokens.end(at), ")"))
            elif rank and self._pointers(name, rank, end, scope_end):
                guard = _guard(name, words[after] not in (",", ";"))
                yield tokens.change(index, (tokens.start(index), _RENAMED), (tokens.end(end), guard))

    def _may_be_replaced(self, index: int, end: int) -> bool:
        """Not if its own statement uses it, as `int stack[8], *top = stack;` does."""
        words, start = self._words, index
        while words[start - 1] not in (";", "{") and (words[start - 1] != "}" or words[start] == ","):
            start = self._tokens.openers.get(start - 1, start - 1)
        return words[index] not in words[index + 1 : end] and _KEPT.isdisjoint(words[start:index])

    def array_names(self) -> set[str]:
        return {self._words[index] for index, _, _ in self._declared() if self._words[index + 1] == "["}

    def others(self) -> Iterator[tuple[int, int]]:
        """The name of each that is no array, and the end of its scope."""
        return ((index, end) for index, _, end in self._declared() if self._words[index + 1] != "[")

    def _declared(self) -> Iterator[tuple[int, int, int]]:
        """Each name, the end of its statement and the end of its scope."""
        scopes: list[int] = []  # the ends of the blocks of a function that the word is in
        classes: set[int] = set()  # those that are local classes, and declare members
        for index, word in enumerate(self._words):
            is_block = word == "{" and (scopes or self._words[index - 1] in _BEFORE_BODY)
            if is_block and index in self._closers:
                scopes.append(self._closers[index])
            elif scopes and index == scopes[-1]:
                scopes.pop()
            if scopes and word in _CLASSES:
                classes.add(self._closers.get(self._tokens.seek(index, "{", ";", "="), 0))
            is_start = scopes and scopes[-1] not in classes and word in ("{", "}", ";")
            is_loop = scopes and word == "(" and self._words[index - 1] == "for"
            if (is_start or is_loop) and (name := self._first_name(index + 1)):
                # Of a loop's own, only arrays count: its counters are many, and nothing points to them.
                names = self._names(name, scopes[-1])
                yield from (each for each in names if is_start or self._words[each[0] + 1] == "[")

    def _first_name(self, start: int) -> int | None:
        """Of the variables that a statement declares, if it may be such a one."""
        words, index, angles, has_type = self._words, start, 0, False
        while words[index] not in _NOT_A_LOCAL:
            word = words[index]
            if word in _ATTRIBUTES:
                index = self._closers.get(index + 1, index)
            elif word.isidentifier():
                if has_type and not angles and words[index + 1] in ("[", ",", "=", ";", "{"):
                    return index
                has_type = True
            elif word in (";", "{", "}") or not (angles or (has_type and word in ("*", "<")) or word == "::"):
                return None
            angles += (word == "<") - (word == ">")
            index += 1
        return None

    def _names(self, first: int, scope_end: int) -> list[tuple[int, int, int]]:
        words, names, end = self._words, [first], first
        while words[end] != ";" and end < scope_end:
            if words[end] == ",":
                names.append(end + 1)
            end = self._closers.get(end, end) + 1
        return [
            (index, end, scope_end) for index in names if words[index].isidentifier() and words[end] == ";"
        ]

    def _pointers(self, name: str, rank: int, start: int, end: int) -> list[int]:
        """The uses of an array that may give a pointer into it."""
        words = self._words
        uses = [at for at in range(start, end) if words[at] == name and words[at - 1] not in (".", "->")]
        if any(words[at - 2] in ("decltype", "__typeof__", "typeof") for at in uses):
            return []  # the name would have the type of a reference
        return [
            at
            for at in uses
            if words[at - 1] == "&"
            or (self._tokens.subscripts(at)[0] < rank and "sizeof" not in words[at - 2 : at])
        ]
