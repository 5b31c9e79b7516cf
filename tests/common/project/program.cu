// A program as its author keeps it. test_whole_files.py runs its kernels.
#include <cuda.h>
#include <cuda_profiler_api.h>
#include <stdio.h>
#include <stdlib.h>

#include <chrono>
#include <iostream>
#include <limits>
#include <map>

#include "shapes.cuh"

using namespace std;
using namespace std::chrono;
using std::cout;

constexpr int UNROLL = 2;

// Each would end the process if host code ran.
static int never = (abort(), 1);
struct Guard {
    Guard() { abort(); }
} guard;

const std::string name = "spelled like a kernel's local variable";
static const int BIAS = 100;
enum class Mode { add, subtract };
__constant__ int weights[2] = {3, 5};
__device__ int only_for_the_host = 42;
template <class T> __device__ T taps[3] = {1, 2, 3};

constexpr int square(int x) { return x * x; }
static_assert(square(3) == 9 && sizeof(Packed) == 5);

__host__ __device__ int side_of_pass() {
#ifdef __CUDA_ARCH__
    return 1;
#else
    return int(std::map<int, int>().size());
#endif
}

static __global__ void hidden(int* out) {
    int name = BIAS;
#pragma unroll UNROLL
    for (int i = 0; i < 2; ++i) name += square(weights[i]);
    assert(name > 0);
    *out = name + side_of_pass() + taps<int>[out[0] + 2];
}

namespace outer { namespace inner {
__global__ void nested(int* out) { *out = numeric_limits<short>::max(); }
} }

namespace {
__global__ void anonymous(int* out) { *out = CUDA_VERSION >= 12000; }
}

extern "C" {
__global__ void sizes(int* out) {
    out[0] = sizeof(Packed), out[1] = sizeof(Square), out[2] = sizeof(Settings);
}
}

__global__ void perimeter(const Square* square, int* out) { *out = square->perimeter(); }

#define STAMP(word, value) \
    __global__ void stamp_##word(int* out) { *out = value; } \
    void launch_##word(int* out) { stamp_##word<<<1, 1>>>(out); }
STAMP(one, 1)
STAMP(two, 2)

template <class T, unsigned step, Mode mode = Mode::add> __global__ void shift(T* out) {
    *out += mode == Mode::add ? T(step) : -T(step);
}
template <class T> __global__ void fill(T* out) { *out = 7; }
template <class T> __global__ void fill(T* out, T value) { *out = value; }
template <class Function> __global__ void apply(Function function, int* out) { *out = function(*out); }

template <int (*function)(int)> __global__ void through(int& value) { value = function(value); }
__device__ int plus_three(int x) { return x + 3; }

struct Increment {
    __device__ int operator()(int x) const { return x + 1; }
};

template <class T> struct Runner {
    void run(T* out) { shift<T, 2><<<1, 1>>>(out); }
};
template <class T> void launch_fill(std::vector<T*> outs) { fill<<<dim3(1), 1, 0, cudaStreamPerThread>>>(outs[0]); }
template void launch_fill<long long>(std::vector<long long*>);
template __global__ void fill<unsigned char>(unsigned char*);

int main() {
    int* out;
    if (cudaMalloc(&out, 4) != cudaSuccess) return never;
    const auto start = steady_clock::now();
    hidden<<<1, 1>>>(out);
    anonymous<<<1, 1>>>(out);
    Runner<int>().run(out);
    shift<int, 3, Mode::subtract><<<1, 1>>>(out);
    fill<<<1, 1>>>(out);
    fill<<<1, 1>>>(out, 9);
    apply<<<1, 1>>>(Increment(), out);
    apply<<<1, 1>>>([] __device__(int x) { return x; }, out);
    through<plus_three><<<1, 1>>>(*out);
    cout << Square(name) << duration_cast<seconds>(steady_clock::now() - start).count() << endl;
}
