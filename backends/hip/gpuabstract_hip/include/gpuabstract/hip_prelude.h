// CUDA C++ for clang's AMDGPU target. It comes before every kernel source, in place of hiprtc's own header.
#pragma once
#pragma clang system_header

#define __host__ __attribute__((__host__))
#define __device__ __attribute__((__device__))
#define __global__ __attribute__((__global__))
#define __shared__ __attribute__((__shared__))
#define __constant__ \
    __attribute__((__constant__, __used__))  // compiler/interface.py knows them by the second
#define __managed__ __device__
#define __grid_constant__
#define __forceinline__ inline __attribute__((__always_inline__))
#define __align__(bytes) __attribute__((__aligned__(bytes)))
#define __launch_bounds__(...) GPUABSTRACT_AT_MOST_(__VA_ARGS__, 0)
#define GPUABSTRACT_AT_MOST_(threads, ...) __attribute__((__amdgpu_flat_work_group_size__(1, (threads))))

#include <gpuabstract/builtins.h>
#include <math.h>
#include <stddef.h>

#include "hip_atomics.h"
#include "hip_libc.h"
#include "hip_math.h"
#include "hip_threads.h"
#include "hip_turns.h"
#include "hip_warps.h"

// A file with a branch for each vendor takes NVIDIA's, as on the other backends, unless it was given AMD's
// warps.
#undef __HIPCC_RTC__
#if GPUABSTRACT_WARP_SIZE != 64
#undef __AMDGCN_WAVEFRONT_SIZE
#undef __AMDGCN_WAVEFRONT_SIZE__
#undef __AMD__
#undef __AMDGCN__
#undef __AMDGPU__
#undef __HIP__
#undef __HIPCC__
#undef __HIP_DEVICE_COMPILE__
#undef HIP_VERSION_MAJOR
#undef HIP_VERSION_MINOR
#undef HIP_VERSION_PATCH
#endif
