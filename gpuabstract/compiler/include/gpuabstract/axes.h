// The type of threadIdx and its siblings, for clang. `read` gives the value on one axis.
#pragma once

#include "environment.h"
#include "vector_types.h"

namespace gpuabstract {

template <auto read> struct Axes {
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
