// A thread's place in the grid, and barriers.
#pragma once

#include <gpuabstract/axes.h>
#include <gpuabstract/primitives.h>

#include "waits.h"

__device__ __attribute__((const)) size_t __spirv_BuiltInLocalInvocationId(int axis);
__device__ __attribute__((const)) size_t __spirv_BuiltInWorkgroupId(int axis);
__device__ __attribute__((const)) size_t __spirv_BuiltInWorkgroupSize(int axis);
__device__ __attribute__((const)) size_t __spirv_BuiltInNumWorkgroups(int axis);

// These hold nothing, so they need no definition.
extern const __device__ gpuabstract::Axes<__spirv_BuiltInLocalInvocationId> threadIdx;
extern const __device__ gpuabstract::Axes<__spirv_BuiltInWorkgroupId> blockIdx;
extern const __device__ gpuabstract::Axes<__spirv_BuiltInWorkgroupSize> blockDim;
extern const __device__ gpuabstract::Axes<__spirv_BuiltInNumWorkgroups> gridDim;

namespace gpuabstract {

GPUABSTRACT_DEVICE_ void sync_block(unsigned) { gpuabstract_sync_block(); }
GPUABSTRACT_DEVICE_ int count_in_block(bool predicate, unsigned) {
    return gpuabstract_count_in_block(predicate);
}

}  // namespace gpuabstract
