// A whole CUDA program: the softmax of each row of a matrix, in float and in bfloat16.
//
//     nvcc -arch=native softmax.cu -o softmax && ./softmax
//
// softmax.py runs the same file's kernels on any backend.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda_bf16.h>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cub/block/block_reduce.cuh>
#include <iostream>
#include <stdexcept>
#include <vector>

namespace cg = cooperative_groups;

constexpr int THREADS = 128;

// One block for each row.
template <class T> __global__ void softmax(int columns, const T* in, T* out) {
    using Reduce = cub::BlockReduce<float, THREADS>;
    __shared__ typename Reduce::TempStorage scratch;
    __shared__ float warp_peaks[THREADS / 32], total;
    const cg::thread_block block = cg::this_thread_block();
    const auto warp = cg::tiled_partition<32>(block);
    in += size_t(blockIdx.x) * columns;
    out += size_t(blockIdx.x) * columns;

    float peak = -FLT_MAX;
    for (int i = threadIdx.x; i < columns; i += THREADS) peak = fmaxf(peak, in[i]);
    peak = cg::reduce(warp, peak, cg::greater<float>());
    if (warp.thread_rank() == 0) warp_peaks[warp.meta_group_rank()] = peak;
    block.sync();
    for (float other : warp_peaks) peak = fmaxf(peak, other);

    float sum = 0;
    for (int i = threadIdx.x; i < columns; i += THREADS) sum += expf(float(in[i]) - peak);
    sum = Reduce(scratch).Sum(sum);
    if (threadIdx.x == 0) total = sum;
    block.sync();
    for (int i = threadIdx.x; i < columns; i += THREADS) out[i] = T(expf(float(in[i]) - peak) / total);
}

static void check(cudaError_t status) {
    if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

// How far from 1 the worst row's sum is.
template <class T> float worst_error(int rows, int columns) {
    std::vector<T> values(rows * columns);
    for (size_t i = 0; i < values.size(); ++i) values[i] = T(4 * std::sin(float(i)));
    const size_t bytes = values.size() * sizeof(T);
    T *in, *out;
    check(cudaMalloc(&in, bytes));
    check(cudaMalloc(&out, bytes));
    check(cudaMemcpy(in, values.data(), bytes, cudaMemcpyHostToDevice));
    softmax<<<rows, THREADS>>>(columns, in, out);
    check(cudaGetLastError());
    check(cudaMemcpy(values.data(), out, bytes, cudaMemcpyDeviceToHost));
    check(cudaFree(in));
    check(cudaFree(out));

    float worst = 0;
    for (int row = 0; row < rows; ++row) {
        float sum = 0;
        for (int column = 0; column < columns; ++column) sum += float(values[row * columns + column]);
        worst = std::max(worst, std::abs(sum - 1));
    }
    return worst;
}

int main() {
    const bool is_correct = worst_error<float>(64, 1000) < 1e-4f && worst_error<__nv_bfloat16>(64, 1000) < 1e-2f;
    std::cout << (is_correct ? "correct" : "WRONG") << '\n';
    return !is_correct;
}
