// Moves the items that pass a test to the front, and with `keeps_rest` the others behind them.
// The plan gives `Item`, and `passes`, which takes a `Tested`: a flag, or else the item itself.
// With `moves_indices`, each item is its own index, and there is no `x`.
//
// `state` is null for a single tile. Otherwise it is chain.cuh's, or the inclusive scan of the tiles' counts.
#include <chain.cuh>

namespace algorithms {

constexpr int tile_items = threads * rows;
constexpr bool loads_items = has_flags && !moves_indices;

// A thread's part of a tile: one item in each of its warp's rows.
struct Part {
    u64 start;      // of the warp's rows
    u32 size;       // how many of their items exist
    bool is_whole;  // the tile, so that any compiler can see that a warp's lanes stay together

    GPUABSTRACT_INLINE Part(u64 n, u32 tile) {
        start = lesser(n, u64(tile) * tile_items + warp() * rows * 32);
        size = lesser<u64>(n - start, rows * 32);
        is_whole = (tile + 1ull) * tile_items <= n;
    }

    GPUABSTRACT_INLINE bool has(int row) const { return row * 32 + lane() < size; }

    template <class T> GPUABSTRACT_INLINE void load(T (&values)[rows], const void* array) const {
        const T* mine = static_cast<const T*>(array) + start + lane();
        if (is_whole) {
#pragma unroll
            for (int r = 0; r < rows; ++r) values[r] = mine[r * 32];
        } else {
#pragma unroll
            for (int r = 0; r < rows; ++r) values[r] = has(r) ? mine[r * 32] : T();
        }
    }

    // A bit for each row.
    GPUABSTRACT_INLINE u32 test(const Tested (&values)[rows]) const {
        u32 bits = 0;
#pragma unroll
        for (int r = 0; r < rows; ++r) {
            if (has(r) && passes(values[r])) bits |= 1u << r;
        }
        return bits;
    }
};

GPUABSTRACT_INLINE u32 count_bits(u32 bits) {
    __shared__ Words<u32> room[warps];
    return fold_warps(room, scan_warp<u32>(__popc(bits), Add()), warps, Add()).all;
}

template <int = 0>
__global__ void __launch_bounds__(threads) count_passing(u64 n, const void* tested, void* counts) {
    const Part part(n, blockIdx.x);
    Tested values[rows];
    part.load(values, tested);
    const u32 count = count_bits(part.test(values));
    if (threadIdx.x == 0) static_cast<u64*>(counts)[blockIdx.x] = count;
}

// Packs the warp's items that pass into `stage`, from where they leave as whole rows. Returns their count.
template <class ItemOf>
GPUABSTRACT_INLINE u32 pack_passing(Part part, const Tested (&values)[rows], ItemOf item, Words<Item>* stage) {
    u32 count = 0;
    const auto pack = [&](int r, bool is_kept) {
        const u32 kept = __ballot_sync(all_lanes, is_kept);
        // The others go behind, to be overwritten: a branch would cost more.
        stage[count + __popc(kept & lower_lanes()) + (is_kept ? 0 : 31 - lane())] = Words<Item>::of(item(r));
        __syncwarp();
        count += __popc(kept);
    };
    if (part.is_whole) {
#pragma unroll
        for (int r = 0; r < rows; ++r) pack(r, passes(values[r]));
    } else {
#pragma unroll
        for (int r = 0; r < rows; ++r) pack(r, part.has(r) && passes(values[r]));
    }
    return count;
}

template <class ItemOf> GPUABSTRACT_INLINE void split(Part part, u32 bits, ItemOf item, Item* front, Item* back) {
    u32 moved = 0;
#pragma unroll
    for (int r = 0; r < rows; ++r) {
        const bool is_kept = bits >> r & 1;
        const u32 kept = __ballot_sync(all_lanes, is_kept), place = moved + __popc(kept & lower_lanes());
        if (is_kept) front[place] = item(r);
        else if (part.has(r)) back[r * 32 + lane() - place] = item(r);
        moved += __popc(kept);
    }
}

// How many items pass before the warp's. `own` is the warp's count, in its last lane.
GPUABSTRACT_INLINE u64 count_before(u32 own, u32 tile, void* state, void* count) {
    __shared__ Words<u32> room[warps];
    const Folds<u32> counts = fold_warps(room, own, warps, Add());
    u64 before = 0;
    if constexpr (form == Form::single_pass) {
        if (state) before = chain<CountSlot>(state, tile, counts.all, Add());
        if (tile == 0) before = 0;
    } else if (tile) {
        before = static_cast<const u64*>(state)[tile - 1];
    }
    if (tile == gridDim.x - 1 && threadIdx.x == 0) *static_cast<u64*>(count) = before + counts.all;
    return warp() ? before + counts.before : before;
}

template <int = 0>
__global__ void __launch_bounds__(threads, resident)
    select(u64 n, const void* x, const void* tested, void* out, void* count, void* state) {
    u32 tile = blockIdx.x;
    if constexpr (form == Form::single_pass) {
        fetch_ahead<Tested>(tested, n, tile_items);
        if constexpr (loads_items) fetch_ahead<Item>(x, n, tile_items);
        if (state) tile = take_tile(state);
    }
    const Part part(n, tile);
    Tested values[rows];
    Item items[rows];
    part.load(values, tested);
    if constexpr (loads_items) part.load(items, x);
    const auto item = [&](int r) {
        if constexpr (!has_flags) return values[r];
        else if constexpr (moves_indices) return part.start + r * 32 + lane();
        else return items[r];
    };

    Item* target = static_cast<Item*>(out);
    if constexpr (keeps_rest) {
        const u32 bits = part.test(values);
        const u64 before = count_before(scan_warp<u32>(__popc(bits), Add()), tile, state, count);
        const u64 total = state ? static_cast<const u64*>(state)[gridDim.x - 1] : count_bits(bits);
        split(part, bits, item, target + before, target + total + (part.start - before));
    } else {
        __shared__ Words<Item> stages[warps][rows * 32];
        const u32 own = pack_passing(part, values, item, stages[warp()]);
        target += count_before(own, tile, state, count);
#pragma unroll 4
        for (u32 i = lane(); i < own; i += 32) target[i] = stages[warp()][i].value();
    }
}

}  // namespace algorithms
