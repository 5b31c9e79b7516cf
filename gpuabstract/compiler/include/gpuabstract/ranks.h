// A thread's place in its block and in a set of lanes, for cooperative groups and CUB.
#pragma once

#include "warps.h"

namespace gpuabstract::ranks {

GPUABSTRACT_DEVICE_ unsigned in_block() {
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}
GPUABSTRACT_DEVICE_ unsigned block_size() { return blockDim.x * blockDim.y * blockDim.z; }

GPUABSTRACT_DEVICE_ constexpr LaneMask lanes_below(unsigned end) {
    return end >= warpSize ? every_lane : (LaneMask(1) << end) - 1;
}

GPUABSTRACT_DEVICE_ unsigned count(LaneMask lanes) {
    return warpSize == 32 ? __builtin_popcount(lanes) : __builtin_popcountll(lanes);
}

// How many of the lanes come before this one.
GPUABSTRACT_DEVICE_ unsigned among(LaneMask lanes) { return count(lanes & lanes_below(lane())); }

// The one of the lanes that has `rank` of them before it.
GPUABSTRACT_DEVICE_ unsigned lane_of(LaneMask lanes, unsigned rank) {
    unsigned found = 0;
    for (unsigned step = warpSize / 2; step; step /= 2) {
        found += count(lanes & lanes_below(found + step)) <= rank ? step : 0;
    }
    return found;
}

// This lane's section, in a warp that is cut into sections of `width`.
GPUABSTRACT_DEVICE_ LaneMask section(unsigned width) {
    return width == warpSize ? every_lane : lanes_below(width) << (lane() - lane() % width);
}

}  // namespace gpuabstract::ranks
