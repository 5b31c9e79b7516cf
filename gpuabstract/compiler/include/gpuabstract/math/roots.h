// Lengths of vectors, and reciprocal roots.
#pragma once

#include "pairs.h"

namespace gpuabstract {

template <class Real> GPUABSTRACT_DEVICE_ Real reciprocal_root(RealPair<Real> x) {
    Real root = 1 / ::sqrt(x.high);
    RealPair<Real> square = RealPair<Real>::product(root, root);
    Real error = ::fma(-x.low, square.high, ::fma(-x.high, square.low, ::fma(-x.high, square.high, Real(1))));
    return ::fma(::fma(Real(0.375), error, Real(0.5)), error * root, root);
}

// The power of two that brings a size to where its square neither overflows nor underflows.
GPUABSTRACT_DEVICE_ float safe_scale(float x) { return x > 0x1p40f ? 0x1p-80f : x < 0x1p-40f ? 0x1p90f : 1; }
GPUABSTRACT_DEVICE_ double safe_scale(double x) {
    return x > 0x1p300 ? 0x1p-600 : x < 0x1p-300 ? 0x1p700 : 1;
}

template <bool reciprocal, class Real> GPUABSTRACT_DEVICE_ Real vector_length(int count, const Real* parts) {
    Real largest = 0;
    bool has_nan = false;
    for (int i = 0; i < count; ++i) {
        largest = ::fabs(parts[i]) > largest ? ::fabs(parts[i]) : largest;
        has_nan |= parts[i] != parts[i];
    }
    if (::isinf(largest) || (largest == 0 && !has_nan)) return reciprocal ? 1 / largest : largest;
    Real scale = gpuabstract::safe_scale(largest);
    RealPair<Real> sum{};
    for (int i = 0; i < count; ++i)
        sum = sum.plus(RealPair<Real>::product(parts[i] * scale, parts[i] * scale));
    return reciprocal ? gpuabstract::reciprocal_root(sum) * scale : ::sqrt(sum.high) / scale;
}

template <bool reciprocal, class Real, class... Others>
GPUABSTRACT_DEVICE_ Real length_of(Real first, Others... others) {
    Real parts[] = {first, others...};
    return gpuabstract::vector_length<reciprocal>(1 + sizeof...(others), parts);
}

template <class Real> GPUABSTRACT_DEVICE_ Real reciprocal_cube_root(Real x) {
    Real root = 1 / ::cbrt(x);
    if (x == 0 || !::isfinite(x)) return root;
    RealPair<Real> one = RealPair<Real>::product(x, root).times({root, 0}).times({root, 0});
    return ::fma((1 - one.high) - one.low, root / 3, root);
}

}  // namespace gpuabstract

#define GPUABSTRACT_LENGTHS_(Real, f, r, reciprocal)                        \
    GPUABSTRACT_DEVICE_ Real r##norm##f(int count, const Real* parts) {     \
        return gpuabstract::vector_length<reciprocal>(count, parts);        \
    }                                                                       \
    GPUABSTRACT_DEVICE_ Real r##norm3d##f(Real x, Real y, Real z) {         \
        return gpuabstract::length_of<reciprocal>(x, y, z);                 \
    }                                                                       \
    GPUABSTRACT_DEVICE_ Real r##norm4d##f(Real x, Real y, Real z, Real w) { \
        return gpuabstract::length_of<reciprocal>(x, y, z, w);              \
    }
#define GPUABSTRACT_ROOTS_(Real, f)                                                                   \
    GPUABSTRACT_LENGTHS_(Real, f, , false)                                                            \
    GPUABSTRACT_LENGTHS_(Real, f, r, true)                                                            \
    GPUABSTRACT_DEVICE_ Real rhypot##f(Real x, Real y) { return gpuabstract::length_of<true>(x, y); } \
    GPUABSTRACT_DEVICE_ Real rcbrt##f(Real x) { return gpuabstract::reciprocal_cube_root(x); }
GPUABSTRACT_ROOTS_(float, f)
GPUABSTRACT_ROOTS_(double, )
#undef GPUABSTRACT_ROOTS_
#undef GPUABSTRACT_LENGTHS_

GPUABSTRACT_DEVICE_ float rcbrt(float x) { return rcbrtf(x); }

GPUABSTRACT_DEVICE_ float __frsqrt_rn(float x) {
    if (!(x > 0) || isinf(x)) return 1 / sqrtf(x);
    float scale = x > 0x1p40f ? 0x1p-40f : x < 0x1p-40f ? 0x1p45f : 1;
    return gpuabstract::reciprocal_root<float>({x * scale * scale, 0}) * scale;
}
