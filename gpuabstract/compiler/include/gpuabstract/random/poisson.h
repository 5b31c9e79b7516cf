// Poisson draws, by the method that NVIDIA has for each range of means.
#pragma once

#include "distributions.h"

namespace gpuabstract {

constexpr int small_poisson_mean = 64, large_poisson_mean = 4000;

// Knuth's: how many uniform draws can be multiplied before the product falls to exp(-mean).
template <class State> __device__ unsigned poisson_by_product(State* state, float mean) {
    unsigned count = 0;
    for (float product = ::expf(mean); (product *= ::curand_uniform(state)) > 1;) ++count;
    return count;
}

// Proposes from a squared logistic curve that is fitted to the cumulative distribution, and rejects.
template <class State> __device__ unsigned poisson_by_rejection(State* state, float mean) {
    const float slope = 1.4324803508f * ::rsqrtf(mean - 0.1240097933f) + 0.00025361074907f;
    const float shift = 0.2109673487f * ::rsqrtf(mean - 1.9738116409f) + 0.9420173408f;
    const auto curve = [=](float x) {
        const float root = 1 + ::expf(slope * (mean - x) - shift);
        return 1 / (root * root);
    };
    const float log_mean = ::logf(mean);
    while (true) {
        const float odds = ::rsqrtf(::curand_uniform(state)) - 1;
        const float count = ::floorf(mean - (shift + ::logf(odds)) / slope);
        const float bound = 1.3f * (curve(count + 1) - curve(count));
        const float height = ::curand_uniform(state) * bound;
        const float log_chance = __builtin_fmaf(count, log_mean, -mean) - float(::lgamma(count + 1.0));
        if (bound >= 1e-20f && height < ::expf(log_chance)) return unsigned(count);
    }
}

GPUABSTRACT_DEVICE_ unsigned poisson_from_normal(double normal, double mean) {
    return __double2uint_rz(::sqrt(mean) * normal + mean + 0.5);
}

}  // namespace gpuabstract

GPUABSTRACT_DRAW_ unsigned curand_poisson(State* state, double mean) {
    if (mean < gpuabstract::small_poisson_mean) return gpuabstract::poisson_by_product(state, float(mean));
    if (mean <= gpuabstract::large_poisson_mean) return gpuabstract::poisson_by_rejection(state, float(mean));
    return gpuabstract::poisson_from_normal(::curand_normal_double(state), mean);
}

template <class Generator = curandStatePhilox4_32_10*>
GPUABSTRACT_DEVICE_ uint4 curand_poisson4(curandStatePhilox4_32_10* state, double mean) {
    if (mean > gpuabstract::large_poisson_mean) {
        const double4 v = ::curand_normal4_double(state);
        const auto count = [=](double normal) { return gpuabstract::poisson_from_normal(normal, mean); };
        return {count(v.x), count(v.y), count(v.z), count(v.w)};
    }
    unsigned counts[4];
    for (unsigned& count : counts) count = ::curand_poisson(Generator(state), mean);
    return {counts[0], counts[1], counts[2], counts[3]};
}
