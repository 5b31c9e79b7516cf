// The maths primitives by kind, for the headers that declare or define all of a kind alike.
#pragma once

// Each list calls `each` with the name of a function of doubles. Its form for floats ends in f.
#define GPUABSTRACT_UNARY_MATH_(each)                                                                \
    each(sin) each(cos) each(tan) each(asin) each(acos) each(atan) each(sinh) each(cosh) each(tanh)  \
    each(asinh) each(acosh) each(atanh) each(exp) each(exp2) each(expm1) each(log) each(log2)        \
    each(log10) each(log1p) each(erf) each(erfc) each(lgamma) each(tgamma)
#define GPUABSTRACT_BINARY_MATH_(each) \
    each(pow) each(atan2) each(hypot) each(fmod) each(remainder) each(nextafter)
// Compilers have these as builtins, which are exact or correctly rounded.
#define GPUABSTRACT_EXACT_MATH_(each) \
    each(sqrt) each(fabs) each(ceil) each(floor) each(trunc) each(round) each(rint)
// Older C libraries lack these, or are less accurate than NVIDIA's.
#define GPUABSTRACT_EXTRA_MATH_(each) each(rsqrt) each(sinpi) each(cospi) each(exp10) each(cbrt)
// These are optional: see bessel.h.
#define GPUABSTRACT_BESSEL_MATH_(each) each(j0) each(j1) each(y0) each(y1)
// `sin` stands for __sinf, which may trade accuracy for speed.
#define GPUABSTRACT_FAST_MATH_(each) \
    each(sin) each(cos) each(tan) each(exp) each(exp2) each(exp10) each(log) each(log2) each(log10)
