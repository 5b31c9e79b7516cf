// The intrinsics that round up, down or toward zero. Each rounds to nearest, finds on which side of that the
// exact result lies, and steps to the next real if it must. So no device has to switch its rounding mode.
#pragma once

#include "pairs.h"

namespace gpuabstract {

enum class Direction { rz, ru, rd };

template <class Real, Direction direction> struct Directed {
    using Pair = RealPair<Real>;

    // `side` has the sign of the exact result less `nearest`. It is 0 or a NaN if they are the same.
    static GPUABSTRACT_DEVICE_ Real settle(Real nearest, Real side) {
        bool is_above = side > 0, is_inward = is_above == ::signbit(nearest);
        bool moves = direction == Direction::rz ? is_inward : is_above == (direction == Direction::ru);
        if (!moves || !(is_above || side < 0)) return nearest;
        return gpuabstract::real_of_bits<Real>(gpuabstract::bits_of_real(nearest) + (is_inward ? -1 : 1));
    }

    // Terms that cancel give -0 when rounding down, so that is done as the mirror of rounding up.
    static GPUABSTRACT_DEVICE_ Real add(Real a, Real b) {
        if constexpr (direction == Direction::rd) return -Directed<Real, Direction::ru>::add(-a, -b);
        Real sum = gpuabstract::unfused_sum(a, b);
        Real larger = ::fabs(a) < ::fabs(b) ? b : a, smaller = ::fabs(a) < ::fabs(b) ? a : b;
        return settle(sum, gpuabstract::unfused_sum(smaller, gpuabstract::unfused_sum(larger, -sum)));
    }

    // From here on, the exponents are set aside, so that no remainder underflows.
    static GPUABSTRACT_DEVICE_ Real multiply(Real a, Real b) {
        int first, second;
        Real x = gpuabstract::split_real(a, &first), y = gpuabstract::split_real(b, &second);
        Real nearest = gpuabstract::unfused_product(a, b);
        return settle(nearest, ::fma(x, y, -::ldexp(nearest, -first - second)));
    }

    static GPUABSTRACT_DEVICE_ Real divide(Real a, Real b) {
        int first, second;
        Real x = gpuabstract::split_real(a, &first), y = gpuabstract::split_real(b, &second);
        Real nearest = a / b;
        return settle(nearest, ::fma(-::ldexp(nearest, second - first), y, x) * y);
    }

    static GPUABSTRACT_DEVICE_ Real root(Real a) {
        int exponent;
        Real x = gpuabstract::split_real(a, &exponent);
        Real nearest = ::sqrt(a), scaled = ::ldexp(nearest, -(exponent >> 1));
        return settle(nearest, ::fma(-scaled, scaled, exponent & 1 ? 2 * x : x));
    }

    static GPUABSTRACT_DEVICE_ Real fused(Real a, Real b, Real c) {
        if constexpr (direction == Direction::rd) return -Directed<Real, Direction::ru>::fused(-a, b, -c);
        Real nearest = ::fma(a, b, c);
        if (!::isfinite(a) || !::isfinite(b) || !::isfinite(c) || a == 0 || b == 0) return nearest;
        int first, second, third;
        Real x = gpuabstract::split_real(a, &first), y = gpuabstract::split_real(b, &second);
        Real z = gpuabstract::split_real(c, &third);
        // Of a term that is far smaller than the other, only the sign counts.
        constexpr int far = 2 * Format<Real>::digits + 4;
        int shift = third - first - second;
        if (c != 0 && shift > far) return settle(nearest, x * y);
        z = ::ldexp(z, shift < -far ? -far : shift);
        Real unbounded = ::fma(x, y, z), scaled = ::ldexp(nearest, -first - second);
        if (unbounded != scaled) return settle(nearest, unbounded - scaled);
        // Boldo and Muller's exact error of an fma.
        Pair product = Pair::product(x, y), lower = Pair::sum(z, product.low);
        Pair upper = Pair::sum(product.high, lower.high);
        return settle(nearest, ((upper.high - unbounded) + upper.low) + lower.low);
    }

    template <class Integer> static GPUABSTRACT_DEVICE_ Real from_integer(Integer x) {
        constexpr Real beyond = Real(1ull << (8 * sizeof x - 1)) * (Integer(-1) < 0 ? 1 : 2);
        Real nearest = Real(x);
        if (nearest == beyond) return settle(nearest, -1);
        return settle(nearest, Real((x > Integer(nearest)) - (x < Integer(nearest))));
    }

    static GPUABSTRACT_DEVICE_ Real from_double(double x) {
        Real nearest = Real(x);
        return settle(nearest, Real((x > nearest) - (x < nearest)));
    }
};

}  // namespace gpuabstract

