// Complex numbers, in numpy's order: by the real part, and then by the imaginary one.
#pragma once

#include <cuda/std/complex>
#include <cuda/std/type_traits>

#include "items.cuh"

namespace algorithms {

template <class T> using Complex = cuda::std::complex<T>;
template <class T, class U>
using OtherReal = cuda::std::enable_if_t<cuda::std::is_arithmetic_v<U> && !cuda::std::is_same_v<T, U>>;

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

// C++ has these only for the complex number's own real type, so that `z * 2` would not compile.
#define GPUABSTRACT_MIXED(op)                                                                                  \
    template <class T, class U, class = algorithms::OtherReal<T, U>>                                           \
    GPUABSTRACT_INLINE auto operator op(algorithms::Complex<T> z, U x) { return z op static_cast<T>(x); }      \
    template <class T, class U, class = algorithms::OtherReal<T, U>>                                           \
    GPUABSTRACT_INLINE auto operator op(U x, algorithms::Complex<T> z) { return static_cast<T>(x) op z; }
GPUABSTRACT_MIXED(+)
GPUABSTRACT_MIXED(-)
GPUABSTRACT_MIXED(*)
GPUABSTRACT_MIXED(/)
GPUABSTRACT_MIXED(==)
GPUABSTRACT_MIXED(!=)
#undef GPUABSTRACT_MIXED
