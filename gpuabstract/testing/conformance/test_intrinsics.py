"""The intrinsics on integers and packed integers, loads and stores with hints, and C++'s overloads."""

import itertools
import operator

import numpy as np
import pytest

import gpuabstract as gpu
from gpuabstract.testing.conformance.expressions import assert_exact
from gpuabstract.testing.conformance.support import assert_holds, random_values

EDGES = np.uint32([0, 1, 0xFFFFFFFF, 0x80000000, 0x7FFFFFFF, 0x80807F7F, 0x7F808001, 0x80008000])
A, B, C = np.concatenate(
    [np.transpose(list(itertools.product(EDGES, repeat=3))), random_values((3, 256))], 1
).copy()
INPUTS = {"a": A, "b": B, "c": C}
EXTREMES = {"min": np.minimum, "max": np.maximum}


def parts(words, sign, count):
    return np.int64(words.view(f"{'i' if sign == 's' else 'u'}{4 // count}")).reshape(-1, count)


def packed(values):
    return values.astype(f"u{4 // values.shape[1]}").view(np.uint32).ravel()


def clamped(values, sign):
    size = 2 ** (32 // values.shape[1])
    lowest = -size // 2 if sign == "s" else 0
    return values.clip(lowest, lowest + size - 1)


def simd_table():
    table = {}
    for n, sign in itertools.product((2, 4), "su"):
        a, b = parts(A, sign, n), parts(B, sign, n)
        binary = {
            f"add{sign}s": clamped(a + b, sign),
            f"sub{sign}s": clamped(a - b, sign),
            f"avg{sign}": np.sign(a + b) * ((abs(a + b) + 1) // 2),
            f"absdiff{sign}": abs(a - b),
            **{name + sign: pick(a, b) for name, pick in EXTREMES.items()},
            **({"add": a + b, "sub": a - b, "haddu": (a + b) // 2} if sign == "u" else {}),
        }
        for relation in ("eq", "ne", *(name + sign for name in ("lt", "le", "gt", "ge"))):
            holds = np.int64(getattr(operator, relation[:2])(a, b))
            binary |= {f"set{relation}": holds, f"cmp{relation}": -holds}
        table |= {f"__v{name}{n}(a, b)": packed(values) for name, values in binary.items()}
        table[f"__vsad{sign}{n}(a, b)"] = np.uint32(abs(a - b).sum(1))
        for name, values in {"neg": -a, "abs": abs(a)}.items() if sign == "s" else ():
            table |= {f"__v{name}{n}(a)": packed(values), f"__v{name}ss{n}(a)": packed(clamped(values, "s"))}
    return table


def extremes_table():
    table = {}
    for (name, pick), sign, n in itertools.product(EXTREMES.items(), "su", (1, 2)):
        kind = sign + ("32" if n == 1 else "16x2")
        a, b, c = (parts(words, sign, n) for words in (A, B, C))
        three = {f"{name}3": pick(pick(a, b), c), f"add{name}": pick(parts(packed(a + b), sign, n), c)}
        table |= {f"__vi{stem}_{kind}(a, b, c)": packed(values) for stem, values in three.items()}
        if sign == "s":
            table |= {f"__vi{stem}_{kind}_relu(a, b, c)": packed(x.clip(0)) for stem, x in three.items()}
            table[f"__vi{name}_{kind}_relu(a, b)"] = packed(pick(a, b).clip(0))
        call = f"__vib{name}_{kind}(a, b, {'&high, ' * (n - 1)}&low)"
        table[call] = packed(pick(a, b))
        for flag, is_first in zip(("low", "high"), (pick(a, b) == a).T, strict=False):
            table[f"{call}, int({flag})"] = np.int32(is_first)
    return table


def nth_set_bit(mask, base, offset):
    places = range(base, 32) if offset > 0 else range(base, -1, -1) if offset else [base]
    found = [place for place in places if mask >> place & 1][max(abs(offset) - 1, 0) :]
    return found[0] if found else -1


def integer_table():
    rows = list(zip(A.tolist(), B.tolist(), C.tolist(), strict=True))
    by_row = {
        "__fns(a, b % 32, int(c % 19) - 9)": lambda a, b, c: nth_set_bit(a, b % 32, c % 19 - 9),
        "__funnelshift_l(a, b, c)": lambda a, b, c: (b << 32 | a) << c % 32 >> 32,
        "__funnelshift_r(a, b, c)": lambda a, b, c: (b << 32 | a) >> c % 32,
        "__funnelshift_lc(a, b, c % 50)": lambda a, b, c: (b << 32 | a) << min(c % 50, 32) >> 32,
        "__funnelshift_rc(a, b, c % 50)": lambda a, b, c: (b << 32 | a) >> min(c % 50, 32),
        "__byte_perm(a, b, c)": lambda a, b, c: sum(
            ((b << 32 | a) >> 8 * (c >> 4 * i & 7) & 255) << 8 * i for i in range(4)
        ),
        "__umul24(a, b)": lambda a, b, c: a % 2**24 * (b % 2**24),
        "__mul24(a, b)": lambda a, b, c: ((a + 2**23) % 2**24 - 2**23) * ((b + 2**23) % 2**24 - 2**23),
    }
    table = {text: np.uint32([function(*row) % 2**32 for row in rows]) for text, function in by_row.items()}
    table["__nv_bswap16(a)"] = A.astype(np.uint16).byteswap()
    table["__nv_bswap32(a)"] = A.byteswap()
    table["__nv_bswap64(a * 1ull * b)"] = (np.uint64(A) * B).byteswap()
    for sign, u, cast in (("s", "", "int"), ("u", "u", "unsigned")):
        a, b = parts(A, sign, 1), parts(B, sign, 1)
        table[f"__{u}hadd({cast}(a), {cast}(b))"] = packed((a + b) >> 1)
        table[f"__{u}rhadd(a, b)"] = packed((a + b + 1) >> 1)
        table[f"__{u}sad(a, b, c)"] = packed(abs(a - b)) + C
        for name, n, start in (("__dp4a", 4, 0), ("__dp2a_lo", 2, 0), ("__dp2a_hi", 2, 2)):
            dot = (parts(A, sign, n) * parts(B, sign, 4)[:, start : start + n]).sum(1).astype(np.uint32) + C
            first = f"make_{u}char4(a, a >> 8, a >> 16, a >> 24)" if n == 4 else f"make_{u}short2(a, a >> 16)"
            table[f"{name}({cast}(a), {cast}(b), {cast}(c))"] = dot
            table[f"{name}({first}, make_{u}char4(b, b >> 8, b >> 16, b >> 24), {cast}(c))"] = dot
    return table


def test_intrinsics_on_integers(gpu_stream):
    assert_exact(gpu_stream, simd_table() | extremes_table() | integer_table(), INPUTS, "bool high, low;")


def test_hinted_loads_and_stores_move_every_kind_of_type(gpu_stream, kernels):
    data = random_values((7, 6, 16), np.uint8)
    out = gpu_stream.zeros(data.shape, np.uint8)
    kernels("math_library").kernel("move_with_hints").launch(
        gpu_stream, 1, 1, gpu_stream.to_device(data), out
    )
    sizes = np.reshape([1, 2, 4, 4, 8, 16, 16], (7, 1, 1))
    assert_holds(gpu_stream, out, np.where(np.arange(16) < sizes, data, 0))


def test_overloads_resolve_beside_the_users_own(gpu_stream, kernels):
    out = gpu_stream.zeros(8, np.float32)
    kernels("math_library").kernel("use_overloads").launch(gpu_stream, 1, 1, 3.0, -2, out)
    np.testing.assert_allclose(gpu_stream.to_host(out), [1 / 9, 2, 2.5, 102, 5, 7, 13, np.pi], 1e-6)


@pytest.mark.parametrize("call", ["min(1.f, 1) + abs(1u)", "__ldg((const float3*)out).x"])
def test_what_nvcc_refuses_is_refused(gpu_device, kernels, call):
    kernels("math_library")  # skips where there is no compiler
    with pytest.raises(gpu.CompileError) as raised:
        gpu_device.compile(f"__global__ void refused(float* out) {{ *out = {call}; }}")
    errors = [line for line in raised.value.log.splitlines() if "error" in line]
    assert all(any(name in line for line in errors) for name in ("min", "abs", "__ldg") if name in call)
