"""The types of a function's parameters and results, read as MLIR prints them."""

import functools
import re
from dataclasses import dataclass, field

from gpuabstract.errors import NotSupportedError

POINTER = "!llvm.ptr"
# The names of the dtypes that hold each type. An integer with no sign is either.
DTYPES: dict[str, tuple[str, ...]] = {
    "i1": ("bool",),
    "index": ("int64", "uint64"),
    **{f"i{bits}": (f"int{bits}", f"uint{bits}") for bits in (8, 16, 32, 64)},
    **{f"si{bits}": (f"int{bits}",) for bits in (8, 16, 32, 64)},
    **{f"ui{bits}": (f"uint{bits}",) for bits in (8, 16, 32, 64)},
    **{f"f{bits}": (f"float{bits}",) for bits in (16, 32, 64)},
    "bf16": ("bfloat16",),
    "complex<f32>": ("complex64",),
    "complex<f64>": ("complex128",),
}

Sizes = tuple[int | None, ...]  # None for each that is dynamic


@dataclass(frozen=True)
class MemRef:
    text: str = field(compare=False)
    element: str
    shape: Sizes | None  # None if it is unranked
    strides: Sizes | None = None  # in items; None if it is C-contiguous
    offset: int | None = 0

    def __str__(self) -> str:
        return self.text


Type = MemRef | str  # a key of DTYPES, or POINTER


@dataclass(frozen=True)
class FunctionType:
    parameters: tuple[Type, ...]
    results: tuple[Type, ...]

    def __str__(self) -> str:
        return f"({', '.join(map(str, self.parameters))}) -> ({', '.join(map(str, self.results))})"


@functools.lru_cache(1024)
def parse(text: str) -> FunctionType:
    """From "(f32, memref<?xf32>) -> i64". The brackets and the results may be left out."""
    parameters, *results = _split(text, "->")
    if len(results) > 1:
        raise ValueError(f"{text!r} is not the type of a function")
    return FunctionType(_list(parameters), _list(results[0]) if results else ())


def _list(text: str) -> tuple[Type, ...]:
    if text.startswith("(") and text.endswith(")"):
        text = text[1:-1].strip()
    return tuple(_type(re.sub(r"^%\w+ *: *", "", item)) for item in _split(text, ",")) if text else ()


def _type(text: str) -> Type:
    if text in DTYPES:
        return text
    if re.fullmatch(r"!llvm\.ptr(<\d+>)?", text):
        return POINTER
    if not (found := re.fullmatch(r"memref<\s*(\*x|(?:(?:\d+|\?)x)*)(.+)>", text, re.DOTALL)):
        raise NotSupportedError(
            f"{text!r} is not among the types that Python can pass: numbers, memrefs and {POINTER}"
        )
    element, *attributes = _split(found[2], ",")
    if element not in DTYPES:
        raise NotSupportedError(f"no numpy dtype holds the items of {text}")
    if found[1] == "*x":
        return MemRef(text, element, None, None, None)
    shape = _sizes(found[1].split("x")[:-1])
    # What is not a layout is a memory space.
    layout = attributes[0].replace(" ", "") if attributes else ""
    if not layout.startswith(("strided", "affine_map", "#map")):
        return MemRef(text, element, shape)
    strided = re.fullmatch(r"strided<\[(.*)\](?:,offset:(.+))?>", layout)
    sizes = _sizes([*filter(None, strided[1].split(",")), strided[2] or "0"]) if strided else _affine(layout)
    if len(sizes) != len(shape) + 1:
        raise NotSupportedError(f"the layout of {text} is not a stride for each axis")
    return MemRef(text, element, shape, sizes[:-1], sizes[-1])


def _affine(layout: str) -> Sizes:
    """The strides and the offset of a map such as (d0, d1)[s0] -> (d0 * s0 + d1 + 4), or else nothing."""
    found = re.fullmatch(r"affine_map<\(([\w,]*)\)(?:\[[\w,]*\])?->\((.*)\)>", layout)
    if not found:
        return ()
    factors: dict[str, int | None] = dict.fromkeys([*filter(None, found[1].split(",")), ""], 0)
    for term in found[2].split("+"):
        parts = re.fullmatch(r"(d\d+|)\*?(-?\d+|s\d+|)", term)
        if not parts or factors.get(parts[1]) != 0:
            return ()
        factors[parts[1]] = None if parts[2].startswith("s") else int(parts[2] or 1)
    return tuple(factors.values())


def _sizes(texts: list[str]) -> Sizes:
    return tuple(None if text == "?" else int(text) for text in texts)


def _split(text: str, separator: str) -> list[str]:
    """At each separator that is outside all brackets."""
    parts, depth = [""], 0
    for token in re.findall(r"->|.", text, re.DOTALL):
        depth += (token in ("(", "[", "<", "{")) - (token in (")", "]", ">", "}"))
        if token == separator and not depth:
            parts.append("")
        else:
            parts[-1] += token
    if depth:
        raise ValueError(f"the brackets of {text!r} do not match")
    return [part.strip() for part in parts]
