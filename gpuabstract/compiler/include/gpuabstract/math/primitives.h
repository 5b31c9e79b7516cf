// The mathematics that a backend supplies: the core of the C library, and CUDA's fast forms of it.
// Where the C library has a name too, ours is __device__ alone, so that clang accepts both in one file.
#pragma once

#include "../environment.h"

// Each list calls `each` with the name of a function of doubles. Its form for floats ends in f.
#define GPUABSTRACT_UNARY_MATH_(each)                                                                     \
    each(sin) each(cos) each(tan) each(asin) each(acos) each(atan) each(sinh) each(cosh) each(tanh)       \
    each(asinh) each(acosh) each(atanh) each(exp) each(exp2) each(exp10) each(expm1) each(log) each(log2) \
    each(log10) each(log1p) each(cbrt) each(erf) each(erfc) each(lgamma) each(tgamma)
#define GPUABSTRACT_BINARY_MATH_(each) \
    each(pow) each(atan2) each(hypot) each(fmod) each(remainder) each(nextafter)
// Compilers have these as builtins, which are exact or correctly rounded.
#define GPUABSTRACT_EXACT_MATH_(each) \
    each(sqrt) each(fabs) each(ceil) each(floor) each(trunc) each(round) each(rint)
// Older C libraries lack these.
#define GPUABSTRACT_EXTRA_MATH_(each) each(rsqrt) each(sinpi) each(cospi)
// These are optional: see bessel.h.
#define GPUABSTRACT_BESSEL_MATH_(each) each(j0) each(j1) each(y0) each(y1)
// `sin` stands for __sinf, which may trade accuracy for speed.
#define GPUABSTRACT_FAST_MATH_(each) \
    each(sin) each(cos) each(tan) each(exp) each(exp2) each(exp10) each(log) each(log2) each(log10)

#define GPUABSTRACT_DECLARE_UNARY_(name) \
    __device__ double name(double);      \
    __device__ float name##f(float);
#define GPUABSTRACT_DECLARE_BINARY_(name)   \
    __device__ double name(double, double); \
    __device__ float name##f(float, float);
#define GPUABSTRACT_DECLARE_FAST_(name) __device__ float __##name##f(float);

GPUABSTRACT_UNARY_MATH_(GPUABSTRACT_DECLARE_UNARY_)
GPUABSTRACT_EXACT_MATH_(GPUABSTRACT_DECLARE_UNARY_)
GPUABSTRACT_EXTRA_MATH_(GPUABSTRACT_DECLARE_UNARY_)
GPUABSTRACT_BINARY_MATH_(GPUABSTRACT_DECLARE_BINARY_)
GPUABSTRACT_FAST_MATH_(GPUABSTRACT_DECLARE_FAST_)
GPUABSTRACT_DECLARE_BINARY_(copysign)
// These ignore a NaN, and take -0 to be below +0.
GPUABSTRACT_DECLARE_BINARY_(fmin)
GPUABSTRACT_DECLARE_BINARY_(fmax)

#undef GPUABSTRACT_DECLARE_UNARY_
#undef GPUABSTRACT_DECLARE_BINARY_
#undef GPUABSTRACT_DECLARE_FAST_

__device__ double fma(double, double, double);
__device__ float fmaf(float, float, float);
__device__ double ldexp(double, int);
__device__ float ldexpf(float, int);

extern "C++" {
namespace gpuabstract {

// Never fused with another operation into an fma.
template <class Real> GPUABSTRACT_DEVICE_ Real unfused_sum(Real a, Real b);
template <class Real> GPUABSTRACT_DEVICE_ Real unfused_product(Real a, Real b);

}  // namespace gpuabstract
}
