// The ways to cut a group into smaller ones.
#pragma once

#include "tiles.h"

namespace gpuabstract::groups {

// The size of a group that can be cut into tiles of a constant size, or more than any tile has.
template <class Group> constexpr unsigned room_for_tiles = 0;
template <> inline constexpr unsigned room_for_tiles<cooperative_groups::thread_block> = 2048;
template <unsigned Size, class Parent>
constexpr unsigned room_for_tiles<cooperative_groups::thread_block_tile<Size, Parent>> = Size;

GPUABSTRACT_DEVICE_ Members cut(Members parent, unsigned size) {
    if (size == 0 || size > warpSize || size & (size - 1)) trap();
    if (parent.kind != Kind::lanes) {
        const unsigned rank = ranks::in_block(), threads = ranks::block_size();
        const LaneMask present = ranks::lanes_below(threads - (rank - lane()));
        return {Kind::lanes, ranks::section(size) & present, rank / size, (threads + size - 1) / size};
    }
    const unsigned threads = ranks::count(parent.mask), index = ranks::among(parent.mask) / size;
    if (threads <= size) return parent;
    const LaneMask before = ranks::lanes_below(ranks::lane_of(parent.mask, index * size));
    const LaneMask through = ranks::lanes_below(ranks::lane_of(parent.mask, index * size + size - 1) + 1);
    return {Kind::lanes, parent.mask & through & ~before, index, (threads + size - 1) / size};
}

GPUABSTRACT_DEVICE_ Members split(LaneMask parent, bool label) {
    const LaneMask chosen = ballot(parent, label), mine = label ? chosen : parent & ~chosen;
    const bool is_split = mine != parent;
    return {Kind::lanes, mine, is_split && label, 1u + is_split};
}

// The parts are numbered in the order of their first lanes.
template <class Label> GPUABSTRACT_DEVICE_ Members split(LaneMask parent, Label label) {
    static_assert(cuda::std::is_integral_v<Label> || cuda::std::is_pointer_v<Label>,
                  "a label is an integer or a pointer");
    const LaneMask mine = gpuabstract::match(parent, label);
    const LaneMask firsts = ballot(parent, ranks::among(mine) == 0);
    return {Kind::lanes, mine, ranks::count(firsts & ~mine & (mine ^ (mine - 1))), ranks::count(firsts)};
}

}  // namespace gpuabstract::groups

namespace cooperative_groups {

template <unsigned Size, class Parent>
GPUABSTRACT_DEVICE_ thread_block_tile<Size, Parent> tiled_partition(const Parent& parent) {
    static_assert(Size < gpuabstract::groups::room_for_tiles<Parent>,
                  "a tile is cut from a thread_block or from a larger tile");
    return thread_block_tile<Size, Parent>(
        details::tile_of<Size>(parent, parent.thread_rank() / Size, (parent.size() + Size - 1) / Size));
}

GPUABSTRACT_DEVICE_ thread_block_tile<1> this_thread() {
    return thread_block_tile<1>(details::warp_tile<1>(this_thread_block(), 0, 1));
}

GPUABSTRACT_DEVICE_ thread_group tiled_partition(const thread_group& parent, unsigned size) {
    return thread_group(gpuabstract::groups::cut(gpuabstract::groups::Access::members(parent), size));
}

GPUABSTRACT_DEVICE_ coalesced_group tiled_partition(const coalesced_group& parent, unsigned size) {
    return coalesced_group(gpuabstract::groups::cut(gpuabstract::groups::Access::members(parent), size));
}

template <class Label, unsigned Size>
GPUABSTRACT_DEVICE_ coalesced_group labeled_partition(const details::lane_group<Size>& parent, Label label) {
    return coalesced_group(
        gpuabstract::groups::split(gpuabstract::groups::Access::members(parent).mask, label));
}

template <unsigned Size>
GPUABSTRACT_DEVICE_ coalesced_group binary_partition(const details::lane_group<Size>& parent, bool label) {
    return cooperative_groups::labeled_partition(parent, label);
}

template <class Group, class Function, class... Arguments>
GPUABSTRACT_DEVICE_ auto invoke_one_broadcast(const Group& group, Function&& function,
                                              Arguments&&... arguments) {
    const auto call = [&] {
        return static_cast<Function&&>(function)(static_cast<Arguments&&>(arguments)...);
    };
    decltype(call()) result{};
    if (group.thread_rank() == 0) result = call();
    return group.shfl(result, 0);
}

}  // namespace cooperative_groups
