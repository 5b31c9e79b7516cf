// CUDA C++ for clang's SPIR-V target. It comes before every kernel source.
//
// Functions named __spirv_* and gpuabstract_* have no definition: translator/calls.py knows them.
#pragma once
#pragma clang system_header
#pragma clang diagnostic ignored "-Wundefined-inline"

// Files that are written for both CUDA and HIP must take their CUDA branch.
#undef __HIP__
#undef __HIPCC__
#undef __HIP_DEVICE_COMPILE__

#define __host__ __attribute__((__host__))
#define __device__ __attribute__((__device__))
#define __global__ __attribute__((__global__))
#define __shared__ __attribute__((__shared__))
#define __constant__ __device__  // clang's own attribute lets it fold values that the host can change
#define __managed__ __device__
#define __grid_constant__
#define __forceinline__ inline __attribute__((__always_inline__))
#define __align__(bytes) __attribute__((__aligned__(bytes)))
#define __launch_bounds__(threads...) __attribute__((__annotate__("gpuabstract.launch_bound", threads)))

// clang refuses __int128 for SPIR-V. Where it ignores the alignment, as in a cast, that does no harm.
#pragma clang diagnostic ignored "-Wignored-attributes"
#define __int128 _BitInt(128) __attribute__((__aligned__(16)))
typedef __int128 gpuabstract_int128;
typedef unsigned __int128 gpuabstract_uint128;
#define __int128_t gpuabstract_int128
#define __uint128_t gpuabstract_uint128

// With no lines of their own, these functions count as part of the line that calls them.
#pragma clang attribute push(__attribute__((nodebug)), apply_to = hasType(functionType))

#include <gpuabstract/builtins.h>
#include <math.h>
#include <stddef.h>

#include "atomics.h"
#include "grid.h"
#include "heap.h"
#include "math_library.h"
#include "threads.h"
#include "warps.h"

GPUABSTRACT_DEVICE_ void* memcpy(void* to, const void* from, size_t size) {
    return __builtin_memcpy(to, from, size);
}

GPUABSTRACT_DEVICE_ void* memset(void* to, int byte, size_t size) { return __builtin_memset(to, byte, size); }

// Not variadic in C's way, which would turn a float into a double: some devices have none.
template <class... Values> __device__ int gpuabstract_printf(const char* format, Values... values);

template <class... Values> GPUABSTRACT_DEVICE_ int printf(const char* format, Values... values) {
    return gpuabstract_printf(format, +values...);
}

extern "C" __device__ void gpuabstract_fault(unsigned cause);

GPUABSTRACT_DEVICE_ void gpuabstract::trap() { gpuabstract_fault(1); }

#pragma clang attribute pop

#ifdef NDEBUG
#define assert(condition...) ((void)0)
#else
#define assert(condition...)                                                                              \
    ((condition) ? (void)0                                                                                \
                 : (printf("%s:%d: block [%u,%u,%u], thread [%u,%u,%u]: assertion `%s` failed\n", __FILE__, \
                           __LINE__, ::blockIdx.x, ::blockIdx.y, ::blockIdx.z, ::threadIdx.x,             \
                           ::threadIdx.y, ::threadIdx.z, #condition),                                     \
                    gpuabstract_fault(2)))
#endif
