// The formats of float and double, and the intrinsics that reinterpret their bits.
#pragma once

#include "../environment.h"

namespace gpuabstract {

template <class Real> struct Format;
template <> struct Format<float> {
    using Bits = unsigned;
    static constexpr int digits = 24, bias = 127;
    static constexpr float infinity = __builtin_inff(), nan = __builtin_nanf("");
    static constexpr float smallest_normal = 0x1p-126f, epsilon = 0x1p-23f;
};
template <> struct Format<double> {
    using Bits = unsigned long long;
    static constexpr int digits = 53, bias = 1023;
    static constexpr double infinity = __builtin_inf(), nan = __builtin_nan("");
    static constexpr double smallest_normal = 0x1p-1022, epsilon = 0x1p-52;
};

template <class Real> GPUABSTRACT_INLINE_ typename Format<Real>::Bits bits_of_real(Real x) {
    return __builtin_bit_cast(typename Format<Real>::Bits, x);
}

template <class Real> GPUABSTRACT_INLINE_ Real real_of_bits(typename Format<Real>::Bits bits) {
    return __builtin_bit_cast(Real, bits);
}

// The fraction of x, in [0.5, 1), as frexp gives it.
template <class Real> GPUABSTRACT_DEVICE_ Real split_real(Real x, int* exponent) {
    using Bits = typename Format<Real>::Bits;
    constexpr int shift = Format<Real>::digits - 1, bias = Format<Real>::bias, all = 2 * bias + 1;
    bool is_tiny = (gpuabstract::bits_of_real(x) >> shift & all) == 0;
    Bits bits = gpuabstract::bits_of_real(is_tiny ? x * Real(Bits(1) << shift) : x);
    int field = int(bits >> shift & all);
    bool is_special = field == 0 || field == all;
    *exponent = is_special ? 0 : field - (bias - 1) - (is_tiny ? shift : 0);
    return is_special ? x : gpuabstract::real_of_bits<Real>(bits ^ Bits(field ^ (bias - 1)) << shift);
}

// Rounds toward zero and saturates, as NVIDIA's GPUs do. A NaN gives 0, or the top bit if a type has 64 bits.
template <class Integer, class Real> GPUABSTRACT_INLINE_ Integer saturated_(Real x) {
    constexpr bool is_signed = Integer(-1) < Integer(0), is_wide = sizeof(Integer) == 8 || sizeof(Real) == 8;
    constexpr Integer largest = Integer(~0ull >> (64 - 8 * sizeof(Integer) + is_signed));
    constexpr Integer smallest = ~largest;
    if (x != x) return is_wide ? Integer(1ull << (8 * sizeof(Integer) - 1)) : 0;
    if (x >= Real(largest)) return largest;
    return x <= Real(smallest) ? smallest : Integer(x);
}

}  // namespace gpuabstract

GPUABSTRACT_DEVICE_ int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
GPUABSTRACT_DEVICE_ unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
GPUABSTRACT_DEVICE_ float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
GPUABSTRACT_DEVICE_ float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
GPUABSTRACT_DEVICE_ long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
GPUABSTRACT_DEVICE_ double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }

GPUABSTRACT_DEVICE_ int __double2hiint(double x) { return int(__double_as_longlong(x) >> 32); }
GPUABSTRACT_DEVICE_ int __double2loint(double x) { return int(__double_as_longlong(x)); }
GPUABSTRACT_DEVICE_ double __hiloint2double(int high, int low) {
    return __longlong_as_double((long long)((unsigned long long)high << 32 | unsigned(low)));
}
