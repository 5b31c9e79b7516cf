// Atomics and fences.
#pragma once

#include "threads.h"

// The thread sanitizer (steps.h, hooks.h) would turn these into calls of its library.
#if GPUABSTRACT_HOST_IN_STEP || GPUABSTRACT_HOST_CHECKED
#define GPUABSTRACT_UNTRACED_ __device__ inline __attribute__((noinline, no_sanitize_thread))
#else
#define GPUABSTRACT_UNTRACED_ GPUABSTRACT_DEVICE_
#endif

namespace gpuabstract {

template <class T> GPUABSTRACT_UNTRACED_ T swap_if_equal(T* address, T expected, T value) {
    __atomic_compare_exchange_n(address, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    return expected;
}

template <Atomic operation, class T> GPUABSTRACT_DEVICE_ T combined(T old, T value) {
    if constexpr (operation == Atomic::bit_and) return old & value;
    if constexpr (operation == Atomic::bit_or) return old | value;
    if constexpr (operation == Atomic::bit_xor) return old ^ value;
    if constexpr (operation == Atomic::add) return old + value;
    return (value < old) == (operation == Atomic::minimum) ? value : old;
}

template <Atomic operation, class T> GPUABSTRACT_UNTRACED_ T update(T* address, T value) {
    constexpr bool is_real = T(0.5) != 0;
    if constexpr (operation == Atomic::exchange) {
        return __atomic_exchange_n(address, value, __ATOMIC_RELAXED);
    } else if constexpr (is_real || operation == Atomic::minimum || operation == Atomic::maximum) {
        T old, updated;
        __atomic_load(address, &old, __ATOMIC_RELAXED);
        do updated = combined<operation>(old, value);
        while ((is_real || updated != old) &&
               !__atomic_compare_exchange(address, &old, &updated, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
        return old;
    } else {
        if (operation == Atomic::add) return __atomic_fetch_add(address, value, __ATOMIC_RELAXED);
        if (operation == Atomic::bit_and) return __atomic_fetch_and(address, value, __ATOMIC_RELAXED);
        if (operation == Atomic::bit_or) return __atomic_fetch_or(address, value, __ATOMIC_RELAXED);
        return __atomic_fetch_xor(address, value, __ATOMIC_RELAXED);
    }
}

template <class T> GPUABSTRACT_UNTRACED_ T load_relaxed(const T* address) {
    return __atomic_load_n(address, __ATOMIC_RELAXED);
}

template <class T> GPUABSTRACT_UNTRACED_ void store_relaxed(T* address, T value) {
    __atomic_store_n(address, value, __ATOMIC_RELAXED);
}

GPUABSTRACT_UNTRACED_ void order_memory() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }

template <Scope scope, class T> GPUABSTRACT_DEVICE_ void check_atomic(T* address, bool reads, bool writes) {
    constexpr u32 kind = checks::is_strong | checks::is_atomic | checks::is_for_block * (scope == Scope::block);
    if constexpr (is_checked) check_access(address, sizeof(T), kind | checks::reads * reads | checks::writes * writes);
}

template <Scope scope, class T> GPUABSTRACT_DEVICE_ T compare_and_swap(T* address, T expected, T value) {
    gpuabstract::check_atomic<scope>(address, true, expected != value);
    const T old = gpuabstract::swap_if_equal(address, expected, value);
    if (old != expected || old == value) poll(true);
    return old;
}

template <Atomic operation, Scope scope, class T> GPUABSTRACT_DEVICE_ T atomic(T* address, T value) {
    // An exchange is how kernels store atomically, and adding 0 is how they load.
    const bool is_load = (operation == Atomic::add || operation == Atomic::bit_or) && value == 0;
    gpuabstract::check_atomic<scope>(address, operation != Atomic::exchange, !is_load);
    const T old = gpuabstract::update<operation>(address, value);
    // A spin loop changes nothing, or else takes back what it has added.
    if (operation == Atomic::exchange ? old == value : value == 0) {
        poll(true);
    } else if (operation == Atomic::add) {
        if (T(0.5) == 0 && (sizeof(T) == 4 ? int(value) : long(value)) < 0) poll(false);
    } else if (operation != Atomic::exchange && combined<operation>(old, value) == old) {
        poll(false);
    }
    return old;
}

template <class Word> GPUABSTRACT_DEVICE_ Word load_coherent(const Word* address) {
    if constexpr (is_checked) check_access(address, sizeof(Word), checks::is_strong | checks::reads);
    const Word word = gpuabstract::load_relaxed(address);
    poll(false);
    return word;
}

template <class Word> GPUABSTRACT_DEVICE_ void store_coherent(Word* address, Word word) {
    if constexpr (is_checked) check_access(address, sizeof(Word), checks::is_strong | checks::writes);
    gpuabstract::store_relaxed(address, word);
}

// A fence makes the compiler read memory again, so a spin loop may have nothing else.
template <Scope scope> GPUABSTRACT_DEVICE_ void fence() {
    if constexpr (is_checked) hooks.fence(scope == Scope::block);
    if (scope != Scope::block) order_memory();
    asm volatile("" ::: "memory");
    poll(true);
}

}  // namespace gpuabstract
