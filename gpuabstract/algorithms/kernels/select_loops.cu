// select.cu for a CPU, where a block is one thread.
namespace algorithms {

constexpr u64 tile_items = rows;

GPUABSTRACT_INLINE u32 count_tile(u64 n, const void* tested) {
    const u64 start = blockIdx.x * tile_items, end = lesser(n, start + tile_items);
    u32 count = 0;
    for (u64 i = start; i < end; ++i) count += passes(static_cast<const Tested*>(tested)[i]);
    return count;
}

template <int = 0> __global__ void count_passing(u64 n, const void* tested, void* counts) {
    static_cast<u64*>(counts)[blockIdx.x] = count_tile(n, tested);
}

template <int = 0>
__global__ void select(u64 n, const void* x, const void* tested, void* out, void* count, void* state) {
    const u64* ends = static_cast<const u64*>(state);
    const u64 total = ends ? ends[gridDim.x - 1] : count_tile(n, tested);
    const u64 start = blockIdx.x * tile_items, end = lesser(n, start + tile_items);
    const u64 front_end = ends ? ends[blockIdx.x] : total;
    u64 front = blockIdx.x ? ends[blockIdx.x - 1] : 0;
    if (blockIdx.x == 0) *static_cast<u64*>(count) = total;

    // No branch depends on the test, since a CPU could not predict it.
    for (u64 i = start; keeps_rest ? i < end : i < end && front < front_end; ++i) {
        const u64 is_kept = passes(static_cast<const Tested*>(tested)[i]);
        const u64 place = keeps_rest ? front + ((total + i - 2 * front) & (is_kept - 1)) : front;
        if constexpr (moves_indices) static_cast<u64*>(out)[place] = i;
        else static_cast<Item*>(out)[place] = static_cast<const Item*>(x)[i];
        front += is_kept;
    }
}

}  // namespace algorithms
