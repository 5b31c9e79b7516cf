"""Whatever has one right answer, against exact arithmetic: the rounding modes, and the parts of a real."""

import itertools
import math
import operator
from fractions import Fraction

import numpy as np
import pytest

from gpuabstract.testing.conformance.expressions import assert_exact
from gpuabstract.testing.conformance.support import random_values

MODES = {"rn": round, "rz": math.trunc, "ru": math.ceil, "rd": math.floor}
INTEGERS = {"int": np.int32, "uint": np.uint32, "ll": np.int64, "ull": np.uint64}
ROWS = 48  # random ones, of each kind

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def rounded(exact, real, mode):
    """A Fraction that is not 0, as a float32 or a float64."""
    limits = np.finfo(real)
    exponent = exact.numerator.bit_length() - exact.denominator.bit_length()
    exponent -= abs(exact) < Fraction(2) ** exponent
    unit = Fraction(2) ** (max(exponent, limits.minexp) - limits.nmant)
    size = abs(MODES[mode](exact / unit) * unit)
    if size > Fraction(float(limits.max)):
        size = limits.max if mode in ("rz", "rd" if exact > 0 else "ru") else math.inf
    return -float(size) if exact < 0 else float(size)


def root(x):
    """Exact, or else strictly between the same two neighbours as the root, on a very fine grid."""
    scaled = x * 4**700
    whole = math.isqrt(int(scaled))
    return Fraction(2 * whole + (whole * whole != scaled), 2**701)


def arithmetic(function, ieee, operands, real):
    """By mode. `ieee` settles what has no exact value, and the sign of a zero."""
    columns = {mode: [] for mode in MODES}
    for row in zip(*operands, strict=True):
        try:
            exact = function(*(Fraction(float(x)) for x in row))
        except (ValueError, OverflowError, ZeroDivisionError):
            exact = None
        for mode, column in columns.items():
            column.append(rounded(exact, real, mode) if exact else ieee(mode == "rd", *row))
    return {mode: np.array(column, real) for mode, column in columns.items()}


def ieee_sum(down, a, b):
    return -(-a - b) if down else a + b


def ieee_fma(down, a, b, c):
    return c if np.isfinite([a, b]).all() and np.isinf(c) else ieee_sum(down, a * b, c)


def operands(real, rows):
    limits = np.finfo(real)
    edges = [0, -0.0, 1, -3, 0.5, 2.5, limits.max, -limits.tiny, limits.smallest_subnormal, np.inf, np.nan]
    pairs = np.array(list(itertools.product(edges, edges)), real).T
    anywhere = random_values((3, rows), f"u{limits.bits // 8}").view(real)
    random = np.random.default_rng(0)
    near = real(random.normal(size=(3, rows)) * 2.0 ** random.integers(-30, 70, (3, rows)))
    cancelling = [near[0], near[1], -near[0] * near[1]]
    tiny = near * real([[limits.tiny], [2.0**-60], [limits.smallest_subnormal]])
    special = [[*pairs, -pairs[0]], [*pairs, pairs[1]]]
    return np.concatenate([*special, anywhere, near, cancelling, tiny], axis=1)


def to_integer(x, function, integer):
    """NVIDIA's GPUs saturate, and make a NaN 0 if both types have 32 bits."""
    limits = np.iinfo(integer)
    if math.isnan(x):
        return 0 if limits.bits == 8 * x.itemsize == 32 else limits.min or 1 << limits.bits - 1
    return min(max(float(x) if math.isinf(x) else function(float(x)), limits.min), limits.max)


def half_away(x):
    return int(math.copysign(math.floor(abs(Fraction(x)) + Fraction(1, 2)), x))


