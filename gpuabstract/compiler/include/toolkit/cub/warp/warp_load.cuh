// Loads a logical warp's tile of items.
#pragma once

#include <gpuabstract/begin.h>

#include <cub/block/block_load.cuh>

namespace cub {

enum WarpLoadAlgorithm { WARP_LOAD_DIRECT, WARP_LOAD_STRIPED, WARP_LOAD_VECTORIZE, WARP_LOAD_TRANSPOSE };

template <class T, int count, WarpLoadAlgorithm algorithm = WARP_LOAD_DIRECT, int width = warpSize>
class WarpLoad {
    static_assert(PowerOfTwo<width>::VALUE && width <= warpSize,
                  "the width must be a power of two in a warp");

    using Route = gpuabstract::collectives::Route;
    using Sync = gpuabstract::collectives::SyncLanes;
    using Transfer = gpuabstract::collectives::Transfer<T, width, count, Route(algorithm), Sync>;

    Transfer transfer_;

public:
    struct TempStorage {
        typename Transfer::Storage staging;
    };

    GPUABSTRACT_DEVICE_ WarpLoad() : WarpLoad(gpuabstract::collectives::own_storage<WarpLoad>()) {}
    GPUABSTRACT_DEVICE_ WarpLoad(TempStorage& storage)
        : transfer_{storage.staging, int(gpuabstract::lane() % width), {gpuabstract::ranks::section(width)}} {
    }

    template <class Source> GPUABSTRACT_DEVICE_ void Load(Source source, T (&items)[count]) {
        transfer_.load(source, items);
    }
    template <class Source> GPUABSTRACT_DEVICE_ void Load(Source source, T (&items)[count], int valid) {
        transfer_.load(source, items, valid);
    }
    template <class Source, class Default>
    GPUABSTRACT_DEVICE_ void Load(Source source, T (&items)[count], int valid, Default beyond) {
        transfer_.load(source, items, valid, beyond);
    }
};

}  // namespace cub

#include <gpuabstract/end.h>
