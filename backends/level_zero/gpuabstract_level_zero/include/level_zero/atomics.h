// Atomics and fences.
#pragma once

#include "threads.h"

namespace gpuabstract {

template <Scope scope>
constexpr int clang_scope = scope == Scope::block    ? __MEMORY_SCOPE_WRKGRP
                            : scope == Scope::device ? __MEMORY_SCOPE_DEVICE
                                                     : __MEMORY_SCOPE_SYSTEM;

template <Scope scope> GPUABSTRACT_DEVICE_ void fence() {
    __scoped_atomic_thread_fence(__ATOMIC_SEQ_CST, clang_scope<scope>);
}

template <Atomic operation, Scope scope, class T> GPUABSTRACT_DEVICE_ T atomic(T* address, T value) {
#define GPUABSTRACT_APPLY_(name) \
    return __scoped_atomic_##name(address, value, __ATOMIC_RELAXED, clang_scope<scope>)
    if constexpr (operation == Atomic::add) GPUABSTRACT_APPLY_(fetch_add);
    else if constexpr (operation == Atomic::bit_and) GPUABSTRACT_APPLY_(fetch_and);
    else if constexpr (operation == Atomic::bit_or) GPUABSTRACT_APPLY_(fetch_or);
    else if constexpr (operation == Atomic::bit_xor) GPUABSTRACT_APPLY_(fetch_xor);
    else if constexpr (operation == Atomic::minimum) GPUABSTRACT_APPLY_(fetch_min);
    else if constexpr (operation == Atomic::maximum) GPUABSTRACT_APPLY_(fetch_max);
    else GPUABSTRACT_APPLY_(exchange_n);
#undef GPUABSTRACT_APPLY_
}

template <Scope scope, class T> GPUABSTRACT_DEVICE_ T compare_and_swap(T* address, T expected, T value) {
    __scoped_atomic_compare_exchange_n(address, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED,
                                       clang_scope<scope>);
    return expected;
}

}  // namespace gpuabstract
