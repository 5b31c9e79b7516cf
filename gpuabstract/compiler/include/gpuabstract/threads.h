// Barriers, fences, clocks and traps.
#pragma once

#include "primitives.h"

GPUABSTRACT_DEVICE_ void __syncthreads(unsigned line = __builtin_LINE()) { gpuabstract::sync_block(line); }

GPUABSTRACT_DEVICE_ int __syncthreads_count(int predicate, unsigned line = __builtin_LINE()) {
    return gpuabstract::count_in_block(predicate, line);
}
GPUABSTRACT_DEVICE_ int __syncthreads_and(int predicate, unsigned line = __builtin_LINE()) {
    return gpuabstract::count_in_block(!predicate, line) == 0;
}
GPUABSTRACT_DEVICE_ int __syncthreads_or(int predicate, unsigned line = __builtin_LINE()) {
    return gpuabstract::count_in_block(predicate, line) != 0;
}

GPUABSTRACT_DEVICE_ void __threadfence_block() { gpuabstract::fence<gpuabstract::Scope::block>(); }
GPUABSTRACT_DEVICE_ void __threadfence() { gpuabstract::fence<gpuabstract::Scope::device>(); }
GPUABSTRACT_DEVICE_ void __threadfence_system() { gpuabstract::fence<gpuabstract::Scope::system>(); }

typedef long clock_t;

GPUABSTRACT_DEVICE_ long long clock64() { return gpuabstract::ticks(); }
GPUABSTRACT_DEVICE_ clock_t clock() { return gpuabstract::ticks(); }
GPUABSTRACT_DEVICE_ void __nanosleep(unsigned nanoseconds) { gpuabstract::sleep(nanoseconds); }

GPUABSTRACT_DEVICE_ void __trap() { gpuabstract::trap(); }
GPUABSTRACT_DEVICE_ void __brkpt() { gpuabstract::trap(); }
