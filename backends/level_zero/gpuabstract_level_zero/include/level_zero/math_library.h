// The maths primitives, over OpenCL's library.
#pragma once

#include <gpuabstract/math/primitives.h>
#include <gpuabstract/math/reals.h>

#define GPUABSTRACT_OPENCL_ __device__ __attribute__((const))
#define GPUABSTRACT_UNARY_OF_(Real, f, name)           \
    GPUABSTRACT_OPENCL_ Real __spirv_ocl_##name(Real); \
    GPUABSTRACT_DEVICE_ Real name##f(Real x) { return __spirv_ocl_##name(x); }
#define GPUABSTRACT_BINARY_OF_(Real, f, name, Second)          \
    GPUABSTRACT_OPENCL_ Real __spirv_ocl_##name(Real, Second); \
    GPUABSTRACT_DEVICE_ Real name##f(Real x, Second y) { return __spirv_ocl_##name(x, y); }
#define GPUABSTRACT_UNARY_(name) GPUABSTRACT_UNARY_OF_(float, f, name) GPUABSTRACT_UNARY_OF_(double, , name)
#define GPUABSTRACT_BINARY_(name) \
    GPUABSTRACT_BINARY_OF_(float, f, name, float) GPUABSTRACT_BINARY_OF_(double, , name, double)
#define GPUABSTRACT_FAST_(name)                                 \
    GPUABSTRACT_OPENCL_ float __spirv_ocl_native_##name(float); \
    GPUABSTRACT_DEVICE_ float __##name##f(float x) { return __spirv_ocl_native_##name(x); }

// OpenCL lets fmin and fmax give either of two zeros. Equal reals differ in nothing else.
#define GPUABSTRACT_EXTREME_(Real, f, name, merge)                                                      \
    GPUABSTRACT_OPENCL_ Real __spirv_ocl_##name(Real, Real);                                            \
    GPUABSTRACT_DEVICE_ Real name##f(Real a, Real b) {                                                  \
        using Bits = gpuabstract::Format<Real>::Bits;                                                   \
        Real tie = __builtin_bit_cast(Real, __builtin_bit_cast(Bits, a) merge __builtin_bit_cast(Bits, b)); \
        Real other = __spirv_ocl_##name(a, b);                                                          \
        return a == b ? tie : other;                                                                    \
    }
#define GPUABSTRACT_OTHERS_(Real, f)                            \
    GPUABSTRACT_EXTREME_(Real, f, fmin, |)                      \
    GPUABSTRACT_EXTREME_(Real, f, fmax, &)                      \
    GPUABSTRACT_BINARY_OF_(Real, f, ldexp, int)                 \
    GPUABSTRACT_OPENCL_ Real __spirv_ocl_fma(Real, Real, Real); \
    GPUABSTRACT_DEVICE_ Real fma##f(Real x, Real y, Real z) { return __spirv_ocl_fma(x, y, z); }

GPUABSTRACT_UNARY_MATH_(GPUABSTRACT_UNARY_)
GPUABSTRACT_EXACT_MATH_(GPUABSTRACT_UNARY_)
GPUABSTRACT_EXTRA_MATH_(GPUABSTRACT_UNARY_)
GPUABSTRACT_BINARY_MATH_(GPUABSTRACT_BINARY_)
GPUABSTRACT_BINARY_(copysign)
GPUABSTRACT_FAST_MATH_(GPUABSTRACT_FAST_)
GPUABSTRACT_OTHERS_(float, f)
GPUABSTRACT_OTHERS_(double, )

#undef GPUABSTRACT_OTHERS_
#undef GPUABSTRACT_EXTREME_
#undef GPUABSTRACT_FAST_
#undef GPUABSTRACT_BINARY_
#undef GPUABSTRACT_UNARY_
#undef GPUABSTRACT_BINARY_OF_
#undef GPUABSTRACT_UNARY_OF_
#undef GPUABSTRACT_OPENCL_

// A driver's compiler may fuse any product with any sum, but not through a volatile variable.
template <class Real> GPUABSTRACT_DEVICE_ Real gpuabstract::unfused_sum(Real a, Real b) {
    volatile Real first = a, second = b;
    return first + second;
}

template <class Real> GPUABSTRACT_DEVICE_ Real gpuabstract::unfused_product(Real a, Real b) {
    volatile Real product = a * b;
    return product;
}
