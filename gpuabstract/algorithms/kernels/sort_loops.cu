// The multi-pass form of sort.cu for a CPU, where a block is one thread.
#include <digits.cuh>
#include <loops.cuh>

namespace algorithms {

template <class Visit> GPUABSTRACT_INLINE void each_digit(u64 n, const void* keys, Digit digit, Visit visit) {
    const u64 start = u64(blockIdx.x) * tile_items;
    const auto digit_of = [&](u64 i) { return digit(static_cast<const Key*>(keys)[i]); };
    in_batches(start, lesser(n, start + tile_items), digit_of, visit);
}

template <int = 0>
__global__ void count_digits(u64 n, const void* keys, void* counts, u32 pass, bool descending) {
    // Equal digits in a row would otherwise wait for one counter.
    u32 counters[4][radix] = {};
    each_digit(n, keys, Digit(pass, descending), [&](u64, const auto& digits) {
        u32 copy = 0;
        for (const u32 digit : digits) ++counters[copy++ % 4][digit];
    });
    for (u64 d = 0; d < radix; ++d) {
        static_cast<Index*>(counts)[d * gridDim.x + blockIdx.x] =
            counters[0][d] + counters[1][d] + counters[2][d] + counters[3][d];
    }
}

// A CPU cannot follow a stream of writes for each digit by itself.
template <class T> GPUABSTRACT_INLINE void expect_writes(void* array, u64 place) {
    __builtin_prefetch(reinterpret_cast<void*>(u64(array) + place * sizeof(T) + 64), 1);
}

template <int = 0>
__global__ void scatter(u64 n, const void* keys, const void* values, void* out, void* values_out, void* state,
                        u32 pass, bool descending) {
    Index next[radix];
    for (u64 d = 0; d < radix; ++d) next[d] = static_cast<const Index*>(state)[d * gridDim.x + blockIdx.x];
    const bool makes_indices = cargo == Cargo::indices && pass == passes - 1;
    each_digit(n, keys, Digit(pass, descending), [&](u64 first, const auto& digits) {
        constexpr int count = sizeof(digits) / sizeof(u32);
        Index places[count];
#pragma unroll
        for (int i = 0; i < count; ++i) places[i] = next[digits[i]]++;
#pragma unroll
        for (int i = 0; i < count; ++i) {
            if (makes_indices) expect_writes<u64>(values_out, places[i]);
            else expect_writes<Key>(out, places[i]);
            if (cargo != Cargo::none && !makes_indices) expect_writes<Value>(values_out, places[i]);
            const Value value = cargo == Cargo::none ? Value() : load_value(values, first + i);
            store(out, values_out, places[i], static_cast<const Key*>(keys)[first + i], value, pass == passes - 1);
        }
    });
}

}  // namespace algorithms
