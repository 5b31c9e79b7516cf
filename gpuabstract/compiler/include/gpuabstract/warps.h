// Warp votes, shuffles, matches and reductions.
#pragma once

#include "primitives.h"

namespace gpuabstract {

constexpr LaneMask every_lane = ~LaneMask(0);

// A hidden last parameter. It has a type of its own, so that an argument too many is refused.
enum class CallersLine : unsigned {};
#define GPUABSTRACT_CALLERS_LINE_ gpuabstract::CallersLine line = gpuabstract::CallersLine(__builtin_LINE())

// The mask of a `_sync` function.
#if GPUABSTRACT_WARP_SIZE == 64
struct Lanes {
    LaneMask mask;

    // 32 set bits in a 32-bit type mean every lane.
    template <class Integer> GPUABSTRACT_DEVICE_ Lanes(Integer bits) : mask(bits) {
        if (sizeof bits <= 4) mask = unsigned(bits) == ~0u ? every_lane : unsigned(bits);
    }
    GPUABSTRACT_DEVICE_ operator LaneMask() const { return mask; }
};
#else
using Lanes = LaneMask;
#endif

// The value that lane `source` has, of any type that can be copied as bytes.
template <class T, size_t start = 0> GPUABSTRACT_DEVICE_ T shuffle(LaneMask mask, T value, unsigned source) {
    constexpr size_t size = sizeof(T) - start < 8 ? sizeof(T) - start : 8;
    char* bytes = reinterpret_cast<char*>(&value) + start;
    unsigned long long word = 0;
    __builtin_memcpy(&word, bytes, size);
    word = size > 4 ? read_lane(mask, word, source) : read_lane(mask, unsigned(word), source);
    __builtin_memcpy(bytes, &word, size);
    if constexpr (start + size < sizeof(T)) return gpuabstract::shuffle<T, start + size>(mask, value, source);
    else return value;
}

// The lane that each kind of shuffle reads, within sections of `width` lanes.

GPUABSTRACT_DEVICE_ unsigned indexed_lane(unsigned index, unsigned width) {
    return (lane() & ~(width - 1)) | (index & (width - 1));
}
GPUABSTRACT_DEVICE_ unsigned lower_lane(unsigned delta, unsigned width) {
    return (lane() & (width - 1)) >= delta ? lane() - delta : lane();
}
GPUABSTRACT_DEVICE_ unsigned higher_lane(unsigned delta, unsigned width) {
    return delta < width - (lane() & (width - 1)) ? lane() + delta : lane();
}
// A lane may read an earlier section, but not a later one.
GPUABSTRACT_DEVICE_ unsigned opposite_lane(unsigned bits, unsigned width) {
    return (lane() ^ bits) <= (lane() | (width - 1)) ? lane() ^ bits : lane();
}

// The types that CUDA's shuffles and matches have overloads for.
__device__ int operand(int);
__device__ unsigned operand(unsigned);
__device__ long operand(long);
__device__ unsigned long operand(unsigned long);
__device__ long long operand(long long);
__device__ unsigned long long operand(unsigned long long);
__device__ float operand(float);
__device__ double operand(double);

template <class T> GPUABSTRACT_ROUTINE_ LaneMask match(LaneMask mask, T value) {
    LaneMask mine = 0;
    for (LaneMask left = ballot(mask, true); left;) {
        const T first = gpuabstract::shuffle(mask, value, __builtin_ctzll(left));
        unsigned long long first_bits = 0,
                           bits = 0;  // so that -0.0 differs from 0.0, and a NaN matches itself
        __builtin_memcpy(&first_bits, &first, sizeof(T));
        __builtin_memcpy(&bits, &value, sizeof(T));
        const LaneMask alike = ballot(mask, bits == first_bits);
        if (bits == first_bits) mine = alike;
        left &= ~alike;
    }
    return mine;
}

template <class T, class Combine>
GPUABSTRACT_ROUTINE_ T reduce_lanes(LaneMask mask, T value, Combine combine) {
    LaneMask left = ballot(mask, true);
    if (left == every_lane) {
        for (unsigned bit = 1; bit < warpSize; bit *= 2)
            value = combine(value, shuffle(mask, value, lane() ^ bit));
        return value;
    }
    T result = shuffle(mask, value, __builtin_ctzll(left));
    while (left &= left - 1) result = combine(result, shuffle(mask, value, __builtin_ctzll(left)));
    return result;
}

}  // namespace gpuabstract

