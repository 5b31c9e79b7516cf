// Syntax that the edits for g++ must get right, or leave alone.
#include <cstdint>
#include <cuda_fp16.h>

struct Pair {
    int a, b;
    __device__ Pair(int a, int b = 0) : a(a), b(b) {}
};
typedef Pair pair_t;

template <class T> struct Traits { using Type = T; };
template <class T> __device__ void store(T* out, float x) { out[0] = x; }
template <class T> __device__ T made(float x) { return T(x); }
template <class T> __device__ T nested(float x) { return (typename Traits<T>::Type)x; }
#define TEN(x) x x x x x x x x x x

extern "C" __global__ void saturate(float x, int* out) {
    __half half;
    float real;
    store(&half, x), store(&real, x), store(out++, x);
    *out++ = made<int>(x) - int(made<float>(0.5f));
    *out++ = nested<int>(x);
    *out++ = (std::int32_t)real;
    *out++ = (int)(float)half;
    *out++ = ~(int)-x + 0 * sizeof(int) * (x < 0);
    *out++ = pair_t(1, (const int)x).b;
    *out++ = decltype(+*out)(x);
    *out++ = [=]() -> int { return "é"[0] ? x : 0; }();
    int (*no_cast)(int) = nullptr, pair[] = {0, x};
    *out++ = no_cast ? 0 : pair[1];
    int far = 0;
    TEN(TEN(far += 0 * threadIdx.x * threadIdx.y * threadIdx.z * blockIdx.x;)) far = x;
    *out++ = far;
    volatile int scaled = 2;
    scaled *= x;
    *out++ = scaled;
}

struct Digits {
    int value;
    __device__ Digits& operator<<(int digit) { return value = value * 10 + digit, *this; }
};

extern "C" __global__ void shift(int n, int* out) {
    Traits<Traits<int>>::Type::Type low = -5;
    constexpr int two = 2;
    int sized[1 << two];
    *out++ = (1u << n) - 1;
    *out++ = 0xffffffff >> n;
    *out++ = low >> n;
    *out++ = 0 < n && 5 >> n < 1;
    *out++ = 5ll << 32 + n;
    *out++ = (low <<= n) + sizeof sized;
    Digits digits = {1};
    digits << two << two;
    *out++ = digits.value;
    *out++ = made<Traits<int>::Type>(64.f) >> two >> two;
}
