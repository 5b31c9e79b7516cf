// Reals of twice the precision, as the sum of two. Some devices have no double to give a float more digits.
#pragma once

#include "functions.h"

namespace gpuabstract {

template <class Real> struct RealPair {
    Real high, low;

    static GPUABSTRACT_DEVICE_ RealPair sum(Real a, Real b) {
        Real high = a + b, part = high - a;
        return {high, (a - (high - part)) + (b - part)};
    }

    // Through fma, since a plain product could be fused with a later sum.
    static GPUABSTRACT_DEVICE_ RealPair product(Real a, Real b) {
        Real high = ::fma(a, b, Real(0));
        return {high, ::fma(a, b, -high)};
    }

    GPUABSTRACT_DEVICE_ RealPair plus(RealPair other) const {
        RealPair result = sum(high, other.high);
        return sum(result.high, result.low + (low + other.low));
    }

    GPUABSTRACT_DEVICE_ RealPair times(RealPair other) const {
        RealPair result = product(high, other.high);
        return {result.high, ::fma(high, other.low, ::fma(low, other.high, result.low))};
    }

    GPUABSTRACT_DEVICE_ RealPair over(Real divisor) const {
        Real quotient = high / divisor;
        return {quotient, (::fma(-quotient, divisor, high) + low) / divisor};
    }

    GPUABSTRACT_DEVICE_ Real rounded() const { return high + low; }
};

}  // namespace gpuabstract
