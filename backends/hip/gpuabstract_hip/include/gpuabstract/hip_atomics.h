// Atomics and fences.
#pragma once

#include <gpuabstract/primitives.h>

// From clang 21 on, an atomic is otherwise taken never to be on pinned or managed memory, or a peer's.
#if __has_extension(clang_atomic_attributes)
#define GPUABSTRACT_ON_ANY_MEMORY_ [[clang::atomic(fine_grained_memory, remote_memory)]]
#else
#define GPUABSTRACT_ON_ANY_MEMORY_
#endif

namespace gpuabstract {

template <Scope scope>
constexpr int hip_scope = scope == Scope::block    ? __HIP_MEMORY_SCOPE_WORKGROUP
                          : scope == Scope::device ? __HIP_MEMORY_SCOPE_AGENT
                                                   : __HIP_MEMORY_SCOPE_SYSTEM;

template <Scope scope> GPUABSTRACT_DEVICE_ void fence() {
    if constexpr (scope == Scope::block) __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
    else if constexpr (scope == Scope::device) __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent");
    else __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "");
}

template <Atomic operation, Scope scope, class T> GPUABSTRACT_DEVICE_ T atomic(T* address, T value) {
#define GPUABSTRACT_AS_(name, builtin)       \
    if constexpr (operation == Atomic::name) \
        return builtin(address, value, __ATOMIC_RELAXED, hip_scope<scope>);
    GPUABSTRACT_ON_ANY_MEMORY_ {
        GPUABSTRACT_AS_(add, __hip_atomic_fetch_add)
        GPUABSTRACT_AS_(minimum, __hip_atomic_fetch_min)
        GPUABSTRACT_AS_(maximum, __hip_atomic_fetch_max)
        GPUABSTRACT_AS_(bit_and, __hip_atomic_fetch_and)
        GPUABSTRACT_AS_(bit_or, __hip_atomic_fetch_or)
        GPUABSTRACT_AS_(bit_xor, __hip_atomic_fetch_xor)
        GPUABSTRACT_AS_(exchange, __hip_atomic_exchange)
    }
#undef GPUABSTRACT_AS_
}

template <Scope scope, class T> GPUABSTRACT_DEVICE_ T compare_and_swap(T* address, T expected, T value) {
    GPUABSTRACT_ON_ANY_MEMORY_ {
        __hip_atomic_compare_exchange_strong(address, &expected, value, __ATOMIC_RELAXED, __ATOMIC_RELAXED,
                                             hip_scope<scope>);
    }
    return expected;
}

}  // namespace gpuabstract

#undef GPUABSTRACT_ON_ANY_MEMORY_
