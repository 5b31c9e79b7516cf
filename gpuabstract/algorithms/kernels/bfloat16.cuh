// As float16.cuh.
#pragma once

#include <cuda_bf16.h>

#include "items.cuh"

namespace algorithms {

template <> struct Conversion<__nv_bfloat16> {
    template <class From> static GPUABSTRACT_INLINE __nv_bfloat16 of(From value) {
        return __float2bfloat16(float(value));
    }
};

}  // namespace algorithms
