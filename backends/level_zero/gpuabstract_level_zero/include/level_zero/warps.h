// The warp primitives.
#pragma once

#include "threads.h"

// For HIP's functions with no mask, which count on a wavefront that stays together.
#define GPUABSTRACT_TOGETHER_(line) gpuabstract_lanes_in_step()

namespace gpuabstract {

GPUABSTRACT_DEVICE_ unsigned lane() {
    gpuabstract_uses_warps();
    return __spirv_BuiltInSubgroupLocalInvocationId();
}

// In halves, so that 64 bits need nothing more of the device.
template <class Word> GPUABSTRACT_DEVICE_ Word read_lane(LaneMask mask, Word word, unsigned source) {
    Word result = gpuabstract_shuffle(mask, word, source);
    if constexpr (sizeof(Word) == 8) result |= Word(gpuabstract_shuffle(mask, word >> 32, source)) << 32;
    return result;
}

GPUABSTRACT_DEVICE_ LaneMask ballot(LaneMask mask, bool predicate) {
    return gpuabstract_ballot(mask, predicate);
}
GPUABSTRACT_DEVICE_ void sync_lanes(LaneMask mask) { gpuabstract_sync_lanes(mask); }
GPUABSTRACT_DEVICE_ LaneMask active_lanes(unsigned) { return gpuabstract_active_lanes(); }

}  // namespace gpuabstract
