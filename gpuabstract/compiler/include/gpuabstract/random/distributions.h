// Uniform, normal and log-normal draws. Each takes as many integers as NVIDIA's does, in the same order.
#pragma once

#include "mrg32k3a.h"
#include "philox.h"
#include "xorwow.h"

// Uniform draws exclude 0 and include 1.

GPUABSTRACT_DEVICE_ float _curand_uniform(unsigned bits) { return float(bits) * 0x1p-32f + 0x1p-33f; }
GPUABSTRACT_DEVICE_ double _curand_uniform_double_hq(unsigned low, unsigned high) {
    return double((unsigned long long)high << 21 ^ low) * 0x1p-53 + 0x1p-54;
}

namespace gpuabstract {

// With all the bits that the generator gives a double.
template <class State> GPUABSTRACT_DEVICE_ double fine_uniform(State* state) {
    const unsigned low = ::curand(state);
    return ::_curand_uniform_double_hq(low, ::curand(state));
}
GPUABSTRACT_DEVICE_ double fine_uniform(curandStateMRG32k3a* state) {
    return gpuabstract::mrg_next(state) * 2.3283065498378288e-10;
}

// The generator that a state is, or is derived from.
__device__ curandStateXORWOW* generator(curandStateXORWOW*);
__device__ curandStatePhilox4_32_10* generator(curandStatePhilox4_32_10*);
__device__ curandStateMRG32k3a* generator(curandStateMRG32k3a*);

}  // namespace gpuabstract

GPUABSTRACT_DEVICE_ float curand_uniform(curandStateXORWOW* state) { return _curand_uniform(curand(state)); }
GPUABSTRACT_DEVICE_ float curand_uniform(curandStatePhilox4_32_10* state) {
    return _curand_uniform(curand(state));
}
GPUABSTRACT_DEVICE_ float curand_uniform(curandStateMRG32k3a* state) {
    return float(gpuabstract::fine_uniform(state));
}
GPUABSTRACT_DEVICE_ float4 curand_uniform4(curandStatePhilox4_32_10* state) {
    const uint4 v = curand4(state);
    return {_curand_uniform(v.x), _curand_uniform(v.y), _curand_uniform(v.z), _curand_uniform(v.w)};
}

GPUABSTRACT_DEVICE_ double curand_uniform_double(curandStateXORWOW* state) {
    return gpuabstract::fine_uniform(state);
}
GPUABSTRACT_DEVICE_ double curand_uniform_double(curandStatePhilox4_32_10* state) {
    return (curand(state) + 1.0) * 0x1p-32;
}
GPUABSTRACT_DEVICE_ double curand_uniform_double(curandStateMRG32k3a* state) {
    return gpuabstract::fine_uniform(state);
}
GPUABSTRACT_DEVICE_ double2 curand_uniform2_double(curandStatePhilox4_32_10* state) {
    const uint4 v = curand4(state);
    return {_curand_uniform_double_hq(v.x, v.y), _curand_uniform_double_hq(v.z, v.w)};
}
GPUABSTRACT_DEVICE_ double4 curand_uniform4_double(curandStatePhilox4_32_10* state) {
    const double2 first = curand_uniform2_double(state), second = curand_uniform2_double(state);
    return {first.x, first.y, second.x, second.y};
}

// Normal draws, by Box and Muller's method

