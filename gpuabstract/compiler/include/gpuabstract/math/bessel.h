// Bessel functions. A backend whose library has j0, j1, y0 and y1 defines GPUABSTRACT_HAS_BESSEL_ and those.
#pragma once

#include "pairs.h"

namespace gpuabstract {

// Of order 0 or 1, for x >= 0: by the power series up to `reach`, and beyond it by Hankel's expansion.
template <class Real, int order> struct Bessel {
    using Pair = RealPair<Real>;
    static constexpr int reach = sizeof(Real) == 4 ? 9 : 19;

    // J if `sign` is -1, and I if it is 1. `weighted` is the sum with harmonic numbers that Y needs.
    static GPUABSTRACT_DEVICE_ Real series(Real x, Real sign, Real* weighted = nullptr) {
        constexpr Real epsilon = Format<Real>::epsilon;
        Pair ratio = Pair::product(sign * x / 2, x / 2), term{1, 0}, sum = term;
        Pair harmonic{order, 0}, other_sum = harmonic;
        for (int k = 1; ::fabs(term.high) > epsilon * (sign < 0 ? epsilon : sum.high / 8); ++k) {
            term = term.times(ratio).over(Real(k * (k + order)));
            sum = sum.plus(term);
            if (!weighted) continue;
            harmonic = harmonic.plus(Pair{Real(2 * k + order), 0}.over(Real(k * (k + order))));
            other_sum = other_sum.plus(term.times(harmonic));
        }
        Real factor = order ? x / 2 : 1;
        if (weighted) *weighted = other_sum.rounded() * factor;
        return sum.rounded() * factor;
    }

    // The sums of the expansion's even and odd terms, less the first. Signs alternate if `sign` is -1.
    static GPUABSTRACT_DEVICE_ void expansion(Real x, Real sign, Real& even, Real& odd) {
        Real term = 1, step = Real(0.125) / x;
        even = odd = 0;
        for (int k = 1; k < 2 * reach && ::fabs(term) > Format<Real>::epsilon / 16; k += 2) {
            odd += term *= Real(4 * order - (2 * k - 1) * (2 * k - 1)) * step / Real(k);
            even += term *= sign * Real(4 * order - (2 * k + 1) * (2 * k + 1)) * step / Real(k + 1);
        }
    }

    template <bool second_kind> static GPUABSTRACT_DEVICE_ Real wave(Real x) {
        if (::isinf(x)) return 0;
        Real even, odd, sum = ::sin(x) + ::cos(x), difference = ::sin(x) - ::cos(x);
        expansion(x, -1, even, odd);
        Real cosine = order ? difference : sum, sine = order ? -sum : difference;
        Real value = second_kind ? (1 + even) * sine + odd * cosine : (1 + even) * cosine - odd * sine;
        return value * Real(0.56418958354775628695) / ::sqrt(x);
    }

    static GPUABSTRACT_DEVICE_ Real with_parity(Real value, Real x) {
        return order && ::signbit(x) ? -value : value;
    }

    static GPUABSTRACT_DEVICE_ Real j(Real x) {
        return with_parity(::fabs(x) < reach ? series(::fabs(x), -1) : wave<false>(::fabs(x)), x);
    }

    static GPUABSTRACT_DEVICE_ Real y(Real x) {
        if (!(x > 0)) return x == 0 ? -Format<Real>::infinity : Format<Real>::nan;
        if (x >= reach) return wave<true>(x);
        constexpr Real two_over_pi = 0.63661977236758134308, gamma_less_log2 = -0.11593151565841244881;
        Real weighted, first_kind = series(x, -1, &weighted);
        Real regular = two_over_pi * ::fma(::log(x) + gamma_less_log2, first_kind, -weighted / 2);
        return order ? regular - two_over_pi / x : regular;
    }

    static GPUABSTRACT_DEVICE_ Real i(Real x) {
        Real size = ::fabs(x), even, odd;
        if (size < reach) return with_parity(series(size, 1), x);
        if (::isinf(x)) return with_parity(size, x);
        expansion(size, 1, even, odd);
        Real scaled = Real(0.39894228040143267794) / ::sqrt(size);
        scaled = ::fma(scaled, even - odd, scaled);
        // The result is finite for a little longer than exp is.
        if (size > 64) return with_parity(::exp(size - 32) * (scaled * Real(78962960182680.695161)), x);
        return with_parity(::exp(size) * scaled, x);
    }
};

}  // namespace gpuabstract

