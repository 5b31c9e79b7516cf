// CUDA's __half and __half2, for compilers that do not have them. A value is stored as 16 bits and
// computed as a float, which rounds correctly and needs no half-precision support from the device.
#pragma once

#include <gpuabstract/begin.h>

namespace gpuabstract {

GPUABSTRACT_INLINE_ float half_value_(unsigned short bits) {
    unsigned sign = unsigned(bits & 0x8000) << 16, magnitude = bits & 0x7fff;
    if (magnitude < 0x400) return __uint_as_float(sign | __float_as_uint(float(magnitude) * 0x1p-24f));
    unsigned exponent_shift = magnitude < 0x7c00 ? 127 - 15 : 255 - 31;
    return __uint_as_float(sign | ((magnitude << 13) + (exponent_shift << 23)));
}

// Rounds to nearest, ties to even.
GPUABSTRACT_INLINE_ unsigned short half_bits_(float x) {
    unsigned sign = __float_as_uint(x) >> 16 & 0x8000, magnitude = __float_as_uint(x) & 0x7fffffff;
    if (magnitude > 0x7f800000) return 0x7fff;
    if (magnitude >= 0x47800000) return sign | 0x7c00;
    // Subnormal: floats near 0.5 are 2^-24 apart, so the addition does the rounding.
    if (magnitude < 0x38800000) return sign | (__float_as_uint(__uint_as_float(magnitude) + 0.5f) & 0x7ff);
    unsigned rounded = magnitude + 0xfff + (magnitude >> 13 & 1);
    return sign | (rounded - ((127 - 15) << 23)) >> 13;
}

// `nearest + error`, rounded to odd. Rounding that to a half is as good as rounding the exact sum once.
template <class Real> GPUABSTRACT_INLINE_ float rounded_to_odd_(float nearest, Real error) {
    unsigned bits = __float_as_uint(nearest);
    bool inexact = error < 0 || error > 0;
    if (!inexact || bits & 1) return nearest;
    bool is_negative = bits >> 31;
    return __uint_as_float((error < 0) == is_negative ? bits + 1 : bits - 1);
}

}  // namespace gpuabstract

struct __half_raw { unsigned short x; };

struct __half {
    unsigned short bits_;

    __half() = default;
    __host__ __device__ constexpr __half(__half_raw raw) : bits_(raw.x) {}
    GPUABSTRACT_INLINE_ __half(float x) : bits_(gpuabstract::half_bits_(x)) {}
    GPUABSTRACT_INLINE_ __half(double x) : __half(gpuabstract::rounded_to_odd_(float(x), x - float(x))) {}
    template <class Integer, class = decltype(Integer() % 2)>
    GPUABSTRACT_INLINE_ __half(Integer x) : __half(float(x)) {}

    GPUABSTRACT_INLINE_ operator float() const { return gpuabstract::half_value_(bits_); }
    __host__ __device__ constexpr operator __half_raw() const { return {bits_}; }
};

struct alignas(4) __half2 {
    __half x, y;

    __half2() = default;
    __host__ __device__ constexpr __half2(__half x, __half y) : x(x), y(y) {}
};

typedef __half half;
typedef __half2 half2;

// Conversions

GPUABSTRACT_INLINE_ float __half2float(__half x) { return x; }
GPUABSTRACT_INLINE_ __half __float2half(float x) { return x; }
GPUABSTRACT_INLINE_ __half __float2half_rn(float x) { return x; }
GPUABSTRACT_INLINE_ __half __double2half(double x) { return x; }
GPUABSTRACT_INLINE_ unsigned short __half_as_ushort(__half x) { return x.bits_; }
GPUABSTRACT_INLINE_ short __half_as_short(__half x) { return short(x.bits_); }
GPUABSTRACT_INLINE_ __half __ushort_as_half(unsigned short bits) { return __half_raw{bits}; }
GPUABSTRACT_INLINE_ __half __short_as_half(short bits) { return __ushort_as_half(bits); }

