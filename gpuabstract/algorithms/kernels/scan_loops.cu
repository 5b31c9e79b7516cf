// scan.cu for a CPU, where a block is one thread.
#include <totals.cuh>

namespace algorithms {

constexpr u64 tile_items = rows * width;

// Small reals would be lost in a large sum, so each `part` is added up by itself, and so on downwards.
template <u64 part, class Read, class Write>
GPUABSTRACT_INLINE Total scan_parts(u64 first, u64 end, const Running before, Read read, Write write) {
    Running own;
    for (; first < end; first += part) {
        Running so_far = before;
        if constexpr (part == 1) {
            own.add(read(first));
            so_far.add(own.total);
            write(first, so_far.total);
        } else {
            if (own.has_any) so_far.add(own.total);
            own.add(scan_parts<part / 32>(first, lesser(end, first + part), so_far, read, write));
        }
    }
    return own.total;
}

template <bool of_totals>
__global__ void scan(u64 n, const void* x, void* out, void* state, bool exclusive, bool has_init, u64 init_low,
                     u64 init_high) {
    const u64 start = blockIdx.x * tile_items;
    Running before = {from_bytes<Total>(init_low, init_high), has_init};
    if (blockIdx.x) before.add(static_cast<const Total*>(state)[blockIdx.x - 1]);

    Total previous = before.total;
    const auto read = [&](u64 i) { return total_of<of_totals>(static_cast<const Source<of_totals>*>(x)[i]); };
    const auto write = [&](u64 i, Total total) {
        static_cast<Target<of_totals>*>(out)[i] = convert<Target<of_totals>>(exclusive ? previous : total);
        previous = total;
    };
    scan_parts<32 * 32>(start, lesser(n, start + tile_items), before, read, write);
}

}  // namespace algorithms
