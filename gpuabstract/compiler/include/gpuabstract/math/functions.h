// The everyday functions of the maths library: C++'s overloads of the primitives, and what follows from them.
#pragma once

#include "primitives.h"
#include "reals.h"

#define GPUABSTRACT_UNARY_(name) GPUABSTRACT_DEVICE_ float name(float x) { return name##f(x); }
#define GPUABSTRACT_BINARY_(name) GPUABSTRACT_DEVICE_ float name(float x, float y) { return name##f(x, y); }
GPUABSTRACT_UNARY_MATH_(GPUABSTRACT_UNARY_)
GPUABSTRACT_EXACT_MATH_(GPUABSTRACT_UNARY_)
GPUABSTRACT_EXTRA_MATH_(GPUABSTRACT_UNARY_)
GPUABSTRACT_BINARY_MATH_(GPUABSTRACT_BINARY_)
GPUABSTRACT_BINARY_(copysign) GPUABSTRACT_BINARY_(fmin) GPUABSTRACT_BINARY_(fmax)
#undef GPUABSTRACT_UNARY_
#undef GPUABSTRACT_BINARY_

GPUABSTRACT_DEVICE_ float fma(float x, float y, float z) { return fmaf(x, y, z); }
GPUABSTRACT_DEVICE_ float ldexp(float x, int exponent) { return ldexpf(x, exponent); }
GPUABSTRACT_DEVICE_ double copysign(float x, double y) { return copysign(double(x), y); }
GPUABSTRACT_DEVICE_ double copysign(double x, float y) { return copysign(x, double(y)); }

// As under NVRTC, a float's whole power is a float. A power too long for a float still decides the sign.
GPUABSTRACT_DEVICE_ float pow(float x, int power) {
    return power > -(1 << 24) && power < 1 << 24 ? powf(x, float(power))
                                                 : powf(x, float(power & ~255)) * powf(x, float(power & 255));
}
GPUABSTRACT_DEVICE_ double pow(double x, int power) { return pow(x, double(power)); }

GPUABSTRACT_DEVICE_ int abs(int x) { return x < 0 ? 0u - x : x; }
GPUABSTRACT_DEVICE_ long abs(long x) { return x < 0 ? 0ul - x : x; }
GPUABSTRACT_DEVICE_ long long abs(long long x) { return abs(long(x)); }
GPUABSTRACT_DEVICE_ float abs(float x) { return fabsf(x); }
GPUABSTRACT_DEVICE_ double abs(double x) { return fabs(x); }
GPUABSTRACT_DEVICE_ long labs(long x) { return abs(x); }
GPUABSTRACT_DEVICE_ long long llabs(long long x) { return abs(x); }

#define GPUABSTRACT_CLASSIFY_(Real)                                                                   \
    GPUABSTRACT_DEVICE_ bool isnan(Real x) { return x != x; }                                         \
    GPUABSTRACT_DEVICE_ bool isinf(Real x) { return fabs(x) == gpuabstract::Format<Real>::infinity; } \
    GPUABSTRACT_DEVICE_ bool isfinite(Real x) { return fabs(x) < gpuabstract::Format<Real>::infinity; }
GPUABSTRACT_CLASSIFY_(float)
GPUABSTRACT_CLASSIFY_(double)
#undef GPUABSTRACT_CLASSIFY_
GPUABSTRACT_DEVICE_ bool signbit(float x) { return __float_as_int(x) < 0; }
GPUABSTRACT_DEVICE_ bool signbit(double x) { return __double_as_longlong(x) < 0; }

// `f` is the suffix of the names.
#define GPUABSTRACT_DERIVED_(Real, f)                                        \
    GPUABSTRACT_DEVICE_ Real nearbyint##f(Real x) { return rint(x); }        \
    GPUABSTRACT_DEVICE_ void sincos##f(Real x, Real* sine, Real* cosine) {   \
        *sine = sin(x), *cosine = cos(x);                                    \
    }                                                                        \
    GPUABSTRACT_DEVICE_ void sincospi##f(Real x, Real* sine, Real* cosine) { \
        *sine = sinpi(x), *cosine = cospi(x);                                \
    }
GPUABSTRACT_DERIVED_(float, f)
GPUABSTRACT_DERIVED_(float, )
GPUABSTRACT_DERIVED_(double, )
#undef GPUABSTRACT_DERIVED_

GPUABSTRACT_DEVICE_ float __powf(float x, float y) { return __exp2f(y * __log2f(x)); }
GPUABSTRACT_DEVICE_ float __tanhf(float x) { return tanhf(x); }
GPUABSTRACT_DEVICE_ void __sincosf(float x, float* sine, float* cosine) {
    *sine = __sinf(x), *cosine = __cosf(x);
}
GPUABSTRACT_DEVICE_ float __fdividef(float a, float b) { return a / b; }
GPUABSTRACT_DEVICE_ float fdividef(float a, float b) { return a / b; }
GPUABSTRACT_DEVICE_ double fdivide(double a, double b) { return a / b; }
GPUABSTRACT_DEVICE_ float __saturatef(float x) { return x > 0 ? (x < 1 ? x : 1) : 0; }
