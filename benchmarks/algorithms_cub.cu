// CUB's device-wide algorithms as a C library, which algorithms_cub.py builds and calls.
#include <cub/cub.cuh>

struct Call {
    cudaStream_t stream;
    void* scratch;
    size_t scratch_bytes;
    int n;
    const float* reals;
    const unsigned* keys;
    float* reals_out;
    unsigned* keys_out;
};

struct IsPositive {
    __device__ bool operator()(float x) const { return x > 0; }
};

extern "C" {

int sum(Call c) { return cub::DeviceReduce::Sum(c.scratch, c.scratch_bytes, c.reals, c.reals_out, c.n, c.stream); }

int scan(Call c) {
    return cub::DeviceScan::InclusiveSum(c.scratch, c.scratch_bytes, c.reals, c.reals_out, c.n, c.stream);
}

int select_positive(Call c) {
    return cub::DeviceSelect::If(c.scratch, c.scratch_bytes, c.reals, c.reals_out, c.keys_out, c.n, IsPositive(),
                                 c.stream);
}

int sort_keys(Call c) {
    return cub::DeviceRadixSort::SortKeys(c.scratch, c.scratch_bytes, c.keys, c.keys_out, c.n, 0, 32, c.stream);
}

int sort_reals(Call c) {
    return cub::DeviceRadixSort::SortKeys(c.scratch, c.scratch_bytes, c.reals, c.reals_out, c.n, 0, 32, c.stream);
}

int sort_pairs(Call c) {
    return cub::DeviceRadixSort::SortPairs(c.scratch, c.scratch_bytes, c.keys, c.keys_out, c.reals, c.reals_out,
                                           c.n, 0, 32, c.stream);
}

int histogram(Call c) {
    return cub::DeviceHistogram::HistogramEven(c.scratch, c.scratch_bytes, c.reals, c.keys_out, 257, -1.f, 1.f, c.n,
                                               c.stream);
}

}  // extern "C"