#define GPUABSTRACT_DEFINE_(name, order, kind)                                                        \
    GPUABSTRACT_DEVICE_ double name(double x) { return gpuabstract::Bessel<double, order>::kind(x); } \
    GPUABSTRACT_DEVICE_ float name##f(float x) { return gpuabstract::Bessel<float, order>::kind(x); }
#ifndef GPUABSTRACT_HAS_BESSEL_
GPUABSTRACT_DEFINE_(j0, 0, j) GPUABSTRACT_DEFINE_(j1, 1, j)
GPUABSTRACT_DEFINE_(y0, 0, y) GPUABSTRACT_DEFINE_(y1, 1, y)
#endif
GPUABSTRACT_DEFINE_(cyl_bessel_i0, 0, i) GPUABSTRACT_DEFINE_(cyl_bessel_i1, 1, i)
#undef GPUABSTRACT_DEFINE_

#define GPUABSTRACT_OVERLOAD_(name) GPUABSTRACT_DEVICE_ float name(float x) { return name##f(x); }
GPUABSTRACT_BESSEL_MATH_(GPUABSTRACT_OVERLOAD_)
GPUABSTRACT_OVERLOAD_(cyl_bessel_i0) GPUABSTRACT_OVERLOAD_(cyl_bessel_i1)
#undef GPUABSTRACT_OVERLOAD_

namespace gpuabstract {

// Climbs from the orders 0 and 1. That is stable for Y, and for J while the order is below x.
template <class Real> GPUABSTRACT_DEVICE_ Real climb_orders(int order, Real x, Real lower, Real upper) {
    for (int k = 1; k < order && ::isfinite(upper); ++k) {
        Real next = ::fma(2 * Real(k) / x, upper, -lower);
        lower = upper, upper = next;
    }
    return order ? upper : lower;
}

template <class Real> GPUABSTRACT_DEVICE_ Real bessel_j(int order, Real x) {
    if (order < 0 || x != x) return Format<Real>::nan;
    Real size = ::fabs(x);
    int stable = order < 2 || size >= Real(order) ? order : int(size);
    Real result = gpuabstract::climb_orders(stable, size, ::j0(size), ::j1(size));
    if (stable < order) {
        // Each order's ratio to the one below comes from a continued fraction.
        Real ratio = 0;
        for (unsigned k = order + 16u + unsigned(::sqrt(40 * Real(order))); k > unsigned(stable); --k) {
            ratio = size / ::fma(-size, ratio, 2 * Real(k));
            if (k <= unsigned(order)) result *= ratio;
        }
    }
    return order & 1 && ::signbit(x) ? -result : result;
}

template <class Real> GPUABSTRACT_DEVICE_ Real bessel_y(int order, Real x) {
    return order < 0 ? Format<Real>::nan : gpuabstract::climb_orders(order, x, ::y0(x), ::y1(x));
}

}  // namespace gpuabstract

#define GPUABSTRACT_ORDERS_(Real, f)                                                              \
    GPUABSTRACT_DEVICE_ Real jn##f(int order, Real x) { return gpuabstract::bessel_j(order, x); } \
    GPUABSTRACT_DEVICE_ Real yn##f(int order, Real x) { return gpuabstract::bessel_y(order, x); }
GPUABSTRACT_ORDERS_(float, f)
GPUABSTRACT_ORDERS_(float, )
GPUABSTRACT_ORDERS_(double, )
#undef GPUABSTRACT_ORDERS_
