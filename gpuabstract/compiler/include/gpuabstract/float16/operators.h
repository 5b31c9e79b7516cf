// The operators of 16-bit reals and of pairs. See library.h.

#define GPUABSTRACT_ARITHMETIC_(T, op, function)                                         \
    GPUABSTRACT_INLINE_ T operator op(const T& a, const T& b) { return function(a, b); } \
    GPUABSTRACT_INLINE_ T& operator op##=(T& a, const T& b) { return a = function(a, b); }
#define GPUABSTRACT_STEP_(T, op, function, one)                               \
    GPUABSTRACT_INLINE_ T& operator op(T& x) { return x = function(x, one); } \
    GPUABSTRACT_INLINE_ T operator op(T& x, int) {                            \
        const T before = x;                                                   \
        op x;                                                                 \
        return before;                                                        \
    }
#define GPUABSTRACT_COMPARE_(T, op, function) \
    GPUABSTRACT_INLINE_ bool operator op(const T& a, const T& b) { return function(a, b); }
// For pairs, `two` is 2 and `both` is b, as the functions' names have them.
#define GPUABSTRACT_OPERATORS_(T, two, both, one)                           \
    GPUABSTRACT_ARITHMETIC_(T, +, __hadd##two)                              \
    GPUABSTRACT_ARITHMETIC_(T, -, __hsub##two)                              \
    GPUABSTRACT_ARITHMETIC_(T, *, __hmul##two)                              \
    GPUABSTRACT_ARITHMETIC_(T, /, __h##two##div)                            \
    GPUABSTRACT_STEP_(T, ++, __hadd##two, one)                              \
    GPUABSTRACT_STEP_(T, --, __hsub##two, one)                              \
    GPUABSTRACT_INLINE_ T operator+(const T& x) { return x; }               \
    GPUABSTRACT_INLINE_ T operator-(const T& x) { return __hneg##two(x); }  \
    GPUABSTRACT_COMPARE_(T, ==, __h##both##eq##two)                         \
    GPUABSTRACT_COMPARE_(T, !=, __h##both##neu##two)                        \
    GPUABSTRACT_COMPARE_(T, <, __h##both##lt##two)                          \
    GPUABSTRACT_COMPARE_(T, <=, __h##both##le##two)                         \
    GPUABSTRACT_COMPARE_(T, >, __h##both##gt##two)                          \
    GPUABSTRACT_COMPARE_(T, >=, __h##both##ge##two)

#ifndef NO_OPERATORS
GPUABSTRACT_OPERATORS_(Half, , , NAMED(__float2, )(1))
#endif
#ifndef NO_PAIR_OPERATORS
GPUABSTRACT_OPERATORS_(Half2, 2, b, NAMED(__float2, 2_rn)(1))
#endif

#undef GPUABSTRACT_OPERATORS_
#undef GPUABSTRACT_COMPARE_
#undef GPUABSTRACT_STEP_
#undef GPUABSTRACT_ARITHMETIC_
