"""cuda_fp8.h, to the bit."""

import numpy as np
import pytest

from gpuabstract.testing.conformance.conftest import require
from gpuabstract.testing.conformance.small_floats import (
    BFLOAT16,
    HALF,
    WORDS,
    Format,
    assert_agree,
    evaluated,
    float_word,
    saturated,
    table_kernel,
)

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")  # numpy's, of infinities and NaNs

FORMATS = Format("__nv_fp8_e4m3", "e4m3", 8, 3, 0x7F), Format("__nv_fp8_e5m2", "e5m2", 8, 2, 0x7C)
SETUP = """
const float f = reals[i];
const __half h = f;
const __nv_bfloat16 b = f;
"""
STORED = """
#include <cuda_fp8.h>
template <class T> __device__ T stored(unsigned bits) {
    T x;
    x.__x = bits;
    return x;
}
"""


def conversions(form, reals):
    def finite(values):
        largest = form.magnitudes()[-2]
        return form.bits(np.clip(values, -largest, largest))

    one, two, four = (f"__nv_fp8{count}_{form.name}" for count in ("", "x2", "x4"))
    f, h, b = reals, HALF.values(HALF.bits(reals)), BFLOAT16.values(BFLOAT16.bits(reals))
    index = np.arange(len(reals))
    x, three = form.values(index % 256), int(form.bits(np.array(3.0)))
    return {
        f"{one}(f).__x": finite(f),
        f"{one}(h).__x": finite(h),
        f"{one}(b).__x": finite(b),
        f"{one}(i - 600).__x": finite(index - 600.0),
        f"__nv_cvt_float_to_fp8(f, __NV_NOSAT, __NV_{form.name.upper()})": form.bits(f),
        f"{two}(make_float2(3, f)).__x": three | finite(f) << 8,
        f"{two}(__half2(h, 3)).__x": finite(h) | three << 8,
        f"{four}(make_float4(0, 3, 0, f)).__x": three << 8 | finite(f) << 24,
        f"{four}(__nv_bfloat162(3, 0), __nv_bfloat162(b, 0)).__x": three | finite(b) << 16,
        f"float(stored<{one}>(i))": float_word(x),
        f"__half(stored<{one}>(i))": HALF.bits(x),
        f"__nv_bfloat16(stored<{one}>(i))": BFLOAT16.bits(x),
        f"int(stored<{one}>(i))": saturated(np.trunc(x), np.int32),
        f"(unsigned char)stored<{one}>(i)": saturated(np.trunc(x), np.uint8),
        f"bool(stored<{one}>(i))": x != 0,
        f"float2(stored<{two}>(i << 8)).y": float_word(x),
        f"__half2(stored<{two}>(i)).x": HALF.bits(x),
        f"float4(stored<{four}>(i << 16)).z": float_word(x),
    }


def test_conversions(gpu_device, gpu_stream):
    require(gpu_device, "compile")
    reals = np.concatenate([form.near_ties(400, np.float32) for form in FORMATS])
    expected = {key: bits for form in FORMATS for key, bits in conversions(form, reals.astype(float)).items()}
    module = gpu_device.compile(
        WORDS + STORED + table_kernel("convert", "const float* reals", SETUP, expected)
    )
    assert_agree(evaluated(gpu_stream, module.kernel("convert"), expected, reals), expected, [reals])
