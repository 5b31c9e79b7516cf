// The 8-bit reals E4M3 and E5M2, alone and packed in twos and fours. They are for storage, and only convert.
#pragma once
#define __CUDA_FP8_H__
#define __CUDA_FP8_TYPES_EXIST__

#include "cuda_bf16.h"

#include <gpuabstract/begin.h>

typedef unsigned char __nv_fp8_storage_t;
typedef unsigned short __nv_fp8x2_storage_t;
typedef unsigned __nv_fp8x4_storage_t;
enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE };
enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 };

namespace gpuabstract {

GPUABSTRACT_INLINE_ unsigned narrow8(float x, __nv_saturation_t saturation,
                                     __nv_fp8_interpretation_t format) {
    const bool is_e4m3 = format == __NV_E4M3;
    const unsigned dropped = is_e4m3 ? 20 : 21, bias = is_e4m3 ? 7 : 15, largest = is_e4m3 ? 0x7e : 0x7b;
    const unsigned sign = __float_as_uint(x) >> 24 & 0x80, magnitude = __float_as_uint(x) & 0x7fffffff;
    if (magnitude > 0x7f800000) return 0x7f;
    const unsigned least_normal = (128 - bias) << 23;
    if (magnitude < least_normal) {
        // Floats near `large` are as far apart as subnormals, so the addition does the rounding.
        const unsigned large = least_normal + (dropped << 23);
        return sign | (__float_as_uint(__uint_as_float(magnitude) + __uint_as_float(large)) - large);
    }
    const unsigned rounded = magnitude + (1 << (dropped - 1)) - 1 + (magnitude >> dropped & 1);
    const unsigned bits = (rounded - ((127 - bias) << 23)) >> dropped;
    // After the largest number comes infinity, or in E4M3, which has none, NaN.
    return sign | (bits <= largest ? bits : largest + (saturation == __NV_NOSAT));
}

GPUABSTRACT_INLINE_ float widen8(unsigned char bits, __nv_fp8_interpretation_t format) {
    if (format == __NV_E5M2) return Binary16::widen(bits << 8);
    if ((bits & 0x7f) == 0x7f) return Binary16::widen(canonical_nan16);
    return Binary16::widen((bits & 0x80) << 8 | (bits & 0x7f) << 7) * 256;
}

}  // namespace gpuabstract

// `value` is `x` as a float.
#define GPUABSTRACT_NARROW_(name, T, Pair, value)                                                            \
    GPUABSTRACT_INLINE_ __nv_fp8_storage_t __nv_cvt_##name##_to_fp8(T x, __nv_saturation_t saturation,       \
                                                                    __nv_fp8_interpretation_t format) {      \
        return gpuabstract::narrow8(value, saturation, format);                                              \
    }                                                                                                        \
    GPUABSTRACT_INLINE_ __nv_fp8x2_storage_t __nv_cvt_##name##2_to_fp8x2(                                    \
        Pair v, __nv_saturation_t saturation, __nv_fp8_interpretation_t format) {                            \
        return __nv_cvt_##name##_to_fp8(T{v.x}, saturation, format) |                                        \
               __nv_cvt_##name##_to_fp8(T{v.y}, saturation, format) << 8;                                    \
    }
GPUABSTRACT_NARROW_(float, float, float2, x)
GPUABSTRACT_NARROW_(double, double, double2, gpuabstract::odd_float(x))
GPUABSTRACT_NARROW_(halfraw, __half_raw, __half2_raw, __half2float(x))
GPUABSTRACT_NARROW_(bfloat16raw, __nv_bfloat16_raw, __nv_bfloat162_raw, __bfloat162float(x))
#undef GPUABSTRACT_NARROW_

GPUABSTRACT_INLINE_ __half_raw __nv_cvt_fp8_to_halfraw(__nv_fp8_storage_t x,
                                                       __nv_fp8_interpretation_t format) {
    return __float2half(gpuabstract::widen8(x, format));
}
GPUABSTRACT_INLINE_ __half2_raw __nv_cvt_fp8x2_to_halfraw2(__nv_fp8x2_storage_t v,
                                                           __nv_fp8_interpretation_t format) {
    return {__nv_cvt_fp8_to_halfraw(v & 0xff, format).x, __nv_cvt_fp8_to_halfraw(v >> 8, format).x};
}

#define One __nv_fp8_e4m3
#define Two __nv_fp8x2_e4m3
#define Four __nv_fp8x4_e4m3
#define Format8 __NV_E4M3
#include <gpuabstract/float8_types.h>

#define One __nv_fp8_e5m2
#define Two __nv_fp8x2_e5m2
#define Four __nv_fp8x4_e5m2
#define Format8 __NV_E5M2
#include <gpuabstract/float8_types.h>

#include <gpuabstract/end.h>
