// Every operator, conversion and alias is switched off.
#define __CUDA_NO_HALF_OPERATORS__
#define __CUDA_NO_HALF2_OPERATORS__
#define __CUDA_NO_HALF_CONVERSIONS__
#define __CUDA_NO_BFLOAT16_OPERATORS__
#define __CUDA_NO_BFLOAT162_OPERATORS__
#define __CUDA_NO_BFLOAT16_CONVERSIONS__
#define CUDA_NO_HALF
#define CUDA_NO_BFLOAT16
#include <cuda_bf16.h>
#include <cuda_fp16.h>

struct half2 {};
struct nv_bfloat16 {};

__device__ int operator+(const __half&, const __half&) { return 1; }
__device__ int operator+(const __half2&, const __half2&) { return 2; }
__device__ int operator+(const __nv_bfloat16&, const __nv_bfloat16&) { return 3; }
__device__ int operator+(const __nv_bfloat162&, const __nv_bfloat162&) { return 4; }

__device__ char pick(float);
struct Anything { template <class T> __device__ Anything(T); };
__device__ int pick(Anything);
static_assert(sizeof(pick(__half())) == sizeof(int) && sizeof(pick(__nv_bfloat16())) == sizeof(int));

extern "C" __global__ void own(int* out) {
    const __half h = __float2half(1);
    const __nv_bfloat16 b = __float2bfloat16(1);
    out[0] = h + h;
    out[1] = __half2half2(h) + __half2half2(h);
    out[2] = b + b;
    out[3] = __bfloat162bfloat162(b) + __bfloat162bfloat162(b);
}
