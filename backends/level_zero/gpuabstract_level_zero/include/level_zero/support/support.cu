// Functions that the translator adds to the modules that need them. They have no prelude, and every barrier
// and warp operation in them is taken as it stands.
#define __device__ __attribute__((__device__))

#include "../waits.h"

constexpr unsigned every_lane = ~0u;

static __device__ unsigned lane() { return __spirv_BuiltInSubgroupLocalInvocationId(); }
static __device__ unsigned ballot(bool predicate) { return gpuabstract_ballot(every_lane, predicate); }

static __device__ unsigned read_first(unsigned word, unsigned lanes) {
    return gpuabstract_shuffle(every_lane, word, __builtin_ctz(lanes));
}

static __device__ void fence() { __scoped_atomic_thread_fence(__ATOMIC_SEQ_CST, __MEMORY_SCOPE_DEVICE); }

// Returns what was there.
static __device__ unsigned compare_and_swap(unsigned* word, unsigned expected, unsigned value) {
    __scoped_atomic_compare_exchange_n(word, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED,
                                       __MEMORY_SCOPE_DEVICE);
    return expected;
}

#include "heap.h"
#include "printing.h"
#include "scheduler.h"
