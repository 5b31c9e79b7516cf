// needs: float64
#include <cuComplex.h>
#include <hip/hip_complex.h>

#define KERNEL(name, Complex, f, prefix, other_precision)                                  \
    extern "C" __global__ void name(const void* in, void* results) {                       \
        const Complex* z = (const Complex*)in + 3 * threadIdx.x;                           \
        Complex* out = (Complex*)results + 9 * threadIdx.x;                                \
        *out++ = prefix##Cadd##f(z[0], z[1]);                                              \
        *out++ = prefix##Csub##f(z[0], z[1]);                                              \
        *out++ = prefix##Cmul##f(z[0], z[2]);                                              \
        *out++ = prefix##Cdiv##f(z[0], z[1]);                                              \
        *out++ = prefix##Cfma##f(z[0], z[2], z[1]);                                        \
        *out++ = prefix##Conj##f(z[0]);                                                    \
        *out++ = make_##Complex(prefix##Cimag##f(z[0]), prefix##Creal##f(z[0]));           \
        *out++ = make_##Complex(prefix##Cabs##f(z[0]), 0);                                 \
        *out++ = other_precision;                                                          \
    }
KERNEL(cu_complex64, cuFloatComplex, f, cu, cuComplexDoubleToFloat(make_cuDoubleComplex(1, 2)))
KERNEL(cu_complex128, cuDoubleComplex, , cu, cuComplexFloatToDouble(make_cuComplex(1, 2)))
KERNEL(hip_complex64, hipFloatComplex, f, hip, hipComplexDoubleToFloat(make_hipDoubleComplex(1, 2)))
KERNEL(hip_complex128, hipDoubleComplex, , hip, hipComplexFloatToDouble(make_hipComplex(1, 2)))
