// CUDA's math library, over the C library's. The declarations agree with <cmath>, which a kernel may
// still include. Overloads are templates for the same reason: they give way to those of <cmath>.
#pragma once

namespace gpuabstract {

template <class T, class Result = T> struct IfFloat {};
template <class Result> struct IfFloat<float, Result> { using Type = Result; };
template <class T, class Result = T> using Float = typename IfFloat<T, Result>::Type;

}  // namespace gpuabstract

#define GPUABSTRACT_MATH_TO_(Double, Single, name)                                   \
    extern "C" __device__ Double name(double) noexcept;                                         \
    extern "C" __device__ Single name##f(float) noexcept;                                       \
    template <class T> __device__ gpuabstract::Float<T, Single> name(T x) { return name##f(x); }
#define GPUABSTRACT_MATH_1_(name) GPUABSTRACT_MATH_TO_(double, float, name)
#define GPUABSTRACT_MATH_2_(name)                                                    \
    extern "C" __device__ double name(double, double) noexcept;                                 \
    extern "C" __device__ float name##f(float, float) noexcept;                                 \
    template <class T> __device__ gpuabstract::Float<T> name(T x, T y) { return name##f(x, y); }
#define GPUABSTRACT_MATH_WITH_(name, Double, Single)                                 \
    extern "C" __device__ double name(double, Double) noexcept;                                 \
    extern "C" __device__ float name##f(float, Single) noexcept;                                \
    template <class T> __device__ gpuabstract::Float<T> name(T x, Single y) { return name##f(x, y); }

GPUABSTRACT_MATH_1_(sin) GPUABSTRACT_MATH_1_(cos) GPUABSTRACT_MATH_1_(tan)
GPUABSTRACT_MATH_1_(asin) GPUABSTRACT_MATH_1_(acos) GPUABSTRACT_MATH_1_(atan)
GPUABSTRACT_MATH_1_(sinh) GPUABSTRACT_MATH_1_(cosh) GPUABSTRACT_MATH_1_(tanh)
GPUABSTRACT_MATH_1_(asinh) GPUABSTRACT_MATH_1_(acosh) GPUABSTRACT_MATH_1_(atanh)
GPUABSTRACT_MATH_1_(exp) GPUABSTRACT_MATH_1_(exp2) GPUABSTRACT_MATH_1_(exp10) GPUABSTRACT_MATH_1_(expm1)
GPUABSTRACT_MATH_1_(log) GPUABSTRACT_MATH_1_(log2) GPUABSTRACT_MATH_1_(log10) GPUABSTRACT_MATH_1_(log1p)
GPUABSTRACT_MATH_1_(logb) GPUABSTRACT_MATH_1_(sqrt) GPUABSTRACT_MATH_1_(cbrt) GPUABSTRACT_MATH_1_(fabs)
GPUABSTRACT_MATH_1_(erf) GPUABSTRACT_MATH_1_(erfc) GPUABSTRACT_MATH_1_(lgamma) GPUABSTRACT_MATH_1_(tgamma)
GPUABSTRACT_MATH_1_(ceil) GPUABSTRACT_MATH_1_(floor) GPUABSTRACT_MATH_1_(trunc) GPUABSTRACT_MATH_1_(round)
GPUABSTRACT_MATH_1_(rint) GPUABSTRACT_MATH_1_(nearbyint)
GPUABSTRACT_MATH_1_(j0) GPUABSTRACT_MATH_1_(j1) GPUABSTRACT_MATH_1_(y0) GPUABSTRACT_MATH_1_(y1)
GPUABSTRACT_MATH_TO_(int, int, ilogb)
GPUABSTRACT_MATH_TO_(long, long, lrint) GPUABSTRACT_MATH_TO_(long long, long long, llrint)
GPUABSTRACT_MATH_TO_(long, long, lround) GPUABSTRACT_MATH_TO_(long long, long long, llround)
GPUABSTRACT_MATH_2_(pow) GPUABSTRACT_MATH_2_(atan2) GPUABSTRACT_MATH_2_(hypot) GPUABSTRACT_MATH_2_(fdim)
GPUABSTRACT_MATH_2_(fmod) GPUABSTRACT_MATH_2_(remainder) GPUABSTRACT_MATH_2_(copysign)
GPUABSTRACT_MATH_2_(nextafter) GPUABSTRACT_MATH_2_(fmin) GPUABSTRACT_MATH_2_(fmax)
GPUABSTRACT_MATH_WITH_(ldexp, int, int) GPUABSTRACT_MATH_WITH_(scalbn, int, int)
GPUABSTRACT_MATH_WITH_(frexp, int*, int*) GPUABSTRACT_MATH_WITH_(modf, double*, float*)

extern "C" {
__device__ double fma(double, double, double) noexcept;
__device__ float fmaf(float, float, float) noexcept;
__device__ double remquo(double, double, int*) noexcept;
__device__ float remquof(float, float, int*) noexcept;
__device__ void sincos(double, double*, double*) noexcept;
__device__ void sincosf(float, float*, float*) noexcept;
__device__ double nan(const char*) noexcept;
__device__ float nanf(const char*) noexcept;
__device__ int abs(int) noexcept;
__device__ long labs(long) noexcept;
__device__ long long llabs(long long) noexcept;
}

template <class T> __device__ gpuabstract::Float<T> fma(T x, T y, T z) { return fmaf(x, y, z); }
template <class T> __device__ gpuabstract::Float<T, void> sincos(T x, T* sine, T* cosine) { sincosf(x, sine, cosine); }
template <class T, class = decltype(T(1) + 1)> __device__ auto abs(T x) -> decltype(+x) { return x <= 0 ? 0 - x : x; }

// By reference, since <cmath> has templates of its own for integers.
template <class T> __device__ bool isnan(const T& x) { return __builtin_isnan(x); }
template <class T> __device__ bool isinf(const T& x) { return __builtin_isinf(x); }
template <class T> __device__ bool isfinite(const T& x) { return __builtin_isfinite(x); }
template <class T> __device__ bool signbit(const T& x) { return __builtin_signbit(x); }

// What the C library lacks. Newer ones declare some of these, hence the C linkage.

#define GPUABSTRACT_MATH_DEFINE_(name, result)                             \
    extern "C" __device__ inline double name(double x) noexcept { return result; }    \
    extern "C" __device__ inline float name##f(float x) noexcept { return result; }   \
    template <class T> __device__ gpuabstract::Float<T> name(T x) { return name##f(x); }

namespace gpuabstract {

constexpr double pi = 3.14159265358979323846;

// Reduces the argument exactly, so that whole numbers give 0.
__device__ inline double sine_of_half_turns(double x) {
    double reduced = remainder(x, 2.0);
    if (fabs(reduced) > 0.5) reduced = copysign(1.0, reduced) - reduced;
    return sin(pi * reduced);
}

// Newton's method on log(erfc), which is concave, so it converges from the right for any y in (0, 1].
__device__ inline double inverse_erfc(double y) {
    if (y > 1) return -inverse_erfc(2 - y);
    double x = sqrt(-log(y));
    for (int step = 0; step < 8 && y > 0; ++step) {
        double value = erfc(x);
        if (value > 0) x += log(value / y) * exp(log(value) + x * x) * sqrt(pi) / 2;
    }
    return x;
}

__device__ inline double inverse_erf(double y) {
    double x = copysign(inverse_erfc(1 - fabs(y)), y);
    // Near 0, `1 - y` has lost digits that one more step brings back.
    return fabs(y) < 0.5 ? x - (erf(x) - y) * exp(x * x) * sqrt(pi) / 2 : x;
}

}  // namespace gpuabstract

GPUABSTRACT_MATH_DEFINE_(rsqrt, 1 / sqrt(x))
GPUABSTRACT_MATH_DEFINE_(rcbrt, 1 / cbrt(x))
GPUABSTRACT_MATH_DEFINE_(sinpi, gpuabstract::sine_of_half_turns(x))
GPUABSTRACT_MATH_DEFINE_(cospi, gpuabstract::sine_of_half_turns(0.5 - fabs(remainder(double(x), 2.0))))
GPUABSTRACT_MATH_DEFINE_(erfinv, gpuabstract::inverse_erf(x))
GPUABSTRACT_MATH_DEFINE_(erfcinv, gpuabstract::inverse_erfc(x))
GPUABSTRACT_MATH_DEFINE_(normcdf, erfc(-x / sqrt(2.0)) / 2)
GPUABSTRACT_MATH_DEFINE_(normcdfinv, -sqrt(2.0) * gpuabstract::inverse_erfc(2.0 * x))

template <class T> __device__ void sincospi(T x, T* sine, T* cosine) {
    *sine = sinpi(x);
    *cosine = cospi(x);
}
__device__ inline void sincospif(float x, float* sine, float* cosine) { sincospi(x, sine, cosine); }
__device__ inline double rhypot(double x, double y) { return 1 / hypot(x, y); }
__device__ inline float rhypotf(float x, float y) { return 1 / hypotf(x, y); }
__device__ inline double norm3d(double x, double y, double z) { return hypot(hypot(x, y), z); }
__device__ inline float norm3df(float x, float y, float z) { return norm3d(x, y, z); }
__device__ inline double rnorm3d(double x, double y, double z) { return 1 / norm3d(x, y, z); }
__device__ inline float rnorm3df(float x, float y, float z) { return rnorm3d(x, y, z); }

#undef GPUABSTRACT_MATH_TO_
#undef GPUABSTRACT_MATH_1_
#undef GPUABSTRACT_MATH_2_
#undef GPUABSTRACT_MATH_WITH_
#undef GPUABSTRACT_MATH_DEFINE_

// The fast intrinsics. Macros, because glibc declares these names without defining them.
#define __sinf sinf
#define __cosf cosf
#define __tanf tanf
#define __sincosf sincosf
#define __expf expf
#define __exp10f exp10f
#define __logf logf
#define __log2f log2f
#define __log10f log10f
#define __powf powf
