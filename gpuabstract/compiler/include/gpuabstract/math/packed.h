// The intrinsics that treat a word as four bytes or two halves.
#pragma once

#include "../vector_types.h"
#include "min_max.h"

namespace gpuabstract {

template <class Part> struct Packed {
    static constexpr int bits = 8 * sizeof(Part), count = 4 / sizeof(Part);
    static constexpr unsigned mask = ~0u >> (32 - bits);

    static GPUABSTRACT_INLINE_ int part(unsigned word, int index) { return Part(word >> bits * index); }

    static GPUABSTRACT_INLINE_ int clamped(int x) {
        constexpr int lowest = Part(-1) < 0 ? -(1 << (bits - 1)) : 0;
        return ::min(::max(x, lowest), lowest + int(mask));
    }

    // Adds up `term` of each index. Loops would make a driver's compiler much slower.
    template <class Term> static GPUABSTRACT_INLINE_ unsigned total(Term term) {
        if constexpr (count == 2) return term(0) + term(1);
        else return term(0) + term(1) + term(2) + term(3);
    }

    static GPUABSTRACT_DEVICE_ unsigned distance(unsigned a, unsigned b) {
        return total([=](int i) -> unsigned { return ::abs(part(a, i) - part(b, i)); });
    }

    // With the bytes of `b`, from the lowest.
    template <class Byte> static GPUABSTRACT_DEVICE_ unsigned dot(unsigned a, unsigned b, unsigned sum) {
        return sum + total([=](int i) -> unsigned { return part(a, i) * Packed<Byte>::part(b, i); });
    }
};

}  // namespace gpuabstract

#define GPUABSTRACT_MAP_(name, Part, value)                              \
    GPUABSTRACT_INLINE_ unsigned name(unsigned first, unsigned second) { \
        using Parts = gpuabstract::Packed<Part>;                         \
        return Parts::total([=](int i) {                                 \
            int a = Parts::part(first, i), b = Parts::part(second, i);   \
            return (unsigned(value) & Parts::mask) << Parts::bits * i;   \
        });                                                              \
    }
