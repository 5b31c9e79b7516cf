// The maths primitives, over AMD's device library and clang's builtins.
#pragma once

#include <gpuabstract/math/primitives.h>

#define GPUABSTRACT_OCML_ extern "C" __device__ __attribute__((const))
GPUABSTRACT_OCML_ float __ocml_expm1_f32(float), __ocml_j1_f32(float), __ocml_tgamma_f32(float);
GPUABSTRACT_OCML_ double __ocml_expm1_f64(double), __ocml_j1_f64(double), __ocml_log1p_f64(double);
GPUABSTRACT_OCML_ double __ocml_tgamma_f64(double);

namespace gpuabstract {

template <auto function, auto... others> constexpr bool is_among = (is_among<function, others> || ...);
template <auto function, auto other> constexpr bool is_among<function, other> = false;
template <auto function> constexpr bool is_among<function, function> = true;

// Some of AMD's functions lose the sign of a zero, and one is less accurate than CUDA promises.
template <auto function, class Real> GPUABSTRACT_DEVICE_ Real ocml_call(Real x) {
    if constexpr (is_among<function, __ocml_tgamma_f32>) return __ocml_tgamma_f64(x);
    constexpr bool is_odd_at_zero =
        is_among<function, __ocml_expm1_f32, __ocml_expm1_f64, __ocml_j1_f32, __ocml_j1_f64, __ocml_log1p_f64>;
    return is_odd_at_zero && x == 0 ? x : function(x);
}

}  // namespace gpuabstract

#define GPUABSTRACT_UNARY_OF_(Real, name, ocml) \
    GPUABSTRACT_OCML_ Real ocml(Real);          \
    GPUABSTRACT_DEVICE_ Real name(Real x) { return gpuabstract::ocml_call<ocml>(x); }
#define GPUABSTRACT_BINARY_OF_(Real, name, ocml, Second) \
    GPUABSTRACT_OCML_ Real ocml(Real, Second);           \
    GPUABSTRACT_DEVICE_ Real name(Real x, Second y) { return ocml(x, y); }
#define GPUABSTRACT_UNARY_(name)                               \
    GPUABSTRACT_UNARY_OF_(float, name##f, __ocml_##name##_f32) \
    GPUABSTRACT_UNARY_OF_(double, name, __ocml_##name##_f64)
#define GPUABSTRACT_BINARY_(name)                                      \
    GPUABSTRACT_BINARY_OF_(float, name##f, __ocml_##name##_f32, float) \
    GPUABSTRACT_BINARY_OF_(double, name, __ocml_##name##_f64, double)
#define GPUABSTRACT_EXACT_(name)                                                  \
    GPUABSTRACT_DEVICE_ float name##f(float x) { return __builtin_##name##f(x); } \
    GPUABSTRACT_DEVICE_ double name(double x) { return __builtin_##name(x); }
#define GPUABSTRACT_FAST_(name) GPUABSTRACT_UNARY_OF_(float, __##name##f, __ocml_native_##name##_f32)
// The instructions behind fmin and fmax take -0 to be below +0.
#define GPUABSTRACT_BUILTINS_(Real, f)                                                           \
    GPUABSTRACT_DEVICE_ Real fmin##f(Real x, Real y) { return __builtin_fmin##f(x, y); }         \
    GPUABSTRACT_DEVICE_ Real fmax##f(Real x, Real y) { return __builtin_fmax##f(x, y); }         \
    GPUABSTRACT_DEVICE_ Real copysign##f(Real x, Real y) { return __builtin_copysign##f(x, y); } \
    GPUABSTRACT_DEVICE_ Real fma##f(Real x, Real y, Real z) { return __builtin_fma##f(x, y, z); }

GPUABSTRACT_UNARY_MATH_(GPUABSTRACT_UNARY_)
GPUABSTRACT_EXTRA_MATH_(GPUABSTRACT_UNARY_)
#define GPUABSTRACT_HAS_BESSEL_
GPUABSTRACT_BESSEL_MATH_(GPUABSTRACT_UNARY_)
GPUABSTRACT_EXACT_MATH_(GPUABSTRACT_EXACT_)
GPUABSTRACT_BINARY_MATH_(GPUABSTRACT_BINARY_)
GPUABSTRACT_BINARY_OF_(float, ldexpf, __ocml_ldexp_f32, int)
GPUABSTRACT_BINARY_OF_(double, ldexp, __ocml_ldexp_f64, int)
GPUABSTRACT_BUILTINS_(float, f)
GPUABSTRACT_BUILTINS_(double, )

GPUABSTRACT_FAST_(sin) GPUABSTRACT_FAST_(cos) GPUABSTRACT_FAST_(exp) GPUABSTRACT_FAST_(exp10)
GPUABSTRACT_FAST_(log) GPUABSTRACT_FAST_(log2) GPUABSTRACT_FAST_(log10)
GPUABSTRACT_DEVICE_ float __exp2f(float x) { return exp2f(x); }
GPUABSTRACT_DEVICE_ float __tanf(float x) { return __sinf(x) / __cosf(x); }

#undef GPUABSTRACT_BUILTINS_
#undef GPUABSTRACT_FAST_
#undef GPUABSTRACT_EXACT_
#undef GPUABSTRACT_BINARY_
#undef GPUABSTRACT_UNARY_
#undef GPUABSTRACT_BINARY_OF_
#undef GPUABSTRACT_UNARY_OF_
#undef GPUABSTRACT_OCML_

template <class Real> GPUABSTRACT_DEVICE_ Real gpuabstract::unfused_sum(Real a, Real b) {
#pragma clang fp contract(off)
    return a + b;
}

template <class Real> GPUABSTRACT_DEVICE_ Real gpuabstract::unfused_product(Real a, Real b) {
#pragma clang fp contract(off)
    return a * b;
}
