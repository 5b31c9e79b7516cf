// Each block scans a tile. A warp has `rows` rows of it, and a lane `width` neighbours in each row.
//
// `state` is null for a single tile. Otherwise it is chain.cuh's, or the inclusive scan of the tiles' totals.
#include <chain.cuh>
#include <totals.cuh>

namespace algorithms {

constexpr int row_items = 32 * width, tile_items = threads * rows * width;

// Inclusive, over the warp's rows. Returns their total.
GPUABSTRACT_INLINE Total scan_rows(Total (&values)[rows][width]) {
    Total carry = Total();
#pragma unroll
    for (int r = 0; r < rows; ++r) {
#pragma unroll
        for (int i = 1; i < width; ++i) values[r][i] = combine(values[r][i - 1], values[r][i]);
        Total last = scan_warp(values[r][width - 1], Combine());
        if (r > 0) last = combine(carry, last);
        const Total below = from_below(last, 1), before = lane() ? below : carry;
#pragma unroll
        for (int i = 0; i < width - 1; ++i) {
            if (r > 0 || lane()) values[r][i] = combine(before, values[r][i]);
        }
        values[r][width - 1] = last;
        carry = from_lane(last, 31);
    }
    return carry;
}

// Moves each of the warp's values one place on.
GPUABSTRACT_INLINE void shift_rows(Total (&values)[rows][width], Total first) {
#pragma unroll
    for (int r = 0; r < rows; ++r) {
        const Total last = values[r][width - 1];
#pragma unroll
        for (int i = width - 1; i > 0; --i) values[r][i] = values[r][i - 1];
        values[r][0] = from_lane(lane() == 31 ? first : last, (lane() + 31) % 32);
        first = last;
    }
}

template <bool of_totals>
__global__ void __launch_bounds__(threads, resident) scan(u64 n, const void* x, void* out, void* state,
                                                          bool exclusive, bool has_init, u64 init_low,
                                                          u64 init_high) {
    using In = Pack<Source<of_totals>, width>;
    using Out = Pack<Target<of_totals>, width>;
    __shared__ Words<Total> room[warps];

    u32 tile = blockIdx.x;
    if constexpr (form == Form::single_pass) {
        fetch_ahead<Input>(x, n, tile_items);
        if (state) tile = take_tile(state);
    }
    const u64 start = u64(tile) * tile_items;
    const u32 size = lesser<u64>(n - start, tile_items), mine = warp() * rows * row_items + lane() * width;
    const auto* source = static_cast<const Source<of_totals>*>(x) + start;
    auto* target = static_cast<Target<of_totals>*>(out) + start;

    In loaded[rows];
    if (size == tile_items && In::fits(source)) {
#pragma unroll
        for (int r = 0; r < rows; ++r) loaded[r] = In::load(source + mine + r * row_items);
    } else {
#pragma unroll
        for (int i = 0; i < rows * width; ++i) {
            // What lies past the end reaches no result, so any item will do there.
            const u32 index = mine + i / width * row_items + i % width;
            loaded[i / width].items[i % width] = source[lesser(index, size - 1)];
        }
    }
    Total values[rows][width];
#pragma unroll
    for (int i = 0; i < rows * width; ++i)
        values[i / width][i % width] = total_of<of_totals>(loaded[i / width].items[i % width]);

    const Folds<Total> folds = fold_warps(room, scan_rows(values), warps, Combine());
    Total earlier = Total();
    if constexpr (form == Form::single_pass) {
        if (state) earlier = chain<ValueSlot<Total>>(state, tile, folds.all, Combine());
    } else if (tile) {
        earlier = static_cast<const Total*>(state)[tile - 1];
    }
    Running before = {from_bytes<Total>(init_low, init_high), has_init};
    if (tile) before.add(earlier);
    if (warp()) before.add(folds.before);
    if (before.has_any) {
#pragma unroll
        for (int i = 0; i < rows * width; ++i)
            values[i / width][i % width] = combine(before.total, values[i / width][i % width]);
    }
    if (exclusive) shift_rows(values, before.total);

    if (size == tile_items && Out::fits(target)) {
#pragma unroll
        for (int r = 0; r < rows; ++r) {
            Out results;
#pragma unroll
            for (int i = 0; i < width; ++i) results.items[i] = convert<Target<of_totals>>(values[r][i]);
            results.store(target + mine + r * row_items);
        }
    } else {
#pragma unroll
        for (int i = 0; i < rows * width; ++i) {
            const u32 index = mine + i / width * row_items + i % width;
            if (index < size) target[index] = convert<Target<of_totals>>(values[i / width][i % width]);
        }
    }
}

}  // namespace algorithms
