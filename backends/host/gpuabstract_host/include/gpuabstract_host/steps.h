// Keeps the lanes of a warp in step at volatile accesses, which older code exchanges values through.
//
// Only kernels that need it are built this way. g++'s thread sanitizer inserts the calls, and none of its
// library is used. For clang++, clang.py does.
#pragma once

#include "threads.h"

namespace gpuabstract {

#ifdef __clang__
constexpr bool steps_check = false;  // the sanitizer's own call follows
#else
constexpr bool steps_check = is_checked;
#endif

__attribute__((noinline, no_sanitize_thread)) inline void step(u64 address, bool is_load, u64 place) {
    // Not for a local variable. The bounds must be exact, since shared memory may lie just above a stack.
    const u64 frame = u64(__builtin_frame_address(0));
    const auto [stacks, size] = block_.stacks;
    if (frame - stacks < size ? address - stacks < size : address - frame < block_.loop_top - frame) return;
    const u32 rank = thread_rank();
    u64* recent = block_.warps->recent_addresses[rank];
    if (is_load && (address == recent[0] || address == recent[1]))
        block_.warps->impatience[rank / warp_size] += patience / 2048;
    recent[1] = recent[0], recent[0] = address;
    if (++block_.steps % (1 << 13) == 0) give_up_core();
    meet(0, 0, place);
}

}  // namespace gpuabstract

#define GPUABSTRACT_STEP_(name, size, is_load)                                                          \
    extern "C" __device__ GPUABSTRACT_PLACE_ GPUABSTRACT_UNCHECKED_ __attribute__((used)) void          \
    gpuabstract_host_##name##size(gpuabstract::u64 address) {                                           \
        using namespace gpuabstract;                                                                    \
        const u64 place = u64(__builtin_return_address(0));                                             \
        gpuabstract::step(address, is_load, place);                                                     \
        if constexpr (steps_check) hooks.access(address, size, checks::name##s | checks::is_strong, place); \
    }
#define GPUABSTRACT_STEPS_(size) GPUABSTRACT_STEP_(read, size, true) GPUABSTRACT_STEP_(write, size, false)
GPUABSTRACT_STEPS_(1) GPUABSTRACT_STEPS_(2) GPUABSTRACT_STEPS_(4) GPUABSTRACT_STEPS_(8) GPUABSTRACT_STEPS_(16)
#undef GPUABSTRACT_STEPS_
#undef GPUABSTRACT_STEP_
