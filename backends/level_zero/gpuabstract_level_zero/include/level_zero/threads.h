// A thread's place in the grid, and barriers.
#pragma once

#include <gpuabstract/primitives.h>

__device__ __attribute__((const)) size_t __spirv_BuiltInLocalInvocationId(int axis);
__device__ __attribute__((const)) size_t __spirv_BuiltInWorkgroupId(int axis);
__device__ __attribute__((const)) size_t __spirv_BuiltInWorkgroupSize(int axis);
__device__ __attribute__((const)) size_t __spirv_BuiltInNumWorkgroups(int axis);
__device__ void __spirv_ControlBarrier(int waiting, int visible_to, int semantics);
__device__ void __spirv_MemoryBarrier(int visible_to, int semantics);
__device__ int __spirv_GroupIAdd(int scope, int value);

namespace gpuabstract {

// SPIR-V's scopes, and the semantics "sequentially consistent, for shared and global memory".
enum : int { system_scope_, device_scope_, block_scope_, warp_scope_, all_memory_ = 0x310 };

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

GPUABSTRACT_DEVICE_ void sync_block(unsigned) { __spirv_ControlBarrier(block_scope_, block_scope_, all_memory_); }

GPUABSTRACT_DEVICE_ int count_in_block(bool predicate, unsigned line) {
    sync_block(line);
    return __spirv_GroupIAdd(block_scope_, predicate);
}

}  // namespace gpuabstract
