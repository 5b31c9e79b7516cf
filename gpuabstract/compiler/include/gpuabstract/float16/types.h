// A 16-bit real, and a pair of them. See library.h.

struct HalfRaw { unsigned short x; };
struct alignas(4) Half2Raw { unsigned short x, y; };
struct OtherHalf;

struct Half {
    Half() = default;
    GPUABSTRACT_INLINE_ constexpr Half(const HalfRaw& raw) : __x(raw.x) {}
    GPUABSTRACT_INLINE_ Half& operator=(const HalfRaw& raw) { return __x = raw.x, *this; }
    GPUABSTRACT_INLINE_ volatile Half& operator=(const HalfRaw& raw) volatile {
        __x = raw.x;
        return *this;
    }
    GPUABSTRACT_INLINE_ volatile Half& operator=(const volatile HalfRaw& raw) volatile {
        __x = raw.x;
        return *this;
    }
    GPUABSTRACT_INLINE_ operator HalfRaw() const { return {__x}; }
    GPUABSTRACT_INLINE_ operator HalfRaw() const volatile { return {__x}; }

#ifndef NO_CONVERSIONS
#define GPUABSTRACT_FROM_(T) \
    GPUABSTRACT_INLINE_ Half(T x) : __x(gpuabstract::narrow<Format16>(x)) {}
#define GPUABSTRACT_ASSIGNED_(T) \
    GPUABSTRACT_FROM_(T) GPUABSTRACT_INLINE_ Half& operator=(T x) { return __x = Half(x).__x, *this; }
    GPUABSTRACT_ASSIGNED_(float)
    GPUABSTRACT_ASSIGNED_(double)
    GPUABSTRACT_ASSIGNED_(short)
    GPUABSTRACT_ASSIGNED_(unsigned short)
    GPUABSTRACT_ASSIGNED_(int)
    GPUABSTRACT_ASSIGNED_(unsigned)
    GPUABSTRACT_FROM_(long)
    GPUABSTRACT_FROM_(unsigned long)
    GPUABSTRACT_ASSIGNED_(long long)
    GPUABSTRACT_ASSIGNED_(unsigned long long)
#undef GPUABSTRACT_ASSIGNED_
#undef GPUABSTRACT_FROM_
    GPUABSTRACT_INLINE_ explicit Half(OtherHalf x);  // cuda_bf16.h defines both

#define GPUABSTRACT_TO_(T, convert) \
    GPUABSTRACT_INLINE_ operator T() const { return convert(Format16::widen(__x)); }
#define GPUABSTRACT_TO_SMALL_(T) \
    GPUABSTRACT_INLINE_ operator T() const { return gpuabstract::clamp_to<T>(operator int()); }
    GPUABSTRACT_TO_(float, float)
    GPUABSTRACT_TO_(int, __float2int_rz)
    GPUABSTRACT_TO_(unsigned, __float2uint_rz)
    GPUABSTRACT_TO_(long, __float2ll_rz)
    GPUABSTRACT_TO_(unsigned long, __float2ull_rz)
    GPUABSTRACT_TO_(long long, __float2ll_rz)
    GPUABSTRACT_TO_(unsigned long long, __float2ull_rz)
    GPUABSTRACT_TO_SMALL_(char)
    GPUABSTRACT_TO_SMALL_(signed char)
    GPUABSTRACT_TO_SMALL_(unsigned char)
    GPUABSTRACT_TO_SMALL_(short)
    GPUABSTRACT_TO_SMALL_(unsigned short)
#undef GPUABSTRACT_TO_SMALL_
#undef GPUABSTRACT_TO_
    GPUABSTRACT_INLINE_ constexpr operator bool() const { return __x & 0x7fff; }
#endif

protected:
    unsigned short __x;
};

struct alignas(4) Half2 {
    Half x, y;

    Half2() = default;
    GPUABSTRACT_INLINE_ constexpr Half2(const Half& low, const Half& high) : x(low), y(high) {}
    GPUABSTRACT_INLINE_ Half2(const Half2Raw& raw) : x(HalfRaw{raw.x}), y(HalfRaw{raw.y}) {}
    GPUABSTRACT_INLINE_ Half2& operator=(const Half2Raw& raw) { return *this = Half2(raw); }
    GPUABSTRACT_INLINE_ operator Half2Raw() const { return {x.operator HalfRaw().x, y.operator HalfRaw().x}; }
};

namespace gpuabstract {

GPUABSTRACT_INLINE_ unsigned short bits_of(Half x) { return x.operator HalfRaw().x; }
GPUABSTRACT_INLINE_ float value_of(Half x) { return Format16::widen(gpuabstract::bits_of(x)); }

}  // namespace gpuabstract
