// Complex numbers as float2 and double2. Each function for float ends in f.
#pragma once
#define CU_COMPLEX_H_

#include <gpuabstract/begin.h>

typedef float2 cuFloatComplex, cuComplex;
typedef double2 cuDoubleComplex;

#define GPUABSTRACT_COMPLEX_(Complex, Real, f)                                                               \
    GPUABSTRACT_INLINE_ Complex make_##Complex(Real real, Real imaginary) { return {real, imaginary}; }      \
    GPUABSTRACT_INLINE_ Real cuCreal##f(Complex z) { return z.x; }                                           \
    GPUABSTRACT_INLINE_ Real cuCimag##f(Complex z) { return z.y; }                                           \
    GPUABSTRACT_INLINE_ Complex cuConj##f(Complex z) { return {z.x, -z.y}; }                                 \
    GPUABSTRACT_INLINE_ Real cuCabs##f(Complex z) { return ::hypot##f(z.x, z.y); }                           \
    GPUABSTRACT_INLINE_ Complex cuCadd##f(Complex a, Complex b) { return {a.x + b.x, a.y + b.y}; }           \
    GPUABSTRACT_INLINE_ Complex cuCsub##f(Complex a, Complex b) { return {a.x - b.x, a.y - b.y}; }           \
    GPUABSTRACT_INLINE_ Complex cuCmul##f(Complex a, Complex b) {                                            \
        return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};                                               \
    }                                                                                                        \
    GPUABSTRACT_INLINE_ Complex cuCfma##f(Complex a, Complex b, Complex c) {                                 \
        return {(a.x * b.x + c.x) - a.y * b.y, (a.x * b.y + c.y) + a.y * b.x};                               \
    }                                                                                                        \
    GPUABSTRACT_INLINE_ Complex cuCdiv##f(Complex a, Complex b) {                                            \
        /* Both are scaled first, so that the divisor's squares stay in range. */                            \
        const auto times = [](Complex z, Real factor) { return Complex{z.x * factor, z.y * factor}; };       \
        const Real scale = 1 / (__builtin_fabs##f(b.x) + __builtin_fabs##f(b.y));                            \
        b = times(b, scale);                                                                                 \
        return times(cuCmul##f(times(a, scale), cuConj##f(b)), 1 / (b.x * b.x + b.y * b.y));                 \
    }
GPUABSTRACT_COMPLEX_(cuFloatComplex, float, f)
GPUABSTRACT_COMPLEX_(cuDoubleComplex, double, )
#undef GPUABSTRACT_COMPLEX_

GPUABSTRACT_INLINE_ cuComplex make_cuComplex(float real, float imaginary) { return {real, imaginary}; }
GPUABSTRACT_INLINE_ cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex z) { return {z.x, z.y}; }
GPUABSTRACT_INLINE_ cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex z) {
    return {float(z.x), float(z.y)};
}

#include <gpuabstract/end.h>
