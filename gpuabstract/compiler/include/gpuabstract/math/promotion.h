// As in C++ and under nvcc, a maths function of integers or of mixed types computes in double.
// NVRTC finds such calls ambiguous, so it reads this too.
#pragma once

#include "../environment.h"
#ifndef __CUDACC_RTC__
#include "parts.h"
#endif

namespace gpuabstract {

// One bit each for float, double and the other numbers.
template <class T_> constexpr int number_kind_ = 8;
template <> inline constexpr int number_kind_<float> = 1;
template <> inline constexpr int number_kind_<double> = 2;
#define GPUABSTRACT_OTHER_(T_) template <> inline constexpr int number_kind_<T_> = 4;
#define GPUABSTRACT_SIGNS_(T_) GPUABSTRACT_OTHER_(signed T_) GPUABSTRACT_OTHER_(unsigned T_)
GPUABSTRACT_OTHER_(bool) GPUABSTRACT_OTHER_(char) GPUABSTRACT_OTHER_(long double)
GPUABSTRACT_SIGNS_(char) GPUABSTRACT_SIGNS_(short) GPUABSTRACT_SIGNS_(int)
GPUABSTRACT_SIGNS_(long) GPUABSTRACT_SIGNS_(long long)
#undef GPUABSTRACT_SIGNS_
#undef GPUABSTRACT_OTHER_

template <int kinds_, bool = (kinds_ > 2 && kinds_ < 8)> struct Mixed_ {};
template <int kinds_> struct Mixed_<kinds_, true> { using Type_ = double; };
template <class... T_> using Promoted_ = typename Mixed_<(0 | ... | number_kind_<T_>)>::Type_;

}  // namespace gpuabstract

// Variadic, so that any template of the user's with the same name is the better match.
#define GPUABSTRACT_TO_(Result_, name_)                           \
    template <class... T_, class = gpuabstract::Promoted_<T_...>> \
    GPUABSTRACT_DEVICE_ Result_ name_(T_... x_) {                 \
        return ::name_(double(x_)...);                            \
    }
#define GPUABSTRACT_REAL_(name_) GPUABSTRACT_TO_(double, name_)
#define GPUABSTRACT_FOUR_(a_, b_, c_, d_) \
    GPUABSTRACT_REAL_(a_) GPUABSTRACT_REAL_(b_) GPUABSTRACT_REAL_(c_) GPUABSTRACT_REAL_(d_)
// The second argument keeps its type.
#define GPUABSTRACT_FIRST_(name_, Second_)                  \
    template <class T_, class = gpuabstract::Promoted_<T_>> \
    GPUABSTRACT_DEVICE_ double name_(T_ x_, Second_ y_) {   \
        return ::name_(double(x_), y_);                     \
    }

GPUABSTRACT_FOUR_(sin, cos, tan, asin) GPUABSTRACT_FOUR_(acos, atan, atan2, sinh)
GPUABSTRACT_FOUR_(cosh, tanh, asinh, acosh) GPUABSTRACT_FOUR_(atanh, exp, exp2, expm1)
GPUABSTRACT_FOUR_(log, log2, log10, log1p) GPUABSTRACT_FOUR_(logb, sqrt, cbrt, pow)
GPUABSTRACT_FOUR_(hypot, erf, erfc, lgamma) GPUABSTRACT_FOUR_(tgamma, fabs, ceil, floor)
GPUABSTRACT_FOUR_(trunc, round, rint, nearbyint) GPUABSTRACT_FOUR_(fmod, remainder, copysign, nextafter)
GPUABSTRACT_FOUR_(fmin, fmax, fdim, fma)
GPUABSTRACT_TO_(int, ilogb) GPUABSTRACT_TO_(long, lrint) GPUABSTRACT_TO_(long, lround)
GPUABSTRACT_TO_(long long, llrint) GPUABSTRACT_TO_(long long, llround)
GPUABSTRACT_TO_(bool, isnan) GPUABSTRACT_TO_(bool, isinf) GPUABSTRACT_TO_(bool, isfinite)
GPUABSTRACT_TO_(bool, signbit)
GPUABSTRACT_FIRST_(ldexp, int) GPUABSTRACT_FIRST_(scalbn, int) GPUABSTRACT_FIRST_(scalbln, long)
GPUABSTRACT_FIRST_(frexp, int*)

template <class X_, class Y_, class = gpuabstract::Promoted_<X_, Y_>>
GPUABSTRACT_DEVICE_ double remquo(X_ x_, Y_ y_, int* quotient_) {
    return ::remquo(double(x_), double(y_), quotient_);
}

template <class X_, class Y_, class Z_>
GPUABSTRACT_DEVICE_ auto hypot(X_ x_, Y_ y_, Z_ z_) -> decltype(::hypot(::hypot(x_, y_), z_)) {
    return ::hypot(::hypot(x_, y_), z_);
}

#undef GPUABSTRACT_FIRST_
#undef GPUABSTRACT_FOUR_
#undef GPUABSTRACT_REAL_
#undef GPUABSTRACT_TO_
