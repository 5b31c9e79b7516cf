// Reductions over a tile or a coalesced group.
#pragma once

#include <gpuabstract/begin.h>

#include <gpuabstract/groups/combining.h>

namespace gpuabstract::groups {

template <unsigned Size, class T, class Combine>
GPUABSTRACT_ROUTINE_ T total(const cooperative_groups::details::warp_tile<Size>& tile, T value,
                             Combine& combine) {
    for (unsigned bit = Size / 2; bit; bit /= 2) {
        T other = tile.shfl_xor(value, bit);
        value = combine(value, other);
    }
    return value;
}

template <unsigned Size, class T, class Combine>
GPUABSTRACT_ROUTINE_ T total(const cooperative_groups::details::wide_tile<Size>&, T value, Combine& combine) {
    constexpr unsigned warps = Size / warpSize;
    value = groups::total(lanes_of<warpSize>(), value, combine);
    return groups::total(lanes_of<warps>(), groups::between_warps<Size>(value, 0, lane() % warps), combine);
}

template <class T, class Combine>
GPUABSTRACT_ROUTINE_ T total(const cooperative_groups::coalesced_group& group, T value, Combine& combine) {
    if (group.size() == warpSize) return groups::total(lanes_of<warpSize>(), value, combine);
    return group.shfl(groups::scan_lanes<warpSize>(group, value, combine), group.size() - 1);
}

}  // namespace gpuabstract::groups

namespace cooperative_groups {

template <class Group, class T, class Combine>
GPUABSTRACT_DEVICE_ auto reduce(const Group& group, T value, Combine&& combine)
    -> decltype(gpuabstract::groups::plain(combine(value, value))) {
    gpuabstract::groups::check_operator(value, combine);
    return gpuabstract::groups::total(group, value, combine);
}

template <class Group, class Atomic, class T, class Combine>
GPUABSTRACT_DEVICE_ void reduce_update_async(const Group& group, Atomic&& target, T value,
                                             Combine&& combine) {
    value = cooperative_groups::reduce(group, value, combine);
    if (group.thread_rank() == 0) gpuabstract::groups::update(target, value, combine);
}

template <class Group, class Atomic, class T, class Combine>
GPUABSTRACT_DEVICE_ auto reduce_store_async(const Group& group, Atomic&& target, T value, Combine&& combine)
    -> decltype(target.store(value)) {
    value = cooperative_groups::reduce(group, value, combine);
    if (group.thread_rank() == 0) target.store(value, cuda::std::memory_order_relaxed);
}

template <class Group, class T, class Combine>
GPUABSTRACT_DEVICE_ void reduce_store_async(const Group& group, T* target, T value, Combine&& combine) {
    value = cooperative_groups::reduce(group, value, combine);
    if (group.thread_rank() == 0) *target = value;
}

}  // namespace cooperative_groups

#include <gpuabstract/end.h>
