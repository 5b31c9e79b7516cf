"""cuda_fp16.h and cuda_bf16.h, to the bit. In the tables, @ is the format's name and H its type."""

import functools
import itertools
import operator

import numpy as np
import pytest

from gpuabstract.testing.conformance.conftest import require
from gpuabstract.testing.conformance.small_floats import (
    BFLOAT16,
    HALF,
    MODES,
    WORDS,
    assert_agree,
    evaluated,
    float_word,
    nudged,
    saturated,
    table_kernel,
)
from gpuabstract.testing.conformance.support import KERNELS, assert_holds, random_values

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")  # numpy's, of infinities and NaNs

INTEGERS = {"short": "i2", "ushort": "u2", "int": "i4", "uint": "u4", "ll": "i8", "ull": "u8"}
C_TYPES = {"char": "i1", "short": "i2", "int": "i4", "long": "i8", "long long": "i8"}
ORDERED = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}
MATHS = {
    **{name: getattr(np, name) for name in ("sqrt", "sin", "cos", "exp", "exp2", "log", "log2", "log10")},
    **{"rcp": np.reciprocal, "rsqrt": lambda x: 1 / np.sqrt(x), "exp10": lambda x: 10**x, "tanh": np.tanh},
}


def fma(a, b, c):
    product = a * b
    total = product + c
    added = total - product
    return nudged(total, (product - (total - added)) + (c - added))


def sat(x):
    return np.where(x > 0, np.minimum(x, 1), 0)


def greater(a, b):
    return np.where(a == b, np.where(np.signbit(a), b, a), np.fmax(a, b))


def with_nan(a, b, result):
    return np.where(np.isnan(a) | np.isnan(b), np.nan, result)


def arithmetic(a, b, c):
    """The exact results of what works on pairs too, whose names have a 2 at the #."""
    table = {"__hneg#(a)": -a, "__habs#(a)": abs(a), "-a": -a, "__h#div(a, b)": a / b, "a / b": a / b}
    for name, sign, exact in (("add", "+", a + b), ("sub", "-", a - b), ("mul", "*", a * b)):
        table |= dict.fromkeys((f"__h{name}#(a, b)", f"__h{name}#_rn(a, b)", f"a {sign} b"), exact)
        table |= {f"__h{name}#_sat(a, b)": sat(exact), f"(t = a, t {sign}= b)": exact}
    for name, exact in (("max", greater(a, b)), ("min", -greater(-a, -b))):
        table |= {f"__h{name}#(a, b)": exact, f"__h{name}#_nan(a, b)": with_nan(a, b, exact)}
    fused = fma(a, b, c)
    table |= {"__hfma#(a, b, c)": fused, "__hfma#_sat(a, b, c)": sat(fused)}
    table |= {"__hfma#_relu(a, b, c)": np.where(fused <= 0, 0, fused)}
    table |= {"(t = a, ++t)": a + 1, "(t = a, t--, t)": a - 1, "(t = __habs#(a), t++)": abs(a)}
    table |= {f"h#{name}(a)": getattr(np, name)(a) for name in ("ceil", "floor", "trunc", "rint")}
    return table | {f"h#{name}(a)": function(a) for name, function in MATHS.items()}


def comparisons(a, b):
    is_unordered = np.isnan(a) | np.isnan(b)
    table = {name: compare(a, b) & ~is_unordered for name, compare in ORDERED.items()}
    return table | {f"{name}u": result | is_unordered for name, result in table.items()}