GPUABSTRACT_INLINE_ __half __float2half_rz(float x) {
    __half nearest = x;
    bool too_far = __builtin_fabsf(nearest) > __builtin_fabsf(x);
    return __ushort_as_half(nearest.bits_ - too_far);
}
GPUABSTRACT_INLINE_ __half __float2half_ru(float x) {
    __half truncated = __float2half_rz(x);
    return __ushort_as_half(truncated.bits_ + (float(truncated) < x));
}
GPUABSTRACT_INLINE_ __half __float2half_rd(float x) {
    __half truncated = __float2half_rz(x);
    return __ushort_as_half(truncated.bits_ + (float(truncated) > x));
}

#define GPUABSTRACT_CONVERT_(name, Integer, mode)                                                            \
    GPUABSTRACT_INLINE_ Integer __half2##name##_##mode(__half x) { return __float2##name##_##mode(x); }      \
    GPUABSTRACT_INLINE_ __half __##name##2half_##mode(Integer x) { return __float2half_##mode(float(x)); }
#define GPUABSTRACT_CONVERT_IN_MODES_(name, Integer)                                \
    GPUABSTRACT_CONVERT_(name, Integer, rn) GPUABSTRACT_CONVERT_(name, Integer, rz) \
    GPUABSTRACT_CONVERT_(name, Integer, rd) GPUABSTRACT_CONVERT_(name, Integer, ru)
GPUABSTRACT_CONVERT_IN_MODES_(int, int)
GPUABSTRACT_CONVERT_IN_MODES_(uint, unsigned)
GPUABSTRACT_CONVERT_IN_MODES_(ll, long long)
GPUABSTRACT_CONVERT_IN_MODES_(ull, unsigned long long)
#undef GPUABSTRACT_CONVERT_IN_MODES_
#undef GPUABSTRACT_CONVERT_

GPUABSTRACT_INLINE_ __half2 make_half2(__half x, __half y) { return {x, y}; }
GPUABSTRACT_INLINE_ __half2 __halves2half2(__half x, __half y) { return {x, y}; }
GPUABSTRACT_INLINE_ __half2 __half2half2(__half x) { return {x, x}; }
GPUABSTRACT_INLINE_ __half2 __float2half2_rn(float x) { return {x, x}; }
GPUABSTRACT_INLINE_ __half2 __floats2half2_rn(float x, float y) { return {x, y}; }
GPUABSTRACT_INLINE_ __half2 __float22half2_rn(float2 v) { return {v.x, v.y}; }
GPUABSTRACT_INLINE_ float2 __half22float2(__half2 v) { return {v.x, v.y}; }
GPUABSTRACT_INLINE_ __half __low2half(__half2 v) { return v.x; }
GPUABSTRACT_INLINE_ __half __high2half(__half2 v) { return v.y; }
GPUABSTRACT_INLINE_ float __low2float(__half2 v) { return v.x; }
GPUABSTRACT_INLINE_ float __high2float(__half2 v) { return v.y; }
GPUABSTRACT_INLINE_ __half2 __low2half2(__half2 v) { return {v.x, v.x}; }
GPUABSTRACT_INLINE_ __half2 __high2half2(__half2 v) { return {v.y, v.y}; }
GPUABSTRACT_INLINE_ __half2 __lowhigh2highlow(__half2 v) { return {v.y, v.x}; }
GPUABSTRACT_INLINE_ __half2 __lows2half2(__half2 a, __half2 b) { return {a.x, b.x}; }
GPUABSTRACT_INLINE_ __half2 __highs2half2(__half2 a, __half2 b) { return {a.y, b.y}; }

// Arithmetic

