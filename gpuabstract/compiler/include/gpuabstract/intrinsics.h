// The CUDA intrinsics that plain C++ and the compiler's builtins can express on any device.
#pragma once

#include "environment.h"

// Reinterpreting bits

#define GPUABSTRACT_REINTERPRET_(name, To, From) \
    GPUABSTRACT_INLINE_ To name(From x) {        \
        To result;                               \
        __builtin_memcpy(&result, &x, sizeof x); \
        return result;                           \
    }
GPUABSTRACT_REINTERPRET_(__float_as_int, int, float)
GPUABSTRACT_REINTERPRET_(__float_as_uint, unsigned, float)
GPUABSTRACT_REINTERPRET_(__int_as_float, float, int)
GPUABSTRACT_REINTERPRET_(__uint_as_float, float, unsigned)
GPUABSTRACT_REINTERPRET_(__double_as_longlong, long long, double)
GPUABSTRACT_REINTERPRET_(__longlong_as_double, double, long long)
#undef GPUABSTRACT_REINTERPRET_

GPUABSTRACT_INLINE_ int __double2hiint(double x) { return int(__double_as_longlong(x) >> 32); }
GPUABSTRACT_INLINE_ int __double2loint(double x) { return int(__double_as_longlong(x)); }
GPUABSTRACT_INLINE_ double __hiloint2double(int high, int low) {
    return __longlong_as_double((long long)((unsigned long long)high << 32 | unsigned(low)));
}

// min and max. With mixed signs the result is unsigned, and with mixed precision it is double.

#define GPUABSTRACT_MIN_MAX_(Result, A, B)                                                        \
    GPUABSTRACT_INLINE_ Result min(A a, B b) { return (Result)b < (Result)a ? b : a; } \
    GPUABSTRACT_INLINE_ Result max(A a, B b) { return (Result)a < (Result)b ? b : a; }
#define GPUABSTRACT_MIN_MAX_SIGNS_(T)                        \
    GPUABSTRACT_MIN_MAX_(T, T, T)                            \
    GPUABSTRACT_MIN_MAX_(unsigned T, unsigned T, unsigned T) \
    GPUABSTRACT_MIN_MAX_(unsigned T, T, unsigned T)          \
    GPUABSTRACT_MIN_MAX_(unsigned T, unsigned T, T)
GPUABSTRACT_MIN_MAX_SIGNS_(int)
GPUABSTRACT_MIN_MAX_SIGNS_(long)
GPUABSTRACT_MIN_MAX_SIGNS_(long long)
#undef GPUABSTRACT_MIN_MAX_SIGNS_
#undef GPUABSTRACT_MIN_MAX_

// Like fmin and fmax, these ignore a NaN.
#define GPUABSTRACT_MIN_MAX_(Result, A, B)                                        \
    GPUABSTRACT_INLINE_ Result min(A a, B b) { return b < a || a != a ? b : a; }  \
    GPUABSTRACT_INLINE_ Result max(A a, B b) { return a < b || a != a ? b : a; }
GPUABSTRACT_MIN_MAX_(float, float, float)
GPUABSTRACT_MIN_MAX_(double, double, double)
GPUABSTRACT_MIN_MAX_(double, float, double)
GPUABSTRACT_MIN_MAX_(double, double, float)
#undef GPUABSTRACT_MIN_MAX_

GPUABSTRACT_INLINE_ unsigned umin(unsigned a, unsigned b) { return min(a, b); }
GPUABSTRACT_INLINE_ unsigned umax(unsigned a, unsigned b) { return max(a, b); }
GPUABSTRACT_INLINE_ long long llmin(long long a, long long b) { return min(a, b); }
GPUABSTRACT_INLINE_ long long llmax(long long a, long long b) { return max(a, b); }
GPUABSTRACT_INLINE_ unsigned long long ullmin(unsigned long long a, unsigned long long b) {
    return min(a, b);
}
GPUABSTRACT_INLINE_ unsigned long long ullmax(unsigned long long a, unsigned long long b) {
    return max(a, b);
}

// Bits

