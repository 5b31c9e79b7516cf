// Groups within one warp.
#pragma once

#include "blocks.h"

namespace cooperative_groups {
namespace details {

// `Size` is that of a tile, or 0 for any set of lanes.
template <unsigned Size> class lane_group : public thread_group {
    using LaneMask = gpuabstract::LaneMask;

public:
    static constexpr cuda::thread_scope thread_scope = cuda::thread_scope_block;

    GPUABSTRACT_DEVICE_ explicit lane_group(gpuabstract::groups::Members members) : thread_group(members) {}

    GPUABSTRACT_DEVICE_ unsigned meta_group_rank() const { return members_.meta_rank; }
    GPUABSTRACT_DEVICE_ unsigned meta_group_size() const { return members_.meta_size; }

    GPUABSTRACT_DEVICE_ int any(int predicate) const { return gpuabstract::ballot(mask(), predicate) != 0; }
    GPUABSTRACT_DEVICE_ int all(int predicate) const {
        return gpuabstract::ballot(mask(), predicate) == mask();
    }
    GPUABSTRACT_DEVICE_ LaneMask ballot(int predicate) const {
        return by_rank(gpuabstract::ballot(mask(), predicate));
    }
    template <class T> GPUABSTRACT_DEVICE_ LaneMask match_any(T value) const {
        return by_rank(::__match_any_sync(mask(), value));
    }
    template <class T> GPUABSTRACT_DEVICE_ LaneMask match_all(T value, int& is_uniform) const {
        return by_rank(::__match_all_sync(mask(), value, &is_uniform));
    }

protected:
    GPUABSTRACT_DEVICE_ LaneMask mask() const {
        return Size ? gpuabstract::ranks::section(Size) : members_.mask;
    }

private:
    // From a bit for each lane to a bit for each rank.
    GPUABSTRACT_DEVICE_ LaneMask by_rank(LaneMask lanes) const {
        if (Size) return lanes >> (gpuabstract::lane() & ~(Size - 1));
        LaneMask packed = 0;
        for (unsigned lane = 0, rank = 0; lane < warpSize; rank += mask() >> lane++ & 1) {
            packed |= (lanes >> lane & 1) << rank;
        }
        return packed;
    }
};

template <unsigned Size> class warp_tile : public lane_group<Size> {
public:
    template <class Parent>
    GPUABSTRACT_DEVICE_ warp_tile(const Parent&, unsigned meta_rank, unsigned meta_size)
        : lane_group<Size>(
              {thread_group::Kind::lanes, gpuabstract::ranks::section(Size), meta_rank, meta_size}) {}

    static GPUABSTRACT_DEVICE_ constexpr unsigned num_threads() { return Size; }
    static GPUABSTRACT_DEVICE_ constexpr unsigned size() { return Size; }
    static GPUABSTRACT_DEVICE_ unsigned thread_rank() { return gpuabstract::ranks::in_block() % Size; }
    static GPUABSTRACT_DEVICE_ void sync() { gpuabstract::sync_lanes(gpuabstract::ranks::section(Size)); }

    template <class T> GPUABSTRACT_DEVICE_ T shfl(T value, int rank) const {
        return gpuabstract::shuffle(this->mask(), value, gpuabstract::indexed_lane(rank, Size));
    }
    template <class T> GPUABSTRACT_DEVICE_ T shfl_up(T value, unsigned delta) const {
        return gpuabstract::shuffle(this->mask(), value, gpuabstract::lower_lane(delta % warpSize, Size));
    }
    template <class T> GPUABSTRACT_DEVICE_ T shfl_down(T value, unsigned delta) const {
        return gpuabstract::shuffle(this->mask(), value, gpuabstract::higher_lane(delta % warpSize, Size));
    }
    template <class T> GPUABSTRACT_DEVICE_ T shfl_xor(T value, unsigned bits) const {
        return gpuabstract::shuffle(this->mask(), value, gpuabstract::opposite_lane(bits % warpSize, Size));
    }
};

}  // namespace details

class coalesced_group : public details::lane_group<0> {
public:
    GPUABSTRACT_DEVICE_ explicit coalesced_group(gpuabstract::groups::Members members)
        : lane_group(members) {}

    GPUABSTRACT_DEVICE_ unsigned num_threads() const { return gpuabstract::ranks::count(mask()); }
    GPUABSTRACT_DEVICE_ unsigned size() const { return num_threads(); }
    GPUABSTRACT_DEVICE_ unsigned thread_rank() const { return gpuabstract::ranks::among(mask()); }
    GPUABSTRACT_DEVICE_ void sync() const { gpuabstract::sync_lanes(mask()); }

    template <class T> GPUABSTRACT_DEVICE_ T shfl(T value, int rank) const {
        return from_rank(value, unsigned(rank) % warpSize);
    }
    template <class T> GPUABSTRACT_DEVICE_ T shfl_up(T value, int delta) const {
        return from_rank(value, thread_rank() - delta);
    }
    template <class T> GPUABSTRACT_DEVICE_ T shfl_down(T value, unsigned delta) const {
        return from_rank(value, thread_rank() + delta);
    }

private:
    template <class T> GPUABSTRACT_ROUTINE_ T from_rank(T value, unsigned rank) const {
        const unsigned source = gpuabstract::ranks::lane_of(mask(), rank < size() ? rank : thread_rank());
        return gpuabstract::shuffle(mask(), value, source);
    }
};

GPUABSTRACT_DEVICE_ coalesced_group coalesced_threads(unsigned line = __builtin_LINE()) {
    return coalesced_group({gpuabstract::groups::Kind::lanes, gpuabstract::active_lanes(line), 0, 1});
}

}  // namespace cooperative_groups
