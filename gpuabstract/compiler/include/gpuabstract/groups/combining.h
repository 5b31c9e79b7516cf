// What reductions and scans of groups share. Values are combined in NVIDIA's order, so that they round alike.
#pragma once

#include <cooperative_groups.h>

#include <cuda/std/functional>

namespace cooperative_groups {

#define GPUABSTRACT_FUNCTOR_(name, result)                                  \
    template <class T> struct name {                                        \
        GPUABSTRACT_DEVICE_ T operator()(T a, T b) const { return result; } \
    };
GPUABSTRACT_FUNCTOR_(plus, a + b)
GPUABSTRACT_FUNCTOR_(less, b < a ? b : a)
GPUABSTRACT_FUNCTOR_(greater, a < b ? b : a)
GPUABSTRACT_FUNCTOR_(bit_and, a& b)
GPUABSTRACT_FUNCTOR_(bit_or, a | b)
GPUABSTRACT_FUNCTOR_(bit_xor, a ^ b)
#undef GPUABSTRACT_FUNCTOR_

}  // namespace cooperative_groups

namespace gpuabstract::groups {

template <class T> __device__ T plain(T);

template <class T, class Combine> GPUABSTRACT_DEVICE_ void check_operator(T& value, Combine& combine) {
    static_assert(__is_same(decltype(groups::plain(combine(value, value))), T),
                  "the operator must return the type of the value");
}

template <unsigned Size> GPUABSTRACT_DEVICE_ cooperative_groups::details::warp_tile<Size> lanes_of() {
    return {0, 0, 1};
}

// The steps are as many for every group of a warp, which keeps its lanes together.
template <unsigned most, class Group, class T, class Combine>
GPUABSTRACT_ROUTINE_ T scan_lanes(const Group& group, T value, Combine& combine) {
    for (unsigned delta = 1; delta < most; delta *= 2) {
        T earlier = group.shfl_up(value, delta);
        if (delta <= group.thread_rank()) value = combine(value, earlier);
    }
    return value;
}

// Returns what the atomic held.
template <class Target, class T, class Combine>
GPUABSTRACT_DEVICE_ T update(Target& target, T value, Combine& combine) {
    static_assert(__is_same(decltype(target.load()), T), "the atomic must hold the type of the value");
    T old = target.load(cuda::std::memory_order_relaxed);
    while (!target.compare_exchange_weak(old, combine(old, value), cuda::std::memory_order_relaxed)) {
    }
    return old;
}

}  // namespace gpuabstract::groups