#define GPUABSTRACT_BINARY_(op, name, name2)                                                          \
    GPUABSTRACT_INLINE_ __half name(__half a, __half b) { return float(a) op float(b); }              \
    GPUABSTRACT_INLINE_ __half2 name2(__half2 a, __half2 b) { return {name(a.x, b.x), name(a.y, b.y)}; } \
    GPUABSTRACT_INLINE_ __half operator op(__half a, __half b) { return name(a, b); }                 \
    GPUABSTRACT_INLINE_ __half2 operator op(__half2 a, __half2 b) { return name2(a, b); }             \
    GPUABSTRACT_INLINE_ __half& operator op##=(__half& a, __half b) { return a = name(a, b); }        \
    GPUABSTRACT_INLINE_ __half2& operator op##=(__half2& a, __half2 b) { return a = name2(a, b); }
GPUABSTRACT_BINARY_(+, __hadd, __hadd2)
GPUABSTRACT_BINARY_(-, __hsub, __hsub2)
GPUABSTRACT_BINARY_(*, __hmul, __hmul2)
GPUABSTRACT_BINARY_(/, __hdiv, __h2div)
#undef GPUABSTRACT_BINARY_

GPUABSTRACT_INLINE_ __half __hfma(__half a, __half b, __half c) {
    float product = float(a) * float(b), addend = c;  // the product is exact
    float sum = product + addend, added = sum - product;
    return gpuabstract::rounded_to_odd_(sum, (product - (sum - added)) + (addend - added));
}
GPUABSTRACT_INLINE_ __half2 __hfma2(__half2 a, __half2 b, __half2 c) {
    return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)};
}

GPUABSTRACT_INLINE_ __half __hmin(__half a, __half b) { return min(float(a), float(b)); }
GPUABSTRACT_INLINE_ __half __hmax(__half a, __half b) { return max(float(a), float(b)); }
GPUABSTRACT_INLINE_ __half2 __hmin2(__half2 a, __half2 b) { return {__hmin(a.x, b.x), __hmin(a.y, b.y)}; }
GPUABSTRACT_INLINE_ __half2 __hmax2(__half2 a, __half2 b) { return {__hmax(a.x, b.x), __hmax(a.y, b.y)}; }

#define GPUABSTRACT_UNARY_(name, name2, result)                  \
    GPUABSTRACT_INLINE_ __half name(__half x) { return result; } \
    GPUABSTRACT_INLINE_ __half2 name2(__half2 v) { return {name(v.x), name(v.y)}; }
GPUABSTRACT_UNARY_(__hneg, __hneg2, __ushort_as_half(x.bits_ ^ 0x8000))
GPUABSTRACT_UNARY_(__habs, __habs2, __ushort_as_half(x.bits_ & 0x7fff))
GPUABSTRACT_UNARY_(hrcp, h2rcp, 1 / float(x))
GPUABSTRACT_UNARY_(hsqrt, h2sqrt, __builtin_sqrtf(x))
GPUABSTRACT_UNARY_(hrsqrt, h2rsqrt, 1 / __builtin_sqrtf(x))
GPUABSTRACT_UNARY_(hceil, h2ceil, __builtin_ceilf(x))
GPUABSTRACT_UNARY_(hfloor, h2floor, __builtin_floorf(x))
GPUABSTRACT_UNARY_(htrunc, h2trunc, __builtin_truncf(x))
GPUABSTRACT_UNARY_(hrint, h2rint, __builtin_rintf(x))
GPUABSTRACT_UNARY_(hsin, h2sin, __builtin_sinf(x))
GPUABSTRACT_UNARY_(hcos, h2cos, __builtin_cosf(x))
GPUABSTRACT_UNARY_(hexp, h2exp, __builtin_expf(x))
GPUABSTRACT_UNARY_(hexp2, h2exp2, __builtin_exp2f(x))
GPUABSTRACT_UNARY_(hexp10, h2exp10, __builtin_powf(10, x))
GPUABSTRACT_UNARY_(hlog, h2log, __builtin_logf(x))
GPUABSTRACT_UNARY_(hlog2, h2log2, __builtin_log2f(x))
GPUABSTRACT_UNARY_(hlog10, h2log10, __builtin_log10f(x))
#undef GPUABSTRACT_UNARY_

