// numeric_limits of __half and __nv_bfloat16, which only cuda::std has. The types may still be incomplete.

namespace detail_ {
template <class T_, int Digits_, int Exponent_> struct float16_limits_
    : real_limits_<T_, Digits_, Exponent_> {
    // The number with this biased exponent and fraction.
    static GPUABSTRACT_CONSTEXPR_ T_ number_(int n_, int bits_ = 0) {
        return __builtin_bit_cast(T_, static_cast<unsigned short>((n_ << (Digits_ - 1)) + bits_));
    }

    static GPUABSTRACT_CONSTEXPR_ T_(min)() noexcept { return number_(1); }
    static GPUABSTRACT_CONSTEXPR_ T_(max)() noexcept { return number_(2 * Exponent_ - 1, -1); }
    static GPUABSTRACT_CONSTEXPR_ T_ lowest() noexcept { return number_(4 * Exponent_ - 1, -1); }
    static GPUABSTRACT_CONSTEXPR_ T_ epsilon() noexcept { return number_(Exponent_ - Digits_); }
    static GPUABSTRACT_CONSTEXPR_ T_ round_error() noexcept { return number_(Exponent_ - 2); }
    static GPUABSTRACT_CONSTEXPR_ T_ infinity() noexcept { return number_(2 * Exponent_ - 1); }
    static GPUABSTRACT_CONSTEXPR_ T_ quiet_NaN() noexcept {
        return number_(2 * Exponent_ - 1, 1 << (Digits_ - 2));
    }
    static GPUABSTRACT_CONSTEXPR_ T_ signaling_NaN() noexcept {
        return number_(2 * Exponent_ - 1, 1 << (Digits_ - 3));
    }
    static GPUABSTRACT_CONSTEXPR_ T_ denorm_min() noexcept { return number_(0, 1); }
};
}  // namespace detail_

template <> class numeric_limits<__half> : public detail_::float16_limits_<__half, 11, 16> {};
template <> class numeric_limits<__nv_bfloat16> : public detail_::float16_limits_<__nv_bfloat16, 8, 128> {};
