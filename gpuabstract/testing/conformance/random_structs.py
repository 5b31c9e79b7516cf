"""Random structs, with a source in which the compiler itself says where each of their parts lies."""

import random
from typing import NamedTuple

import numpy as np

from gpuabstract.compiler.signature import BIT_FIELDS

SCALARS = {
    **{"bool": "bool", "char": "char", "signed char": "int8", "unsigned char": "uint8", "short": "int16"},
    **{"unsigned short": "uint16", "int": "int32", "unsigned": "uint32", "long long": "int64"},
    **{"size_t": "uint64", "float": "float32", "double": "float64", "Real": "float64", "Small": "uint8"},
    **{"Wide": "int64", "float*": "pointer", "const void*": "pointer"},
}
VECTORS = {"float2": ("float32", "xy"), "int3": ("int32", "xyz"), "double2": ("float64", "xy")}
PRELUDE = """#include <cstddef>
typedef double Real;
enum class Small : unsigned char { one };
enum Wide : long long { negative = -1 };
template <class T, int N> struct Row { T items[N]; short used; };
"""


class Type(NamedTuple):
    spelling: str
    leaves: dict[str, str]  # the kind of each, by its path from a value of the type
    has_bit_fields: bool = False
    is_union: bool = False


class Sample:
    """`facts` holds, for each of `types` in turn, its size, its alignment and the offset of each leaf."""

    def __init__(self, seed, count):
        self._random = random.Random(seed)
        self._names = 0
        self.types = []
        definitions = [self._define(f"S{index}") for index in range(count)]
        facts = [
            fact
            for name, leaves, *_ in self.types
            for fact in (
                f"sizeof({name})",
                f"alignof({name})",
                *(f"offsetof({name}, {p[1:]})" for p in leaves),
            )
        ]
        kernels = [
            f"__global__ void take{index}(const {kind.spelling}* pointer, {kind.spelling} value) {{}}"
            for index, kind in enumerate(self.types)
        ]
        table = f"__device__ unsigned long long facts[] = {{{', '.join(facts)}}};"
        reader = "__global__ void read(unsigned long long* out) { out[blockIdx.x] = facts[blockIdx.x]; }"
        self.source, self.count = "\n".join([PRELUDE, *definitions, *kernels, table, reader]), len(facts)

    def check(self, signatures, dtype, facts):
        """`signatures` are by kernel, and `dtype` is a function of a type's name."""
        facts = iter(facts)
        for index, kind in enumerate(self.types):
            size, alignment = next(facts), next(facts)
            expected = {path: (next(facts), leaf) for path, leaf in kind.leaves.items()}
            for parameter in signatures[f"take{index}"]:
                layout = parameter.layout
                assert (layout.name, layout.size, layout.alignment) == (kind.spelling, size, alignment)
                found = dict(_leaves(layout))
                assert {path: found.pop(path, None) for path in expected} == expected, kind.spelling
                assert {leaf for _, leaf in found.values()} == (
                    {BIT_FIELDS} if kind.has_bit_fields else set()
                )
            if not kind.has_bit_fields:
                assert dtype(kind.spelling).itemsize == size
                offsets = dict(_offsets(dtype(kind.spelling)))
                assert offsets == {path: offset for path, (offset, _) in expected.items()}

    def _define(self, name):
        chance = self._random.random
        is_union = chance() < 0.2
        candidates = [kind for kind in self._small() if not kind.is_union]
        bases = self._random.sample(candidates, min(len(candidates), self._random.choice((0, 0, 1, 2))))
        bases = [] if is_union else bases
        if len(bases) == 2 and bases[0].leaves.keys() & bases[1].leaves.keys():  # which would be ambiguous
            del bases[1]
        members = [self._member(may_nest=True) for _ in range(self._random.randint(1, 4))]
        parts = [*bases, *members]
        leaves = {path: leaf for part in parts for path, leaf in part.leaves.items()}
        self.types.append(Type(name, leaves, any(part.has_bit_fields for part in parts), is_union))
        aligned = "alignas(32) " if chance() < 0.15 else ""
        inherits = " : " + ", ".join(base.spelling for base in bases) if bases else ""
        body = " ".join(member.spelling for member in members)
        return f"{'union' if is_union else 'struct'} {aligned}{name}{inherits} {{ {body} }};"

    def _small(self):
        return [kind for kind in self.types if len(kind.leaves) < 8]

    def _name(self):
        self._names += 1
        return f"m{self._names}"

    def _member(self, may_nest):
        """Its spelling is its declaration."""
        roll, name = self._random.random(), self._name()
        if roll < 0.06:  # with a neighbour, so that there is always something to find
            bits = f"unsigned {self._name()} : {self._random.randint(1, 31)};"
            return Type(f"char {name}; {bits}", {f".{name}": "char"}, has_bit_fields=True)
        if roll < 0.16 and may_nest:
            parts = [self._member(may_nest=False) for _ in range(2)]
            leaves = {path: leaf for part in parts for path, leaf in part.leaves.items()}
            text = f"union {{ {' '.join(part.spelling for part in parts)} }};"
            return Type(text, leaves, any(part.has_bit_fields for part in parts))
        kind = self._type()
        extents = self._random.choice([(), (), (), (), (2,), (1, 3)])
        paths = [f".{name}"]
        for extent in extents:
            paths = [f"{path}[{index}]" for path in paths for index in range(extent)]
        leaves = {path + inner: leaf for path in paths for inner, leaf in kind.leaves.items()}
        aligned = "alignas(32) " if self._random.random() < 0.05 else ""
        brackets = "".join(f"[{extent}]" for extent in extents)
        return Type(f"{aligned}{kind.spelling} {name}{brackets};", leaves, kind.has_bit_fields)

    def _type(self):
        roll = self._random.random()
        if roll < 0.2 and self._small():
            return self._random.choice(self._small())
        if roll < 0.3:
            name, (leaf, parts) = self._random.choice(list(VECTORS.items()))
            return Type(name, {f".{part}": leaf for part in parts})
        if roll < 0.4:
            item, count = self._type(), self._random.randint(1, 2)
            leaves = {f".items[{i}]{path}": leaf for i in range(count) for path, leaf in item.leaves.items()}
            return Type(f"Row<{item.spelling}, {count}>", leaves | {".used": "int16"}, item.has_bit_fields)
        name, leaf = self._random.choice(list(SCALARS.items()))
        return Type(name, {"": leaf})


def _leaves(layout, path="", offset=0):
    if layout.kind == "array":
        for index in range(layout.size // layout.item.size):
            yield from _leaves(layout.item, f"{path}[{index}]", offset + index * layout.item.size)
    elif layout.kind in ("struct", "union"):
        for field in layout.fields:
            yield from _leaves(field.layout, f"{path}.{field.name}", offset + field.offset)
    else:
        yield path, (offset, layout.name if layout.kind == "opaque" else layout.kind)


def _offsets(dtype, path="", offset=0):
    if dtype.subdtype:
        base, (count, *inner) = dtype.subdtype
        for index in range(count):
            item = np.dtype((base, tuple(inner)))
            yield from _offsets(item, f"{path}[{index}]", offset + index * item.itemsize)
    elif dtype.names:
        for name in dtype.names:
            yield from _offsets(dtype[name], f"{path}.{name}", offset + dtype.fields[name][1])
    else:
        yield path, offset
