// The maths primitives, over the C library. With C linkage, the compiler knows them as its own builtins.
#pragma once

#include <gpuabstract/math/lists.h>

#define GPUABSTRACT_HAS_BESSEL_
#define GPUABSTRACT_WITH_(name, doubles, floats) \
    __device__ double name doubles;              \
    __device__ float name##f floats;
#define GPUABSTRACT_UNARY_(name) GPUABSTRACT_WITH_(name, (double), (float))
#define GPUABSTRACT_BINARY_(name) GPUABSTRACT_WITH_(name, (double, double), (float, float))
extern "C" {
GPUABSTRACT_UNARY_MATH_(GPUABSTRACT_UNARY_)
GPUABSTRACT_EXACT_MATH_(GPUABSTRACT_UNARY_)
GPUABSTRACT_BESSEL_MATH_(GPUABSTRACT_UNARY_)
GPUABSTRACT_BINARY_MATH_(GPUABSTRACT_BINARY_)
GPUABSTRACT_BINARY_(copysign)
GPUABSTRACT_WITH_(fma, (double, double, double), (float, float, float))
GPUABSTRACT_WITH_(ldexp, (double, int), (float, int))
__device__ float exp10f(float);
__device__ float cbrtf(float);
}
#undef GPUABSTRACT_BINARY_
#undef GPUABSTRACT_UNARY_
#undef GPUABSTRACT_WITH_

#include <gpuabstract/math/primitives.h>
#include <gpuabstract/math/reals.h>

namespace gpuabstract {

// g++ fuses across statements, but leaves an fma as it is, and can still vectorise it.
#if defined(__FP_FAST_FMA) && !defined(__clang__)
template <> GPUABSTRACT_DEVICE_ float unfused_sum(float a, float b) { return fmaf(a, 1, b); }
template <> GPUABSTRACT_DEVICE_ double unfused_sum(double a, double b) { return fma(a, 1, b); }
template <> GPUABSTRACT_DEVICE_ float unfused_product(float a, float b) { return fmaf(a, b, -0.0f); }
template <> GPUABSTRACT_DEVICE_ double unfused_product(double a, double b) { return fma(a, b, -0.0); }
#else
template <class Real> GPUABSTRACT_DEVICE_ Real unfused_sum(Real a, Real b) { return a + b; }
template <class Real> GPUABSTRACT_DEVICE_ Real unfused_product(Real a, Real b) { return a * b; }
#endif

// Equal reals differ only in the sign of a zero.
template <class Real> GPUABSTRACT_DEVICE_ Real smaller_real(Real a, Real b) {
    Real smaller = b < a || a != a ? b : a;
    return real_of_bits<Real>(bits_of_real(smaller) | (a == b ? bits_of_real(b) : 0));
}

template <class Real> GPUABSTRACT_DEVICE_ Real larger_real(Real a, Real b) {
    Real larger = a < b || a != a ? b : a;
    return real_of_bits<Real>(bits_of_real(larger) & (a == b ? bits_of_real(b) : -1));
}

// sin(pi * x) for x in [-0.5, 0.5], with what the product loses put back.
__device__ inline double sine_of_half_turns(double x) {
    constexpr double pi = 0x1.921fb54442d18p1, rest_of_pi = 0x1.1a62633145c07p-53;
    double angle = pi * x, lost = fma(pi, x, -angle) + rest_of_pi * x;
    return sin(angle) + lost * (1 - 4 * x * x);
}

}  // namespace gpuabstract

#define GPUABSTRACT_DEFINE_(Real, f)                                                             \
    GPUABSTRACT_DEVICE_ Real fmin##f(Real a, Real b) { return gpuabstract::smaller_real(a, b); } \
    GPUABSTRACT_DEVICE_ Real fmax##f(Real a, Real b) { return gpuabstract::larger_real(a, b); }  \
    GPUABSTRACT_DEVICE_ Real rsqrt##f(Real x) { return 1 / sqrt##f(x); }
GPUABSTRACT_DEFINE_(float, f)
GPUABSTRACT_DEFINE_(double, )
#undef GPUABSTRACT_DEFINE_

// glibc's own are less accurate than NVIDIA's.
GPUABSTRACT_DEVICE_ double exp10(double x) { return pow(10, x); }
GPUABSTRACT_DEVICE_ double cbrt(double x) {
    double root = copysign(exp2(log2(fabs(x)) * (1.0 / 3)), x);
    return root == x ? x : root - (root - x / (root * root)) * (1.0 / 3);
}

// The argument is reduced exactly, so that whole numbers give 0.
__device__ inline double sinpi(double x) {
    double reduced = remainder(x, 2);
    if (fabs(reduced) > 0.5) reduced = copysign(1, reduced) - reduced;
    return reduced == 0 ? copysign(0, x) : gpuabstract::sine_of_half_turns(reduced);
}
__device__ inline double cospi(double x) {
    return gpuabstract::sine_of_half_turns(0.5 - fabs(remainder(x, 2)));
}
__device__ inline float sinpif(float x) { return sinpi(x); }
__device__ inline float cospif(float x) { return cospi(x); }

#define GPUABSTRACT_FAST_(name) GPUABSTRACT_DEVICE_ float __##name##f(float x) { return name##f(x); }
GPUABSTRACT_FAST_MATH_(GPUABSTRACT_FAST_)
#undef GPUABSTRACT_FAST_
