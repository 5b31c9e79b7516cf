// Portable kernels beside some that only NVIDIA's GPUs can run.
#include <mma.h>

template <bool is_fast> __device__ unsigned lane() {
    unsigned result = threadIdx.x % 32;
    if constexpr (is_fast) asm volatile("mov.u32 %0, %%laneid;" : "=r"(result));
    return result;
}

template <bool is_fast> __global__ void lanes(int* out) {
    asm volatile("" ::: "memory");
    *out = 10 + lane<is_fast>();
}

__global__ void sample(cudaTextureObject_t texture, float* out) { *out = tex2D<float>(texture, 0, 0); }

__global__ void tiles(float* out) {
    nvcuda::wmma::fragment<nvcuda::wmma::accumulator, 16, 16, 16, float> sums;
    nvcuda::wmma::fill_fragment(sums, 1);
    nvcuda::wmma::store_matrix_sync(out, sums, 16, nvcuda::wmma::mem_row_major);
}

#if !GPUABSTRACT_CUDA
__global__ void parent(int* out) { lanes<false><<<1, 1>>>(out); }
#endif
