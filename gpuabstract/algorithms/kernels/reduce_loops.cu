// reduce.cu for a CPU, where a block is one thread.
#include <totals.cuh>

namespace algorithms {

// Independent totals side by side, which the compiler turns into vectors.
constexpr int columns = 64, depth = 64;

template <bool of_totals> GPUABSTRACT_INLINE Total fold_columns(const Source<of_totals>* items) {
    Total totals[columns];
    for (int c = 0; c < columns; ++c) totals[c] = total_of<of_totals>(items[c]);
    for (int r = 1; r < depth; ++r) {
        for (int c = 0; c < columns; ++c)
            totals[c] = combine(totals[c], total_of<of_totals>(items[r * columns + c]));
    }
    for (int left = columns / 2; left; left /= 2) {
        for (int c = 0; c < left; ++c) totals[c] = combine(totals[c], totals[c + left]);
    }
    return totals[0];
}

template <bool of_totals>
__global__ void reduce(u64 n, u64 span, const void* x, void* out, bool has_init, u64 init_low, u64 init_high) {
    const auto* next = static_cast<const Source<of_totals>*>(x) + blockIdx.x * span;
    u64 left = lesser(span, n - blockIdx.x * span);
    Running running;
    if constexpr (commutes && !of_totals) {
        for (; left >= columns * depth; left -= columns * depth, next += columns * depth)
            running.add(fold_columns<of_totals>(next));
    }
    // Short runs keep a sum of reals accurate.
    for (u64 run; left; left -= run, next += run) {
        run = lesser<u64>(left, 128);
        Total total = total_of<of_totals>(next[0]);
        for (u64 i = 1; i < run; ++i) total = combine(total, total_of<of_totals>(next[i]));
        running.add(total);
    }
    leave_total(n, out, running.total, {from_bytes<Total>(init_low, init_high), has_init});
}

}  // namespace algorithms