def of_singles(form, bits, *others):
    a, b, c = map(form.values, (bits, *others))
    table = {key.replace("#", ""): form.bits(exact) for key, exact in arithmetic(a, b, c).items()}
    table |= {f"__h{name}(a, b)": result for name, result in comparisons(a, b).items()}
    table |= {"a == b": a == b, "a != b": a != b, "a < b": a < b, "a <= b": a <= b, "a > b": a > b}
    table |= {"a >= b": a >= b, "__hisnan(a)": np.isnan(a), "bool(a)": a != 0}
    table |= {"__hisinf(a)": np.where(np.isinf(a), np.sign(a), 0), "__@_as_short(a)": bits.view(np.int16)}
    table |= {"__@2float(a)": float_word(a), "float(a)": float_word(a)}
    table |= {"__half(a)": HALF.bits(a)} if form is BFLOAT16 else {"__nv_bfloat16(a)": BFLOAT16.bits(a)}
    for (name, dtype), (mode, whole) in itertools.product(INTEGERS.items(), MODES.items()):
        table[f"__@2{name}_{mode}(a)"] = saturated(whole(a), dtype)
    for name, dtype in C_TYPES.items():
        table[f"(signed {name})a"] = saturated(np.trunc(a), dtype)
        table[f"(unsigned {name})a"] = saturated(np.trunc(a), dtype.replace("i", "u"))
    return table | {"__@2char_rz(a)": table["(signed char)a"], "__@2uchar_rz(a)": table["(unsigned char)a"]}


def of_pairs(form, x, y, z):
    """The pairs a, b and c are (x, y), (y, z) and (z, x)."""

    def pair(low, high):
        return low.astype(np.int64) | high.astype(np.int64) << 16

    def rounded(low, high):
        return pair(form.bits(low), form.bits(high))

    p, q, r = map(form.values, (x, y, z))
    lows, highs = arithmetic(p, q, r), arithmetic(q, r, p)
    table = {key.replace("#", "2"): rounded(lows[key], highs[key]) for key in lows}
    lows, highs = comparisons(p, q), comparisons(q, r)
    for name in lows:
        table[f"__h{name}2(a, b)"] = rounded(lows[name] * 1.0, highs[name] * 1.0)
        table[f"__h{name}2_mask(a, b)"] = pair(lows[name] * 0xFFFF, highs[name] * 0xFFFF)
        table[f"__hb{name}2(a, b)"] = lows[name] & highs[name]
    for sign, name in {"==": "eq", "!=": "neu", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}.items():
        table[f"a {sign} b"] = table[f"__hb{name}2(a, b)"]
    real, imaginary = (form.values(form.bits(part)) for part in (fma(p, q, r), fma(p, r, p)))
    return table | {
        "__hcmadd(a, b, c)": rounded(fma(-q, r, real), fma(q, q, imaginary)),
        "__hisnan2(a)": rounded(np.isnan(p) * 1.0, np.isnan(q) * 1.0),
        **{"__low2@(a)": x, "__high2@(a)": y, "__low2@2(a)": pair(x, x), "__high2@2(a)": pair(y, y)},
        **{"__lows2@2(a, c)": pair(x, z), "__highs2@2(a, b)": pair(y, z), "__@2@2(c.x)": pair(z, z)},
        **{"__lowhigh2highlow(a)": pair(y, x), "make_@2(a.x, c.x)": pair(x, z)},
        **{"__low2float(a)": float_word(p), "__high2float(a)": float_word(q)},
        "__float22@2_rn(__@22float2(a))": rounded(p, q),
        "__floats2@2_rn(__low2float(c), 2.5f)": rounded(r, np.array([2.5])),
        "__float2@2_rn(__low2float(c))": rounded(r, r),
    }


def of_wider(form, reals, integers):
    nearest = form.bits(reals.astype(float))
    table = {f"__float2@_{mode}(f)": form.bits(reals.astype(float), mode) for mode in MODES}
    table |= dict.fromkeys(("__float2@(f)", "H(f)", "t = f"), nearest)
    for (name, dtype), mode in itertools.product(INTEGERS.items(), MODES):
        whole = integers.astype(dtype).tolist()
        exact = nudged(np.array(whole, float), np.array([n - int(float(n)) for n in whole], float))
        table[f"__{name}2@_{mode}(n)"] = form.bits(exact, mode)
    spelt = {"short": "short", "int": "int", "long": "ll", "long long": "ll"}
    for (kind, name), (sign, u) in itertools.product(spelt.items(), [("signed", ""), ("unsigned", "u")]):
        table[f"H(({sign} {kind})n)"] = table[f"__{u}{name}2@_rn(n)"]
    return table | {"t = n": table["__ll2@_rn(n)"]}


