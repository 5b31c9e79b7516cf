// Counts items between edges that numpy worked out. The plan gives the types `Input` and `Edge`.
//
// An item's slot is the number of edges that it has reached, so slots 0 and `bins + 1` are outside the range.
// The last bin is closed: its edge is the first value past it with `is_even`, and else the last one in it.
// With `is_private`, a block has the edges and its counters in shared memory, each `1 << spread` times over
// so that lanes do not queue for a bank.
#include <loops.cuh>

namespace algorithms {

template <int = 0> __global__ void __launch_bounds__(threads)
    prepare(u32 bins, const void* edges, void* nearby_edges, void* out) {
    for (u64 i = u64(blockIdx.x) * threads + threadIdx.x; i <= bins; i += u64(gridDim.x) * threads) {
        static_cast<Edge*>(nearby_edges)[i] = static_cast<const Edge*>(edges)[i];
        if (i < bins) static_cast<u64*>(out)[i] = 0;
    }
}

GPUABSTRACT_INLINE u32 slot_of(Edge x, const Edge* edges, u32 spread, u32 bins, Edge first, Edge scale) {
    if constexpr (is_even) {
        // Arithmetic finds the nearest edge, and the edge itself decides. A NaN goes to edge 0.
        const float guess = float((x - first) * scale + Edge(0.5f));
        const u32 nearest = lesser(u32(guess), bins);
        return nearest + (x >= edges[nearest << spread]);
    } else {
        u32 reached = 0;
        for (u32 left = bins; left;) {
            const u32 middle = left / 2;
            const bool is_past = x >= edges[(reached + middle) << spread];
            reached += is_past ? middle + 1 : 0;
            left = is_past ? left - middle - 1 : middle;
        }
        return reached + (x > edges[bins << spread]);
    }
}

template <class SlotOf, class Visit>
GPUABSTRACT_INLINE void each_slot(u64 n, const void* x, SlotOf slot_of, Visit visit) {
    const Input* items = static_cast<const Input*>(x);
#if GPUABSTRACT_HOST  // NVRTC refuses a generic lambda here, even in a branch that is discarded
    if constexpr (threads == 1) {
        const u64 span = (n + gridDim.x - 1) / gridDim.x, start = lesser(n, blockIdx.x * span);
        return in_batches(start, lesser(n, start + span), [&](u64 i) { return slot_of(value_of(items[i])); },
                          [&](u64, const auto& slots) { for (const u32 slot : slots) visit(slot); });
    }
#endif
    for_each<rows>(n, items, [&](Input item) { visit(slot_of(value_of(item))); });
}

// A private grid of one block needs no `prepare`.
template <int = 0> __global__ void __launch_bounds__(threads)
    histogram(u64 n, const void* x, u32 bins, const void* edges, Edge first, Edge scale, u32 spread, void* out) {
    u64* counts = static_cast<u64*>(out);
    if constexpr (is_private) {
        extern __shared__ uint4 dynamic_words[];
        const u32 last_copy = (1 << spread) - 1, copy = threadIdx.x & last_copy;
        Edge* table = reinterpret_cast<Edge*>(dynamic_words);
        u32* counters = reinterpret_cast<u32*>(table + ((bins + 1) << spread));
        for (u32 i = threadIdx.x; i < (bins + 1) << spread; i += threads)
            table[i] = static_cast<const Edge*>(edges)[i >> spread];
        for (u32 i = threadIdx.x; i < (bins + 2) << spread; i += threads) counters[i] = 0;
        __syncthreads();
        const auto slot = [=](Edge value) { return slot_of(value, table + copy, spread, bins, first, scale); };
        each_slot(n, x, slot, [=](u32 found) {
            u32* counter = counters + copy + (found << spread);
            if constexpr (threads == 1) ++*counter;
            else atomicAdd(counter, 1u);
        });
        __syncthreads();
        for (u32 bin = threadIdx.x; bin < bins; bin += threads) {
            u64 sum = 0;
            for (u32 c = 0; c <= last_copy; ++c) sum += counters[((bin + 1) << spread) + ((bin + c) & last_copy)];
            if (gridDim.x == 1) counts[bin] = sum;
            else if (sum) atomicAdd(counts + bin, sum);
        }
    } else {
        const Edge* table = static_cast<const Edge*>(edges);
        const auto slot = [=](Edge value) { return slot_of(value, table, 0, bins, first, scale); };
        each_slot(n, x, slot, [=](u32 found) {
            if (found - 1 < bins) atomicAdd(counts + found - 1, 1ull);
        });
    }
}

}  // namespace algorithms
