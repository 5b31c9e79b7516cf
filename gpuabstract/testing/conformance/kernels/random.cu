// needs: float64
#include <curand_kernel.h>
#include <hiprand/hiprand_kernel.h>

typedef unsigned long long Count;
typedef curandStatePhilox4_32_10_t Philox;
static_assert(sizeof(curandState) == 48 && sizeof(Philox) == 64 && sizeof(curandStateMRG32k3a_t) == 48);

// One copy, since NVIDIA's takes seconds to compile.
template <class State> __device__ __noinline__ State started(Count seed, Count sequence, Count offset) {
    State state;
    hiprand_init(seed, sequence, offset, &state);
    return state;
}

// Each start is a seed, a sequence and an offset.
template <class State> __device__ void integers(const Count* starts, unsigned* out) {
    const Count* start = starts + 3 * threadIdx.x;
    out += 15 * threadIdx.x;
    State state = started<State>(start[0], start[1], start[2]);
#pragma unroll 1
    for (int round = 0; round < 3; ++round) {
        if (round == 1) skipahead(start[0], &state);
        if (round == 2) skipahead_sequence(start[2], &state);
        for (int i = 0; i < 5; ++i) *out++ = hiprand(&state);
    }
}

struct Writer {
    double* next;

    __device__ void operator()(double x) { *next++ = x; }
    template <class Two> __device__ void two(Two v) { *next++ = v.x, *next++ = v.y; }
    template <class Four> __device__ void four(Four v) { two(v), *next++ = v.z, *next++ = v.w; }
};

template <class State> __device__ void reals(double* out) {
    State state = started<State>(7, 0, 0);
    Writer write{out};
    write(curand_uniform(&state));
    write(curand_uniform_double(&state));
    for (int i = 0; i < 3; ++i) write(curand_normal(&state));
    for (int i = 0; i < 2; ++i) write(curand_log_normal(&state, 1, 0.5));
    write.two(curand_normal2(&state));
    write.two(curand_log_normal2(&state, 1, 0.5));
    for (int i = 0; i < 3; ++i) write(curand_normal_double(&state));
    for (int i = 0; i < 2; ++i) write(curand_log_normal_double(&state, 1, 0.5));
    write.two(curand_normal2_double(&state));
    write.two(curand_log_normal2_double(&state, 1, 0.5));
}

#define KERNELS(name, State)                                                                                 \
    extern "C" __global__ void integers_##name(const Count* starts, unsigned* out) {                         \
        integers<State>(starts, out);                                                                        \
    }                                                                                                        \
    extern "C" __global__ void reals_##name(double* out) { reals<State>(out); }
KERNELS(xorwow, hiprandState)
KERNELS(philox, Philox)
KERNELS(mrg32k3a, curandStateMRG32k3a)

extern "C" __global__ void fours(Count offset, double* out) {
    Philox state;
    curand_init(7, 0, offset, &state);
    Writer write{out};
    write.four(curand4(&state));
    write.four(curand_uniform4(&state));
    write.two(curand_uniform2_double(&state));
    write.four(curand_uniform4_double(&state));
    write.four(curand_normal4(&state));
    write.four(curand_log_normal4(&state, 1, 0.5));
    write.four(curand_normal4_double(&state));
    write.four(curand_log_normal4_double(&state, 1, 0.5));
}

extern "C" __global__ void poisson(double mean, unsigned* out) {
    const unsigned seed = blockIdx.x * blockDim.x + threadIdx.x;
    curandState_t xorwow = started<curandState_t>(seed, 0, 0);
    Philox philox = started<Philox>(seed, 0, 0);
    out += 8 * seed;
#pragma unroll 1
    for (int i = 0; i < 4; ++i) out[i] = curand_poisson(&xorwow, mean);
    *(uint4*)(out + 4) = curand_poisson4(&philox, mean);
}
