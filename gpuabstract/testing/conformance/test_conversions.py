"""Reals become integers as on an NVIDIA H100, also where C++ leaves the result open."""

import math

import numpy as np
import pytest

TARGETS = {
    "bool": np.bool,
    "signed char": np.int8,
    "unsigned char": np.uint8,
    "short": np.int16,
    "unsigned short": np.uint16,
    "int": np.int32,
    "unsigned": np.uint32,
    "long long": np.int64,
    "unsigned long long": np.uint64,
}
REALS = {"float": np.float32, "double": np.float64}
EDGES = [2.0**power + step for power in (7, 8, 15, 16, 31, 32) for step in (-0.5, 0, 1)]
LARGE = [2.0**31 - 128, 2.0**31 + 256, 3e9, 2.0**63 - 2.0**39, 2.0**63, 1e19, 2.0**64, 1e30]
VALUES = [sign * x for x in (0.0, 0.75, 1.0, 300.0, *EDGES, *LARGE, math.inf) for sign in (1, -1)]
VALUES += [math.nan, -math.nan]

SOURCE = """
__device__ __forceinline__ void convert(REAL x, unsigned long long* row) { CASTS }

extern "C" __global__ void loaded(const REAL* values, unsigned long long* out) {
    convert(values[threadIdx.x], out + threadIdx.x * COLUMNS);
}

// Apart, since the host backend compiles a kernel's body several times.
__device__ __noinline__ void convert_constants(unsigned long long* out) { CALLS }

extern "C" __global__ void folded(const REAL* values, unsigned long long* out) { convert_constants(out); }
"""


def converted(x, target):
    """Saturates, at no fewer than 32 bits. The narrower types keep the low bits of that."""
    if target is np.bool:
        return int(x != 0)
    limits = np.iinfo(target)
    bits = max(limits.bits, 32)
    if math.isnan(x):
        wide = 0 if bits == 32 and x.dtype == np.float32 else 1 << bits - 1
    else:
        low = -(1 << bits - 1) if limits.min else 0
        wide = int(min(max(float(x), low), low + (1 << bits) - 1))
    return (wide - limits.min) % (1 << limits.bits) + limits.min


def literal(x):
    sign = "-" if np.signbit(x) else ""
    if np.isfinite(x):
        return f"{sign}(REAL){abs(float(x))!r}"
    return f"{sign}__int_as_float({0x7FC00000 if np.isnan(x) else 0x7F800000})"


@pytest.fixture(
    scope="module", params=["float", pytest.param("double", marks=pytest.mark.gpu_needs("float64"))]
)
def real(request):
    return request.param


@pytest.fixture(scope="module")
def values(real):
    return np.array(VALUES, REALS[real])


@pytest.fixture(scope="module")
def module(gpu_device, real, values):
    casts = (f"row[{column}] = ({name})x;" for column, name in enumerate(TARGETS))
    calls = (f"convert({literal(x)}, out + {row} * COLUMNS);" for row, x in enumerate(values))
    source = SOURCE.replace("CASTS", "\n".join(casts)).replace("CALLS", "\n".join(calls))
    return gpu_device.compile(source, defines={"REAL": real, "COLUMNS": len(TARGETS)})


@pytest.mark.gpu_needs("compile")
@pytest.mark.parametrize("kernel", ["loaded", "folded"])
def test_casts_of_reals_to_integers(gpu_stream, module, values, kernel):
    out = gpu_stream.zeros((len(values), len(TARGETS)), np.uint64)
    threads = len(values) if kernel == "loaded" else 1
    module.kernel(kernel).launch(gpu_stream, 1, threads, gpu_stream.to_device(values), out)
    wrong = [
        f"({name}){x} gave {actual:#x}, not {expected:#x}"
        for x, row in zip(values, gpu_stream.to_host(out).tolist(), strict=True)
        for (name, target), actual in zip(TARGETS.items(), row, strict=True)
        if actual != (expected := converted(x, target) % (1 << 64))
    ]
    assert wrong == []
