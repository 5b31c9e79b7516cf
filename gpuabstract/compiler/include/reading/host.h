// Comes before a whole file when it is preprocessed, and gives host code what nvcc does.
#pragma once

// Each backend has its own meaning for these, so they stay as they are.
#define __host__ __host__
#define __device__ __device__
#define __global__ __global__
#define __shared__ __shared__
#define __constant__ __constant__
#define __managed__ __managed__
#define __grid_constant__ __grid_constant__
#define __forceinline__ __forceinline__

#include "device.h"

#include <cmath>
#include <cstdlib>
#include <new>
#include <utility>

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <cuda_runtime.h>

#include "assert.h"

// The system spells these with built-in functions that NVRTC lacks.
#undef INFINITY
#undef NAN
#undef HUGE_VAL
#undef HUGE_VALF
#define INFINITY INFINITY
#define NAN NAN
#define HUGE_VAL HUGE_VAL
#define HUGE_VALF HUGE_VALF

#define GPUABSTRACT_WITH_HOST_CODE_
#define GPUABSTRACT_API_(name) cuda##name
#include <gpuabstract/host_api.h>
#undef GPUABSTRACT_API_

// Clang makes `<<<...>>>` a call of this.
extern "C" int __hipPushCallConfiguration(dim3 grid, dim3 block, size_t shared = 0, cudaStream_t stream = 0);
