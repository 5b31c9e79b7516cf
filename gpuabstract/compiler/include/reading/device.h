// A backend's prelude with declarations alone.
#pragma once

#include <gpuabstract/builtins.h>

extern const __device__ uint3 threadIdx, blockIdx;
extern const __device__ dim3 blockDim, gridDim;

extern "C" {
__device__ int printf(const char*, ...);
__device__ void* memcpy(void*, const void*, size_t);
__device__ void* memset(void*, int, size_t);
__device__ void* malloc(size_t);
__device__ void free(void*);
}
