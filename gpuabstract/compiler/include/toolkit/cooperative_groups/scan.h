// Scans over a tile or a coalesced group.
#pragma once

#include <gpuabstract/begin.h>

#include <gpuabstract/groups/combining.h>

namespace gpuabstract::groups {

template <class T> struct Scanned {
    T inclusive, exclusive;  // the first thread's exclusive result is T{}
};

template <unsigned most, class Group, class T, class Combine>
GPUABSTRACT_DEVICE_ Scanned<T> scan_both_ways(const Group& group, T value, Combine& combine) {
    value = groups::scan_lanes<most>(group, value, combine);
    T before = group.shfl_up(value, 1);
    return {value, group.thread_rank() ? before : T{}};
}

template <class T, class Combine>
GPUABSTRACT_DEVICE_ Scanned<T> scan(const cooperative_groups::coalesced_group& group, T value,
                                    Combine& combine) {
    return groups::scan_both_ways<warpSize>(group, value, combine);
}

template <unsigned Size, class T, class Combine>
GPUABSTRACT_DEVICE_ Scanned<T> scan(const cooperative_groups::details::warp_tile<Size>& tile, T value,
                                    Combine& combine) {
    return groups::scan_both_ways<Size>(tile, value, combine);
}

template <unsigned Size, class T, class Combine>
GPUABSTRACT_DEVICE_ Scanned<T> scan(const cooperative_groups::details::wide_tile<Size>& tile, T value,
                                    Combine& combine) {
    constexpr unsigned warps = Size / warpSize;
    const unsigned warp = tile.thread_rank() / warpSize;
    Scanned<T> mine = groups::scan(lanes_of<warpSize>(), value, combine);
    T totals = groups::between_warps<Size>(mine.inclusive, warpSize - 1, lane() % warps);
    T before =
        lanes_of<warps>().shfl(groups::scan_lanes<warps>(lanes_of<warps>(), totals, combine), warp - 1);
    if (warp == 0) return mine;
    return {combine(mine.inclusive, before), lane() ? combine(mine.exclusive, before) : before};
}

// Adds the group's total to an atomic, and goes on from what that held.
template <class Group, class Target, class T, class Combine>
GPUABSTRACT_DEVICE_ Scanned<T> scan_from(const Group& group, Target& target, T value, Combine& combine) {
    groups::check_operator(value, combine);
    Scanned<T> mine = groups::scan(group, value, combine);
    if (group.thread_rank() == group.size() - 1) value = groups::update(target, mine.inclusive, combine);
    T old = group.shfl(value, group.size() - 1);
    const bool takes_old = group.size() > warpSize && group.thread_rank() == 0;
    return {combine(old, mine.inclusive), takes_old ? old : combine(old, mine.exclusive)};
}

}  // namespace gpuabstract::groups

namespace cooperative_groups {

#define GPUABSTRACT_SCAN_(kind)                                                               \
    template <class Group, class T, class Combine = plus<T>>                                  \
    GPUABSTRACT_DEVICE_ auto kind##_scan(const Group& group, T value, Combine&& combine = {}) \
        -> decltype(group.thread_rank(), gpuabstract::groups::plain(combine(value, value))) { \
        gpuabstract::groups::check_operator(value, combine);                                  \
        return gpuabstract::groups::scan(group, value, combine).kind;                         \
    }                                                                                         \
    template <class Group, class Atomic, class T, class Combine = plus<T>>                    \
    GPUABSTRACT_DEVICE_ T kind##_scan_update(const Group& group, Atomic&& target, T value,    \
                                             Combine&& combine = {}) {                        \
        return gpuabstract::groups::scan_from(group, target, value, combine).kind;            \
    }
GPUABSTRACT_SCAN_(inclusive)
GPUABSTRACT_SCAN_(exclusive)
#undef GPUABSTRACT_SCAN_

}  // namespace cooperative_groups

#include <gpuabstract/end.h>
