// The functions that take a real apart, into whole and fraction or into digits and exponent.
#pragma once

#include "functions.h"

#include "../begin.h"

namespace gpuabstract {

template <class Real> GPUABSTRACT_DEVICE_ int binary_exponent(Real x) {
    int exponent;
    gpuabstract::split_real(x, &exponent);
    return x == 0 || x != x ? -0x7fffffff - 1 : ::isinf(x) ? 0x7fffffff : exponent - 1;
}

// The last three bits of the quotient, with its sign.
template <class Real> GPUABSTRACT_DEVICE_ int short_quotient(Real x, Real y, Real rest) {
    int quotient = gpuabstract::saturated_<int>(::rint(::fmod(x, 8 * y) / y - rest / y));
    return quotient % 8;
}

}  // namespace gpuabstract

// `f` is the suffix of the names.
#define GPUABSTRACT_PARTS_(Real, f)                                                                     \
    GPUABSTRACT_DEVICE_ Real frexp##f(Real x, int* exponent) {                                          \
        return gpuabstract::split_real(x, exponent);                                                    \
    }                                                                                                   \
    GPUABSTRACT_DEVICE_ int ilogb##f(Real x) { return gpuabstract::binary_exponent(x); }                \
    GPUABSTRACT_DEVICE_ Real logb##f(Real x) {                                                          \
        return x == 0 ? -gpuabstract::Format<Real>::infinity : isfinite(x) ? Real(ilogb##f(x)) : x * x; \
    }                                                                                                   \
    GPUABSTRACT_DEVICE_ Real scalbn##f(Real x, int exponent) { return ldexp(x, exponent); }             \
    GPUABSTRACT_DEVICE_ Real scalbln##f(Real x, long exponent) {                                        \
        return ldexp(x, int(exponent < -9999 ? -9999 : exponent > 9999 ? 9999 : exponent));             \
    }                                                                                                   \
    GPUABSTRACT_DEVICE_ Real modf##f(Real x, Real* whole) {                                             \
        *whole = trunc(x);                                                                              \
        return copysign(isinf(x) ? Real(0) : x - *whole, x);                                            \
    }                                                                                                   \
    GPUABSTRACT_DEVICE_ Real remquo##f(Real x, Real y, int* quotient) {                                 \
        Real rest = remainder(x, y);                                                                    \
        *quotient = gpuabstract::short_quotient(x, y, rest);                                            \
        return rest;                                                                                    \
    }                                                                                                   \
    GPUABSTRACT_DEVICE_ Real fdim##f(Real x, Real y) { return x <= y ? 0 : x - y; }                     \
    GPUABSTRACT_DEVICE_ long lrint##f(Real x) { return gpuabstract::saturated_<long>(rint(x)); }        \
    GPUABSTRACT_DEVICE_ long lround##f(Real x) { return gpuabstract::saturated_<long>(round(x)); }      \
    GPUABSTRACT_DEVICE_ long long llrint##f(Real x) { return lrint##f(x); }                             \
    GPUABSTRACT_DEVICE_ long long llround##f(Real x) { return lround##f(x); }
GPUABSTRACT_PARTS_(float, f)
GPUABSTRACT_PARTS_(float, )
GPUABSTRACT_PARTS_(double, )
#undef GPUABSTRACT_PARTS_

GPUABSTRACT_DEVICE_ float nanf(const char*) { return gpuabstract::Format<float>::nan; }
GPUABSTRACT_DEVICE_ double nan(const char*) { return gpuabstract::Format<double>::nan; }

// The C library's inner names, which CUDA has too.
#define GPUABSTRACT_CLASSIFY_(Real, f)                                  \
    GPUABSTRACT_DEVICE_ int __isnan##f(Real x) { return isnan(x); }     \
    GPUABSTRACT_DEVICE_ int __isinf##f(Real x) { return isinf(x); }     \
    GPUABSTRACT_DEVICE_ int __finite##f(Real x) { return isfinite(x); } \
    GPUABSTRACT_DEVICE_ int __signbit##f(Real x) { return signbit(x); }
GPUABSTRACT_CLASSIFY_(float, f)
GPUABSTRACT_CLASSIFY_(double, )
#undef GPUABSTRACT_CLASSIFY_

#include "../end.h"
