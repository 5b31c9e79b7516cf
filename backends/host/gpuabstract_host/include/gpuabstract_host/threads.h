// A thread's indices, and the ways in which it waits for others.
#pragma once

#include <gpuabstract/primitives.h>

#include "block.h"

#if GPUABSTRACT_HOST_CHECKED
// These stand for hooks.h's Indices. On x86-64, forecasts.py makes them those of the Cursor: with this model
// the compiler reaches each in one instruction. Elsewhere instrumentation.h defines them.
#ifdef __x86_64__
#define GPUABSTRACT_INDEX_ extern __thread __attribute__((tls_model("local-exec")))
#else
#define GPUABSTRACT_INDEX_ extern __thread __attribute__((visibility("hidden")))
#endif
namespace gpuabstract::indices {
// The thread sanitizer leaves constants alone, and within a row of threads these are.
GPUABSTRACT_INDEX_ const uint3 blockIdx;
GPUABSTRACT_INDEX_ const dim3 blockDim, gridDim;
GPUABSTRACT_INDEX_ const u64 limits[checks::limit_count];
GPUABSTRACT_INDEX_ uint3 threadIdx;
GPUABSTRACT_INDEX_ u32 row_end;

template <class T> GPUABSTRACT_HOT_ T& changing(const T& index) {
    T* address = const_cast<T*>(&index);
    asm("" : "+r"(address));
    return *address;
}
}  // namespace gpuabstract::indices
using gpuabstract::indices::threadIdx, gpuabstract::indices::blockIdx;
using gpuabstract::indices::blockDim, gpuabstract::indices::gridDim;
// For code that runs while an index changes.
#define GPUABSTRACT_CHANGING_(index) gpuabstract::indices::changing(index)
#else
// Static, so that the compiler sees that no pointer reaches them and keeps them in registers.
static __shared__ uint3 threadIdx, blockIdx;
static __shared__ dim3 blockDim{0, 0, 0}, gridDim{0, 0, 0};
#define GPUABSTRACT_CHANGING_(index) index
#endif

// For a function whose return address tells how far a lane has come.
#ifdef __clang__
#define GPUABSTRACT_PLACE_ __attribute__((noinline, nomerge, convergent))
#else
#define GPUABSTRACT_PLACE_ __attribute__((noipa, no_sanitize_thread))
#endif

// For the scheduler's own work, which the checker need not see.
#if GPUABSTRACT_HOST_CHECKED
#define GPUABSTRACT_UNCHECKED_ __attribute__((no_sanitize("thread", "undefined")))
#define GPUABSTRACT_WAITING_ GPUABSTRACT_PLACE_ GPUABSTRACT_UNCHECKED_ inline
#else
#define GPUABSTRACT_UNCHECKED_
#define GPUABSTRACT_WAITING_ GPUABSTRACT_HOT_
#endif

