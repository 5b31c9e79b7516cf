#include <cuda_bf16.h>
#include <cuda_fp16.h>

template <class T> __device__ void add_up(const void* in, float* out) {
    T value = static_cast<const T*>(in)[threadIdx.x];
    for (int step = 1; step < 4; step *= 2) value = value + T(__shfl_xor_sync(~0u, value, step));
    if (threadIdx.x % 4 == 0) out[threadIdx.x / 4] = value;
}

extern "C" __global__ void halves(const void* in, float* out) { add_up<__half>(in, out); }
extern "C" __global__ void bfloats(const void* in, float* out) { add_up<__nv_bfloat16>(in, out); }
extern "C" __global__ void shorts(const void* in, float* out) { add_up<short>(in, out); }
extern "C" __global__ void bytes(const void* in, float* out) { add_up<unsigned char>(in, out); }
