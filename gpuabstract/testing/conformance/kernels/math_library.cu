#include <cmath>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <math_constants.h>

template <class T> __device__ void move(const unsigned char* in, unsigned char* out) {
    auto from = [=](int i) { return (const T*)(in + 16 * i); };
    auto to = [=](int i) { return (T*)(out + 16 * i); };
    __stwb(to(0), __ldg(from(0)));
    __stcg(to(1), __ldca(from(1)));
    __stcs(to(2), __ldcg(from(2)));
    __stwt(to(3), __ldcs(from(3)));
    *to(4) = __ldlu(from(4));
    *to(5) = __ldcv(from(5));
}

extern "C" __global__ void move_with_hints(const unsigned char* in, unsigned char* out) {
    move<char>(in, out);
    move<__nv_bfloat16>(in + 96, out + 96);
    move<__half2>(in + 2 * 96, out + 2 * 96);
    move<uchar4>(in + 3 * 96, out + 3 * 96);
    move<long long>(in + 4 * 96, out + 4 * 96);
    move<float4>(in + 5 * 96, out + 5 * 96);
    move<ulonglong2>(in + 6 * 96, out + 6 * 96);
}

template <class A, class B> constexpr bool same = false;
template <class A> constexpr bool same<A, A> = true;
#define GIVES(Type, ...) static_assert(same<Type, decltype(__VA_ARGS__)>, #__VA_ARGS__)

struct Wrapped {
    __device__ operator float() const;
};

GIVES(float, sin(1.f));
GIVES(float, sqrt(Wrapped()));
GIVES(float, pow(1.f, 2));
GIVES(float, std::sqrtf(2));
GIVES(float, std::hypot(1.f, 2.f, 3.f));
GIVES(float, erfinv(1.f) + rcbrt(1.f) + jn(2, 1.f) + cyl_bessel_i0(1.f));
GIVES(double, sqrt(2));
GIVES(double, std::floor(2ul));
GIVES(double, pow(2, 3));
GIVES(double, pow(2, 3.f));
GIVES(double, pow(2.f, 0.5));
GIVES(double, fmax(1.f, 0));
GIVES(double, fma(1.f, 2.f, 3.0));
GIVES(double, ldexp(1, 3));
GIVES(double, rhypot(1.f, 2.f));
GIVES(double, min(1.f, 2.0));
GIVES(bool, std::isnan(1));
GIVES(int, abs(short(1)));
GIVES(long, std::abs(1l));
GIVES(long, lround(1));
GIVES(unsigned, max(1, 2u));

// What programs commonly declare for themselves.
__device__ float3 min(float3 a, float3 b) { return {min(a.x, b.x), min(a.y, b.y), min(a.z, b.z)}; }
__device__ float3 fabs(float3 a) { return {fabs(a.x), fabs(a.y), fabs(a.z)}; }
__device__ float lerp(float a, float b, float t) { return a + t * (b - a); }
__device__ float clamp(float x, float low, float high) { return fmaxf(low, fminf(x, high)); }
__device__ float saturate(float x) { return clamp(x, 0, 1); }
__device__ float norm(float2 v) { return hypotf(v.x, v.y); }
template <class T> __device__ T floor(T x) { return x + 104; }
template <class T> __device__ T max(T a, T b, T c) { return max(max(a, b), c); }
template <class T> __device__ T min(T a, T b) { return b < a ? b : a; }
template <class T> __device__ T abs(T x) { return x < T(0) ? -x : x; }

extern "C" __global__ void use_overloads(float x, int n, float* out) {
    float parts[] = {x, 4, 12};
    out[0] = pow(x, n);
    out[1] = min(fabs(make_float3(n, 0, 0)), make_float3(x, x, x)).x;
    out[2] = lerp(2, x, saturate(0.5f));
    out[3] = floor(n);
    out[4] = norm(make_float2(x, 4));
    out[5] = max(abs(n), 1, 2) + min(short(5), short(6));
    out[6] = normf(3, parts);
    out[7] = fminf(CUDART_PI_F, CUDART_NAN_F) + 1 / CUDART_INF_F;
}
