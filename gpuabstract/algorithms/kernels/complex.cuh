// Complex numbers, in numpy's order: by the real part, and then by the imaginary one.
#pragma once

#include <cuda/std/complex>

#include "items.cuh"

namespace algorithms {

template <class T> using Complex = cuda::std::complex<T>;

template <class T> GPUABSTRACT_INLINE bool has_nan(Complex<T> z) {
    return z.real() != z.real() || z.imag() != z.imag();
}
template <class T> GPUABSTRACT_INLINE bool precedes(Complex<T> a, Complex<T> b) {
    return a.real() < b.real() || (a.real() == b.real() && a.imag() < b.imag());
}
template <class T> GPUABSTRACT_INLINE Complex<T> minimum(Complex<T> a, Complex<T> b) {
    return has_nan(a) || !(has_nan(b) || precedes(b, a)) ? a : b;
}
template <class T> GPUABSTRACT_INLINE Complex<T> maximum(Complex<T> a, Complex<T> b) {
    return has_nan(a) || !(has_nan(b) || precedes(a, b)) ? a : b;
}

}  // namespace algorithms
