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


class Field(NamedTuple):
    name: str
    offset: int
    layout: "Layout"


class Layout(NamedTuple):
    """A type as the compiler lays it out. `kind` is a key of NUMBERS, "char", "void", or:

    - "struct" or "union", with `fields`; those of base classes and of nameless members are among them;
    - "array", of `size // item.size` items;
    - "pointer", to `item`, which is "opaque" where a struct points to itself;
    - "opaque": bytes that cannot be described, such as a struct with bit fields.
    """

    kind: str
    size: int
    alignment: int
    name: str = ""  # of a struct or union, as C++ spells it
    fields: tuple[Field, ...] = ()
    item: "Layout | None" = None
    const: bool = False  # whether a pointer's target is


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

    @property
    def spelling(self) -> str:
        if self.pointer:
            return f"{'const ' if self.const else ''}{self.type}*"
        return self.type if self.type in NUMBERS else f"{self.type} of {self.size} bytes"

    def __str__(self) -> str:
        return f"{self.spelling} {self.name}".rstrip()


class Signature(tuple[Parameter, ...]):
    """A kernel's parameters, in order."""

    __slots__ = ()

    def __str__(self) -> str:
        return ", ".join(map(str, self))