GPUABSTRACT_INLINE_ int __popc(unsigned x) { return __builtin_popcount(x); }
GPUABSTRACT_INLINE_ int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
GPUABSTRACT_INLINE_ int __clz(int x) { return x ? __builtin_clz(x) : 32; }
GPUABSTRACT_INLINE_ int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
GPUABSTRACT_INLINE_ int __ffs(int x) { return x ? __builtin_ctz(x) + 1 : 0; }
GPUABSTRACT_INLINE_ int __ffsll(long long x) { return x ? __builtin_ctzll(x) + 1 : 0; }

GPUABSTRACT_INLINE_ unsigned __brev(unsigned x) {
    x = (x & 0x55555555u) << 1 | (x >> 1 & 0x55555555u);
    x = (x & 0x33333333u) << 2 | (x >> 2 & 0x33333333u);
    x = (x & 0x0f0f0f0fu) << 4 | (x >> 4 & 0x0f0f0f0fu);
    return __builtin_bswap32(x);
}

GPUABSTRACT_INLINE_ unsigned long long __brevll(unsigned long long x) {
    return (unsigned long long)__brev(unsigned(x)) << 32 | __brev(unsigned(x >> 32));
}

GPUABSTRACT_INLINE_ unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
    unsigned long long bytes = (unsigned long long)high << 32 | low;
    unsigned result = 0;
    for (int i = 0; i < 4; ++i) {
        unsigned chosen = selector >> 4 * i & 7;
        result |= unsigned(bytes >> 8 * chosen & 0xff) << 8 * i;
    }
    return result;
}

GPUABSTRACT_INLINE_ unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
    return unsigned(((unsigned long long)high << 32 | low) << min(shift, 32u) >> 32);
}
GPUABSTRACT_INLINE_ unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
    return unsigned(((unsigned long long)high << 32 | low) >> min(shift, 32u));
}
GPUABSTRACT_INLINE_ unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
    return __funnelshift_lc(low, high, shift & 31);
}
GPUABSTRACT_INLINE_ unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
    return __funnelshift_rc(low, high, shift & 31);
}

// Integer arithmetic

GPUABSTRACT_INLINE_ int __mulhi(int a, int b) { return int((long long)a * b >> 32); }
GPUABSTRACT_INLINE_ unsigned __umulhi(unsigned a, unsigned b) {
    return unsigned((unsigned long long)a * b >> 32);
}

// In halves, since SPIR-V has no 128-bit integers.
GPUABSTRACT_INLINE_ unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
    unsigned long long a_low = unsigned(a), a_high = a >> 32, b_low = unsigned(b), b_high = b >> 32;
    unsigned long long first = a_high * b_low + (a_low * b_low >> 32);
    unsigned long long second = a_low * b_high + unsigned(first);
    return a_high * b_high + (first >> 32) + (second >> 32);
}

GPUABSTRACT_INLINE_ long long __mul64hi(long long a, long long b) {
    return (long long)(__umul64hi(a, b) - (a < 0 ? b : 0) - (b < 0 ? a : 0));
}

GPUABSTRACT_INLINE_ unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
GPUABSTRACT_INLINE_ int __mul24(int a, int b) {
    return int(unsigned(int(unsigned(a) << 8) >> 8) * unsigned(int(unsigned(b) << 8) >> 8));
}

GPUABSTRACT_INLINE_ unsigned __sad(int a, int b, unsigned sum) { return sum + max(a, b) - min(a, b); }
GPUABSTRACT_INLINE_ unsigned __usad(unsigned a, unsigned b, unsigned sum) {
    return sum + max(a, b) - min(a, b);
}
GPUABSTRACT_INLINE_ int __hadd(int a, int b) { return (a & b) + ((a ^ b) >> 1); }
GPUABSTRACT_INLINE_ int __rhadd(int a, int b) { return (a | b) - ((a ^ b) >> 1); }
GPUABSTRACT_INLINE_ unsigned __uhadd(unsigned a, unsigned b) { return (a & b) + ((a ^ b) >> 1); }
GPUABSTRACT_INLINE_ unsigned __urhadd(unsigned a, unsigned b) { return (a | b) - ((a ^ b) >> 1); }