GPUABSTRACT_INLINE_ __half operator+(__half x) { return x; }
GPUABSTRACT_INLINE_ __half operator-(__half x) { return __hneg(x); }
GPUABSTRACT_INLINE_ __half2 operator-(__half2 v) { return __hneg2(v); }
GPUABSTRACT_INLINE_ __half& operator++(__half& x) { return x += 1; }
GPUABSTRACT_INLINE_ __half& operator--(__half& x) { return x -= 1; }

// Comparisons

#define GPUABSTRACT_COMPARE_(op, name, result)                                                      \
    GPUABSTRACT_INLINE_ bool operator op(__half a, __half b) { return float(a) op float(b); }       \
    GPUABSTRACT_INLINE_ bool __h##name(__half a, __half b) { return result; }                       \
    GPUABSTRACT_INLINE_ bool __hb##name##2(__half2 a, __half2 b) {                                  \
        return __h##name(a.x, b.x) && __h##name(a.y, b.y);                                          \
    }                                                                                               \
    GPUABSTRACT_INLINE_ __half2 __h##name##2(__half2 a, __half2 b) {                                \
        return {float(__h##name(a.x, b.x)), float(__h##name(a.y, b.y))};                            \
    }
GPUABSTRACT_COMPARE_(==, eq, a == b)
GPUABSTRACT_COMPARE_(<, lt, a < b)
GPUABSTRACT_COMPARE_(>, gt, a > b)
GPUABSTRACT_COMPARE_(<=, le, a <= b)
GPUABSTRACT_COMPARE_(>=, ge, a >= b)
GPUABSTRACT_COMPARE_(!=, ne, a < b || a > b)  // false for a NaN, unlike the operator
#undef GPUABSTRACT_COMPARE_

GPUABSTRACT_INLINE_ bool __hisnan(__half x) { return (x.bits_ & 0x7fff) > 0x7c00; }
GPUABSTRACT_INLINE_ int __hisinf(__half x) { return x.bits_ == 0x7c00 ? 1 : x.bits_ == 0xfc00 ? -1 : 0; }

// Atomics and shuffles

GPUABSTRACT_DEVICE_ __half atomicAdd(__half* address, __half value) {
    auto add = [=](unsigned short old) { return __half_as_ushort(__ushort_as_half(old) + value); };
    return __ushort_as_half(gpuabstract::update_atomically<gpuabstract::Scope::device>(&address->bits_, add));
}

GPUABSTRACT_DEVICE_ __half2 atomicAdd(__half2* address, __half2 value) {
    return {atomicAdd(&address->x, value.x), atomicAdd(&address->y, value.y)};
}

#define GPUABSTRACT_SHUFFLE_(name, T, source)                                                    \
    GPUABSTRACT_DEVICE_ T name(gpuabstract::Lanes mask, T value, int n, int width = warpSize) {  \
        return gpuabstract::shuffle(mask, value, gpuabstract::source(n & (warpSize - 1), width)); \
    }
#define GPUABSTRACT_SHUFFLES_(T)                           \
    GPUABSTRACT_SHUFFLE_(__shfl_sync, T, indexed_lane)     \
    GPUABSTRACT_SHUFFLE_(__shfl_up_sync, T, lower_lane)    \
    GPUABSTRACT_SHUFFLE_(__shfl_down_sync, T, higher_lane) \
    GPUABSTRACT_SHUFFLE_(__shfl_xor_sync, T, opposite_lane)
GPUABSTRACT_SHUFFLES_(__half)
GPUABSTRACT_SHUFFLES_(__half2)
#undef GPUABSTRACT_SHUFFLES_
#undef GPUABSTRACT_SHUFFLE_

#include <gpuabstract/end.h>
