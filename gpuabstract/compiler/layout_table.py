"""Layouts as an image stores them: each once, as a row that refers only to earlier rows.

A row is [kind, size, alignment, name, [[name, offset, row], ...], the item's row or null, const].
"""

from typing import Any

from gpuabstract.compiler.signature import NUMBERS, POINTER_SIZE, Field, Layout

MAX_DEPTH = 100
MAX_PARTS = 1 << 20  # of one layout, with a struct's counted each time that it occurs
_SIZES = {**NUMBERS, "char": 1, "void": 0, "pointer": POINTER_SIZE}
_KINDS = {*_SIZES, "struct", "union", "array", "opaque"}


class Table:
    def __init__(self) -> None:
        self.rows: dict[tuple[object, ...], int] = {}
        self._known: dict[int, int] = {}  # by identity, since hashing a layout visits all its parts

    def add(self, layout: Layout | None) -> int | None:
        if layout is None:
            return None
        if id(layout) not in self._known:
            fields = tuple((name, offset, self.add(inner)) for name, offset, inner in layout.fields)
            row = (*layout[:4], fields, self.add(layout.item), layout.const)
            self._known[id(layout)] = self.rows.setdefault(row, len(self.rows))
        return self._known[id(layout)]


def read(rows: list[Any]) -> dict[int, Layout]:
    """By row. Raises ValueError, KeyError or TypeError for a table that no compiler gave."""
    layouts: dict[int, Layout] = {}
    depths: dict[int, int] = {}
    counts: dict[int, int] = {}
    for index, (kind, size, alignment, name, members, item, const) in enumerate(rows):
        fields = tuple(Field(label, offset, layouts[row]) for label, offset, row in members)
        layout = Layout(kind, size, alignment, name, fields, None if item is None else layouts[item], const)
        if not _is_possible(layout):
            raise ValueError(f"impossible layout in row {index}")
        parts = [row for _, _, row in members] + [item] * (item is not None)
        depths[index] = 1 + max((depths[row] for row in parts), default=0)
        counts[index] = 1 + sum(counts[row] for row in parts)
        if depths[index] > MAX_DEPTH or counts[index] > MAX_PARTS:
            raise ValueError(f"a struct is limited to {MAX_DEPTH} levels and {MAX_PARTS} parts")
        layouts[index] = layout
    return layouts


def _is_possible(layout: Layout) -> bool:
    kind, size, alignment, name, fields, item, const = layout
    if tuple(map(type, (kind, size, alignment, name, const))) != (str, int, int, str, bool):
        return False
    if kind not in _KINDS or size < 0 or size != _SIZES.get(kind, size) or alignment < 1:
        return False
    if (item is None) == (kind in ("array", "pointer")) or (fields and kind not in ("struct", "union")):
        return False
    if item and kind == "array" and size and (not item.size or size % item.size):
        return False
    return len({field.name for field in fields}) == len(fields) and all(
        (type(label), type(offset)) == (str, int) and 0 <= offset <= size - inner.size
        for label, offset, inner in fields
    )
