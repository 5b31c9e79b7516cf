// Arithmetic and maths on 16-bit reals. See library.h.

// Each defines a function, and its twin for pairs. `result` is a float, made of the floats x and y.
#define GPUABSTRACT_UNARY_(space, name, name2, result)  \
    space Half name(Half a) {                           \
        const float x = gpuabstract::value_of(a);       \
        return NAMED(__float2, )(result);               \
    }                                                   \
    space Half2 name2(Half2 a) { return {name(a.x), name(a.y)}; }
#define GPUABSTRACT_BINARY_(name, name2, result)                                \
    GPUABSTRACT_INLINE_ Half name(Half a, Half b) {                             \
        const float x = gpuabstract::value_of(a), y = gpuabstract::value_of(b); \
        return NAMED(__float2, )(result);                                       \
    }                                                                           \
    GPUABSTRACT_INLINE_ Half2 name2(Half2 a, Half2 b) { return {name(a.x, b.x), name(a.y, b.y)}; }
#define GPUABSTRACT_FUSED_(suffix, result)                                                            \
    GPUABSTRACT_DEVICE_ Half __hfma##suffix(Half a, Half b, Half c) {                                 \
        const float x = gpuabstract::odd_fma(gpuabstract::value_of(a), gpuabstract::value_of(b),      \
                                             gpuabstract::value_of(c));                               \
        return NAMED(__float2, )(result);                                                             \
    }                                                                                                 \
    GPUABSTRACT_DEVICE_ Half2 __hfma2##suffix(Half2 a, Half2 b, Half2 c) {                            \
        return {__hfma##suffix(a.x, b.x, c.x), __hfma##suffix(a.y, b.y, c.y)};                        \
    }

GPUABSTRACT_UNARY_(GPUABSTRACT_INLINE_, __hneg, __hneg2, -x)
GPUABSTRACT_UNARY_(GPUABSTRACT_INLINE_, __habs, __habs2, __builtin_fabsf(x))

#define GPUABSTRACT_VARIANTS_(name, result)             \
    GPUABSTRACT_BINARY_(name, name##2, result)          \
    GPUABSTRACT_BINARY_(name##_rn, name##2_rn, result)  \
    GPUABSTRACT_BINARY_(name##_sat, name##2_sat, __saturatef(result))
GPUABSTRACT_VARIANTS_(__hadd, x + y)
GPUABSTRACT_VARIANTS_(__hsub, x - y)
GPUABSTRACT_VARIANTS_(__hmul, x * y)
#undef GPUABSTRACT_VARIANTS_
GPUABSTRACT_BINARY_(__hdiv, __h2div, x / y)

GPUABSTRACT_FUSED_(, x)
GPUABSTRACT_FUSED_(_sat, __saturatef(x))
GPUABSTRACT_FUSED_(_relu, x <= 0 ? 0 : x)

// a * b + c, of complex numbers.
GPUABSTRACT_DEVICE_ Half2 __hcmadd(Half2 a, Half2 b, Half2 c) {
    return __hfma2(Half2(__hneg(a.y), a.y), __lowhigh2highlow(b), __hfma2(Half2(a.x, a.x), b, c));
}

// -0 is less than +0.
#define GPUABSTRACT_EXTREME_(name, beats, bitwise)                                                           \
    GPUABSTRACT_BINARY_(name, name##2,                                                                       \
                        x == y ? __uint_as_float(__float_as_uint(x) bitwise __float_as_uint(y))              \
                               : x beats y || y != y ? x : y)                                                \
    GPUABSTRACT_BINARY_(name##_nan, name##2_nan, x != x ? x : y != y ? y : gpuabstract::value_of(name(a, b)))
GPUABSTRACT_EXTREME_(__hmin, <, |)
GPUABSTRACT_EXTREME_(__hmax, >, &)
#undef GPUABSTRACT_EXTREME_

#define GPUABSTRACT_MATHS_(name, result) GPUABSTRACT_UNARY_(GPUABSTRACT_DEVICE_, h##name, h2##name, result)
GPUABSTRACT_MATHS_(ceil, ::ceilf(x))
GPUABSTRACT_MATHS_(floor, ::floorf(x))
GPUABSTRACT_MATHS_(trunc, ::truncf(x))
GPUABSTRACT_MATHS_(rint, ::rintf(x))
GPUABSTRACT_MATHS_(rcp, 1 / x)
GPUABSTRACT_MATHS_(sqrt, ::sqrtf(x))
GPUABSTRACT_MATHS_(rsqrt, 1 / ::sqrtf(x))
GPUABSTRACT_MATHS_(sin, ::sinf(x))
GPUABSTRACT_MATHS_(cos, ::cosf(x))
GPUABSTRACT_MATHS_(exp, ::expf(x))
GPUABSTRACT_MATHS_(exp2, ::exp2f(x))
GPUABSTRACT_MATHS_(exp10, ::exp10f(x))
GPUABSTRACT_MATHS_(log, ::logf(x))
GPUABSTRACT_MATHS_(log2, ::log2f(x))
GPUABSTRACT_MATHS_(log10, ::log10f(x))
GPUABSTRACT_MATHS_(tanh, ::tanhf(x))
GPUABSTRACT_MATHS_(tanh_approx, ::tanhf(x))
#undef GPUABSTRACT_MATHS_

#undef GPUABSTRACT_FUSED_
#undef GPUABSTRACT_BINARY_
#undef GPUABSTRACT_UNARY_
