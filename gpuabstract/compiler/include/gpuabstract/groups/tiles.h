// Tiles whose size is a constant, of a part of a warp or of several warps.
#pragma once

#include "lanes.h"

namespace gpuabstract::groups {

constexpr unsigned most_warps = 1024 / warpSize;

// Templates, so that only a kernel with a tile of several warps has this shared memory.

template <unsigned Size> GPUABSTRACT_DEVICE_ unsigned* arrivals() {
    __shared__ unsigned counts[1024 / Size];
    return &counts[ranks::in_block() / Size];
}

template <unsigned Size> GPUABSTRACT_DEVICE_ unsigned long long* warp_slots() {
    __shared__ unsigned long long slots[most_warps];
    return &slots[ranks::in_block() / Size * (Size / warpSize)];
}

#ifdef __SPIRV__
// SPIR-V does not promise that a warp runs while another spins. So the tiles of a block meet all together,
// and it is a fault if some stay away.
template <unsigned Size, class Parent> GPUABSTRACT_DEVICE_ void open_barrier(const Parent& parent) {
    parent.sync();
}

template <unsigned Size> GPUABSTRACT_ROUTINE_ void sync_warps() {
    if (count_in_block(true, __LINE__) != int(ranks::block_size())) trap();
}
#else
template <unsigned Size, class Parent> GPUABSTRACT_DEVICE_ void open_barrier(const Parent& parent) {
    parent.sync();  // an earlier tile of this size may still be waiting
    if (ranks::in_block() % Size == 0) *arrivals<Size>() = 0;
    parent.sync();
}

// Each warp takes a ticket, and waits until all tickets of that round are gone.
template <unsigned Size> GPUABSTRACT_ROUTINE_ void sync_warps() {
    constexpr unsigned warps = Size / warpSize;
    unsigned* taken = arrivals<Size>();
    fence<Scope::block>();
    sync_lanes(every_lane);
    unsigned ticket = 0;
    if (lane() == 0) ticket = atomic<Atomic::add, Scope::block>(taken, 1u);
    const unsigned last = read_lane(every_lane, ticket, 0) | (warps - 1);
    while (int(load_coherent(taken) - last) <= 0) sleep(0);
    fence<Scope::block>();
}
#endif

// Each warp gives the value of its lane `giver`, and each thread takes that of the tile's warp `source`.
template <unsigned Size, class T>
GPUABSTRACT_DEVICE_ T between_warps(T value, unsigned giver, unsigned source) {
    static_assert(sizeof(T) <= 8, "a tile of several warps exchanges values of at most 8 bytes");
    unsigned long long* slots = warp_slots<Size>();
    if (lane() == giver) __builtin_memcpy(slots + ranks::in_block() % Size / warpSize, &value, sizeof(T));
    sync_warps<Size>();
    __builtin_memcpy(static_cast<void*>(&value), slots + source, sizeof(T));
    sync_warps<Size>();
    return value;
}

}  // namespace gpuabstract::groups

namespace cooperative_groups {
namespace details {

template <unsigned Size> class wide_tile {
public:
    static constexpr cuda::thread_scope thread_scope = cuda::thread_scope_block;

    template <class Parent>
    GPUABSTRACT_DEVICE_ wide_tile(const Parent& parent, unsigned meta_rank, unsigned meta_size)
        : meta_rank_(meta_rank), meta_size_(meta_size) {
        gpuabstract::groups::open_barrier<Size>(parent);
    }

    static GPUABSTRACT_DEVICE_ constexpr unsigned num_threads() { return Size; }
    static GPUABSTRACT_DEVICE_ constexpr unsigned size() { return Size; }
    static GPUABSTRACT_DEVICE_ unsigned thread_rank() { return gpuabstract::ranks::in_block() % Size; }
    GPUABSTRACT_DEVICE_ unsigned meta_group_rank() const { return meta_rank_; }
    GPUABSTRACT_DEVICE_ unsigned meta_group_size() const { return meta_size_; }
    GPUABSTRACT_DEVICE_ void sync() const { gpuabstract::groups::sync_warps<Size>(); }

    template <class T> GPUABSTRACT_DEVICE_ T shfl(T value, unsigned rank) const {
        return gpuabstract::groups::between_warps<Size>(value, rank % warpSize, rank % Size / warpSize);
    }
    GPUABSTRACT_DEVICE_ int any(int predicate) const {
        int found = gpuabstract::ballot(gpuabstract::every_lane, predicate) != 0;
        found = gpuabstract::groups::between_warps<Size>(found, 0, gpuabstract::lane() % (Size / warpSize));
        return gpuabstract::ballot(gpuabstract::every_lane, found) != 0;
    }
    GPUABSTRACT_DEVICE_ int all(int predicate) const { return !any(!predicate); }

private:
    unsigned meta_rank_, meta_size_;
};

template <unsigned Size>
using tile_of = cuda::std::conditional_t<(Size > warpSize), wide_tile<Size>, warp_tile<Size>>;

}  // namespace details

template <unsigned Size, class Parent = void> class thread_block_tile : public details::tile_of<Size> {
    static_assert(Size && Size <= 1024 && !(Size & (Size - 1)), "a tile's size is a power of two up to 1024");
    using Tile = details::tile_of<Size>;

public:
    GPUABSTRACT_DEVICE_ explicit thread_block_tile(const Tile& tile) : Tile(tile) {}

    // A tile can forget its parent's type.
    template <class Other, class Own = Parent, class = cuda::std::enable_if_t<cuda::std::is_void_v<Own>>>
    GPUABSTRACT_DEVICE_ thread_block_tile(const thread_block_tile<Size, Other>& tile) : Tile(tile) {}
};

// Tiles find shared memory by themselves, as they do on NVIDIA's later GPUs.
template <unsigned MaxBlockSize = 1024> struct alignas(8) block_tile_memory {};

template <unsigned MaxBlockSize>
GPUABSTRACT_DEVICE_ thread_block this_thread_block(block_tile_memory<MaxBlockSize>&) {
    return this_thread_block();
}

}  // namespace cooperative_groups
