// HIP's runtime API, as far as a file needs it to be read. The host code that calls it is left out.
#pragma once

#include <cuda_runtime.h>

#include <gpuabstract/begin.h>

typedef cudaStream_t hipStream_t;
typedef struct CUevent_st* hipEvent_t;
typedef unsigned long long hipTextureObject_t, hipSurfaceObject_t;
typedef void* hipDeviceptr_t;
enum hipError_t { hipSuccess, hipErrorInvalidValue, hipErrorOutOfMemory, hipErrorNotReady = 600 };

#ifdef GPUABSTRACT_WITH_HOST_CODE_
#include <stdint.h>
#include <stdio.h>

#define GPUABSTRACT_API_(name) hip##name
#include <gpuabstract/host_api.h>
#undef GPUABSTRACT_API_
typedef hipDeviceProp hipDeviceProp_t;

#define hipStreamDefault 0
#define HIP_SYMBOL(name) name
// A kernel's name may hold commas, which HIP_KERNEL_NAME hides only from the first macro.
#define hipLaunchKernelGGL(kernel, ...) GPUABSTRACT_LAUNCH_((kernel), __VA_ARGS__)
#define GPUABSTRACT_LAUNCH_(kernel, grid, block, shared, stream, ...) \
    kernel<<<grid, block, shared, stream>>>(__VA_ARGS__)
#endif

#include <gpuabstract/end.h>