def operands(form):
    """Every three of some special values, sums that cancel or tie, and random bits."""
    one = int(form.bits(np.array(1.0)))
    special = [0, 1, one, one + 1, form.infinity - 1, form.infinity, form.infinity + 1]
    special = [*special, *(bits | form.sign for bits in special)]
    triples = np.array(list(itertools.product(special, repeat=3))).T
    random = random_values((3, 3000), np.uint16)
    random[:, :1000] = random[:, :1000] % (8 << form.fraction) + one - (3 << form.fraction)
    random[2, :500] |= form.sign
    # 1.5 times an odd number is a tie, which the least of addends decides.
    random[0, 1000:1200], random[1, 1000:1200] = form.bits(np.array(1.5)), random[1, :200] | 1
    random[2, 1000:1200] &= form.sign | 1
    return list(np.c_[triples, random].astype(np.uint16))


def wider(form):
    reals = form.near_ties(100, np.float32)
    ties = [
        (2 ** (form.fraction + 1) + odd) << shift for odd in (1, 3) for shift in range(62 - form.fraction)
    ]
    near = [sign * (tie + step) for tie in ties for step in (-1, 0, 1) for sign in (1, -1)]
    integers = np.r_[np.int64([0, -1, 2**63 - 1, -(2**63), *near]), random_values(len(reals), np.int64)]
    return reals, integers[: len(reals)]


LOAD = "H x = __ushort_as_@(xs[i]), y = __ushort_as_@(ys[i]), z = __ushort_as_@(zs[i]);"
THREE = "const unsigned short* xs, const unsigned short* ys, const unsigned short* zs"
GROUPS = {
    "singles": (operands, of_singles, THREE, LOAD + "H a = x, b = y, c = z, t;"),
    "pairs": (operands, of_pairs, THREE, LOAD + "H2 a(x, y), b(y, z), c = __halves2@2(z, x), t;"),
    "wider": (
        wider,
        of_wider,
        "const float* fs, const long long* ns",
        "auto f = fs[i]; auto n = ns[i]; H t;",
    ),
}


@functools.cache
def case(form, group):
    """The inputs, the expected results and the kernel's source."""
    make_inputs, tabulate, parameters, setup = GROUPS[group]
    inputs = make_inputs(form)
    expected = tabulate(form, *inputs)
    source = table_kernel(f"{group}_@", parameters, setup, expected)
    return inputs, expected, source.replace("@", form.name).replace("H", form.type)


def slack(expression):
    """NVIDIA's division and maths are within one place, but not always the nearest."""
    return any(name in expression for name in (*MATHS, "div", "/"))


@pytest.fixture(scope="module")
def tables(gpu_device):
    require(gpu_device, "compile")
    sources = [case(form, group)[2] for form in (HALF, BFLOAT16) for group in GROUPS]
    return gpu_device.compile(WORDS + "".join(sources))


@pytest.fixture(params=[HALF, BFLOAT16], ids=lambda form: form.name)
def form(request):
    return request.param


@pytest.mark.parametrize("group", GROUPS)
def test_functions_and_operators(gpu_stream, tables, form, group):
    inputs, expected, _ = case(form, group)
    actual = evaluated(gpu_stream, tables.kernel(f"{group}_{form.name}"), expected, *inputs)
    assert_agree(actual, expected, inputs, slack)


