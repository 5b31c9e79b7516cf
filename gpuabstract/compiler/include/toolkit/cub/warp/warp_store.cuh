// Stores a logical warp's tile of items.
#pragma once

#include <gpuabstract/begin.h>

#include <cub/block/block_store.cuh>

namespace cub {

enum WarpStoreAlgorithm { WARP_STORE_DIRECT, WARP_STORE_STRIPED, WARP_STORE_VECTORIZE, WARP_STORE_TRANSPOSE };

template <class T, int count, WarpStoreAlgorithm algorithm = WARP_STORE_DIRECT, int width = warpSize>
class WarpStore {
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

    GPUABSTRACT_DEVICE_ WarpStore() : WarpStore(gpuabstract::collectives::own_storage<WarpStore>()) {}
    GPUABSTRACT_DEVICE_ WarpStore(TempStorage& storage)
        : transfer_{storage.staging, int(gpuabstract::lane() % width), {gpuabstract::ranks::section(width)}} {
    }

    template <class Target>
    GPUABSTRACT_DEVICE_ void Store(Target target, T (&items)[count],
                                   int valid = gpuabstract::collectives::no_end) {
        transfer_.store(target, items, valid);
    }
};

}  // namespace cub

#include <gpuabstract/end.h>
