// Loads a block's tile of items.
#pragma once

#include <gpuabstract/begin.h>

#include <cub/block/block_exchange.cuh>
#include <gpuabstract/cub/transfers.h>

namespace cub {

// `limits` may be the number of valid items, and then the value of those beyond.

template <class T, int count, class Source, class... Limits>
GPUABSTRACT_DEVICE_ void LoadDirectBlocked(int rank, Source source, T (&items)[count], Limits... limits) {
    gpuabstract::collectives::load(gpuabstract::collectives::blocked(rank, count), source, items, limits...);
}

template <class T, int count>
GPUABSTRACT_DEVICE_ void LoadDirectBlockedVectorized(int rank, T* source, T (&items)[count]) {
    cub::LoadDirectBlocked(rank, source, items);
}

template <int threads, class T, int count, class Source, class... Limits>
GPUABSTRACT_DEVICE_ void LoadDirectStriped(int rank, Source source, T (&items)[count], Limits... limits) {
    gpuabstract::collectives::load(gpuabstract::collectives::striped(rank, threads), source, items,
                                   limits...);
}

template <class T, int count, class Source, class... Limits>
GPUABSTRACT_DEVICE_ void LoadDirectWarpStriped(int rank, Source source, T (&items)[count], Limits... limits) {
    const auto places = gpuabstract::collectives::warp_striped(rank, count);
    gpuabstract::collectives::load(places, source, items, limits...);
}

enum BlockLoadAlgorithm {
    BLOCK_LOAD_DIRECT,
    BLOCK_LOAD_STRIPED,
    BLOCK_LOAD_VECTORIZE,
    BLOCK_LOAD_TRANSPOSE,
    BLOCK_LOAD_WARP_TRANSPOSE,
    BLOCK_LOAD_WARP_TRANSPOSE_TIMESLICED
};

template <class T, int x, int count, BlockLoadAlgorithm algorithm = BLOCK_LOAD_DIRECT, int y = 1, int z = 1>
class BlockLoad {
    using Route = gpuabstract::collectives::Route;
    using Sync = gpuabstract::collectives::SyncBlock;
    using Transfer = gpuabstract::collectives::Transfer<T, x * y * z, count, Route(algorithm), Sync>;

    Transfer transfer_;

public:
    struct TempStorage {
        typename Transfer::Storage staging;
    };

    GPUABSTRACT_DEVICE_ BlockLoad() : BlockLoad(gpuabstract::collectives::own_storage<BlockLoad>()) {}
    GPUABSTRACT_DEVICE_ BlockLoad(TempStorage& storage)
        : transfer_{storage.staging, cub::RowMajorTid(x, y, z), {}} {}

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
