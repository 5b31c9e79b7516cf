// The mathematics that a backend supplies: the core of the C library, and CUDA's fast forms of it.
// Where the C library has a name too, ours is __device__ alone, so that clang accepts both in one file.
#pragma once

#include "../environment.h"
#include "lists.h"

#define GPUABSTRACT_DECLARE_UNARY_(name) \
    __device__ double name(double);      \
    __device__ float name##f(float);
#define GPUABSTRACT_DECLARE_BINARY_(name)   \
    __device__ double name(double, double); \
    __device__ float name##f(float, float);
#define GPUABSTRACT_DECLARE_FAST_(name) __device__ float __##name##f(float);

GPUABSTRACT_UNARY_MATH_(GPUABSTRACT_DECLARE_UNARY_)
GPUABSTRACT_EXACT_MATH_(GPUABSTRACT_DECLARE_UNARY_)
GPUABSTRACT_EXTRA_MATH_(GPUABSTRACT_DECLARE_UNARY_)
GPUABSTRACT_BINARY_MATH_(GPUABSTRACT_DECLARE_BINARY_)
GPUABSTRACT_FAST_MATH_(GPUABSTRACT_DECLARE_FAST_)
GPUABSTRACT_DECLARE_BINARY_(copysign)
// These ignore a NaN, and take -0 to be below +0.
GPUABSTRACT_DECLARE_BINARY_(fmin)
GPUABSTRACT_DECLARE_BINARY_(fmax)

#undef GPUABSTRACT_DECLARE_UNARY_
#undef GPUABSTRACT_DECLARE_BINARY_
#undef GPUABSTRACT_DECLARE_FAST_

__device__ double fma(double, double, double);
__device__ float fmaf(float, float, float);
__device__ double ldexp(double, int);
__device__ float ldexpf(float, int);

namespace gpuabstract {

// Never fused with another operation into an fma.
template <class Real> GPUABSTRACT_DEVICE_ Real unfused_sum(Real a, Real b);
template <class Real> GPUABSTRACT_DEVICE_ Real unfused_product(Real a, Real b);

}  // namespace gpuabstract
