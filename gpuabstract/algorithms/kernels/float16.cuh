// 16-bit reals are stored as such, and computed with as floats.
#pragma once

#include <cuda_fp16.h>

#include "items.cuh"

namespace algorithms {

template <> struct Conversion<__half> {
    static GPUABSTRACT_INLINE __half of(double value) { return __double2half(value); }
    template <class From> static GPUABSTRACT_INLINE __half of(From value) { return __float2half(float(value)); }
};

}  // namespace algorithms
