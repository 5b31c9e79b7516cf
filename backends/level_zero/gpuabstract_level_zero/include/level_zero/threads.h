// A thread's place in the grid, and barriers.
#pragma once

#include <gpuabstract/primitives.h>

#include "waits.h"

__device__ __attribute__((const)) size_t __spirv_BuiltInLocalInvocationId(int axis);
__device__ __attribute__((const)) size_t __spirv_BuiltInWorkgroupId(int axis);
__device__ __attribute__((const)) size_t __spirv_BuiltInWorkgroupSize(int axis);
__device__ __attribute__((const)) size_t __spirv_BuiltInNumWorkgroups(int axis);

namespace gpuabstract {

template <size_t (*read)(int)> struct Axes_ {
    __declspec(property(get = x_)) unsigned x;
    __declspec(property(get = y_)) unsigned y;
    __declspec(property(get = z_)) unsigned z;
    static GPUABSTRACT_DEVICE_ unsigned x_() { return read(0); }
    static GPUABSTRACT_DEVICE_ unsigned y_() { return read(1); }
    static GPUABSTRACT_DEVICE_ unsigned z_() { return read(2); }
    GPUABSTRACT_DEVICE_ operator uint3() const { return {x_(), y_(), z_()}; }
    GPUABSTRACT_DEVICE_ operator dim3() const { return {x_(), y_(), z_()}; }
};

}  // namespace gpuabstract

// These hold nothing, so they need no definition.
extern const __device__ gpuabstract::Axes_<__spirv_BuiltInLocalInvocationId> threadIdx;
extern const __device__ gpuabstract::Axes_<__spirv_BuiltInWorkgroupId> blockIdx;
extern const __device__ gpuabstract::Axes_<__spirv_BuiltInWorkgroupSize> blockDim;
extern const __device__ gpuabstract::Axes_<__spirv_BuiltInNumWorkgroups> gridDim;

namespace gpuabstract {

GPUABSTRACT_DEVICE_ void sync_block(unsigned) { gpuabstract_sync_block(); }
GPUABSTRACT_DEVICE_ int count_in_block(bool predicate, unsigned) {
    return gpuabstract_count_in_block(predicate);
}

}  // namespace gpuabstract
