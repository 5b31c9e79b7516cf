// The maths functions that are in namespace std too.
#pragma once

#include "comparisons.h"
#include "promotion.h"

namespace std {

#define GPUABSTRACT_FOUR_(a_, b_, c_, d_) \
    using ::a_, ::a_##f, ::b_, ::b_##f, ::c_, ::c_##f, ::d_, ::d_##f;
GPUABSTRACT_FOUR_(sin, cos, tan, asin) GPUABSTRACT_FOUR_(acos, atan, atan2, sinh)
GPUABSTRACT_FOUR_(cosh, tanh, asinh, acosh) GPUABSTRACT_FOUR_(atanh, exp, exp2, expm1)
GPUABSTRACT_FOUR_(log, log2, log10, log1p) GPUABSTRACT_FOUR_(logb, sqrt, cbrt, pow)
GPUABSTRACT_FOUR_(hypot, erf, erfc, lgamma) GPUABSTRACT_FOUR_(tgamma, fabs, ceil, floor)
GPUABSTRACT_FOUR_(trunc, round, rint, nearbyint) GPUABSTRACT_FOUR_(fmod, remainder, copysign, nextafter)
GPUABSTRACT_FOUR_(fmin, fmax, fdim, fma) GPUABSTRACT_FOUR_(lrint, llrint, lround, llround)
GPUABSTRACT_FOUR_(ilogb, ldexp, scalbn, scalbln) GPUABSTRACT_FOUR_(frexp, modf, remquo, nan)
#undef GPUABSTRACT_FOUR_

using ::abs, ::labs, ::llabs, ::isnan, ::isinf, ::isfinite, ::signbit, ::isnormal, ::fpclassify;
using ::isgreater, ::isgreaterequal, ::isless, ::islessequal, ::islessgreater, ::isunordered;

}  // namespace std