namespace gpuabstract {

__device__ inline float2 normal_pair(float uniform, float angle) {
    const float radius = ::sqrtf(-2 * ::logf(uniform));
    return {::sinf(angle) * radius, ::cosf(angle) * radius};
}
GPUABSTRACT_DEVICE_ float2 normal_pair(unsigned first, unsigned second) {
    const float angle = __builtin_fmaf(float(second), 6.2831855f * 0x1p-32f, 6.2831855f * 0x1p-33f);
    return gpuabstract::normal_pair(::_curand_uniform(first), angle);
}
__device__ inline double2 normal_pair(double2 uniform) {
    const double radius = ::sqrt(-2 * ::log(uniform.x));
    return {::sinpi(2 * uniform.y) * radius, ::cospi(2 * uniform.y) * radius};
}

template <class State> GPUABSTRACT_DEVICE_ float2 box_muller(State* state) {
    const unsigned first = ::curand(state);
    return gpuabstract::normal_pair(first, ::curand(state));
}
GPUABSTRACT_DEVICE_ float2 box_muller(curandStateMRG32k3a* state) {
    const float first = ::curand_uniform(state);
    return gpuabstract::normal_pair(first, ::curand_uniform(state) * 6.2831855f);
}

template <class State> GPUABSTRACT_DEVICE_ double2 box_muller_double(State* state) {
    const double first = gpuabstract::fine_uniform(state);
    return gpuabstract::normal_pair(make_double2(first, gpuabstract::fine_uniform(state)));
}
GPUABSTRACT_DEVICE_ double2 box_muller_double(curandStatePhilox4_32_10* state) {
    return gpuabstract::normal_pair(::curand_uniform2_double(state));
}

enum SpareKind { no_spare, normal_spare, log_normal_spare };

// One of the pair that `draw` makes. The other is kept for the next call, if that is of the same kind.
template <class State, class Draw> GPUABSTRACT_DEVICE_ float one_of(State* state, SpareKind kind, Draw draw) {
    const bool has_spare = state->boxmuller_flag == kind;
    state->boxmuller_flag = has_spare ? no_spare : kind;
    if (has_spare) return state->boxmuller_extra;
    const float2 pair = draw();
    state->boxmuller_extra = pair.y;
    return pair.x;
}
template <class State, class Draw>
GPUABSTRACT_DEVICE_ double one_of_double(State* state, SpareKind kind, Draw draw) {
    const bool has_spare = state->boxmuller_flag_double == kind;
    state->boxmuller_flag_double = has_spare ? no_spare : kind;
    if (has_spare) return __longlong_as_double(state->boxmuller_extra_double);
    const double2 pair = draw();
    state->boxmuller_extra_double = __double_as_longlong(pair.y);
    return pair.x;
}

}  // namespace gpuabstract

GPUABSTRACT_DEVICE_ float4 curand_normal4(curandStatePhilox4_32_10* state) {
    const uint4 v = curand4(state);
    const float2 first = gpuabstract::normal_pair(v.x, v.y), second = gpuabstract::normal_pair(v.z, v.w);
    return {first.x, first.y, second.x, second.y};
}
GPUABSTRACT_DEVICE_ double4 curand_normal4_double(curandStatePhilox4_32_10* state) {
    const double2 first = gpuabstract::box_muller_double(state);
    const double2 second = gpuabstract::box_muller_double(state);
    return {first.x, first.y, second.x, second.y};
}

// Opens a function of any generator's state.
#define GPUABSTRACT_DRAW_ \
    template <class State, class Generator = decltype(gpuabstract::generator((State*)0))> GPUABSTRACT_DEVICE_

#define GPUABSTRACT_NORMALS_(Real, suffix, exp)                                                              \
    GPUABSTRACT_DRAW_ Real##2 curand_normal2##suffix(State* state) {                                         \
        return gpuabstract::box_muller##suffix(Generator(state));                                            \
    }                                                                                                        \
    GPUABSTRACT_DRAW_ Real##2 curand_log_normal2##suffix(State* state, Real mean, Real deviation) {          \
        const Real##2 v = ::curand_normal2##suffix(state);                                                   \
        return {exp(mean + deviation * v.x), exp(mean + deviation * v.y)};                                   \
    }                                                                                                        \
    GPUABSTRACT_DRAW_ Real curand_normal##suffix(State* state) {                                             \
        const auto draw = [=] { return ::curand_normal2##suffix(state); };                                   \
        return gpuabstract::one_of##suffix(state, gpuabstract::normal_spare, draw);                          \
    }                                                                                                        \
    GPUABSTRACT_DRAW_ Real curand_log_normal##suffix(State* state, Real mean, Real deviation) {              \
        const auto draw = [=] { return ::curand_log_normal2##suffix(state, mean, deviation); };              \
        return gpuabstract::one_of##suffix(state, gpuabstract::log_normal_spare, draw);                      \
    }                                                                                                        \
    GPUABSTRACT_DEVICE_ Real##4 curand_log_normal4##suffix(curandStatePhilox4_32_10* state, Real mean,       \
                                                           Real deviation) {                                 \
        const Real##4 v = curand_normal4##suffix(state);                                                     \
        return {exp(mean + deviation * v.x), exp(mean + deviation * v.y), exp(mean + deviation * v.z),       \
                exp(mean + deviation * v.w)};                                                                \
    }
GPUABSTRACT_NORMALS_(float, , ::expf)
GPUABSTRACT_NORMALS_(double, _double, ::exp)
#undef GPUABSTRACT_NORMALS_
