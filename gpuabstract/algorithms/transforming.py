"""Elementwise expressions."""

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
    shape: tuple[int, ...] = ()
    for name, value in operands.items():
        if type(value) in _WEAK:
            described.append((name, "weak", _WEAK[type(value)]))
        elif isinstance(value, int):
            wide = _INT64 if value < 1 << 63 else _UINT64
            described.append((name, "weak", _INT32 if -(1 << 31) <= value < 1 << 31 else wide))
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
        variables = {
            name: precise.get(given.kind, given) if role == "weak" else given
            for name, role, given in operands
        }
        if dtype is None:
            dtype = result_dtype(device, "expression", expression, variables, usual)
        self.dtype = dtype

        widest = max([dtype.itemsize, *(given.itemsize for _, role, given in operands if role == "array")])
        self.threads, rows, width = tuning.transform.threads, tuning.transform.rows(16), 16 // widest
        self.tile = self.threads * rows * width
        source = Source(dtype, *variables.values())
        source.expression("expression", expression, variables)
        source.types(Output=items.stored(dtype))
        source.constants(form=f"Form::{tuning.form}", threads=self.threads, rows=rows, width=width)
        widened = ", ".join(
            f"static_cast<{items.computed(v)}>(x{i})" for i, v in enumerate(variables.values())
        )
        declared = ", ".join(f"T{i} x{i}" for i in range(len(variables)))
        types = "".join(f", class T{i}" for i in range(len(variables)))
        applied = f"convert<Output>(user_expression({widened}))"
        source.add(
            f"template <int = 0{types}> GPUABSTRACT_INLINE Output apply({declared}) {{ return {applied}; }}"
        )
        source.file("transform")
        passed = [_passed(f"x{i}", role, variables[name]) for i, (name, role, _) in enumerate(operands)]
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
