// Atomics and fences.
#pragma once

#include "threads.h"

namespace gpuabstract {

// An atomic that changed nothing may be a turn of a spin loop, so every so often others get to run.
GPUABSTRACT_DEVICE_ void note_idle_poll() {
    if (++block_.idle_polls % 4096 == 0) yield();
}

template <Scope, class T> GPUABSTRACT_DEVICE_ T compare_and_swap(T* address, T expected, T value) {
    T old = expected;
    __atomic_compare_exchange_n(address, &old, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    if (old != expected || old == value) note_idle_poll();
    return old;
}

template <Atomic operation, Scope, class T> GPUABSTRACT_DEVICE_ T atomic(T* address, T value) {
    constexpr bool is_real = T(0.5) != 0;
    if constexpr (operation == Atomic::exchange) {
        T old = __atomic_exchange_n(address, value, __ATOMIC_RELAXED);
        if (old == value) note_idle_poll();
        return old;
    } else if constexpr (is_real || operation == Atomic::minimum || operation == Atomic::maximum) {
        T old, updated;
        __atomic_load(address, &old, __ATOMIC_RELAXED);
        do updated = is_real ? old + value : (value < old) == (operation == Atomic::minimum) ? value : old;
        while (!__atomic_compare_exchange(address, &old, &updated, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
        return old;
    } else {
        if (value == 0) note_idle_poll();
        if (operation == Atomic::add) return __atomic_fetch_add(address, value, __ATOMIC_RELAXED);
        if (operation == Atomic::bit_and) return __atomic_fetch_and(address, value, __ATOMIC_RELAXED);
        if (operation == Atomic::bit_or) return __atomic_fetch_or(address, value, __ATOMIC_RELAXED);
        return __atomic_fetch_xor(address, value, __ATOMIC_RELAXED);
    }
}

template <Scope scope> GPUABSTRACT_DEVICE_ void fence() {
    scope == Scope::block ? __atomic_signal_fence(__ATOMIC_SEQ_CST) : __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

}  // namespace gpuabstract