GPUABSTRACT_DEVICE_ void __syncwarp(gpuabstract::Lanes mask = ~0u) { gpuabstract::sync_lanes(mask); }

GPUABSTRACT_DEVICE_ gpuabstract::LaneMask __activemask(GPUABSTRACT_CALLERS_LINE_) {
    return gpuabstract::active_lanes(unsigned(line));
}
GPUABSTRACT_DEVICE_ gpuabstract::LaneMask __ballot_sync(gpuabstract::Lanes mask, int predicate) {
    return gpuabstract::ballot(mask, predicate);
}
GPUABSTRACT_DEVICE_ int __any_sync(gpuabstract::Lanes mask, int predicate) {
    return gpuabstract::ballot(mask, predicate) != 0;
}
GPUABSTRACT_DEVICE_ int __all_sync(gpuabstract::Lanes mask, int predicate) {
    return gpuabstract::ballot(mask, !predicate) == 0;
}
GPUABSTRACT_DEVICE_ int __uni_sync(gpuabstract::Lanes mask, int predicate) {
    return __all_sync(mask, predicate) | __all_sync(mask, !predicate);
}

// The hardware reads only the low bits of `n`.
#define GPUABSTRACT_SHUFFLE_(name, source)                                                                 \
    template <class T, class Operand = decltype(gpuabstract::operand(*(T*)0))>                             \
    GPUABSTRACT_DEVICE_ Operand name(gpuabstract::Lanes mask, T value, int n, int width = warpSize) {      \
        return gpuabstract::shuffle<Operand>(mask, value, gpuabstract::source(n & (warpSize - 1), width)); \
    }
GPUABSTRACT_SHUFFLE_(__shfl_sync, indexed_lane)
GPUABSTRACT_SHUFFLE_(__shfl_up_sync, lower_lane)
GPUABSTRACT_SHUFFLE_(__shfl_down_sync, higher_lane)
GPUABSTRACT_SHUFFLE_(__shfl_xor_sync, opposite_lane)
#undef GPUABSTRACT_SHUFFLE_

template <class T, class Operand = decltype(gpuabstract::operand(*(T*)0))>
GPUABSTRACT_DEVICE_ gpuabstract::LaneMask __match_any_sync(gpuabstract::Lanes mask, T value) {
    return gpuabstract::match<Operand>(mask, value);
}

template <class T>
GPUABSTRACT_DEVICE_ gpuabstract::LaneMask __match_all_sync(gpuabstract::Lanes mask, T value,
                                                           int* is_uniform) {
    const gpuabstract::LaneMask present = gpuabstract::ballot(mask, true);
    *is_uniform = __match_any_sync(mask, value) == present;
    return *is_uniform ? present : 0;
}

// Templates only so that a kernel which uses none does not pay for them.
#define GPUABSTRACT_REDUCE_(name, T, result)                                            \
    template <int = 0> GPUABSTRACT_DEVICE_ T name(gpuabstract::Lanes mask, T value) {   \
        return gpuabstract::reduce_lanes(mask, value, [](T a, T b) { return result; }); \
    }
GPUABSTRACT_REDUCE_(__reduce_add_sync, int, int(unsigned(a) + unsigned(b)))
GPUABSTRACT_REDUCE_(__reduce_min_sync, int, b < a ? b : a)
GPUABSTRACT_REDUCE_(__reduce_max_sync, int, a < b ? b : a)
GPUABSTRACT_REDUCE_(__reduce_add_sync, unsigned, a + b)
GPUABSTRACT_REDUCE_(__reduce_min_sync, unsigned, b < a ? b : a)
GPUABSTRACT_REDUCE_(__reduce_max_sync, unsigned, a < b ? b : a)
GPUABSTRACT_REDUCE_(__reduce_and_sync, unsigned, a& b)
GPUABSTRACT_REDUCE_(__reduce_or_sync, unsigned, a | b)
GPUABSTRACT_REDUCE_(__reduce_xor_sync, unsigned, a ^ b)
#undef GPUABSTRACT_REDUCE_
