"""Elementwise expressions."""

import functools
import re
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike

from gpuabstract import Buffer, Device, Stream
from gpuabstract.algorithms import items
from gpuabstract.algorithms.expressions import result_dtype
from gpuabstract.algorithms.items import DType
from gpuabstract.algorithms.operands import (
    as_buffer,
    as_out,
    deliver,
    readable,
    require_apart,
    require_text,
    writable,
)
from gpuabstract.algorithms.plans import Plan, Source, plan_for
from gpuabstract.algorithms.tuning import Tuning

# An array; an array of shape (), which serves every item; a numpy scalar; or a number of Python's.
Role = Literal["array", "single", "scalar", "weak"]
Operand = tuple[str, Role, DType]

_WEAK = {kind: np.dtype(kind) for kind in (bool, float, complex)}
_INT32, _INT64, _UINT64 = np.dtype(np.int32), np.dtype(np.int64), np.dtype(np.uint64)


def transform(
    stream: Stream, expression: str, /, *, out: object = None, dtype: DTypeLike | None = None, **operands: Any
) -> Buffer:
    """A C++ expression's value for each item. Keywords name its arrays, which have one shape, and numbers."""
    require_text(expression, "the expression")
    described: list[Operand] = []
    arguments: list[Any] = []
    arrays: list[tuple[str, int]] = []
    integers: list[tuple[int, int]] = []  # the places of Python's, among the operands and the arguments
    shape: tuple[int, ...] = ()
    for name, value in operands.items():
        if type(value) in _WEAK:
            described.append((name, "weak", _WEAK[type(value)]))
        elif isinstance(value, int):
            integers.append((len(described), len(arguments)))
            described.append((name, "weak", _INT64))
        elif isinstance(value, np.generic):
            described.append((name, "scalar", value.dtype))
            value = value.item()
        else:
            value = as_buffer(stream, value, name)
            if value.shape and shape and value.shape != shape:
                raise ValueError(f"{name} has the shape {value.shape}, and the arrays before it have {shape}")
            shape = value.shape or shape
            described.append((name, "array" if value.shape else "single", value.dtype))
            arrays.append((name, len(arguments)))
        arguments += (value.real, value.imag) if type(value) is complex else (value,)

    if integers:
        others = tuple(given for _, role, given in described if role != "weak")
        for position, place in integers:
            described[position] = _typed(described[position][0], arguments[place], others)
    if dtype is not None:
        dtype = np.dtype(dtype)
    if out is not None:
        out = as_buffer(stream, out, "out")
        out = as_out(stream, out, shape or out.shape, out.dtype if dtype is None else dtype)
        dtype = out.dtype
        for name, place in arrays:
            require_apart(out, arguments[place], f"out and {name}", may_coincide=True)
    elif not arrays:
        raise TypeError("transform needs an array among its operands, or out=")
    plan = plan_for(Transform, stream.device, expression, dtype, *described)
    if out is None:
        out = stream.empty(shape, plan.dtype)
    for _, place in arrays:
        arguments[place] = readable(stream, arguments[place])
    n, target = out.size, writable(stream, out)
    plan.transform(stream, -(-n // plan.tile), plan.threads, n, target, *arguments)
    return deliver(stream, out, target)


def _typed(name: str, value: int, others: tuple[DType, ...]) -> Operand:
    """As in numpy, a Python integer leaves the result's type to the others, if it fits in theirs."""
    choices, has_reals = _integer_types(others)
    for role, dtype, lowest, highest in choices:
        if lowest <= value <= highest:
            return name, role, dtype
    if not has_reals:
        raise OverflowError(f"{name}={value} has more than 64 bits")
    return name, "weak", _WEAK[float]


@functools.lru_cache(256)
def _integer_types(others: tuple[DType, ...]) -> tuple[list[tuple[Role, DType, int, int]], bool]:
    has_reals = any(items.kind(dtype) in "fc" for dtype in others)
    strong: Role = "weak" if has_reals else "scalar"
    choices = [(strong, dtype, *_span(dtype)) for dtype in (_INT32, _INT64, _UINT64)]
    if integers := [dtype for dtype in others if dtype.kind in "iu"]:
        widest = max(integers, key=lambda dtype: _span(dtype)[1])
        lowest, highest = min(_span(dtype)[0] for dtype in integers), _span(widest)[1]
        small = max(lowest, _span(_INT32)[0]), min(highest, _span(_INT32)[1])
        return [("weak", _INT32, *small), ("weak", widest, *_span(widest)), *choices], has_reals
    return choices[not has_reals :], has_reals  # beside booleans or alone, it has 64 bits


def _span(dtype: DType) -> tuple[int, int]:
    return np.iinfo(dtype).min, np.iinfo(dtype).max


def _common(dtypes: list[DType]) -> DType:
    try:
        return np.result_type(*dtypes)
    except TypeError:  # bfloat16 has no rule with some types
        return np.result_type(*map(items.widened, dtypes))


class Transform(Plan):
    def __init__(
        self, device: Device, tuning: Tuning, expression: str, dtype: DType | None, *operands: Operand
    ) -> None:
        for name, _, given in operands:
            if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
                raise ValueError(f"{name!r} cannot name an operand in C++")
            items.require_number(given, name)
        if dtype is not None:
            items.require_number(dtype, "the result")

        # As in numpy, Python's reals take the precision of the other operands.
        strong = [given for _, role, given in operands if role != "weak"]
        usual = _common(strong or [np.dtype(dtype)])
        is_double = device.supports("float64")
        if items.kind(usual) in "fc":
            is_double = np.finfo(items.widened(usual)).bits == 64
        precise = {"f": np.dtype("f8" if is_double else "f4"), "c": np.dtype("c16" if is_double else "c8")}
        passed_as = [
            precise.get(given.kind, given) if role == "weak" else given for _, role, given in operands
        ]
        # C++ would compute in a narrower type than numpy does: a uint32 and an int32 in the former.
        wider: dict[DType, DType] = {}
        if is_double and items.kind(usual) in "fc":
            wider = {given: precise[items.kind(given)] for given in passed_as if items.kind(given) in "fc"}
        if any(given.kind == "i" for given in strong):
            wider[np.dtype(np.uint32)] = _INT64
        variables = {
            name: wider.get(given, given) for (name, _, _), given in zip(operands, passed_as, strict=True)
        }
        if dtype is None:
            dtype = result_dtype(device, "expression", expression, variables, usual)
        self.dtype = dtype

        widest = max([dtype.itemsize, *(given.itemsize for _, role, given in operands if role == "array")])
        self.threads, rows, width = tuning.transform.threads, tuning.transform.rows(16), 16 // widest
        self.tile = self.threads * rows * width
        source = Source(dtype, *passed_as)
        source.expression("expression", expression, variables)
        source.types(Output=items.stored(dtype))
        source.constants(form=f"Form::{tuning.form}", threads=self.threads, rows=rows, width=width)
        widened = ", ".join(f"static_cast<{items.computed(v)}>(x{i})" for i, v in enumerate(passed_as))
        declared = ", ".join(f"T{i} x{i}" for i in range(len(variables)))
        types = "".join(f", class T{i}" for i in range(len(variables)))
        applied = f"convert<Output>(user_expression({widened}))"
        source.add(
            f"template <int = 0{types}> GPUABSTRACT_INLINE Output apply({declared}) {{ return {applied}; }}"
        )
        source.file("transform")
        passed = [_passed(f"x{i}", role, passed_as[i]) for i, (_, role, _) in enumerate(operands)]
        parameters, uses = "".join(f", {p}" for p, _ in passed), "".join(f", {use}" for _, use in passed)
        source.add(
            f"__global__ void __launch_bounds__(threads) elementwise(u64 n, void* out{parameters})"
            f" {{ transform(n, out{uses}); }}"
        )
        self.module = source.compile(device)
        self.transform = self.launcher("elementwise")


def _passed(name: str, role: Role, dtype: DType) -> tuple[str, str]:
    """The kernel's parameters for an operand, and the Array or Scalar that it makes of them."""
    stored, computed = items.stored(dtype), items.computed(dtype)
    if role == "array":
        return f"const void* {name}", f"Array<{stored}>({name})"
    if role == "single":
        return f"const void* {name}", f"Scalar<{stored}>{{Array<{stored}>({name})[0]}}"
    if dtype.kind == "c":
        part = items.stored(np.finfo(dtype).dtype)
        return f"{part} {name}_real, {part} {name}_imag", f"Scalar<{stored}>{{{{{name}_real, {name}_imag}}}}"
    return f"{computed} {name}", f"Scalar<{computed}>{{{name}}}"