namespace gpuabstract {

// If so, all threads run one copy of the kernel, whose code lies in the order of the source.
constexpr bool is_in_step = GPUABSTRACT_HOST_IN_STEP;

// Both tell whether the current block has become fibers. With checks, the loop then needs no test of its own.
static __shared__ bool has_waited;
#if GPUABSTRACT_HOST_CHECKED
using indices::row_end;  // 0 if so
#else
static __shared__ u32 row_end;
#endif

GPUABSTRACT_HOT_ u32 thread_rank() {
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}

// No access is moved past this, or merged with one on its other side.
GPUABSTRACT_HOT_ void tell_checker_of_thread(u32 rank) {
    bool needs_hook = true;
#ifdef __x86_64__
    asm volatile("movl %1, %%gs:%c2\n\tcmpq $0, %%gs:%c3"
                 : "=@ccne"(needs_hook)
                 : "r"(rank), "i"(__builtin_offsetof(checks::Cursor, thread)),
                   "i"(__builtin_offsetof(checks::Cursor, writing))
                 : "memory");
#endif
    if (__builtin_expect(needs_hook, false)) enter_thread(rank);
}

GPUABSTRACT_HOT_ void set_thread(u32 x, u32 y, u32 z) {
    threadIdx.x = x, threadIdx.y = y, threadIdx.z = z;
    if constexpr (is_checked) {
        const dim3& size = GPUABSTRACT_CHANGING_(blockDim);
        tell_checker_of_thread(x + size.x * (y + size.y * z));
    }
}

// Runs other threads until the scheduler resumes `context`.
GPUABSTRACT_HOT_ void suspend(Context* context) {
    const u32 x = threadIdx.x, y = threadIdx.y, z = threadIdx.z;
    // The frames of a whole block do not fit in the first cache. Past the queue's end, this does no harm.
    const char* later_frame = static_cast<const char*>(block_.ready[3].stack);
    __builtin_prefetch(later_frame + 32);
    __builtin_prefetch(later_frame + 96);
    switch_context(context, block_.ready++);
    set_thread(x, y, z);
    if constexpr (is_checked) {
        row_end = 0;
    } else {
        has_waited = true;
    }
}

// Offers a value and waits for the lanes of `mask`. Returns the thread's rank, its index in Warps.
GPUABSTRACT_WAITING_ u32 meet(u64 mask, u64 offer, u64 place) {
    u32 rank = thread_rank();
    if constexpr (is_checked) {
        block_.warps->places[rank] = u64(__builtin_return_address(0));
        if (mask && !(mask >> rank % warp_size & 1))
            fail_at("its lane is not in the mask of its own warp operation", block_.warps->places[rank]);
    }
    Lane& lane = block_.warps->lanes[rank];
    lane.context.tag = place;
    lane.mask = mask;
    lane.offer = offer;
    block_.warps->waiting[rank / warp_size] |= 1ul << rank % warp_size;
    suspend(&lane.context);
    return rank;
}

// Lets the rest of the block run, in case this thread is spinning until one of them does something.
__attribute__((noinline)) GPUABSTRACT_UNCHECKED_ inline void yield(u32 impatience, u64 place) {
    give_up_core();
    block_.warps->impatience[thread_rank() / warp_size] += impatience;
    // In step, the place tells the lanes that are behind this one not to wait for it.
    meet(is_in_step ? 0 : 1ul << thread_rank() % warp_size, 0, place);
}

// A `place` of 0 stands for that of the call.
__attribute__((noinline, cold)) GPUABSTRACT_UNCHECKED_ inline void yield_if_spinning(u64 place) {
    const u32 earlier_poller = block_.poller;
    block_.polls = 0;
    block_.poller = 1 + thread_rank();
    if (block_.poller == earlier_poller) yield(patience / 2, place ? place : u64(__builtin_return_address(0)));
}

GPUABSTRACT_PLACE_ GPUABSTRACT_UNCHECKED_ inline void doze() {
    yield(patience / 256, u64(__builtin_return_address(0)));
}

// Counts what may be a turn of a spin loop. If it is the usual kind, it counts for more.
GPUABSTRACT_WAITING_ void poll(bool is_usual) {
    if ((block_.polls += is_usual ? 64 : 1) >= 64 * 2048)
        yield_if_spinning(is_checked ? u64(__builtin_return_address(0)) : 0);
}

GPUABSTRACT_WAITING_ void wait_at_barrier(unsigned line) {
    Context* context = block_.arrived++;
    if constexpr (is_checked) {
        context->tag = u64(line) << 32 | thread_rank();
        block_.warps->places[thread_rank()] = u64(__builtin_return_address(0));
    }
    suspend(context);
}

GPUABSTRACT_DEVICE_ void sync_block(unsigned line) { wait_at_barrier(line); }

GPUABSTRACT_DEVICE_ int count_in_block(bool predicate, unsigned line) {
    block_.votes += predicate;
    sync_block(line);
    return block_.tally;
}

GPUABSTRACT_DEVICE_ bool is_cooperative() { return block_.launch->cooperative; }

// The thread that the barrier lets go first holds up its whole block.
GPUABSTRACT_DEVICE_ void sync_grid(unsigned line) {
    block_.must_meet_grid = true;
    sync_block(line);
    if (block_.must_meet_grid) meet_grid();
    block_.must_meet_grid = false;
    sync_block(line);
}

GPUABSTRACT_DEVICE_ unsigned long long ticks() { return nanoseconds_now(); }
GPUABSTRACT_DEVICE_ void sleep(unsigned) { doze(); }
GPUABSTRACT_DEVICE_ void trap() { fail_here("it called __trap()"); }

}  // namespace gpuabstract
