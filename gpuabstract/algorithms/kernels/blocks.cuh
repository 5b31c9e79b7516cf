// Folds and scans within a warp and a block. They keep the order of their operands, and need no identity.
// The plan gives `threads`.
#pragma once

#include "items.cuh"

namespace algorithms {

constexpr u32 all_lanes = ~0u;
constexpr int warps = threads / 32;

GPUABSTRACT_INLINE u32 lane() { return threadIdx.x % 32; }
GPUABSTRACT_INLINE u32 warp() { return threadIdx.x / 32; }
GPUABSTRACT_INLINE u32 lower_lanes() { return (1u << lane()) - 1; }

struct Add {
    template <class T> GPUABSTRACT_INLINE T operator()(T a, T b) const { return a + b; }
};

template <class T, class Shuffle> GPUABSTRACT_INLINE T shuffled(T value, Shuffle shuffle) {
    Words<T> parts = Words<T>::of(value);
#pragma unroll
    for (int i = 0; i < parts.count; ++i) parts.words[i] = shuffle(parts.words[i]);
    return parts.value();
}
template <class T> GPUABSTRACT_INLINE T from_lane(T value, u32 source) {
    return shuffled(value, [=](u32 word) { return __shfl_sync(all_lanes, word, source); });
}
template <class T> GPUABSTRACT_INLINE T from_below(T value, u32 distance) {
    return shuffled(value, [=](u32 word) { return __shfl_up_sync(all_lanes, word, distance); });
}

// Inclusive.
template <class T, class Combine> GPUABSTRACT_INLINE T scan_warp(T value, Combine combine) {
#pragma unroll
    for (u32 distance = 1; distance < 32; distance *= 2) {
        const T earlier = from_below(value, distance);
        if (lane() >= distance) value = combine(earlier, value);
    }
    return value;
}

// Every lane gets the fold of the first `count`.
template <class T, class Combine> GPUABSTRACT_INLINE T fold_warp(T value, u32 count, Combine combine) {
    return from_lane(scan_warp(value, combine), count - 1);
}

template <class T> struct Folds {
    T before;  // of the warps before this one. It means nothing in the first
    T all;
};

// Folds the values that the last lanes of the first `count` warps have. All the block's threads must call
// it, and meet at a barrier before they use the same `room` again.
template <class T, class Combine>
GPUABSTRACT_INLINE Folds<T> fold_warps(Words<T>* room, T value, u32 count, Combine combine) {
    if (lane() == 31) room[warp()] = Words<T>::of(value);
    __syncthreads();
    Folds<T> folds = {room[0].value(), room[0].value()};
#pragma unroll
    for (u32 w = 1; w < warps; ++w) {
        if (w == warp()) folds.before = folds.all;
        if (w < count) folds.all = combine(folds.all, room[w].value());
    }
    return folds;
}

}  // namespace algorithms
