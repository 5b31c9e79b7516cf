// Conversions of 16-bit reals, and moves within pairs. See library.h.

GPUABSTRACT_INLINE_ unsigned short NAMED(__, _as_ushort)(Half x) { return gpuabstract::bits_of(x); }
GPUABSTRACT_INLINE_ short NAMED(__, _as_short)(Half x) { return short(gpuabstract::bits_of(x)); }
GPUABSTRACT_INLINE_ Half NAMED(__ushort_as_, )(unsigned short bits) { return HalfRaw{bits}; }
GPUABSTRACT_INLINE_ Half NAMED(__short_as_, )(short bits) { return HalfRaw{(unsigned short)bits}; }

GPUABSTRACT_INLINE_ float NAMED(__, 2float)(Half x) { return gpuabstract::value_of(x); }
GPUABSTRACT_INLINE_ Half NAMED(__float2, )(float x) { return HalfRaw{Format16::nearest(x)}; }
GPUABSTRACT_INLINE_ Half NAMED(__double2, )(double x) { return HalfRaw{gpuabstract::narrow<Format16>(x)}; }

#define GPUABSTRACT_FROM_(name, T, mode)                                                \
    GPUABSTRACT_INLINE_ Half NAMED(__##name##2, _##mode)(T x) {                         \
        return HalfRaw{gpuabstract::narrow_##mode<Format16>(gpuabstract::odd_float(x))};  \
    }
#define GPUABSTRACT_TO_(name, T, mode)                               \
    GPUABSTRACT_INLINE_ T NAMED(__, 2##name##_##mode)(Half x) {      \
        return __float2##name##_##mode(gpuabstract::value_of(x));    \
    }
#define GPUABSTRACT_TO_SMALL_(name, T, mode)                          \
    GPUABSTRACT_INLINE_ T NAMED(__, 2##name##_##mode)(Half x) {       \
        return gpuabstract::clamp_to<T>(NAMED(__, 2int_##mode)(x));   \
    }
#define GPUABSTRACT_IN_MODES_(define, name, T) \
    define(name, T, rn) define(name, T, rz) define(name, T, rd) define(name, T, ru)
#define GPUABSTRACT_BOTH_WAYS_(to, name, T) \
    GPUABSTRACT_IN_MODES_(GPUABSTRACT_FROM_, name, T) GPUABSTRACT_IN_MODES_(to, name, T)
GPUABSTRACT_IN_MODES_(GPUABSTRACT_FROM_, float, float)
GPUABSTRACT_BOTH_WAYS_(GPUABSTRACT_TO_, int, int)
GPUABSTRACT_BOTH_WAYS_(GPUABSTRACT_TO_, uint, unsigned)
GPUABSTRACT_BOTH_WAYS_(GPUABSTRACT_TO_, ll, long long)
GPUABSTRACT_BOTH_WAYS_(GPUABSTRACT_TO_, ull, unsigned long long)
GPUABSTRACT_BOTH_WAYS_(GPUABSTRACT_TO_SMALL_, short, short)
GPUABSTRACT_BOTH_WAYS_(GPUABSTRACT_TO_SMALL_, ushort, unsigned short)
GPUABSTRACT_TO_SMALL_(char, signed char, rz)
GPUABSTRACT_TO_SMALL_(uchar, unsigned char, rz)
#undef GPUABSTRACT_BOTH_WAYS_
#undef GPUABSTRACT_IN_MODES_
#undef GPUABSTRACT_TO_SMALL_
#undef GPUABSTRACT_TO_
#undef GPUABSTRACT_FROM_

GPUABSTRACT_INLINE_ Half2 NAMED(__floats2, 2_rn)(float x, float y) {
    return {NAMED(__float2, )(x), NAMED(__float2, )(y)};
}
GPUABSTRACT_INLINE_ Half2 NAMED(__float2, 2_rn)(float x) { return NAMED(__floats2, 2_rn)(x, x); }
GPUABSTRACT_INLINE_ Half2 NAMED(__float22, 2_rn)(float2 v) { return NAMED(__floats2, 2_rn)(v.x, v.y); }
GPUABSTRACT_INLINE_ float __low2float(Half2 v) { return gpuabstract::value_of(v.x); }
GPUABSTRACT_INLINE_ float __high2float(Half2 v) { return gpuabstract::value_of(v.y); }
GPUABSTRACT_INLINE_ float2 NAMED(__, 22float2)(Half2 v) { return {__low2float(v), __high2float(v)}; }

GPUABSTRACT_INLINE_ Half2 NAMED(make_, 2)(Half x, Half y) { return {x, y}; }
GPUABSTRACT_INLINE_ Half2 NAMED(__halves2, 2)(Half x, Half y) { return {x, y}; }
GPUABSTRACT_INLINE_ Half NAMED(__low2, )(Half2 v) { return v.x; }
GPUABSTRACT_INLINE_ Half NAMED(__high2, )(Half2 v) { return v.y; }
GPUABSTRACT_INLINE_ Half2 NAMED(__low2, 2)(Half2 v) { return {v.x, v.x}; }
GPUABSTRACT_INLINE_ Half2 NAMED(__high2, 2)(Half2 v) { return {v.y, v.y}; }
GPUABSTRACT_INLINE_ Half2 NAMED(__lows2, 2)(Half2 a, Half2 b) { return {a.x, b.x}; }
GPUABSTRACT_INLINE_ Half2 NAMED(__highs2, 2)(Half2 a, Half2 b) { return {a.y, b.y}; }
GPUABSTRACT_INLINE_ Half2 __lowhigh2highlow(Half2 v) { return {v.y, v.x}; }
