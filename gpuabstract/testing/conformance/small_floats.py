"""Reals of 16 and 8 bits in plain numpy, and kernels made from tables of expressions."""

import functools
from typing import NamedTuple

import numpy as np

from gpuabstract.testing.conformance.support import launch_over

MODES = {"rn": np.rint, "rz": np.trunc, "rd": np.floor, "ru": np.ceil}


class Format(NamedTuple):
    type: str
    name: str  # as functions' names have it
    width: int
    fraction: int
    infinity: int  # the bits after those of the largest number

    @property
    def sign(self):
        return 1 << self.width - 1

    @functools.cache  # noqa: B019
    def magnitudes(self):
        """The value of each pattern of bits up to infinity's, as if that were a number too."""
        exponent, fraction = np.divmod(np.arange(self.infinity + 1), 1 << self.fraction)
        bias = (1 << self.width - self.fraction - 2) - 1
        return np.ldexp(fraction / 2**self.fraction + (exponent > 0), np.maximum(exponent, 1) - bias)

    def values(self, bits):
        magnitudes = np.full(self.sign, np.nan)
        magnitudes[: self.infinity] = self.magnitudes()[:-1]
        magnitudes[self.infinity] = np.inf if self.infinity < self.sign - 1 else np.nan
        return np.where(bits & self.sign, -1, 1) * magnitudes[bits & self.sign - 1]

    def bits(self, values, mode="rn"):
        table, size, sign = self.magnitudes(), np.abs(values), np.where(np.signbit(values), -1, 1)
        low = np.minimum(np.searchsorted(table, size, "right"), self.infinity) - 1
        side = np.sign(size - (table[low] + table[low + 1]) / 2)
        position = np.where(size == table[low], low, low + 0.5 + side / 4)
        bits = np.where(np.isinf(size), self.infinity, np.abs(MODES[mode](sign * position)))
        return np.where(np.isnan(size), self.sign - 1, bits + (sign < 0) * self.sign).astype(np.int64)

    def near_ties(self, count, dtype):
        """Numbers of the format, the points half-way between them, and what `dtype` has next to both."""
        table, random = self.magnitudes(), np.random.default_rng(0)
        low = np.r_[0, self.infinity - 1, random.integers(0, self.infinity, count)]
        points = np.r_[table[low], (table[low] + table[low + 1]) / 2, np.inf].astype(dtype)
        near = np.r_[points, np.nextafter(points, dtype(0)), np.nextafter(points, dtype(np.inf))]
        return np.r_[near, -near, dtype(np.nan)]


HALF = Format("__half", "half", 16, 10, 0x7C00)
BFLOAT16 = Format("__nv_bfloat16", "bfloat16", 16, 7, 0x7F80)


def nudged(nearest, error):
    """Stands for `nearest + error` in rounding to a far smaller format."""
    is_misleading = (np.abs(error) > 0) & (nearest.view(np.int64) % 2 == 0)
    return np.where(is_misleading, np.nextafter(nearest, np.copysign(np.inf, error)), nearest)


def saturated(values, dtype):
    """The integers that a GPU makes of whole reals, widened to int64."""
    limits = np.iinfo(dtype)
    for_nan = -(2**63) if limits.bits == 64 else 0
    whole = [for_nan if x != x else int(min(max(x, limits.min), limits.max)) for x in values.tolist()]
    return np.array([x % 2**64 for x in whole], np.uint64).view(np.int64)


WORDS = """
#include <cuda_bf16.h>
template <class T> __device__ long long word(T x) { return x; }
__device__ long long word(float x) { return x == x ? __float_as_uint(x) : -1ll; }
__device__ long long word(__half x) { return __half_as_ushort(x); }
__device__ long long word(__nv_bfloat16 x) { return __bfloat16_as_ushort(x); }
__device__ long long word(__half2 v) { return word(v.x) | word(v.y) << 16; }
__device__ long long word(__nv_bfloat162 v) { return word(v.x) | word(v.y) << 16; }
"""


def float_word(values):
    return np.where(np.isnan(values), -1, values.astype(np.float32).view(np.uint32).astype(np.int64))


def table_kernel(name, parameters, setup, expressions):
    """Its thread i writes the bits of each expression to a column of `out`."""
    stores = "".join(f"    *out = word({expression}), out += count;\n" for expression in expressions)
    names = ", ".join(parameter.split()[-1] for parameter in parameters.split(","))
    # A function of its own takes half the time to compile.
    return f"""
__device__ __noinline__ void {name}_column(int i, int count, {parameters}, long long* out) {{
    {setup}
{stores}}}
extern "C" __global__ void {name}(int count, {parameters}, long long* out) {{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) {name}_column(i, count, {names}, out + i);
}}"""


def evaluated(stream, kernel, expressions, *inputs):
    """What a kernel of table_kernel gives for each expression."""
    out = stream.empty((len(expressions), len(inputs[0])), np.int64)
    launch_over(kernel, stream, len(inputs[0]), *map(stream.to_device, inputs), out)
    return dict(zip(expressions, stream.to_host(out), strict=True))


def assert_agree(actual, expected, inputs, slack=lambda expression: 0):
    """Names every expression that is wrong, with its first wrong case. `slack` is in last places."""
    faults = []
    for expression, wanted in expected.items():
        got, wanted = actual[expression], np.broadcast_to(wanted, len(inputs[0])).astype(np.int64)
        differences = np.abs(got.view(np.uint16).astype(int) - wanted.view(np.uint16))
        if len(wrong := np.flatnonzero(differences > slack(expression)) // 4):
            at = wrong[0]
            faults.append(f"{expression}: {got[at]:#x}, not {wanted[at]:#x}, of {[x[at] for x in inputs]}")
    assert not faults, "\n".join(faults)
