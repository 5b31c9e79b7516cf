// Moves a block's items from one arrangement to another.
#pragma once

#include <gpuabstract/begin.h>

#include <gpuabstract/cub/arranging.h>

namespace cub {

template <class T, int x, int count, bool is_time_sliced = false, int y = 1, int z = 1> class BlockExchange {
    using Shape = gpuabstract::collectives::Shape<x, y, z>;
    using Places = gpuabstract::collectives::Places;

    static GPUABSTRACT_DEVICE_ Places blocked() {
        return gpuabstract::collectives::blocked(Shape::rank(), count);
    }
    static GPUABSTRACT_DEVICE_ Places striped() {
        return gpuabstract::collectives::striped(Shape::rank(), Shape::threads);
    }
    static GPUABSTRACT_DEVICE_ Places warp_striped() {
        return gpuabstract::collectives::warp_striped(Shape::rank(), count, Shape::warp().size);
    }

    template <class From, class Out>
    GPUABSTRACT_DEVICE_ void move(const T* in, const From& from, Out* out, Places to) {
        storage_.tile.move(in, from, out, to, gpuabstract::collectives::SyncBlock());
    }
    template <class Out>
    GPUABSTRACT_DEVICE_ void move_in_warp(const T* in, Places from, Out* out, Places to) {
        storage_.tile.move(in, from, out, to, gpuabstract::collectives::SyncLanes{Shape::warp().mask});
    }

public:
    struct TempStorage {
        gpuabstract::collectives::Tile<T, Shape::threads, count> tile;
    };

    GPUABSTRACT_DEVICE_ BlockExchange() : storage_(gpuabstract::collectives::own_storage<BlockExchange>()) {}
    GPUABSTRACT_DEVICE_ BlockExchange(TempStorage& storage) : storage_(storage) {}

#define GPUABSTRACT_EXCHANGE_(name, how, from, to)                                              \
    template <class Out> GPUABSTRACT_DEVICE_ void name(const T(&in)[count], Out(&out)[count]) { \
        how(in, from(), out, to());                                                             \
    }                                                                                           \
    GPUABSTRACT_DEVICE_ void name(T(&items)[count]) { name(items, items); }
    GPUABSTRACT_EXCHANGE_(StripedToBlocked, move, striped, blocked)
    GPUABSTRACT_EXCHANGE_(BlockedToStriped, move, blocked, striped)
    GPUABSTRACT_EXCHANGE_(WarpStripedToBlocked, move_in_warp, warp_striped, blocked)
    GPUABSTRACT_EXCHANGE_(BlockedToWarpStriped, move_in_warp, blocked, warp_striped)
#undef GPUABSTRACT_EXCHANGE_

#define GPUABSTRACT_SCATTER_(name, to)                                                           \
    template <class Out, class Rank>                                                             \
    GPUABSTRACT_DEVICE_ void name(const T(&in)[count], Out(&out)[count], Rank(&ranks)[count]) {  \
        move(in, ranks, out, to());                                                              \
    }                                                                                            \
    template <class Rank> GPUABSTRACT_DEVICE_ void name(T(&items)[count], Rank(&ranks)[count]) { \
        name(items, items, ranks);                                                               \
    }
    GPUABSTRACT_SCATTER_(ScatterToBlocked, blocked)
    GPUABSTRACT_SCATTER_(ScatterToStriped, striped)
    GPUABSTRACT_SCATTER_(ScatterToStripedGuarded, striped)
#undef GPUABSTRACT_SCATTER_

    template <class Out, class Rank, class Flag>
    GPUABSTRACT_DEVICE_ void ScatterToStripedFlagged(const T (&in)[count], Out (&out)[count],
                                                     Rank (&ranks)[count], Flag (&is_valid)[count]) {
        int places[count];
        for (int i = 0; i < count; ++i) places[i] = is_valid[i] ? int(ranks[i]) : -1;
        move(in, places, out, striped());
    }
    template <class Rank, class Flag>
    GPUABSTRACT_DEVICE_ void ScatterToStripedFlagged(T (&items)[count], Rank (&ranks)[count],
                                                     Flag (&is_valid)[count]) {
        ScatterToStripedFlagged(items, items, ranks, is_valid);
    }

private:
    TempStorage& storage_;
};

}  // namespace cub

#include <gpuabstract/end.h>