#define GPUABSTRACT_IN_(Real, mode) gpuabstract::Directed<Real, gpuabstract::Direction::mode>
#define GPUABSTRACT_FROM_(name, Integer, Real, mode)                 \
    GPUABSTRACT_DEVICE_ Real __##name##2##Real##_##mode(Integer x) { \
        return GPUABSTRACT_IN_(Real, mode)::from_integer(x);         \
    }
#define GPUABSTRACT_ARITHMETIC_(p, Real, f, mode)                                                    \
    GPUABSTRACT_DEVICE_ Real p##add_##mode(Real a, Real b) {                                         \
        return GPUABSTRACT_IN_(Real, mode)::add(a, b);                                               \
    }                                                                                                \
    GPUABSTRACT_DEVICE_ Real p##sub_##mode(Real a, Real b) { return p##add_##mode(a, -b); }          \
    GPUABSTRACT_DEVICE_ Real p##mul_##mode(Real a, Real b) {                                         \
        return GPUABSTRACT_IN_(Real, mode)::multiply(a, b);                                          \
    }                                                                                                \
    GPUABSTRACT_DEVICE_ Real p##div_##mode(Real a, Real b) {                                         \
        return GPUABSTRACT_IN_(Real, mode)::divide(a, b);                                            \
    }                                                                                                \
    GPUABSTRACT_DEVICE_ Real p##rcp_##mode(Real x) { return p##div_##mode(1, x); }                   \
    GPUABSTRACT_DEVICE_ Real p##sqrt_##mode(Real x) { return GPUABSTRACT_IN_(Real, mode)::root(x); } \
    GPUABSTRACT_DEVICE_ Real __fma##f##_##mode(Real a, Real b, Real c) {                             \
        return GPUABSTRACT_IN_(Real, mode)::fused(a, b, c);                                          \
    }                                                                                                \
    GPUABSTRACT_FROM_(ll, long long, Real, mode)                                                     \
    GPUABSTRACT_FROM_(ull, unsigned long long, Real, mode)
#define GPUABSTRACT_DIRECTED_(mode)                             \
    GPUABSTRACT_ARITHMETIC_(__f, float, f, mode)                \
    GPUABSTRACT_ARITHMETIC_(__d, double, , mode)                \
    GPUABSTRACT_FROM_(int, int, float, mode)                    \
    GPUABSTRACT_FROM_(uint, unsigned, float, mode)              \
    GPUABSTRACT_DEVICE_ float __double2float_##mode(double x) { \
        return GPUABSTRACT_IN_(float, mode)::from_double(x);    \
    }                                                           \
    GPUABSTRACT_DEVICE_ float __fmaf_ieee_##mode(float a, float b, float c) { return __fmaf_##mode(a, b, c); }
GPUABSTRACT_DIRECTED_(rz)
GPUABSTRACT_DIRECTED_(ru)
GPUABSTRACT_DIRECTED_(rd)
#undef GPUABSTRACT_DIRECTED_
#undef GPUABSTRACT_ARITHMETIC_
#undef GPUABSTRACT_FROM_
#undef GPUABSTRACT_IN_
