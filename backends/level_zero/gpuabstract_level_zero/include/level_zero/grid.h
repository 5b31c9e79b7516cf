// What all the blocks of a launch share: a barrier and a clock.
#pragma once

#include "atomics.h"

extern "C" __device__ __attribute__((const)) __attribute__((address_space(1))) unsigned* gpuabstract_grid();
// Unlike other atomics, these do not make a loop give way to the rest of its block.
template <class T> __device__ T __spirv_AtomicLoad(T* address, int scope, int semantics);
template <class T> __device__ T __spirv_AtomicIAdd(T* address, int scope, int semantics, T value);

namespace gpuabstract {

constexpr int device_scope_ = 1;

GPUABSTRACT_DEVICE_ bool is_cooperative() { return gpuabstract_grid(); }

// The blocks' shares add up to the word's top bit, which therefore flips when the last one arrives.
GPUABSTRACT_DEVICE_ void sync_grid(unsigned line) {
    constexpr unsigned top = 1u << 31;
    sync_block(line);
    if ((threadIdx.x | threadIdx.y | threadIdx.z) == 0) {
        unsigned* word = (unsigned*)gpuabstract_grid();
        const unsigned others = gridDim.x * gridDim.y * gridDim.z - 1;
        const unsigned share = blockIdx.x | blockIdx.y | blockIdx.z ? 1 : top - others;
        fence<Scope::device>();
        const unsigned before = __spirv_AtomicIAdd(word, device_scope_, 0, share);
        while (((__spirv_AtomicLoad(word, device_scope_, 0) ^ before) & top) == 0) {}
        fence<Scope::device>();
    }
    sync_block(line);
}

// Only recent drivers can read the GPU's clock. This one moves on at each reading, by about the cycles that
// it takes.
GPUABSTRACT_DEVICE_ unsigned long long ticks() {
    static unsigned long long now;
    return __spirv_AtomicIAdd(&now, device_scope_, 0, 256ull);
}

// CUDA promises only that a thread sleeps for no more than twice as long as it asks.
GPUABSTRACT_DEVICE_ void sleep(unsigned) {}

}  // namespace gpuabstract
