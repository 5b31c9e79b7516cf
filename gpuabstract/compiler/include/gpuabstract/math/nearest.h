// The intrinsics that round to nearest, and those that round a real to an integer in any direction.
#pragma once

#include "functions.h"

#define GPUABSTRACT_ROUND_(name, Integer, Real, rounded) \
    GPUABSTRACT_DEVICE_ Integer name(Real x) { return gpuabstract::saturated_<Integer>(rounded(x)); }
#define GPUABSTRACT_CONVERT_(Real, name, Integer)                    \
    GPUABSTRACT_ROUND_(__##Real##2##name##_rn, Integer, Real, rint)  \
    GPUABSTRACT_ROUND_(__##Real##2##name##_rz, Integer, Real, )      \
    GPUABSTRACT_ROUND_(__##Real##2##name##_rd, Integer, Real, floor) \
    GPUABSTRACT_ROUND_(__##Real##2##name##_ru, Integer, Real, ceil)  \
    GPUABSTRACT_DEVICE_ Real __##name##2##Real##_rn(Integer x) { return Real(x); }
#define GPUABSTRACT_NEAREST_(prefix, Real, f)                                                              \
    GPUABSTRACT_CONVERT_(Real, int, int)                                                                   \
    GPUABSTRACT_CONVERT_(Real, uint, unsigned)                                                             \
    GPUABSTRACT_CONVERT_(Real, ll, long long)                                                              \
    GPUABSTRACT_CONVERT_(Real, ull, unsigned long long)                                                    \
    GPUABSTRACT_DEVICE_ Real prefix##add_rn(Real a, Real b) { return gpuabstract::unfused_sum(a, b); }     \
    GPUABSTRACT_DEVICE_ Real prefix##sub_rn(Real a, Real b) { return gpuabstract::unfused_sum(a, -b); }    \
    GPUABSTRACT_DEVICE_ Real prefix##mul_rn(Real a, Real b) { return gpuabstract::unfused_product(a, b); } \
    GPUABSTRACT_DEVICE_ Real prefix##div_rn(Real a, Real b) { return a / b; }                              \
    GPUABSTRACT_DEVICE_ Real prefix##rcp_rn(Real x) { return 1 / x; }                                      \
    GPUABSTRACT_DEVICE_ Real prefix##sqrt_rn(Real x) { return sqrt(x); }                                   \
    GPUABSTRACT_DEVICE_ Real __fma##f##_rn(Real a, Real b, Real c) { return fma(a, b, c); }
GPUABSTRACT_NEAREST_(__f, float, f)
GPUABSTRACT_NEAREST_(__d, double, )
#undef GPUABSTRACT_NEAREST_
#undef GPUABSTRACT_CONVERT_
#undef GPUABSTRACT_ROUND_

GPUABSTRACT_DEVICE_ float __double2float_rn(double x) { return float(x); }
GPUABSTRACT_DEVICE_ float __fmaf_ieee_rn(float a, float b, float c) { return fmaf(a, b, c); }
