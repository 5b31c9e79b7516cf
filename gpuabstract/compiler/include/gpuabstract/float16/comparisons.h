// Comparisons of 16-bit reals. See library.h.

#define GPUABSTRACT_COMPARE_(name, result)                                                      \
    GPUABSTRACT_INLINE_ bool __h##name(Half a, Half b) {                                        \
        const float x = gpuabstract::value_of(a), y = gpuabstract::value_of(b);                 \
        return result;                                                                          \
    }                                                                                           \
    GPUABSTRACT_INLINE_ bool __hb##name##2(Half2 a, Half2 b) {                                  \
        return __h##name(a.x, b.x) && __h##name(a.y, b.y);                                      \
    }                                                                                           \
    GPUABSTRACT_INLINE_ unsigned __h##name##2_mask(Half2 a, Half2 b) {                          \
        return (__h##name(a.x, b.x) ? 0xffffu : 0) | (__h##name(a.y, b.y) ? 0xffff0000u : 0);   \
    }                                                                                           \
    GPUABSTRACT_INLINE_ Half2 __h##name##2(Half2 a, Half2 b) {                                  \
        return NAMED(__floats2, 2_rn)(__h##name(a.x, b.x), __h##name(a.y, b.y));                \
    }
GPUABSTRACT_COMPARE_(eq, x == y)
GPUABSTRACT_COMPARE_(ne, x < y || x > y)
GPUABSTRACT_COMPARE_(lt, x < y)
GPUABSTRACT_COMPARE_(le, x <= y)
GPUABSTRACT_COMPARE_(gt, x > y)
GPUABSTRACT_COMPARE_(ge, x >= y)
// Unordered: true for a NaN.
GPUABSTRACT_COMPARE_(equ, !(x < y || x > y))
GPUABSTRACT_COMPARE_(neu, x != y)
GPUABSTRACT_COMPARE_(ltu, !(x >= y))
GPUABSTRACT_COMPARE_(leu, !(x > y))
GPUABSTRACT_COMPARE_(gtu, !(x <= y))
GPUABSTRACT_COMPARE_(geu, !(x < y))
#undef GPUABSTRACT_COMPARE_

GPUABSTRACT_INLINE_ bool __hisnan(Half x) { return (gpuabstract::bits_of(x) & 0x7fff) > Format16::infinity; }
GPUABSTRACT_INLINE_ Half2 __hisnan2(Half2 v) { return __hneu2(v, v); }
GPUABSTRACT_INLINE_ int __hisinf(Half x) {
    const unsigned short bits = gpuabstract::bits_of(x);
    return (bits == Format16::infinity) - (bits == (0x8000 | Format16::infinity));
}
