// The warp primitives. A warp is a sub-group of 32, a size that every Intel GPU has; kernels that call these
// are marked as requiring it. The lanes of a sub-group run together, so a mask only selects results.
#pragma once

#include "threads.h"

__device__ __attribute__((const)) unsigned __spirv_BuiltInSubgroupLocalInvocationId();
__device__ unsigned __spirv_SubgroupShuffleINTEL(unsigned value, unsigned lane);
__device__ unsigned __spirv_GroupNonUniformBallot(int scope, bool predicate);
extern "C" __device__ void gpuabstract_uses_warps();

namespace gpuabstract {

GPUABSTRACT_DEVICE_ unsigned lane() {
    gpuabstract_uses_warps();
    return __spirv_BuiltInSubgroupLocalInvocationId();
}

// In halves, so that 64 bits need nothing more of the device.
template <class Word> GPUABSTRACT_DEVICE_ Word read_lane(LaneMask, Word word, unsigned source) {
    gpuabstract_uses_warps();
    Word result = __spirv_SubgroupShuffleINTEL(word, source);
    if constexpr (sizeof(Word) == 8) result |= Word(__spirv_SubgroupShuffleINTEL(word >> 32, source)) << 32;
    return result;
}

GPUABSTRACT_DEVICE_ LaneMask ballot(LaneMask mask, bool predicate) {
    gpuabstract_uses_warps();
    return __spirv_GroupNonUniformBallot(warp_scope_, predicate) & mask;
}

GPUABSTRACT_DEVICE_ void sync_lanes(LaneMask) {
    gpuabstract_uses_warps();
    __spirv_ControlBarrier(warp_scope_, warp_scope_, all_memory_);
}

GPUABSTRACT_DEVICE_ LaneMask active_lanes(unsigned) { return ballot(~0u, true); }

}  // namespace gpuabstract
