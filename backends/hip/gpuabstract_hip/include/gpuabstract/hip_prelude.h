// What CUDA has and hiprtc's built-in header lacks, in ROCm 6 or in ROCm 7.
#pragma once

// ROCm 6 has already made these two `long long`, and ROCm 7 has no fixed-width integers.
#if HIP_VERSION_MAJOR < 7
#define int64_t gpuabstract_unused_int64_t
#define uint64_t gpuabstract_unused_uint64_t
#include <gpuabstract/integers.h>
#undef int64_t
#undef uint64_t
#else
#include <gpuabstract/integers.h>
#endif

#include <math.h>
#define GPUABSTRACT_INT64_ long long

#define GPUABSTRACT_INLINE_ __device__ inline __attribute__((always_inline))

#include "hip_warps.h"

// CUDA's indices are uint3, and HIP's do not even convert to it.
namespace gpuabstract {
template <class Builtin> struct Index_ : Builtin {
    __device__ operator uint3() const { return uint3(this->x, this->y, this->z); }
};
}  // namespace gpuabstract
constexpr gpuabstract::Index_<__hip_builtin_threadIdx_t> gpuabstract_threadIdx{};
constexpr gpuabstract::Index_<__hip_builtin_blockIdx_t> gpuabstract_blockIdx{};
#define threadIdx gpuabstract_threadIdx
#define blockIdx gpuabstract_blockIdx

// The functions here are templates so that they give way wherever a release of ROCm has its own.
#define GPUABSTRACT_FALLBACK_ template <int = 0> GPUABSTRACT_INLINE_

GPUABSTRACT_FALLBACK_ void __trap() { __builtin_trap(); }

#ifndef assert
#ifdef NDEBUG
#define assert(condition) ((void)0)
#else
#define assert(condition) \
    ((condition) ? (void)0 : __assert_fail(#condition, __FILE__, __LINE__, __PRETTY_FUNCTION__))
#endif
#endif

// With mixed signs CUDA's result is unsigned, where HIP's would be a double.
#define GPUABSTRACT_MIN_MAX_(Result, A, B)                                          \
    GPUABSTRACT_FALLBACK_ Result min(A a, B b) { return min(Result(a), Result(b)); } \
    GPUABSTRACT_FALLBACK_ Result max(A a, B b) { return max(Result(a), Result(b)); }
#define GPUABSTRACT_MIXED_SIGNS_(T)                               \
    GPUABSTRACT_MIN_MAX_(decltype((unsigned T)0), T, unsigned T) \
    GPUABSTRACT_MIN_MAX_(decltype((unsigned T)0), unsigned T, T)
GPUABSTRACT_MIXED_SIGNS_(int)
GPUABSTRACT_MIXED_SIGNS_(long)
GPUABSTRACT_MIXED_SIGNS_(long long)
#undef GPUABSTRACT_MIXED_SIGNS_
#undef GPUABSTRACT_MIN_MAX_

#define GPUABSTRACT_NAMED_(prefix, T)                                    \
    GPUABSTRACT_FALLBACK_ T prefix##min(T a, T b) { return min(a, b); } \
    GPUABSTRACT_FALLBACK_ T prefix##max(T a, T b) { return max(a, b); }
GPUABSTRACT_NAMED_(u, unsigned)
GPUABSTRACT_NAMED_(ll, long long)
GPUABSTRACT_NAMED_(ull, unsigned long long)
#undef GPUABSTRACT_NAMED_

GPUABSTRACT_FALLBACK_ __half __double2half(double x) { return __half(__half_raw{_Float16(x)}); }
GPUABSTRACT_FALLBACK_ __half2 __hmin2(__half2 a, __half2 b) { return {__hmin(a.x, b.x), __hmin(a.y, b.y)}; }
GPUABSTRACT_FALLBACK_ __half2 __hmax2(__half2 a, __half2 b) { return {__hmax(a.x, b.x), __hmax(a.y, b.y)}; }

#undef GPUABSTRACT_FALLBACK_
#undef GPUABSTRACT_INLINE_
