// The types of one 8-bit format. cuda_fp8.h includes this twice, having defined One, Two, Four and Format8.

#define GPUABSTRACT_FROM_(Packed, T, convert, argument) \
    GPUABSTRACT_INLINE_ explicit Packed(T x) : __x(__nv_cvt_##convert(argument, __NV_SATFINITE, Format8)) {}
#define GPUABSTRACT_TO_(T, result) \
    GPUABSTRACT_INLINE_ explicit operator T() const { return result; }

struct One {
    __nv_fp8_storage_t __x;

    One() = default;
#ifndef __CUDA_NO_FP8_CONVERSIONS__
    GPUABSTRACT_FROM_(One, __half, halfraw_to_fp8, x)
    GPUABSTRACT_FROM_(One, __nv_bfloat16, bfloat16raw_to_fp8, x)
    GPUABSTRACT_FROM_(One, float, float_to_fp8, x)
    GPUABSTRACT_FROM_(One, double, double_to_fp8, x)
#define GPUABSTRACT_FROM_INTEGERS_(T)                 \
    GPUABSTRACT_FROM_(One, T, float_to_fp8, float(x)) \
    GPUABSTRACT_FROM_(One, unsigned T, float_to_fp8, float(x))
    GPUABSTRACT_FROM_INTEGERS_(short)
    GPUABSTRACT_FROM_INTEGERS_(int)
    GPUABSTRACT_FROM_INTEGERS_(long)
    GPUABSTRACT_FROM_INTEGERS_(long long)
#undef GPUABSTRACT_FROM_INTEGERS_

#ifndef __CUDA_NO_FP8_CONVERSION_OPERATORS__
    GPUABSTRACT_TO_(float, gpuabstract::widen8(__x, Format8))
    GPUABSTRACT_TO_(double, operator float())
    GPUABSTRACT_TO_(__half, __float2half(operator float()))
    GPUABSTRACT_TO_(__nv_bfloat16, __float2bfloat16(operator float()))
    GPUABSTRACT_TO_(bool, __x & 0x7f)
    GPUABSTRACT_TO_(char, gpuabstract::clamp_to<char>(operator int()))
#define GPUABSTRACT_TO_INTEGERS_(T, name)                               \
    GPUABSTRACT_TO_(signed T, __half2##name##_rz(operator __half()))    \
    GPUABSTRACT_TO_(unsigned T, __half2u##name##_rz(operator __half()))
    GPUABSTRACT_TO_INTEGERS_(char, char)
    GPUABSTRACT_TO_INTEGERS_(short, short)
    GPUABSTRACT_TO_INTEGERS_(int, int)
    GPUABSTRACT_TO_INTEGERS_(long, ll)
    GPUABSTRACT_TO_INTEGERS_(long long, ll)
#undef GPUABSTRACT_TO_INTEGERS_
#endif
#endif
};

struct Two {
    __nv_fp8x2_storage_t __x;

    Two() = default;
#ifndef __CUDA_NO_FP8_CONVERSIONS__
    GPUABSTRACT_FROM_(Two, __half2, halfraw2_to_fp8x2, x)
    GPUABSTRACT_FROM_(Two, __nv_bfloat162, bfloat16raw2_to_fp8x2, x)
    GPUABSTRACT_FROM_(Two, float2, float2_to_fp8x2, x)
    GPUABSTRACT_FROM_(Two, double2, double2_to_fp8x2, x)
#ifndef __CUDA_NO_FP8_CONVERSION_OPERATORS__
    GPUABSTRACT_TO_(__half2, __nv_cvt_fp8x2_to_halfraw2(__x, Format8))
    GPUABSTRACT_TO_(float2, __half22float2(operator __half2()))
#endif
#endif
};

struct Four {
    __nv_fp8x4_storage_t __x;

    Four() = default;
#ifndef __CUDA_NO_FP8_CONVERSIONS__
#define GPUABSTRACT_JOINED_(low, high) __x(Two(low).__x | unsigned(Two(high).__x) << 16)
    GPUABSTRACT_INLINE_ explicit Four(__half2 a, __half2 b) : GPUABSTRACT_JOINED_(a, b) {}
    GPUABSTRACT_INLINE_ explicit Four(__nv_bfloat162 a, __nv_bfloat162 b) : GPUABSTRACT_JOINED_(a, b) {}
    GPUABSTRACT_INLINE_ explicit Four(float4 v)
        : GPUABSTRACT_JOINED_(make_float2(v.x, v.y), make_float2(v.z, v.w)) {}
    GPUABSTRACT_INLINE_ explicit Four(double4 v)
        : GPUABSTRACT_JOINED_(make_double2(v.x, v.y), make_double2(v.z, v.w)) {}
#undef GPUABSTRACT_JOINED_
#ifndef __CUDA_NO_FP8_CONVERSION_OPERATORS__
    GPUABSTRACT_INLINE_ explicit operator float4() const {
        return {gpuabstract::widen8(__x, Format8), gpuabstract::widen8(__x >> 8, Format8),
                gpuabstract::widen8(__x >> 16, Format8), gpuabstract::widen8(__x >> 24, Format8)};
    }
#endif
#endif
};

#undef GPUABSTRACT_TO_
#undef GPUABSTRACT_FROM_
#undef One
#undef Two
#undef Four
#undef Format8
