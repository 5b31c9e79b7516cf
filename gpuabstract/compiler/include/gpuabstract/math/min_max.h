// min and max. With mixed signs the result is unsigned, and with mixed precision it is double.
#pragma once

#include "functions.h"

#define GPUABSTRACT_MIN_MAX_(Result, A, B)                                             \
    GPUABSTRACT_INLINE_ Result min(A a, B b) { return (Result)b < (Result)a ? b : a; } \
    GPUABSTRACT_INLINE_ Result max(A a, B b) { return (Result)a < (Result)b ? b : a; }
#define GPUABSTRACT_MIN_MAX_SIGNS_(T)                        \
    GPUABSTRACT_MIN_MAX_(T, T, T)                            \
    GPUABSTRACT_MIN_MAX_(unsigned T, unsigned T, unsigned T) \
    GPUABSTRACT_MIN_MAX_(unsigned T, T, unsigned T)          \
    GPUABSTRACT_MIN_MAX_(unsigned T, unsigned T, T)
GPUABSTRACT_MIN_MAX_SIGNS_(int)
GPUABSTRACT_MIN_MAX_SIGNS_(long)
GPUABSTRACT_MIN_MAX_SIGNS_(long long)
#undef GPUABSTRACT_MIN_MAX_SIGNS_
#undef GPUABSTRACT_MIN_MAX_

#define GPUABSTRACT_MIN_MAX_(Result, A, B)                                          \
    GPUABSTRACT_INLINE_ Result min(A a, B b) { return fmin(Result(a), Result(b)); } \
    GPUABSTRACT_INLINE_ Result max(A a, B b) { return fmax(Result(a), Result(b)); }
GPUABSTRACT_MIN_MAX_(float, float, float)
GPUABSTRACT_MIN_MAX_(double, double, double)
GPUABSTRACT_MIN_MAX_(double, float, double)
GPUABSTRACT_MIN_MAX_(double, double, float)
#undef GPUABSTRACT_MIN_MAX_

GPUABSTRACT_INLINE_ unsigned umin(unsigned a, unsigned b) { return min(a, b); }
GPUABSTRACT_INLINE_ unsigned umax(unsigned a, unsigned b) { return max(a, b); }
GPUABSTRACT_INLINE_ long long llmin(long long a, long long b) { return min(a, b); }
GPUABSTRACT_INLINE_ long long llmax(long long a, long long b) { return max(a, b); }
GPUABSTRACT_INLINE_ unsigned long long ullmin(unsigned long long a, unsigned long long b) {
    return min(a, b);
}
GPUABSTRACT_INLINE_ unsigned long long ullmax(unsigned long long a, unsigned long long b) {
    return max(a, b);
}
