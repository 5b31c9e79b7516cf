// Stores a block's tile of items.
#pragma once

#include <gpuabstract/begin.h>

#include <cub/block/block_exchange.cuh>
#include <gpuabstract/cub/transfers.h>

namespace cub {

template <class T, int count, class Target>
GPUABSTRACT_DEVICE_ void StoreDirectBlocked(int rank, Target target, T (&items)[count],
                                            int valid = gpuabstract::collectives::no_end) {
    gpuabstract::collectives::store(gpuabstract::collectives::blocked(rank, count), target, items, valid);
}

template <class T, int count>
GPUABSTRACT_DEVICE_ void StoreDirectBlockedVectorized(int rank, T* target, T (&items)[count]) {
    cub::StoreDirectBlocked(rank, target, items);
}

template <int threads, class T, int count, class Target>
GPUABSTRACT_DEVICE_ void StoreDirectStriped(int rank, Target target, T (&items)[count],
                                            int valid = gpuabstract::collectives::no_end) {
    gpuabstract::collectives::store(gpuabstract::collectives::striped(rank, threads), target, items, valid);
}

template <class T, int count, class Target>
GPUABSTRACT_DEVICE_ void StoreDirectWarpStriped(int rank, Target target, T (&items)[count],
                                                int valid = gpuabstract::collectives::no_end) {
    gpuabstract::collectives::store(gpuabstract::collectives::warp_striped(rank, count), target, items,
                                    valid);
}

enum BlockStoreAlgorithm {
    BLOCK_STORE_DIRECT,
    BLOCK_STORE_STRIPED,
    BLOCK_STORE_VECTORIZE,
    BLOCK_STORE_TRANSPOSE,
    BLOCK_STORE_WARP_TRANSPOSE,
    BLOCK_STORE_WARP_TRANSPOSE_TIMESLICED
};

template <class T, int x, int count, BlockStoreAlgorithm algorithm = BLOCK_STORE_DIRECT, int y = 1, int z = 1>
class BlockStore {
    using Route = gpuabstract::collectives::Route;
    using Sync = gpuabstract::collectives::SyncBlock;
    using Transfer = gpuabstract::collectives::Transfer<T, x * y * z, count, Route(algorithm), Sync>;

    Transfer transfer_;

public:
    struct TempStorage {
        typename Transfer::Storage staging;
    };

    GPUABSTRACT_DEVICE_ BlockStore() : BlockStore(gpuabstract::collectives::own_storage<BlockStore>()) {}
    GPUABSTRACT_DEVICE_ BlockStore(TempStorage& storage)
        : transfer_{storage.staging, cub::RowMajorTid(x, y, z), {}} {}

    template <class Target>
    GPUABSTRACT_DEVICE_ void Store(Target target, T (&items)[count],
                                   int valid = gpuabstract::collectives::no_end) {
        transfer_.store(target, items, valid);
    }
};

}  // namespace cub

#include <gpuabstract/end.h>