#define GPUABSTRACT_COMPARE_(name, Part, relation)     \
    GPUABSTRACT_MAP_(__vset##name, Part, a relation b) \
    GPUABSTRACT_MAP_(__vcmp##name, Part, -(a relation b))
// `sign` is s or u, and `n` is the number of parts.
#define GPUABSTRACT_OF_SIGN_(sign, n, Part)                                                \
    GPUABSTRACT_MAP_(__vadd##sign##s##n, Part, Parts::clamped(a + b))                      \
    GPUABSTRACT_MAP_(__vsub##sign##s##n, Part, Parts::clamped(a - b))                      \
    GPUABSTRACT_MAP_(__vavg##sign##n, Part, (a + b + (a + b >= 0)) >> 1)                   \
    GPUABSTRACT_MAP_(__vabsdiff##sign##n, Part, a < b ? b - a : a - b)                     \
    GPUABSTRACT_MAP_(__vmin##sign##n, Part, ::min(a, b))                                   \
    GPUABSTRACT_MAP_(__vmax##sign##n, Part, ::max(a, b))                                   \
    GPUABSTRACT_COMPARE_(lt##sign##n, Part, <) GPUABSTRACT_COMPARE_(le##sign##n, Part, <=) \
    GPUABSTRACT_COMPARE_(gt##sign##n, Part, >) GPUABSTRACT_COMPARE_(ge##sign##n, Part, >=) \
    GPUABSTRACT_DEVICE_ unsigned __vsad##sign##n(unsigned a, unsigned b) {                 \
        return gpuabstract::Packed<Part>::distance(a, b);                                  \
    }
#define GPUABSTRACT_OF_WIDTH_(n, Part)                                                            \
    GPUABSTRACT_OF_SIGN_(s, n, signed Part)                                                       \
    GPUABSTRACT_OF_SIGN_(u, n, unsigned Part)                                                     \
    GPUABSTRACT_MAP_(__vadd##n, unsigned Part, a + b)                                             \
    GPUABSTRACT_MAP_(__vsub##n, unsigned Part, a - b)                                             \
    GPUABSTRACT_MAP_(__vhaddu##n, unsigned Part, (a + b) >> 1)                                    \
    GPUABSTRACT_COMPARE_(eq##n, unsigned Part, ==) GPUABSTRACT_COMPARE_(ne##n, unsigned Part, !=) \
    GPUABSTRACT_DEVICE_ unsigned __vneg##n(unsigned a) { return __vsub##n(0, a); }                \
    GPUABSTRACT_DEVICE_ unsigned __vnegss##n(unsigned a) { return __vsubss##n(0, a); }            \
    GPUABSTRACT_DEVICE_ unsigned __vabs##n(unsigned a) { return __vabsdiffs##n(a, 0); }           \
    GPUABSTRACT_DEVICE_ unsigned __vabsss##n(unsigned a) { return __vmaxs##n(a, __vnegss##n(a)); }
GPUABSTRACT_OF_WIDTH_(2, short)
GPUABSTRACT_OF_WIDTH_(4, char)
#undef GPUABSTRACT_OF_WIDTH_
#undef GPUABSTRACT_OF_SIGN_
#undef GPUABSTRACT_COMPARE_
#undef GPUABSTRACT_MAP_

// The minima and maxima for dynamic programming. `pick` is the function for two values.

#define GPUABSTRACT_THREE_(name, kind, T, pick, sum)                                          \
    GPUABSTRACT_INLINE_ T __vi##name##3_##kind(T a, T b, T c) { return pick(pick(a, b), c); } \
    GPUABSTRACT_INLINE_ T __viadd##name##_##kind(T a, T b, T c) { return pick(T(sum), c); }
#define GPUABSTRACT_RELU_(name, kind, T, pick, larger)                                           \
    GPUABSTRACT_INLINE_ T __vi##name##_##kind##_relu(T a, T b) { return larger(pick(a, b), 0); } \
    GPUABSTRACT_INLINE_ T __vi##name##3_##kind##_relu(T a, T b, T c) {                           \
        return larger(__vi##name##3_##kind(a, b, c), 0);                                         \
    }                                                                                            \
    GPUABSTRACT_INLINE_ T __viadd##name##_##kind##_relu(T a, T b, T c) {                         \
        return larger(__viadd##name##_##kind(a, b, c), 0);                                       \
    }
#define GPUABSTRACT_OF_SIGN_(name, sign, T)                                                                  \
    GPUABSTRACT_THREE_(name, sign##32, T, name, unsigned(a) + unsigned(b))                                   \
    GPUABSTRACT_THREE_(name, sign##16x2, unsigned, __v##name##sign##2, __vadd2(a, b))                        \
    GPUABSTRACT_INLINE_ T __vib##name##_##sign##32(T a, T b, bool* is_first) {                               \
        *is_first = name(a, b) == a;                                                                         \
        return name(a, b);                                                                                   \
    }                                                                                                        \
    GPUABSTRACT_INLINE_ unsigned __vib##name##_##sign##16x2(unsigned a, unsigned b, bool* high, bool* low) { \
        unsigned result = __v##name##sign##2(a, b);                                                          \
        *high = (result ^ a) >> 16 == 0, *low = (result ^ a) << 16 == 0;                                     \
        return result;                                                                                       \
    }
#define GPUABSTRACT_EXTREME_(name)               \
    GPUABSTRACT_OF_SIGN_(name, s, int)           \
    GPUABSTRACT_OF_SIGN_(name, u, unsigned)      \
    GPUABSTRACT_RELU_(name, s32, int, name, max) \
    GPUABSTRACT_RELU_(name, s16x2, unsigned, __v##name##s2, __vmaxs2)
GPUABSTRACT_EXTREME_(min)
GPUABSTRACT_EXTREME_(max)
#undef GPUABSTRACT_EXTREME_
#undef GPUABSTRACT_OF_SIGN_
#undef GPUABSTRACT_RELU_
#undef GPUABSTRACT_THREE_

// Dot products

#define GPUABSTRACT_DOT_(name, T, sign, Part, shift, First, Second)                \
    GPUABSTRACT_DEVICE_ T name(T a, T b, T sum) {                                  \
        return gpuabstract::Packed<sign Part>::dot<sign char>(a, b >> shift, sum); \
    }                                                                              \
    GPUABSTRACT_DEVICE_ T name(First a, Second b, T sum) {                         \
        return name(__builtin_bit_cast(T, a), __builtin_bit_cast(T, b), sum);      \
    }
#define GPUABSTRACT_DOTS_(T, sign, u)                                   \
    GPUABSTRACT_DOT_(__dp4a, T, sign, char, 0, u##char4, u##char4)      \
    GPUABSTRACT_DOT_(__dp2a_lo, T, sign, short, 0, u##short2, u##char4) \
    GPUABSTRACT_DOT_(__dp2a_hi, T, sign, short, 16, u##short2, u##char4)
GPUABSTRACT_DOTS_(int, signed, )
GPUABSTRACT_DOTS_(unsigned, unsigned, u)
#undef GPUABSTRACT_DOTS_
#undef GPUABSTRACT_DOT_
