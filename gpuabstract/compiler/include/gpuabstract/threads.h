// Barriers, fences, clocks and traps.
#pragma once

#include "warps.h"

GPUABSTRACT_DEVICE_ void __syncthreads(GPUABSTRACT_CALLERS_LINE_) { gpuabstract::sync_block(unsigned(line)); }
// Every barrier of the whole block is alike, whatever its number.
GPUABSTRACT_DEVICE_ void __barrier_sync(unsigned, GPUABSTRACT_CALLERS_LINE_) { __syncthreads(line); }

GPUABSTRACT_DEVICE_ int __syncthreads_count(int predicate, GPUABSTRACT_CALLERS_LINE_) {
    return gpuabstract::count_in_block(predicate, unsigned(line));
}
GPUABSTRACT_DEVICE_ int __syncthreads_and(int predicate, GPUABSTRACT_CALLERS_LINE_) {
    return __syncthreads_count(!predicate, line) == 0;
}
GPUABSTRACT_DEVICE_ int __syncthreads_or(int predicate, GPUABSTRACT_CALLERS_LINE_) {
    return __syncthreads_count(predicate, line) != 0;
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
