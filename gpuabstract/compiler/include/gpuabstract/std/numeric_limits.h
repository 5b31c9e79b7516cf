// <limits>

enum float_round_style {
    round_indeterminate = -1,
    round_toward_zero,
    round_to_nearest,
    round_toward_infinity,
    round_toward_neg_infinity
};
enum float_denorm_style { denorm_indeterminate = -1, denorm_absent, denorm_present };

namespace detail_ {

template <class T_> struct no_limits_ {
    static constexpr bool is_specialized = false, is_signed = false, is_integer = false, is_exact = false;
    static constexpr bool has_infinity = false, has_quiet_NaN = false, has_signaling_NaN = false;
    static constexpr bool has_denorm_loss = false, is_iec559 = false, is_bounded = false, is_modulo = false;
    static constexpr bool traps = false, tinyness_before = false;
    static constexpr int digits = 0, digits10 = 0, max_digits10 = 0, radix = 0;
    static constexpr int min_exponent = 0, min_exponent10 = 0, max_exponent = 0, max_exponent10 = 0;
    static constexpr float_denorm_style has_denorm = denorm_absent;
    static constexpr float_round_style round_style = round_toward_zero;
    static GPUABSTRACT_CONSTEXPR_ T_(min)() noexcept { return T_(); }
    static GPUABSTRACT_CONSTEXPR_ T_(max)() noexcept { return T_(); }
    static GPUABSTRACT_CONSTEXPR_ T_ lowest() noexcept { return T_(); }
    static GPUABSTRACT_CONSTEXPR_ T_ epsilon() noexcept { return T_(); }
    static GPUABSTRACT_CONSTEXPR_ T_ round_error() noexcept { return T_(); }
    static GPUABSTRACT_CONSTEXPR_ T_ infinity() noexcept { return T_(); }
    static GPUABSTRACT_CONSTEXPR_ T_ quiet_NaN() noexcept { return T_(); }
    static GPUABSTRACT_CONSTEXPR_ T_ signaling_NaN() noexcept { return T_(); }
    static GPUABSTRACT_CONSTEXPR_ T_ denorm_min() noexcept { return T_(); }
};

template <class T_> struct integer_limits_ : no_limits_<T_> {
    static constexpr bool is_specialized = true, is_integer = true, is_exact = true, is_bounded = true;
    static constexpr bool is_signed = is_signed_v<T_>, is_modulo = !is_signed && !is_same_v<T_, bool>;
    static constexpr int digits = is_same_v<T_, bool> ? 1 : 8 * sizeof(T_) - is_signed;
    static constexpr int digits10 = digits * 30103 / 100000, radix = 2;
    static GPUABSTRACT_CONSTEXPR_ T_(max)() noexcept { return T_(((T_(1) << (digits - 1)) - 1) * 2 + 1); }
    static GPUABSTRACT_CONSTEXPR_ T_(min)() noexcept { return T_(is_signed ? 0 - (max)() - 1 : 0); }
    static GPUABSTRACT_CONSTEXPR_ T_ lowest() noexcept { return (min)(); }
};

template <class T_, int Digits_, int Exponent_> struct real_limits_ : no_limits_<T_> {
    static constexpr bool is_specialized = true, is_signed = true, is_iec559 = true, is_bounded = true;
    static constexpr bool has_infinity = true, has_quiet_NaN = true, has_signaling_NaN = true;
    static constexpr int digits = Digits_, radix = 2, min_exponent = 3 - Exponent_, max_exponent = Exponent_;
    static constexpr int digits10 = (Digits_ - 1) * 30103 / 100000,
                         max_digits10 = Digits_ * 30103 / 100000 + 2;
    static constexpr int min_exponent10 = (2 - Exponent_) * 30103 / 100000,
                         max_exponent10 = Exponent_ * 30103 / 100000;
    static constexpr float_denorm_style has_denorm = denorm_present;
    static constexpr float_round_style round_style = round_to_nearest;
};

}  // namespace detail_

template <class T_> class numeric_limits
    : public conditional_t<detail_::is_integer_<T_>, detail_::integer_limits_<T_>, detail_::no_limits_<T_>> {
};
template <class T_> class numeric_limits<const T_> : public numeric_limits<T_> {};
template <class T_> class numeric_limits<volatile T_> : public numeric_limits<T_> {};
template <class T_> class numeric_limits<const volatile T_> : public numeric_limits<T_> {};

#ifdef __CUDACC_RTC__  // which has no constant that signals
#define GPUABSTRACT_NOT_FINITE_(T_, Signaling_, Bits_)                            \
    static GPUABSTRACT_CONSTEXPR_ T_ infinity() noexcept { return __INFINITY__; } \
    static GPUABSTRACT_CONSTEXPR_ T_ quiet_NaN() noexcept { return __NAN__; }     \
    static GPUABSTRACT_INLINE_ T_ signaling_NaN() noexcept { return Bits_; }
#else
#define GPUABSTRACT_NOT_FINITE_(T_, Signaling_, Bits_)                                   \
    static GPUABSTRACT_CONSTEXPR_ T_ infinity() noexcept { return __builtin_inff(); }    \
    static GPUABSTRACT_CONSTEXPR_ T_ quiet_NaN() noexcept { return __builtin_nanf(""); } \
    static GPUABSTRACT_CONSTEXPR_ T_ signaling_NaN() noexcept { return Signaling_; }
#endif
#define GPUABSTRACT_FINITE_(T_, Least_, Greatest_, Epsilon_, Tiny_)           \
    static GPUABSTRACT_CONSTEXPR_ T_(min)() noexcept { return Least_; }       \
    static GPUABSTRACT_CONSTEXPR_ T_(max)() noexcept { return Greatest_; }    \
    static GPUABSTRACT_CONSTEXPR_ T_ lowest() noexcept { return -Greatest_; } \
    static GPUABSTRACT_CONSTEXPR_ T_ epsilon() noexcept { return Epsilon_; }  \
    static GPUABSTRACT_CONSTEXPR_ T_ round_error() noexcept { return 0.5f; }  \
    static GPUABSTRACT_CONSTEXPR_ T_ denorm_min() noexcept { return Tiny_; }

template <> class numeric_limits<float> : public detail_::real_limits_<float, 24, 128> {
public:
    GPUABSTRACT_FINITE_(float, 0x1p-126f, 0x1.fffffep127f, 0x1p-23f, 0x1p-149f)
    GPUABSTRACT_NOT_FINITE_(float, __builtin_nansf(""), __int_as_float(0x7fa00000))
};
template <> class numeric_limits<double> : public detail_::real_limits_<double, 53, 1024> {
public:
    GPUABSTRACT_FINITE_(double, 0x1p-1022, 0x1.fffffffffffffp1023, 0x1p-52, 0x1p-1074)
    GPUABSTRACT_NOT_FINITE_(double, __builtin_nans(""), __longlong_as_double(0x7ff4000000000000))
};
#undef GPUABSTRACT_FINITE_
#undef GPUABSTRACT_NOT_FINITE_

// A GPU's long double is a double.
template <> class numeric_limits<long double> : public numeric_limits<double> {};