// Conversions to integers, in each rounding mode. They saturate, and a NaN gives 0.

namespace gpuabstract {

template <class Integer, class Real> GPUABSTRACT_INLINE_ Integer saturated_(Real x) {
    constexpr bool is_signed = Integer(-1) < Integer(0);
    constexpr Integer largest = Integer(~0ull >> (64 - 8 * sizeof(Integer) + is_signed));
    constexpr Integer smallest = ~largest;
    if (x != x) return 0;
    if (x >= Real(largest)) return largest;
    return x <= Real(smallest) ? smallest : Integer(x);
}

}  // namespace gpuabstract

#define GPUABSTRACT_ROUND_(name, Integer, Real, rounded) \
    GPUABSTRACT_INLINE_ Integer name(Real x) { return gpuabstract::saturated_<Integer>(rounded(x)); }
#define GPUABSTRACT_CONVERT_(Real, f, name, Integer)                                  \
    GPUABSTRACT_ROUND_(__##Real##2##name##_rn, Integer, Real, __builtin_rint##f)      \
    GPUABSTRACT_ROUND_(__##Real##2##name##_rz, Integer, Real, __builtin_trunc##f)     \
    GPUABSTRACT_ROUND_(__##Real##2##name##_rd, Integer, Real, __builtin_floor##f)     \
    GPUABSTRACT_ROUND_(__##Real##2##name##_ru, Integer, Real, __builtin_ceil##f)      \
    GPUABSTRACT_INLINE_ Real __##name##2##Real##_rn(Integer x) { return Real(x); }
GPUABSTRACT_CONVERT_(float, f, int, int)
GPUABSTRACT_CONVERT_(float, f, uint, unsigned)
GPUABSTRACT_CONVERT_(float, f, ll, long long)
GPUABSTRACT_CONVERT_(float, f, ull, unsigned long long)
GPUABSTRACT_CONVERT_(double, , int, int)
GPUABSTRACT_CONVERT_(double, , uint, unsigned)
GPUABSTRACT_CONVERT_(double, , ll, long long)
GPUABSTRACT_CONVERT_(double, , ull, unsigned long long)
#undef GPUABSTRACT_CONVERT_
#undef GPUABSTRACT_ROUND_

GPUABSTRACT_INLINE_ float __double2float_rn(double x) { return float(x); }

// Arithmetic, rounded to nearest

#define GPUABSTRACT_ARITHMETIC_(prefix, Real, f)                                   \
    GPUABSTRACT_INLINE_ Real prefix##add_rn(Real a, Real b) { return a + b; }      \
    GPUABSTRACT_INLINE_ Real prefix##sub_rn(Real a, Real b) { return a - b; }      \
    GPUABSTRACT_INLINE_ Real prefix##mul_rn(Real a, Real b) {                      \
        volatile Real product = a * b; /* so that it is never fused with a sum */  \
        return product;                                                            \
    }                                                                              \
    GPUABSTRACT_INLINE_ Real prefix##div_rn(Real a, Real b) { return a / b; }      \
    GPUABSTRACT_INLINE_ Real prefix##rcp_rn(Real x) { return 1 / x; }              \
    GPUABSTRACT_INLINE_ Real prefix##sqrt_rn(Real x) { return __builtin_sqrt##f(x); } \
    GPUABSTRACT_INLINE_ Real __fma##f##_rn(Real a, Real b, Real c) { return __builtin_fma##f(a, b, c); }
GPUABSTRACT_ARITHMETIC_(__f, float, f)
GPUABSTRACT_ARITHMETIC_(__d, double, )
#undef GPUABSTRACT_ARITHMETIC_

GPUABSTRACT_INLINE_ float __frsqrt_rn(float x) { return 1 / __builtin_sqrtf(x); }
GPUABSTRACT_INLINE_ float __fdividef(float a, float b) { return a / b; }
GPUABSTRACT_INLINE_ float fdividef(float a, float b) { return a / b; }
GPUABSTRACT_INLINE_ float __saturatef(float x) { return x > 0 ? (x < 1 ? x : 1) : 0; }

template <class T> GPUABSTRACT_INLINE_ T __ldg(const T* address) { return *address; }
