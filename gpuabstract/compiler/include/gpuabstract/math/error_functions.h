// The relatives of erf that the C library lacks.
#pragma once

#include "pairs.h"

namespace gpuabstract {

// The highest power comes first.
template <class Real, class... Others>
GPUABSTRACT_DEVICE_ Real polynomial_at(Real x, Real sum, Others... others) {
    ((sum = ::fma(sum, x, others)), ...);
    return sum;
}

// (1 + 2x) erfcx(x) - 1, interpolated at Chebyshev's nodes in q = (x - centre) / (x + centre).
template <class Real> constexpr Real erfcx_centre = sizeof(Real) / 2;

GPUABSTRACT_DEVICE_ float erfcx_polynomial(float q) {
    return gpuabstract::polynomial_at(q,
        6.80751476e-05f, 1.60840346e-04f, -3.70928411e-04f, -1.39580509e-03f, 1.23050322e-03f,
        8.68925270e-03f, -8.02473910e-03f, -5.42119952e-02f, 1.64050497e-01f, -1.66031090e-01f,
        -9.27638157e-02f, 2.76978391e-01f);
}

GPUABSTRACT_DEVICE_ double erfcx_polynomial(double q) {
    return gpuabstract::polynomial_at(q,
        -2.764120233734578e-10, 9.297625263709659e-10, 3.2323973445082033e-09, -1.2338731403798444e-08,
        -2.0725802488181963e-08, 1.0631817593818149e-07, 7.771943241086912e-08, -8.210647933297337e-07,
        2.9173425573089733e-07, 5.70657829924074e-06, -1.1221135665965907e-05, -2.4397731143023292e-05,
        0.00015062142608651945, -0.0001992571524726518, -0.0007577732435942576, 0.005031970069102256,
        -0.01619773406293477, 0.037167515526338006, -0.06633036581186058, 0.09373283499911264,
        -0.10103906603631811, 0.06809705425466839, 0.015379652102619974, -0.13962111684056228,
        0.2329951186255525);
}

template <class Real> GPUABSTRACT_DEVICE_ Real scaled_erfc(Real x) {
    constexpr Real centre = erfcx_centre<Real>;
    Real size = ::fabs(x), result = Real(0.56418958354775628695) / size;
    if (size < 0x1p30f) {
        Real q = (size - centre) / (size + centre);
        q += ::fma(-q, size, ::fma(-centre, q + 1, size)) / (size + centre);
        RealPair<Real> divisor = RealPair<Real>::sum(1, 2 * size);
        Real excess = gpuabstract::erfcx_polynomial(q);
        result = (1 + excess) / divisor.high;
        result += (::fma(-result, divisor.high, Real(1)) + excess - result * divisor.low) / divisor.high;
    }
    if (!(x < 0)) return result;
    RealPair<Real> square = RealPair<Real>::product(x, x);
    Real growth = 2 * ::exp(square.high);
    return ::isinf(growth) ? growth : growth + ::fma(growth, square.low, -result);
}

// The x whose erf is `inner`. `tail` is 1 - |inner|, which a caller may know more exactly.
// Halley's method, from a series or from Abramowitz and Stegun's formula 26.2.23.
template <class Real> GPUABSTRACT_DEVICE_ Real inverse_erf(Real inner, Real tail) {
    if (!(tail > 0)) return tail == 0 ? ::copysign(Format<Real>::infinity, inner) : Format<Real>::nan;
    constexpr Real slope = 1.1283791670955125739;
    Real size = ::fabs(inner), x;
    if (tail < Real(0.5)) {
        Real t = ::sqrt(2 * (Real(0.69314718055994530942) - ::log(tail)));
        Real above = gpuabstract::polynomial_at(t, Real(0.010328), Real(0.802853), Real(2.515517));
        Real below = gpuabstract::polynomial_at(t, Real(0.001308), Real(0.189269), Real(1.432788), Real(1));
        x = Real(0.70710678) * (t - above / below);
    } else {
        x = size * gpuabstract::polynomial_at(size * size, Real(0.1275562), Real(0.2320137), 1 / slope);
    }
    for (unsigned step = 0; step < sizeof(Real) / 4; ++step) {
        Real half = ::exp(x * x / 2), excess;  // (erf(x) - size) * exp(x * x)
        if (tail < 0x1p-100f) excess = tail * half * half - gpuabstract::scaled_erfc(x);
        else excess = (tail < Real(0.5) ? tail - ::erfc(x) : ::erf(x) - size) * half * half;
        x -= excess / (slope + x * excess);
    }
    return ::copysign(x, inner);
}

template <class Real> GPUABSTRACT_DEVICE_ Real inverse_erfc(Real x) {
    return gpuabstract::inverse_erf(1 - x, x < 1 ? x : 2 - x);
}

template <class Real> GPUABSTRACT_DEVICE_ Real normal_distribution(Real x) {
    constexpr Real high = 0.70710678118654752440;
    constexpr Real low = sizeof(Real) == 4 ? 1.2101617e-8 : -4.833646656726457e-17;
    if (x < -40) return 0;
    RealPair<Real> z = RealPair<Real>{high, low}.times({-x, 0});
    Real result = ::erfc(z.high) / 2;
    // In the tail, erfc magnifies the rounding of its argument.
    return x < -1 ? ::fma(-2 * z.high * z.low, result, result) : result;
}

template <class Real> GPUABSTRACT_DEVICE_ Real normal_quantile(Real x) {
    return 0 - Real(1.4142135623730950488) * gpuabstract::inverse_erfc(2 * x);
}

}  // namespace gpuabstract

#define GPUABSTRACT_DEFINE_(name, value)                         \
    GPUABSTRACT_INLINE_ double name(double x) { return value; }  \
    GPUABSTRACT_INLINE_ float name##f(float x) { return value; } \
    GPUABSTRACT_INLINE_ float name(float x) { return name##f(x); }
GPUABSTRACT_DEFINE_(erfcx, gpuabstract::scaled_erfc(x))
GPUABSTRACT_DEFINE_(erfinv, gpuabstract::inverse_erf(x, 1 - fabs(x)))
GPUABSTRACT_DEFINE_(erfcinv, gpuabstract::inverse_erfc(x))
GPUABSTRACT_DEFINE_(normcdf, gpuabstract::normal_distribution(x))
GPUABSTRACT_DEFINE_(normcdfinv, gpuabstract::normal_quantile(x))
#undef GPUABSTRACT_DEFINE_
