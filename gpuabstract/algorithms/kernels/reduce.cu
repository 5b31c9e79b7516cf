// Each block folds `span` neighbouring items, and each of its warps an equal share of those.
#include <blocks.cuh>
#include <totals.cuh>

namespace algorithms {

// A warp's `rows` packs for each lane. Where order does not matter, the lanes keep their own totals.
template <bool of_totals, class Row> GPUABSTRACT_INLINE Total fold_rows(const Row (&loaded)[reduce_rows]) {
    Running all;
#pragma unroll
    for (int r = 0; r < reduce_rows; ++r) {
        Running row;
#pragma unroll
        for (const auto& item : loaded[r].items) row.add(total_of<of_totals>(item));
        all.add(commutes ? row.total : fold_warp(row.total, 32, Combine()));
    }
    return all.total;
}

template <bool of_totals>
__global__ void __launch_bounds__(threads)
    reduce(u64 n, u64 span, const void* x, void* out, bool has_init, u64 init_low, u64 init_high) {
    using Item = Source<of_totals>;
    constexpr int width = 16 / sizeof(Item), batch = reduce_rows * 32 * width;
    using Row = Pack<Item, width>;
    __shared__ Words<Total> room[warps];

    const u64 start = blockIdx.x * span, size = lesser(span, n - start), share = span / warps;
    const u64 skipped = lesser(warp() * share, size);
    const Item* next = static_cast<const Item*>(x) + start + skipped;
    u64 left = lesser(share, size - skipped);

    Running running;
    for (; left >= batch; left -= batch, next += batch) {
        Row loaded[reduce_rows];
        if (Row::fits(next)) {
#pragma unroll
            for (int r = 0; r < reduce_rows; ++r) loaded[r] = Row::load(next + (r * 32 + lane()) * width);
        } else {
#pragma unroll
            for (int r = 0; r < reduce_rows; ++r) loaded[r] = Row::load_singly(next + (r * 32 + lane()) * width);
        }
        running.add(fold_rows<of_totals>(loaded));
    }
    if (commutes) running.total = fold_warp(running.total, 32, Combine());

    // The rest, as a run of neighbours for each lane.
    if (const u32 rest = left) {
        const u32 run = (rest + 31) / 32, end = lesser(rest, (lane() + 1) * run);
        Running tail;
#pragma unroll 4
        for (u32 i = lane() * run; i < end; ++i) tail.add(total_of<of_totals>(next[i]));
        running.add(fold_warp(tail.total, (rest + run - 1) / run, Combine()));
    }

    u32 busy = 1;
#pragma unroll
    for (int w = 1; w < warps; ++w) busy += w * share < size;
    const Total total = fold_warps(room, running.total, busy, Combine()).all;
    if (threadIdx.x == 0) leave_total(n, out, total, {from_bytes<Total>(init_low, init_high), has_init});
}

}  // namespace algorithms