def rounding_table(real, rows=ROWS):
    a, b, c = operands(real, rows)
    p, f, name = ("__f", "f", "float") if real is np.float32 else ("__d", "", "double")
    inputs = {"a": a, "b": b, "c": c}
    table = {}
    for text, function, ieee, arguments in [
        (p + "add_{}(a, b)", operator.add, ieee_sum, (a, b)),
        (p + "sub_{}(a, b)", operator.sub, lambda down, a, b: ieee_sum(down, a, -b), (a, b)),
        (p + "mul_{}(a, b)", operator.mul, lambda _, a, b: a * b, (a, b)),
        (p + "div_{}(a, b)", operator.truediv, lambda _, a, b: a / b, (a, b)),
        (p + "rcp_{}(a)", lambda a: 1 / a, lambda _, a: 1 / a, (a,)),
        (p + "sqrt_{}(a)", root, lambda _, a: np.sqrt(a), (a,)),
        ("__fma" + f + "_{}(a, b, c)", lambda a, b, c: a * b + c, ieee_fma, (a, b, c)),
    ]:
        table |= {text.format(m): x for m, x in arithmetic(function, ieee, arguments, real).items()}
    table[f"{p}add_rn(a * b, c)"] = table[f"{p}mul_rn(a, b) + c"] = a * b + c
    if f:
        table["__frsqrt_rn(a)"] = arithmetic(lambda a: 1 / root(a), lambda _, a: 1 / np.sqrt(a), (a,), real)[
            "rn"
        ]
    else:
        narrowed = arithmetic(lambda a: a, lambda _, a: a, (a,), np.float32)
        table |= {f"__double2float_{mode}(a)": values for mode, values in narrowed.items()}

    for short, integer in INTEGERS.items():
        limits = np.iinfo(integer)
        whole = random_values(len(a), integer) >> (np.arange(len(a)) % limits.bits).astype(integer)
        whole[:3] = limits.min, limits.max, limits.max - 1
        inputs[f"{short}_"] = whole
        for mode, function in MODES.items():
            table[f"__{name}2{short}_{mode}(a)"] = integer([to_integer(x, function, integer) for x in a])
            if f or limits.bits == 64 or mode == "rn":
                values = [x and rounded(Fraction(x), real, mode) for x in whole.tolist()]
                table[f"__{short}2{name}_{mode}({short}_)"] = real(values)
    for function, rounding in {
        "lrint": round,
        "llrint": round,
        "lround": half_away,
        "llround": half_away,
    }.items():
        table[f"{function}{f}(a)"] = np.int64([to_integer(x, rounding, np.int64) for x in a])
    return table, inputs


def parts_table(real, rows=ROWS):
    a, b, _ = operands(real, rows)
    n = np.int32(np.random.default_rng(0).normal(size=len(a)) * np.finfo(real).maxexp / 2)
    f, is_usual, both_zero = "f" * (real is np.float32), np.isfinite(a) & (a != 0), (a == 0) & (b == 0)
    exponent = np.where(is_usual, np.frexp(a)[1], 0)
    rest, quotient = np.where(np.isfinite(a) & np.isinf(b), a, np.nan), np.zeros(len(a), np.int32)
    for row in np.flatnonzero(np.isfinite(a) & np.isfinite(b) & (b != 0)):
        whole = round(Fraction(float(a[row])) / Fraction(float(b[row])))
        rest[row], quotient[row] = math.remainder(a[row], b[row]), abs(whole) % 8 * (1 if whole > 0 else -1)
    calls = {
        **{f"{name}(a)": getattr(np, name)(a) for name in ("fabs", "ceil", "floor", "trunc", "rint", "sqrt")},
        "nearbyint(a)": np.rint(a),
        "round(a)": np.copysign(np.trunc(a) + (abs(a - np.trunc(a)) >= 0.5) * np.sign(a), a),
        "fmin(a, b)": np.where(both_zero, -(-a - b), np.fmin(a, b)),
        "fmax(a, b)": np.where(both_zero, a + b, np.fmax(a, b)),
        "fdim(a, b)": np.where(a <= b, 0, a - b),
        "fmod(a, b)": np.fmod(a, b),
        "copysign(a, n)": np.copysign(a, real(n)),
        "nextafter(a, b)": np.where(a == b, b, np.nextafter(a, b)),
        **dict.fromkeys(("remainder(a, b)", "remquo(a, b, &i)"), rest),
        **dict.fromkeys(("ldexp(a, n)", "scalbn(a, n)", "scalbln(a, n)"), np.ldexp(a, n)),
        "scalbln(a, n * (1L << 32))": np.ldexp(a, np.sign(n) * 9999),
        "frexp(a, &i)": np.frexp(a)[0],
        "modf(a, &r)": np.modf(a)[0],
        "logb(a)": np.where(is_usual, real(exponent - 1), np.log(abs(a))),
        "ilogb(a)": np.where(is_usual, exponent - 1, np.where(np.isinf(a), 2**31 - 1, -(2**31))).astype("i4"),
    }
    table = {text.replace("(", f + "(", 1): values for text, values in calls.items()}
    table |= {"min(a, b)": calls["fmin(a, b)"], "max(a, b)": calls["fmax(a, b)"], "abs(a)": abs(a)}
    table |= {"frexp(a, &i), i": exponent, "modf(a, &r), r": np.modf(a)[1]}
    table["isnan(remquo(a, b, &i)) ? 0 : i % 8"] = quotient
    table["int(isnormal(a))"] = np.int32(is_usual & (abs(a) >= np.finfo(real).tiny))
    return table, {"a": a, "b": b, "n": n}, "int i; auto r = a;"


@pytest.mark.parametrize("real", [np.float32, np.float64])
def test_every_mode_rounds_correctly(gpu_stream, real):
    assert_exact(gpu_stream, *rounding_table(real))


@pytest.mark.parametrize("real", [np.float32, np.float64])
def test_the_exact_functions_are_exact(gpu_stream, real):
    assert_exact(gpu_stream, *parts_table(real))
