"""Turns the types of debug information into Layouts."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from gpuabstract.compiler.layouts.nodes import POINTERS, RECORDS, Node, members, resolve
from gpuabstract.compiler.signature import BIT_FIELDS, NUMBERS, POINTER_SIZE, Field, Layout
from gpuabstract.compiler.vectors import VECTORS, VOID, number

_KINDS = {"boolean": "bool", "float": "float", "signed": "int", "signed_char": "int"}
_KINDS |= dict.fromkeys(("unsigned", "unsigned_char", "UTF"), "uint")
_REALS = {"__half": "float16", "__nv_bfloat16": "bfloat16", "__bf16": "bfloat16"}


class Answer(NamedTuple):
    """What the compiler said of a struct or an enum, beyond its debug information."""

    name: str
    alignment: int
    underlying: Node | None


def built_in(node: Node) -> Layout | None:
    """For the types of CUDA's that need no question."""
    if node.name in _REALS:
        return number(_REALS[node.name])
    vector = VECTORS.get(node.name)
    # Debug information may leave out the namespace, and users have vectors of their own in theirs.
    is_same = vector and [(f.name, f.offset) for f in vector.fields] == [
        (m.name, at) for _, at, m in members(node)
    ]
    return vector if vector and is_same and vector.size == node.size else None


class Translator:
    def __init__(self, answers: Mapping[Node, Answer]) -> None:
        self._answers = answers
        self._records: dict[tuple[Node, bool], Layout] = {}

    def layout(self, node: Node | None, is_target: bool) -> Layout:
        """`is_target` is for a type that a pointer leads to. Stopping at its pointers ends every cycle."""
        node = resolve(node)[0]
        if node is None or node.tag == "subroutine_type" or node.name == "void":
            return VOID
        if node.tag in POINTERS:
            target, is_const = resolve(node.type)
            item = self._outline(target) if is_target else self.target(target)
            return Layout("pointer", POINTER_SIZE, POINTER_SIZE, item=item, const=is_const)
        if node.tag == "array_type" and not node.size:  # one with a size is a vector of the compiler's own
            return self._array(node, is_target)
        if node.tag in RECORDS:
            if (node, is_target) not in self._records:
                self._records[node, is_target] = self._record(node, is_target)
            return self._records[node, is_target]
        if node.tag == "enumeration_type":
            answer = self._answers.get(node)
            underlying = node.type or (answer and answer.underlying)
            layout = self.layout(underlying, True) if underlying else number(f"int{8 * node.size}")
            return layout._replace(name=f"{layout.kind} enum")
        return _scalar(node)

    def target(self, node: Node | None) -> Layout:
        """Of what a pointer in a parameter leads to. A pointer to an array is one to its first item."""
        node = resolve(node)[0]
        if node and node.tag == "array_type" and not node.size:
            return self.target(node.type)
        return self.layout(node, is_target=not node or node.tag not in POINTERS)

    def _outline(self, node: Node | None) -> Layout:
        node = resolve(node)[0]
        if node and node.tag == "array_type" and not node.size:
            return self._outline(node.type)
        if node and node.tag in RECORDS and not built_in(node):
            answer = self._answers.get(node, Answer(node.name, 1, None))
            return Layout("opaque", node.size, answer.alignment, answer.name)
        return self.layout(node, True)

    def _array(self, node: Node, is_target: bool) -> Layout:
        layout = self.layout(node.type, is_target)
        for extent in reversed(node.children):
            layout = Layout("array", layout.size * extent.count, layout.alignment, item=layout)
        return layout

    def _record(self, node: Node, is_target: bool) -> Layout:
        if known := built_in(node):
            return known
        rows = members(node)
        is_described = node.size and not any(member.is_virtual for _, _, member in rows)
        is_union = node.tag == "union_type"
        fields = self._fields(rows, node.size, is_union, is_target) if is_described else ()
        natural = max((field.layout.alignment for field in fields), default=1)
        name, alignment, _ = self._answers.get(node, Answer(node.name, natural, None))
        if name.removeprefix("cuda::").startswith("std::complex<") and (part := _part_of_complex(name)):
            fields = Field("real", 0, part), Field("imag", part.size, part)  # each library has its own names
        kind = "opaque" if not is_described else "union" if is_union else "struct"
        return Layout(kind, node.size, alignment, name, fields)

    def _fields(
        self, rows: list[tuple[str, int, Node]], size: int, is_union: bool, is_target: bool
    ) -> tuple[Field, ...]:
        fields: list[Field] = []
        end, bits = 0, ""  # of the latest whole field, and the first bit field after it
        for name, (_, offset, member) in zip(_distinct_names(rows), rows, strict=True):
            if member.is_bit_field:
                bits = bits or name
                continue
            if bits:
                fields.append(_bit_fields(bits, end, offset, size))
            fields.append(Field(name, offset, self.layout(member.type, is_target)))
            end, bits = 0 if is_union else offset + fields[-1].layout.size, ""
        if bits:
            fields.append(_bit_fields(bits, end, size, size))
        # Compilers differ in whether they list an empty member that takes no room.
        starts = Counter(field.offset for field in fields)
        return tuple(
            f for f in fields if f.layout.fields or f.layout.kind != "struct" or starts[f.offset] == 1
        )


def _bit_fields(name: str, start: int, end: int, size: int) -> Field:
    """They have all the room between their neighbours. In a union, that is all of it."""
    start, end = (start, end) if start < end else (0, size)
    return Field(name, start, Layout("opaque", end - start, 1, BIT_FIELDS))


def _distinct_names(rows: list[tuple[str, int, Node]]) -> list[str]:
    """A base's member that another hides is "Base::name", with a number if that is not enough."""
    counts = Counter(member.name for _, _, member in rows)
    names = [f"{base}::{m.name}" if base and counts[m.name] > 1 else m.name for base, _, m in rows]
    counts = Counter(names)
    return [name if counts[name] == 1 else f"{name}#{index}" for index, name in enumerate(names)]


def _part_of_complex(name: str) -> Layout | None:
    kind = {"float>": "float32", "double>": "float64"}.get(name.partition("<")[2])
    return number(kind) if kind else None


def _scalar(node: Node) -> Layout:
    kind = _KINDS.get(node.encoding, "")
    kind = _REALS.get(node.name) or (kind if kind == "bool" else f"{kind}{8 * node.size}")
    if node.name == "char":
        return number("char")
    if kind in NUMBERS:
        return number(kind)
    size = node.size or POINTER_SIZE  # of nullptr_t, and at least that of a pointer to a member
    return Layout("opaque", size, min(size & -size, 16))
