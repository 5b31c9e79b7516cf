// Atomics and fences.
#pragma once

#include "threads.h"

#define GPUABSTRACT_DECLARE_(instruction) \
    template <class T> __device__ T __spirv_Atomic##instruction(T* address, int scope, int semantics, T value);
GPUABSTRACT_DECLARE_(IAdd) GPUABSTRACT_DECLARE_(FAddEXT) GPUABSTRACT_DECLARE_(Exchange)
GPUABSTRACT_DECLARE_(SMin) GPUABSTRACT_DECLARE_(UMin) GPUABSTRACT_DECLARE_(SMax) GPUABSTRACT_DECLARE_(UMax)
GPUABSTRACT_DECLARE_(And) GPUABSTRACT_DECLARE_(Or) GPUABSTRACT_DECLARE_(Xor)
#undef GPUABSTRACT_DECLARE_
template <class T> __device__ T __spirv_AtomicCompareExchange(T* address, int scope, int, int, T value, T expected);

namespace gpuabstract {

template <Scope scope>
constexpr int spirv_scope = scope == Scope::block ? block_scope_ : scope == Scope::device ? device_scope_ : system_scope_;

template <Scope scope> GPUABSTRACT_DEVICE_ void fence() { __spirv_MemoryBarrier(spirv_scope<scope>, all_memory_); }

template <Atomic operation, Scope scope, class T> GPUABSTRACT_DEVICE_ T atomic(T* address, T value) {
    constexpr int within = spirv_scope<scope>;
    constexpr bool is_signed = T(-1) < T(0);
    if constexpr (__is_floating_point(T)) return __spirv_AtomicFAddEXT(address, within, 0, value);
    else if constexpr (operation == Atomic::add) return __spirv_AtomicIAdd(address, within, 0, value);
    else if constexpr (operation == Atomic::bit_and) return __spirv_AtomicAnd(address, within, 0, value);
    else if constexpr (operation == Atomic::bit_or) return __spirv_AtomicOr(address, within, 0, value);
    else if constexpr (operation == Atomic::bit_xor) return __spirv_AtomicXor(address, within, 0, value);
    else if constexpr (operation == Atomic::exchange) return __spirv_AtomicExchange(address, within, 0, value);
    else if constexpr (operation == Atomic::minimum && is_signed) return __spirv_AtomicSMin(address, within, 0, value);
    else if constexpr (operation == Atomic::minimum) return __spirv_AtomicUMin(address, within, 0, value);
    else if constexpr (is_signed) return __spirv_AtomicSMax(address, within, 0, value);
    else return __spirv_AtomicUMax(address, within, 0, value);
}

template <Scope scope, class T> GPUABSTRACT_DEVICE_ T compare_and_swap(T* address, T expected, T value) {
    if constexpr (sizeof(T) > 2) {
        return __spirv_AtomicCompareExchange(address, spirv_scope<scope>, 0, 0, value, expected);
    } else {
        // Through the whole word, since few devices have 16-bit atomics.
        const unsigned offset = size_t(address) & 2, shift = 8 * offset;
        unsigned* word = reinterpret_cast<unsigned*>(reinterpret_cast<char*>(address) - offset);
        for (unsigned neighbour = 0;;) {
            const unsigned found = compare_and_swap<scope>(word, neighbour | unsigned(expected) << shift,
                                                           neighbour | unsigned(value) << shift);
            const unsigned beside = found & ~(0xffffu << shift);
            if (beside == neighbour) return T(found >> shift);
            neighbour = beside;
        }
    }
}

}  // namespace gpuabstract
