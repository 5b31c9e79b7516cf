// Reductions over a logical warp. The result is for its first lane, or for that of each segment.
#pragma once

#include <gpuabstract/begin.h>

#include <gpuabstract/cub/collectives.h>

namespace cub {

template <class T, int width = warpSize> class WarpReduce {
    using Add = gpuabstract::collectives::Add;

    gpuabstract::collectives::LogicalWarp<width> warp_;

    // `lasts` has a bit for each lane that ends a segment.
    template <class Combine>
    GPUABSTRACT_DEVICE_ T reduce_segments(T value, gpuabstract::LaneMask lasts, Combine& combine) {
        const unsigned long long ahead = lasts >> gpuabstract::lane() | 1ull << 63;
        return warp_.reduce(value, combine, warp_.rank + __builtin_ctzll(ahead) + 1);
    }

public:
    struct TempStorage {};

    GPUABSTRACT_DEVICE_ WarpReduce(TempStorage&) {}

    template <class Combine> GPUABSTRACT_DEVICE_ T Reduce(T value, Combine combine) {
        value = warp_.reduce(value, combine, width);
        // NVIDIA's GPUs have an instruction for these, which tells every lane.
        return __is_same(T, int) || __is_same(T, unsigned) ? warp_.read(value, 0) : value;
    }
    template <class Combine> GPUABSTRACT_DEVICE_ T Reduce(T value, Combine combine, int valid) {
        return warp_.reduce(value, combine, valid);
    }
    template <class Combine, class Flag>
    GPUABSTRACT_DEVICE_ T HeadSegmentedReduce(T value, Flag is_head, Combine combine) {
        return reduce_segments(value, gpuabstract::ballot(warp_.mask, is_head) >> 1, combine);
    }
    template <class Combine, class Flag>
    GPUABSTRACT_DEVICE_ T TailSegmentedReduce(T value, Flag is_tail, Combine combine) {
        return reduce_segments(value, gpuabstract::ballot(warp_.mask, is_tail), combine);
    }

    GPUABSTRACT_DEVICE_ T Sum(T value) { return Reduce(value, Add()); }
    GPUABSTRACT_DEVICE_ T Sum(T value, int valid) { return Reduce(value, Add(), valid); }
    template <class Flag> GPUABSTRACT_DEVICE_ T HeadSegmentedSum(T value, Flag is_head) {
        return HeadSegmentedReduce(value, is_head, Add());
    }
    template <class Flag> GPUABSTRACT_DEVICE_ T TailSegmentedSum(T value, Flag is_tail) {
        return TailSegmentedReduce(value, is_tail, Add());
    }
};

}  // namespace cub

#include <gpuabstract/end.h>
