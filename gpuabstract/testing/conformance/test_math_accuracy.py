"""The maths functions, against correctly rounded values, within the bounds that NVIDIA publishes."""

import numpy as np
import pytest

from gpuabstract.testing.conformance.expressions import Results
from gpuabstract.testing.conformance.support import KERNELS

REFERENCES = KERNELS / "math_references.npz"  # made by tests/math_references.py


def bounds(text):
    return {name: (int(single), int(double)) for name, single, double in map(str.split, text.split(";"))}


# In units of the last place, for float and for double. Where NVIDIA gives none for jn and yn, it is ynf's.
BOUNDS = bounds("""
    sin(x) 2 2; cos(x) 2 2; tan(x) 4 2; sinpi(x) 1 2; cospi(x) 1 2; sinh(x) 3 2; cosh(x) 2 1; tanh(x) 2 1;
    asin(u) 2 2; acos(u) 2 2; atan(x) 2 2; atan2(x,y) 3 2; asinh(x) 3 3; acosh(p) 4 3; atanh(u) 3 2;
    exp(x) 2 1; exp2(x) 2 1; exp10(x) 2 1; expm1(x) 1 1; log(p) 1 1; log2(p) 1 1; log10(p) 2 1; log1p(p) 1 1;
    pow(p,y) 4 2; rsqrt(p) 2 1; cbrt(x) 1 1; rcbrt(x) 1 1; hypot(x,y) 3 2; rhypot(x,y) 2 1;
    norm3d(x,y,p) 3 2; rnorm3d(x,y,p) 2 1; norm4d(x,y,p,u) 3 2; rnorm4d(x,y,p,u) 2 1;
    erf(x) 2 2; erfc(x) 4 5; erfcx(x) 4 4; erfinv(u) 2 5; erfcinv(t) 4 6; normcdf(x) 5 5; normcdfinv(t) 5 8;
    lgamma(p) 6 4; tgamma(x) 5 10; cyl_bessel_i0(x) 6 6; cyl_bessel_i1(x) 6 6;
    j0(x) 9 7; j1(x) 9 7; y0(p) 9 7; y1(p) 9 7; jn(5,x) 15 15; jn(128,x) 322 322; yn(5,p) 15 15""")
BESSEL_ERROR = {np.float32: 2.2e-6, np.float64: 5e-12}
# At zero and at subnormals, NVIDIA's j0 is not quite 1, its jn is a NaN, and its yn of -0 is positive.
NVIDIAS_OWN = ("j0(x)", "jn(5,x)", "jn(128,x)", "yn(5,p)")


def calls(real):
    return {call: call.replace("(", "f(") if real is np.float32 else call for call in BOUNDS}


def errors(stream, real, references):
    """The results, and each call's text, expected values and errors in units of the last place."""
    name = np.dtype(real).name
    inputs = {letter: references[f"{name} {letter}"] for letter in "xyput"}
    results = Results(stream, list(calls(real).values()), inputs)
    found = {}
    for call, text in calls(real).items():
        actual, expected = results.of(text, real), references[f"{name} {call}"]
        with np.errstate(all="ignore"):
            error = abs(actual - expected)
            units = error / np.spacing(abs(expected))
        units[inputs["x"] == 0] = np.nan  # at a zero nothing is rounded, and the sign counts
        if call[0] in "jy":  # away from 0, where they oscillate
            order = 128 if "128" in call else 5 if "5" in call else 0.5
            units[(abs(inputs[call[-2]]) > order) & (error <= BESSEL_ERROR[real])] = 0
        if stream.device.backend == "cuda" and call in NVIDIAS_OWN:
            units[abs(inputs[call[-2]]) < np.finfo(real).tiny] = 0
        found[call] = text, expected, units
    return results, found


@pytest.mark.parametrize("real", [np.float32, np.float64])
def test_functions_are_as_accurate_as_nvidias(gpu_stream, real):
    with np.load(REFERENCES) as references:
        results, found = errors(gpu_stream, real, references)
    wrong = []
    for call, (text, expected, units) in found.items():
        wrong += results.complaints(text, expected, units <= BOUNDS[call][real is np.float64])
    assert not wrong, "\n".join(wrong)
