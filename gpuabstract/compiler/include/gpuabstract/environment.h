// What nvcc defines without being asked, and any other compiler may lack. NVRTC gets this too.
#pragma once

#ifndef __CUDACC__
#define __CUDACC__ 1
#define __NVCC__ 1
// The first architecture that has all of the device library. A later one would invite more inline PTX.
#ifndef __CUDA_ARCH__
#define __CUDA_ARCH__ 800
#endif
#define __CUDACC_VER_MAJOR__ 13
#define __CUDACC_VER_MINOR__ 0
#endif
#ifndef CUDART_VERSION
#define CUDART_VERSION (__CUDACC_VER_MAJOR__ * 1000 + __CUDACC_VER_MINOR__ * 10)
#endif

#ifdef __CUDACC_RTC__
#define __null 0L
#define register  // older code has it, and only NVRTC refuses it
#endif
#ifndef NULL
#define NULL __null
#endif

#ifndef GPUABSTRACT_WARP_SIZE
#define GPUABSTRACT_WARP_SIZE 32
#elif GPUABSTRACT_WARP_SIZE == 64
// A file with a branch for each vendor then takes AMD's.
#undef __AMDGCN_WAVEFRONT_SIZE
#undef __AMDGCN_WAVEFRONT_SIZE__
#define __AMDGCN_WAVEFRONT_SIZE 64
#define __AMDGCN_WAVEFRONT_SIZE__ 64
#define __HIP_PLATFORM_AMD__ 1
#define __HIP_DEVICE_COMPILE__ 1
#define __HIPCC__ 1
#endif

// How the device library declares its functions. The second is for those that NVIDIA offers to host code too.
#ifdef __CUDACC_RTC__
#define GPUABSTRACT_DEVICE_ __device__ __forceinline__
#else
#define GPUABSTRACT_DEVICE_ __device__ inline __attribute__((__always_inline__))
#endif
#define GPUABSTRACT_INLINE_ __host__ GPUABSTRACT_DEVICE_

// Under NVRTC, NVIDIA's C++ library insists on types other than Linux's. Sources that use it get those.
#ifdef GPUABSTRACT_WITH_CCCL_
#define GPUABSTRACT_INT64_ long long
#else
#define GPUABSTRACT_INT64_ long
#endif

typedef unsigned long size_t;
typedef long ptrdiff_t;