def test_a_double_is_rounded_once(gpu_device, gpu_stream):
    require(gpu_device, "compile", "float64")
    reals = np.r_[HALF.near_ties(50, np.float64), BFLOAT16.near_ties(50, np.float64), 1e300, -1e-300]
    nans = np.array([0x7FF8 << 48, 0xFFF8 << 48, 0x7FF54321 << 32, 0xFFF << 52 | 1], np.uint64)
    reals = np.r_[reals[~np.isnan(reals)], nans.view(np.float64)]
    kept = {"half": [0x7E00, 0xFE00, 0x7F50, 0xFE00], "bfloat16": [0x7FC0, 0xFFC0, 0x7FEA, 0xFFC0]}
    expected = {
        expression: np.r_[form.bits(reals[: -len(nans)]), kept[form.name]]
        for form in (HALF, BFLOAT16)
        for expression in (f"__double2{form.name}(x[i])", f"{form.type}(x[i])")
    }
    module = gpu_device.compile(WORDS + table_kernel("narrow", "const double* x", "", expected))
    assert_agree(evaluated(gpu_stream, module.kernel("narrow"), expected, reals), expected, [reals])


def test_constants(gpu_stream, kernels, form):
    out = gpu_stream.empty(7, np.uint16)
    kernels("float16").kernel(f"constants_{form.name}").launch(gpu_stream, 1, 1, out)
    least, largest = form.magnitudes()[[1, -2]]
    assert_holds(gpu_stream, out, form.bits(np.array([0.0, -0.0, least, 1, largest, np.inf, np.nan])))


def test_atomic_sums_beside_each_other(gpu_stream, kernels, form):
    sums, seen = gpu_stream.zeros(8, np.uint16), gpu_stream.empty(256, np.float32)
    kernels("float16").kernel(f"sums_{form.name}").launch(gpu_stream, 16, 16, sums, seen)
    assert form.values(gpu_stream.to_host(sums)).tolist() == [64, 64, 64, 64, 256, -512, 0, 0]
    assert (np.arange(64) == np.sort(gpu_stream.to_host(seen).reshape(64, 4), axis=0).T).all()


def test_shuffles_loads_and_stores_keep_every_bit(gpu_stream, kernels, form):
    words = random_values(32) | np.uint32([form.infinity * 0x10001, 0] * 16)  # NaNs with payloads
    singles, pairs = gpu_stream.zeros((10, 32), np.uint16), gpu_stream.zeros((10, 32), np.uint32)
    kernel = kernels("float16").kernel(f"moves_{form.name}")
    kernel.launch(gpu_stream, 1, 32, gpu_stream.to_device(words), singles, pairs)
    lane = np.arange(32)
    sources = [lane // 8 * 8 + 3, np.where(lane < 2, lane, lane - 2), np.minimum(lane + 1, 31), lane ^ 5]
    expected = words[np.array([*sources, *[lane] * 6])]
    assert_holds(gpu_stream, pairs, expected)
    assert_holds(gpu_stream, singles, expected.astype(np.uint16))


def test_a_program_can_have_operators_and_aliases_of_its_own(gpu_device, gpu_stream):
    require(gpu_device, "compile")
    module = gpu_device.compile(KERNELS / "float16_bare.cu")
    out = gpu_stream.empty(4, np.int32)
    module.kernel("own").launch(gpu_stream, 1, 1, out)
    assert_holds(gpu_stream, out, [1, 2, 3, 4])


def test_bfloat16_arguments(gpu_stream, kernels):
    bfloat16 = pytest.importorskip("ml_dtypes").bfloat16
    x = np.linspace(-3, 3, 32).astype(bfloat16)
    buffers = gpu_stream.to_device(x), gpu_stream.zeros(32, bfloat16), gpu_stream.empty(32, bfloat16)
    gpu_stream.fill(buffers[2], 0.3)
    for buffer, start in zip(buffers, (x, 0, 0.3), strict=True):
        kernels("float16").kernel("add").launch(gpu_stream, 1, 32, 0.1, buffer)
        result = gpu_stream.to_host(buffer)
        assert result.dtype == bfloat16
        assert (result == np.full(32, start, bfloat16) + bfloat16(0.1)).all()
