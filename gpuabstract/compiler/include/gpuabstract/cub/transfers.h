// What the classes that load and store a tile share.
#pragma once

#include "arranging.h"

namespace gpuabstract::collectives {

// In the order of CUB's four lists of algorithms.
enum class Route { direct, striped, vectorized, transposed, warp_transposed, time_sliced };

template <class T, int threads, int count, bool is_needed> struct Staging {};
template <class T, int threads, int count> struct Staging<T, threads, count, true> {
    Tile<T, threads, count> tile;
};

// A thread's items are consecutive, except by the striped route. A transposing route touches memory in
// stripes, which is quicker, and passes the items through shared memory.
template <class T, int threads, int count, Route route, class Sync> struct Transfer {
    static constexpr bool is_by_warps = route == Route::warp_transposed;
    static constexpr bool transposes = route == Route::transposed || is_by_warps;
    static_assert(route < Route::warp_transposed || threads % warpSize == 0,
                  "the block must be of whole warps");

    using Storage = Staging<T, threads, count, transposes>;

    Storage& storage;
    int rank;
    Sync sync;

    GPUABSTRACT_DEVICE_ Places in_memory() const {
        if (is_by_warps) return warp_striped(rank, count);
        return transposes || route == Route::striped ? striped(rank, threads) : blocked(rank, count);
    }

    GPUABSTRACT_DEVICE_ void exchange(T* items, Places from, Places to) {
        if constexpr (is_by_warps) storage.tile.move(items, from, items, to, SyncLanes{every_lane});
        else if constexpr (transposes) storage.tile.move(items, from, items, to, sync);
        else if constexpr (route == Route::time_sliced) sync();  // it needs no memory here, but is a barrier
    }

    template <class Source, class... Limits>
    GPUABSTRACT_DEVICE_ void load(Source source, T (&items)[count], Limits... limits) {
        collectives::load(in_memory(), source, items, limits...);
        exchange(items, in_memory(), blocked(rank, count));
    }

    // It leaves the items transposed, as CUB does.
    template <class Target> GPUABSTRACT_DEVICE_ void store(Target target, T (&items)[count], int end) {
        exchange(items, blocked(rank, count), in_memory());
        collectives::store(in_memory(), target, items, end);
    }
};

}  // namespace gpuabstract::collectives
