// What HIP gives device code beyond CUDA, on every backend.
#pragma once

#include <gpuabstract/environment.h>

#include <gpuabstract/begin.h>

#include <gpuabstract/hip/atomics.h>
#include <gpuabstract/hip/vectors.h>
#include <gpuabstract/hip/wavefronts.h>

#include <gpuabstract/end.h>

#define hipThreadIdx_x (::threadIdx.x)
#define hipThreadIdx_y (::threadIdx.y)
#define hipThreadIdx_z (::threadIdx.z)
#define hipBlockIdx_x (::blockIdx.x)
#define hipBlockIdx_y (::blockIdx.y)
#define hipBlockIdx_z (::blockIdx.z)
#define hipBlockDim_x (::blockDim.x)
#define hipBlockDim_y (::blockDim.y)
#define hipBlockDim_z (::blockDim.z)
#define hipGridDim_x (::gridDim.x)
#define hipGridDim_y (::gridDim.y)
#define hipGridDim_z (::gridDim.z)

#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];
#define HIP_DYNAMIC_SHARED_ATTRIBUTE
#define HIP_KERNEL_NAME(...) __VA_ARGS__

#include <hip/hip_runtime_api.h>
