// A thread's place in the grid, its clock, and traps.
#pragma once

#include <gpuabstract/axes.h>
#include <gpuabstract/primitives.h>

extern "C" {
__device__ __attribute__((const)) size_t __ockl_get_local_id(unsigned axis);
__device__ __attribute__((const)) size_t __ockl_get_group_id(unsigned axis);
__device__ __attribute__((const)) size_t __ockl_get_local_size(unsigned axis);
__device__ __attribute__((const)) size_t __ockl_get_num_groups(unsigned axis);
__device__ __attribute__((const)) int __ockl_grid_is_valid();
__device__ unsigned long long __ockl_steadyctr_u64();
}

namespace gpuabstract {

GPUABSTRACT_DEVICE_ bool is_cooperative() { return __ockl_grid_is_valid(); }

// The cycle counter of some chips has only 20 bits.
GPUABSTRACT_DEVICE_ unsigned long long ticks() { return __ockl_steadyctr_u64(); }

GPUABSTRACT_DEVICE_ void sleep(unsigned nanoseconds) {
    constexpr int longest = 1000000, step = 32;  // CUDA's limit, and about the 64 cycles of one s_sleep
    for (int left = nanoseconds < longest ? nanoseconds : longest; left > 0; left -= step) {
        __builtin_amdgcn_s_sleep(1);
    }
}

GPUABSTRACT_DEVICE_ void trap() { __builtin_trap(); }

}  // namespace gpuabstract

constexpr gpuabstract::Axes<__ockl_get_local_id> threadIdx{};
constexpr gpuabstract::Axes<__ockl_get_group_id> blockIdx{};
constexpr gpuabstract::Axes<__ockl_get_local_size> blockDim{};
constexpr gpuabstract::Axes<__ockl_get_num_groups> gridDim{};
