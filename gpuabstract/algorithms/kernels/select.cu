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
    u64 start;  // of the warp's rows
    u32 size;   // how many of their items exist, or any larger number

    GPUABSTRACT_INLINE Part(u64 n, u32 tile) {
        start = lesser(n, u64(tile) * tile_items + warp() * rows * 32);
        size = lesser<u64>(n - start, rows * 32);
    }

    GPUABSTRACT_INLINE bool has(int row) const { return row * 32 + lane() < size; }

    template <class T> GPUABSTRACT_INLINE void load(T (&values)[rows], const void* array) const {
        const T* mine = static_cast<const T*>(array) + start + lane();
        if (size == rows * 32) {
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

GPUABSTRACT_INLINE Folds<u32> count_bits(u32 bits) {
    __shared__ Words<u32> room[warps];
    return fold_warps(room, scan_warp<u32>(__popc(bits), Add()), warps, Add());
}

template <int = 0>
__global__ void __launch_bounds__(threads) count_passing(u64 n, const void* tested, void* counts) {
    const Part part(n, blockIdx.x);
    Tested values[rows];
    part.load(values, tested);
    const u32 count = count_bits(part.test(values)).all;
    if (threadIdx.x == 0) static_cast<u64*>(counts)[blockIdx.x] = count;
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

    constexpr bool is_staged = staged && !keeps_rest;
    __shared__ Words<Either<is_staged, Item, u8>> stage[is_staged ? tile_items : 1];
    u32 gathered = 0, bits = 0;
    if constexpr (is_staged) {
        auto* mine = stage + warp() * rows * 32;
        const auto gather = [&](int r, bool is_kept) {
            const u32 kept = __ballot_sync(all_lanes, is_kept);
            // The others go behind, to be overwritten: a branch would cost more.
            const u32 below = __popc(kept & lower_lanes());
            mine[gathered + below + (is_kept ? 0 : 31 - lane())] = Words<Item>::of(item(r));
            __syncwarp();
            gathered += __popc(kept);
        };
        if (tile < gridDim.x - 1) {
#pragma unroll
            for (int r = 0; r < rows; ++r) gather(r, passes(values[r]));
        } else {
#pragma unroll
            for (int r = 0; r < rows; ++r) gather(r, part.has(r) && passes(values[r]));
        }
    } else {
        bits = part.test(values);
        gathered = scan_warp<u32>(__popc(bits), Add());
    }
    __shared__ Words<u32> room[warps];
    const Folds<u32> counts = fold_warps(room, gathered, warps, Add());

    u64 before = 0, total = counts.all;
    if constexpr (form == Form::single_pass) {
        if (state) before = chain<CountSlot>(state, tile, counts.all, Add());
        if (tile == 0) before = 0;
    } else if (state) {
        before = tile ? static_cast<const u64*>(state)[tile - 1] : 0;
        total = static_cast<const u64*>(state)[gridDim.x - 1];
    }
    if (tile == gridDim.x - 1 && threadIdx.x == 0) *static_cast<u64*>(count) = before + counts.all;
    if (warp()) before += counts.before;

    Item* front = static_cast<Item*>(out) + before;
    if constexpr (is_staged) {
#pragma unroll 4
        for (u32 i = lane(); i < gathered; i += 32) front[i] = stage[warp() * rows * 32 + i].value();
        return;
    }
    Item* back = static_cast<Item*>(out) + total + (part.start - before);
    u32 moved = 0;
#pragma unroll
    for (int r = 0; r < rows; ++r) {
        const bool is_kept = bits >> r & 1;
        const u32 kept = __ballot_sync(all_lanes, is_kept), place = moved + __popc(kept & lower_lanes());
        if (is_kept) front[place] = item(r);
        else if (keeps_rest && part.has(r)) back[r * 32 + lane() - place] = item(r);
        moved += __popc(kept);
    }
}

}  // namespace algorithms
