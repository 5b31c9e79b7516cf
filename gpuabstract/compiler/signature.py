"""The types of a kernel's parameters."""

from typing import NamedTuple

POINTER_SIZE = 8

# The types that numpy has under the same name ("bfloat16" through ml_dtypes), with their sizes.
NUMBERS = {
    "bool": 1,
    **{f"{sign}int{8 * size}": size for sign in ("", "u") for size in (1, 2, 4, 8)},
    **{f"float{8 * size}": size for size in (2, 4, 8)},
    "bfloat16": 2,
}
TYPES = {*NUMBERS, "char", "struct", "void", "integer", "unknown"}
BIT_FIELDS = "bit fields"  # the name of the opaque layout that stands for a run of them
_UNNAMED = ("struct", "union", "opaque")


class Field(NamedTuple):
    name: str
    offset: int
    layout: "Layout"


class Layout(NamedTuple):
    """A type as the compiler lays it out. `kind` is a key of NUMBERS, "char", "void", or:

    - "struct" or "union", with `fields`; those of base classes and of nameless members are among them,
      so a struct's fields may overlap;
    - "array", of `size // item.size` items;
    - "pointer", to `item`. Inside a struct that is itself pointed to, a struct `item` is "opaque";
    - "opaque": bytes that are not described, such as a run of bit fields. An incomplete type has size 0.
    """

    kind: str
    size: int
    alignment: int
    name: str = ""  # of a struct or union, as C++ spells it. An enum is a number with a name
    fields: tuple[Field, ...] = ()
    item: "Layout | None" = None
    const: bool = False  # whether a pointer's target is

    @property
    def spelling(self) -> str:
        if self.item is None:
            return self.name or (f"{self.kind} of {self.size} bytes" if self.kind in _UNNAMED else self.kind)
        if self.kind == "pointer":
            return _pointer_to(self.item.spelling, self.const)
        item, bracket, inner = self.item.spelling.partition("[")
        return f"{item}[{self.size // max(self.item.size, 1)}]{bracket}{inner}"


def _pointer_to(target: str, const: bool) -> str:
    if not const:
        return f"{target}*"
    return f"{target} const*" if target.endswith("*") else f"const {target}*"


class Parameter(NamedTuple):
    """`type` describes the value, or what a pointer points to. It is a key of NUMBERS, or:

    - "char": what a plain `char*` points to, which is any one-byte integer;
    - "struct": a struct or a vector;
    - "void": what a pointer that takes any dtype points to;
    - "integer": an integer of either sign or, with 8 bytes, a pointer (all that some binaries tell);
    - "unknown": only the size is known.
    """

    type: str
    size: int  # of the parameter itself, so 8 for a pointer
    pointer: bool = False
    const: bool = False  # whether a pointer's target is
    name: str = ""
    layout: Layout | None = None  # of the value or the target, where that is known and is no plain number

    @property
    def spelling(self) -> str:
        if self.pointer:
            return _pointer_to(self.layout.spelling if self.layout else self.type, self.const)
        if self.layout:
            return self.layout.spelling
        return self.type if self.type in NUMBERS else f"{self.type} of {self.size} bytes"

    def __str__(self) -> str:
        return f"{self.spelling} {self.name}".rstrip()


class Signature(tuple[Parameter, ...]):
    """A kernel's parameters, in order."""

    __slots__ = ()

    def __str__(self) -> str:
        return ", ".join(map(str, self))
