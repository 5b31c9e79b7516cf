// Shuffles of any type, and a thread's rank.
#pragma once

#include <gpuabstract/begin.h>

#include <cub/util_type.cuh>
#include <gpuabstract/ranks.h>

namespace cub {

GPUABSTRACT_DEVICE_ int RowMajorTid(int x, int y, int z) {
    return threadIdx.x + (y == 1 ? 0 : threadIdx.y * x) + (z == 1 ? 0 : threadIdx.z * x * y);
}

template <int width> GPUABSTRACT_INLINE_ gpuabstract::LaneMask WarpMask(unsigned warp) {
    constexpr gpuabstract::LaneMask first = gpuabstract::every_lane >> (warpSize - width);
    return PowerOfTwo<width>::VALUE && width < warpSize ? first << warp * width : first;
}

template <int width, class T>
GPUABSTRACT_DEVICE_ T ShuffleUp(T value, int delta, int first, gpuabstract::Lanes mask) {
    const unsigned lane = gpuabstract::lane();
    return gpuabstract::shuffle(mask, value,
                                int(lane % width) - delta >= first % width ? lane - delta : lane);
}

template <int width, class T>
GPUABSTRACT_DEVICE_ T ShuffleDown(T value, int delta, int last, gpuabstract::Lanes mask) {
    const unsigned lane = gpuabstract::lane();
    return gpuabstract::shuffle(mask, value, int(lane % width) + delta <= last % width ? lane + delta : lane);
}

template <int width, class T>
GPUABSTRACT_DEVICE_ T ShuffleIndex(T value, int source, gpuabstract::Lanes mask) {
    return gpuabstract::shuffle(mask, value, gpuabstract::indexed_lane(source, width));
}

}  // namespace cub

#include <gpuabstract/end.h>
