// The primitives at which threads meet. A wavefront of 64 lanes holds two warps of 32, or one of 64.
//
// Each is a call of gpuabstract_meet, which is right when all who meet are running together. Where they may
// not be, compiler/waiting.py rewrites the kernel.
#pragma once

#include <gpuabstract/primitives.h>

extern "C" __device__ __attribute__((convergent)) void __ockl_grid_sync();

namespace gpuabstract {

using WaveMask = unsigned long long;

enum class Meeting : unsigned {
    sync_lanes,
    read_lane,
    ballot,
    catch_up,
    sync_block,
    count_in_block,
    sync_grid,
    pause,
    end
};

GPUABSTRACT_DEVICE_ unsigned wave_lane() {
    const unsigned low = __builtin_amdgcn_mbcnt_lo(~0u, 0);
    return GPUABSTRACT_WAVEFRONT_ == 64 ? __builtin_amdgcn_mbcnt_hi(~0u, low) : low;
}

GPUABSTRACT_DEVICE_ unsigned lane() { return wave_lane() % warpSize; }

// Where this thread's warp starts in its wavefront.
GPUABSTRACT_DEVICE_ unsigned warp_start() { return wave_lane() & (GPUABSTRACT_WAVEFRONT_ - warpSize); }

GPUABSTRACT_DEVICE_ WaveMask wave_ballot(bool predicate) {
    return __builtin_amdgcn_uicmp(predicate, 0, 33);  // 33 is "not equal"
}

GPUABSTRACT_DEVICE_ LaneMask warp_ballot(bool predicate) { return wave_ballot(predicate) >> warp_start(); }

GPUABSTRACT_DEVICE_ unsigned permute(unsigned word, unsigned source) {
    return __builtin_amdgcn_ds_bpermute(4 * (warp_start() | source), word);
}

// Lanes run in step, so only their memory accesses need ordering.
GPUABSTRACT_DEVICE_ void wave_barrier() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

GPUABSTRACT_DEVICE_ void block_barrier() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

// AMD's own block reduction needs every thread, and CUDA lets some have returned.
GPUABSTRACT_DEVICE_ unsigned block_count(bool predicate) {
    __shared__ unsigned tally;
    block_barrier();
    __hip_atomic_store(&tally, 0, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP);
    block_barrier();
    __hip_atomic_fetch_add(&tally, unsigned(predicate), __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP);
    block_barrier();
    return tally;
}

// Merged calls would hide their kind.
extern "C" __device__ inline __attribute__((__used__, __nomerge__)) WaveMask
gpuabstract_meet(Meeting kind, WaveMask mask, unsigned word, unsigned source) {
    switch (kind) {
        case Meeting::read_lane: return permute(word, source);
        case Meeting::ballot: return warp_ballot(word) & mask;
        case Meeting::count_in_block: return block_count(word);
        case Meeting::sync_lanes: wave_barrier(); break;
        case Meeting::sync_block: block_barrier(); break;
        case Meeting::sync_grid: __ockl_grid_sync(); break;
        default: break;
    }
    return 0;
}

template <class Word> GPUABSTRACT_DEVICE_ Word read_lane(LaneMask mask, Word word, unsigned source) {
    Word result = unsigned(gpuabstract_meet(Meeting::read_lane, mask, word, source));
    if constexpr (sizeof(Word) == 8)
        result |= gpuabstract_meet(Meeting::read_lane, mask, word >> 32, source) << 32;
    return result;
}

GPUABSTRACT_DEVICE_ LaneMask ballot(LaneMask mask, bool predicate) {
    return gpuabstract_meet(Meeting::ballot, mask, predicate, 0);
}

GPUABSTRACT_DEVICE_ void sync_lanes(LaneMask mask) { gpuabstract_meet(Meeting::sync_lanes, mask, 0, 0); }
GPUABSTRACT_DEVICE_ LaneMask active_lanes(unsigned) { return warp_ballot(true); }

// For <hip/hip_runtime.h>: waits for the lanes that would be here too, if the warp had kept in step.
GPUABSTRACT_DEVICE_ void catch_up() { gpuabstract_meet(Meeting::catch_up, 0, 0, 0); }

GPUABSTRACT_DEVICE_ void sync_block(unsigned) { gpuabstract_meet(Meeting::sync_block, 0, 0, 0); }
GPUABSTRACT_DEVICE_ void sync_grid(unsigned) { gpuabstract_meet(Meeting::sync_grid, 0, 0, 0); }

GPUABSTRACT_DEVICE_ int count_in_block(bool predicate, unsigned) {
    return gpuabstract_meet(Meeting::count_in_block, 0, predicate, 0);
}

}  // namespace gpuabstract
