// HIP's warp functions, which have no mask and serve the lanes that are running together.
//
// Code that calls them is often written for 64 lanes. compiler/wavefronts.py says how far the source can be
// trusted with the width that it gets.
#pragma once

#ifndef GPUABSTRACT_TRUST_
#define GPUABSTRACT_TRUST_ 0
#endif
#ifndef __AMDGCN_WAVEFRONT_SIZE
#define __AMDGCN_WAVEFRONT_SIZE GPUABSTRACT_WARP_SIZE
#define __AMDGCN_WAVEFRONT_SIZE__ GPUABSTRACT_WARP_SIZE
#endif

#if defined(__NVCC__) || defined(__CUDACC_RTC__)
// NVIDIA declares these names, for functions that its newer chips do not have.
#define __shfl gpuabstract_shfl
#define __shfl_up gpuabstract_shfl_up
#define __shfl_down gpuabstract_shfl_down
#define __shfl_xor gpuabstract_shfl_xor
#define __ballot gpuabstract_ballot
#define __any(...) gpuabstract_any(__VA_ARGS__)
#define __all(...) gpuabstract_all(__VA_ARGS__)
#define GPUABSTRACT_TOGETHER_(line_) __activemask()
#else
#define GPUABSTRACT_TOGETHER_(line_) __activemask(line_)
#endif

namespace gpuabstract {

enum Trust_ { says_64_, says_nothing_, uses_warp_size_, was_given_width_ };

struct Caller_ {
    unsigned line_;
    GPUABSTRACT_DEVICE_ explicit Caller_(unsigned number_) : line_(number_) {}
};

template <int trust_, Trust_ needed_> GPUABSTRACT_DEVICE_ void require_() {
    static_assert(trust_ >= needed_,
                  "this source calls HIP's warp functions and may be written for 64 lanes: "
                  "compile it with warp_size=64 or warp_size=32");
}

template <int trust_> GPUABSTRACT_DEVICE_ unsigned long long hip_ballot_(int predicate_, Caller_ caller_) {
    gpuabstract::require_<trust_, uses_warp_size_>();
#ifdef GPUABSTRACT_WAVEFRONT_
    catch_up();
    return warp_ballot(predicate_);
#else
    return __ballot_sync(GPUABSTRACT_TOGETHER_(caller_.line_), predicate_);
#endif
}

// The mask for a shuffle that reaches as far as `lanes_`.
template <int trust_> GPUABSTRACT_DEVICE_ unsigned shuffling_lanes_(int lanes_, Caller_ caller_) {
    if (trust_ != was_given_width_ && lanes_ > GPUABSTRACT_WARP_SIZE) {
        printf("line %u: this shuffle needs more than 32 lanes: compile with warp_size=64\n", caller_.line_);
        __trap();
    }
#ifdef GPUABSTRACT_WAVEFRONT_
    catch_up();
    return 0;  // there is nobody else to wait for
#else
    return GPUABSTRACT_TOGETHER_(caller_.line_);
#endif
}

}  // namespace gpuabstract

#define GPUABSTRACT_CALLER_ gpuabstract::Caller_ caller_ = gpuabstract::Caller_(__builtin_LINE())

// With a width, a shuffle means the same in any warp that is wide enough.
#define GPUABSTRACT_SHUFFLE_(name_, masked_, is_distance_)                                                \
    template <class T_, int trust_ = GPUABSTRACT_TRUST_>                                                  \
    GPUABSTRACT_DEVICE_ auto name_(T_ value_, int n_, int width_, GPUABSTRACT_CALLER_)                    \
        -> decltype(masked_(0u, value_, 0, 0)) {                                                          \
        gpuabstract::require_<trust_, gpuabstract::says_nothing_>();                                      \
        const int lanes_ = is_distance_ && n_ >= width_ && width_ == GPUABSTRACT_WARP_SIZE ? 64 : width_; \
        const auto theirs_ =                                                                              \
            masked_(gpuabstract::shuffling_lanes_<trust_>(lanes_, caller_), value_, n_, width_);          \
        return is_distance_ && unsigned(n_) >= GPUABSTRACT_WARP_SIZE ? value_ : theirs_;                  \
    }                                                                                                     \
    template <class T_, int trust_ = GPUABSTRACT_TRUST_>                                                  \
    GPUABSTRACT_DEVICE_ auto name_(T_ value_, int n_, GPUABSTRACT_CALLER_)                                \
        -> decltype(masked_(0u, value_, 0, 0)) {                                                          \
        gpuabstract::require_<trust_, gpuabstract::uses_warp_size_>();                                    \
        return name_(value_, n_, GPUABSTRACT_WARP_SIZE, caller_);                                         \
    }
GPUABSTRACT_SHUFFLE_(__shfl, __shfl_sync, false)
GPUABSTRACT_SHUFFLE_(__shfl_up, __shfl_up_sync, true)
GPUABSTRACT_SHUFFLE_(__shfl_down, __shfl_down_sync, true)
GPUABSTRACT_SHUFFLE_(__shfl_xor, __shfl_xor_sync, true)
#undef GPUABSTRACT_SHUFFLE_

template <int trust_ = GPUABSTRACT_TRUST_>
GPUABSTRACT_DEVICE_ unsigned long long __ballot(int predicate_, GPUABSTRACT_CALLER_) {
    return gpuabstract::hip_ballot_<trust_>(predicate_, caller_);
}
template <int trust_ = GPUABSTRACT_TRUST_>
GPUABSTRACT_DEVICE_ int __any(int predicate_, GPUABSTRACT_CALLER_) {
    return gpuabstract::hip_ballot_<trust_>(predicate_, caller_) != 0;
}
template <int trust_ = GPUABSTRACT_TRUST_>
GPUABSTRACT_DEVICE_ int __all(int predicate_, GPUABSTRACT_CALLER_) {
    return gpuabstract::hip_ballot_<trust_>(!predicate_, caller_) == 0;
}

template <int trust_ = GPUABSTRACT_TRUST_> GPUABSTRACT_DEVICE_ unsigned __lane_id() {
    gpuabstract::require_<trust_, gpuabstract::uses_warp_size_>();
    return (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) % GPUABSTRACT_WARP_SIZE;
}

#undef GPUABSTRACT_CALLER_
#undef GPUABSTRACT_TOGETHER_
