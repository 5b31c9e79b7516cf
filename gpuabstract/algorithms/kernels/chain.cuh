// Passes running totals from tile to tile within one launch, through memory that starts as zeros.
//
// Tiles form groups of `threads`. The last of a group publishes the total of everything up to its end, and
// the others only their own. A tile therefore needs one slot for each thread, and reads them all at once.
// What is combined with what never depends on timing, so a sum of reals has the same bits on every run.
#pragma once

#include "blocks.cuh"

namespace algorithms {

// Blocks may start in any order. One that takes its tile this way waits only for blocks that are running.
GPUABSTRACT_INLINE u32 take_tile(void* counter) {
    __shared__ u32 tile;
    if (threadIdx.x == 0) tile = atomicAdd(static_cast<u32*>(counter), 1u);
    __syncthreads();
    return tile;
}

// Blocks mostly get the tile of their own index, so it can be on its way to the L2 cache during take_tile.
template <class T> GPUABSTRACT_INLINE void fetch_ahead(const void* array, u64 n, u32 tile_items) {
#if GPUABSTRACT_CUDA && __CUDA_ARCH__ >= 900
    const u64 start = u64(blockIdx.x) * tile_items;
    if (threadIdx.x == 32 && start + tile_items + 16 <= n) {
        const u64 address = (u64(static_cast<const T*>(array) + start) + 15) & ~15ull;
        asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(address), "r"(u32(tile_items * sizeof(T))));
    }
#endif
}

// Relaxed atomics, for the words that blocks hand to each other. Only NVIDIA's devices run this form by default.
#if GPUABSTRACT_CUDA && __CUDA_ARCH__ >= 700
GPUABSTRACT_INLINE void post(u32* address, u32 word) {
    asm volatile("st.relaxed.gpu.global.u32 [%0], %1;" ::"l"(address), "r"(word));
}
GPUABSTRACT_INLINE void post(u64* address, u64 word) {
    asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(address), "l"(word));
}
GPUABSTRACT_INLINE u32 peek(u32* address) {
    u32 word;
    asm volatile("ld.relaxed.gpu.global.u32 %0, [%1];" : "=r"(word) : "l"(address));
    return word;
}
GPUABSTRACT_INLINE u64 peek(u64* address) {
    u64 word;
    asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(word) : "l"(address));
    return word;
}
#else
template <class T> GPUABSTRACT_INLINE void post(T* address, T word) { atomicExch(address, word); }
template <class T> GPUABSTRACT_INLINE T peek(T* address) { return atomicAdd(address, T(0)); }
#endif

GPUABSTRACT_INLINE u64 await_word(u64* address) {
    u64 word;
    while (!(word = peek(address))) {
        if (pause) __nanosleep(pause);
    }
    return word;
}

// Each word says by itself that it is written, so no fence is needed.
template <class T> struct ValueSlot {
    using Value = T;
    u64 words[Words<T>::count];

    GPUABSTRACT_INLINE void publish(T value) {
        const Words<T> parts = Words<T>::of(value);
#pragma unroll
        for (int i = 0; i < parts.count; ++i) post(words + i, 1ull << 32 | parts.words[i]);
    }
    GPUABSTRACT_INLINE T await() {
        u64 seen[Words<T>::count];
        Words<T> parts;
#pragma unroll
        for (int i = 0; i < parts.count; ++i) seen[i] = peek(words + i);
#pragma unroll
        for (int i = 0; i < parts.count; ++i) parts.words[i] = u32(seen[i] ? seen[i] : await_word(words + i));
        return parts.value();
    }
};

struct CountSlot {
    using Value = u64;
    u64 word;

    GPUABSTRACT_INLINE void publish(u64 count) { post(&word, count + 1); }
    GPUABSTRACT_INLINE u64 await() { return await_word(&word) - 1; }
};

// The fold of the tiles before this one, which means nothing for the first. `state` has the counter of
// take_tile in a cache line of its own, and then a slot for each tile.
template <class Slot, class Combine, class T = typename Slot::Value>
GPUABSTRACT_INLINE T chain(void* state, u32 tile, typename Slot::Value own, Combine combine) {
    __shared__ Words<T> room[warps];
    Slot* slots = reinterpret_cast<Slot*>(static_cast<u8*>(state) + 128);
    const bool ends_group = tile % threads == threads - 1;
    if (threadIdx.x == 0 && !ends_group) slots[tile].publish(own);
    if (tile == 0) return own;

    const u32 first = tile < threads ? 0 : tile - tile % threads - 1, count = tile - first;
    T value = own;
    if (threadIdx.x < count) value = slots[first + threadIdx.x].await();
    value = fold_warp(value, lesser(count - warp() * 32, 32u), combine);
    const T before = fold_warps(room, value, (count + 31) / 32, combine).all;
    if (threadIdx.x == 0 && ends_group) slots[tile].publish(combine(before, own));
    return before;
}

}  // namespace algorithms
