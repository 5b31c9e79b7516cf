// Stands in for the routines of libgcc and glibc whose results are not a GPU's. The link wraps them.
#pragma once

#pragma GCC visibility push(hidden)
extern "C" {

// By zero, both results are all ones, as in division.py.
#define GPUABSTRACT_DIVISION_(T, quotient, remainder, both)                      \
    T __real_##quotient(T, T);                                                   \
    T __wrap_##quotient(T a, T b) { return b ? __real_##quotient(a, b) : -1; }   \
    T __wrap_##remainder(T a, T b) {                                             \
        return b ? a - (unsigned __int128)__real_##quotient(a, b) * b : -1;      \
    }                                                                            \
    T __wrap_##both(T a, T b, T* rest) {                                         \
        const T result = __wrap_##quotient(a, b);                                \
        *rest = b ? a - (unsigned __int128)result * b : -1;                      \
        return result;                                                           \
    }
GPUABSTRACT_DIVISION_(__int128, __divti3, __modti3, __divmodti4)
GPUABSTRACT_DIVISION_(unsigned __int128, __udivti3, __umodti3, __udivmodti4)
#undef GPUABSTRACT_DIVISION_

// glibc's is off by up to 2 units in the last place, and NVIDIA's by 1.
double __wrap_tanh(double x) {
    const double size = __builtin_fabs(x), square = x * x;
    if (!(size < 0.75)) return __builtin_copysign(1 - 2 / (__builtin_exp(2 * size) + 1), x);
    // Lambert's continued fraction, as a small correction to x.
    double above = 19, below = 1;
    for (int odd = 17; odd > 1; odd -= 2) {
        const double next = odd * above + square * below;
        below = above, above = next;
    }
    return __builtin_copysign(size - size * (square * below / (above + square * below)), x);
}
}
#pragma GCC visibility pop
