"""LLVM's types, laid out as its SPIR-V target does."""

from collections.abc import Sequence
from typing import NamedTuple


class Type(NamedTuple):
    kind: str  # "void", "integer", "real", "pointer", "array" or "struct"
    size: int = 0
    alignment: int = 1
    bits: int = 0  # of a number
    space: int = 0  # a pointer's address space
    parts: tuple["Type", ...] = ()  # an array's element, or a struct's members
    offsets: tuple[int, ...] = ()  # of a struct's members

    @property
    def is_whole(self) -> bool:
        """Whether the value fills its bytes. An integer that does not is held zero-extended."""
        return self.kind != "integer" or self.bits == 8 * self.size

    @property
    def unit(self) -> "Type":
        """The number that memory of this type is declared as an array of.

        Drivers keep an array in registers only if it is used with the type that it is declared with.
        """
        if self.kind == "real":
            return self
        units = {part.unit for part in self.parts if part.size}
        if len(units) == 1 and (self.kind == "array" or sum(part.size for part in self.parts) == self.size):
            return units.pop()
        return integer(8 * min(self.alignment, 8))

    @property
    def is_composite(self) -> bool:
        """Whether SPIR-V holds such a value as a struct."""
        return self.kind in ("array", "struct") or self.bits > 64

    def members(self) -> list[tuple[int, "Type"]]:
        """Of a composite, with their offsets. An integer has its low 64 bits, and the rest."""
        if self.kind == "integer":
            return [(0, LONG), (8, integer(self.bits - 64))]
        count = len(self.parts) if self.kind == "struct" else self.size // (self.parts[0].size or 1)
        return list(map(self.member, range(count)))

    @property
    def misplaces_wide_integer(self) -> bool:
        """Whether a struct has a 128-bit integer without the alignment of 16 that CUDA gives it."""
        members = zip(self.parts, self.offsets, strict=False)
        return self.alignment > 1 and any(part.is_wide and (at | self.size) % 16 for part, at in members)

    @property
    def is_wide(self) -> bool:
        return self.parts[0].is_wide if self.kind == "array" else self.bits == 128

    def member(self, index: int) -> tuple[int, "Type"]:
        """The offset and type of a part."""
        if self.kind == "struct":
            return self.offsets[index], self.parts[index]
        return index * self.parts[0].size, self.parts[0]


def integer(bits: int) -> Type:
    size = _power_of_two((bits + 7) // 8) if bits <= 64 else (bits + 63) // 64 * 8
    return Type("integer", size, min(size, 8), bits)


def real(bits: int) -> Type:
    return Type("real", bits // 8, bits // 8, bits)


def pointer(space: int) -> Type:
    return Type("pointer", 8, 8, space=space)


def array(element: Type, count: int) -> Type:
    return Type("array", element.size * count, element.alignment, parts=(element,))


def vector(element: Type, count: int) -> Type:
    size = _power_of_two(element.size * count)
    return Type("array", size, size, parts=(element,))


def struct(members: Sequence[Type], packed: bool) -> Type:
    size, alignment, offsets = 0, 1, []
    for member in members:
        if not packed:
            size += -size % member.alignment
            alignment = max(alignment, member.alignment)
        offsets.append(size)
        size += member.size
    return Type("struct", size + -size % alignment, alignment, parts=tuple(members), offsets=tuple(offsets))


def _power_of_two(least: int) -> int:
    return 1 << (least - 1).bit_length()


VOID = Type("void")
BOOL, BYTE, WORD, LONG = map(integer, (1, 8, 32, 64))
PRIVATE, GLOBAL, CONSTANT, SHARED, GENERIC = range(5)  # address spaces
