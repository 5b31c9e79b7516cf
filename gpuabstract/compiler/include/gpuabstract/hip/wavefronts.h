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
#define __any gpuabstract_any  // CCCL has a class of this name, whose constructor must go with it
#define __all(...) gpuabstract_all(__VA_ARGS__)
#endif

#if GPUABSTRACT_CUDA
namespace gpuabstract {
// The comment lets the backend refuse a kernel in which a lane could be missing because it spins.
GPUABSTRACT_DEVICE_ unsigned lanes_together_() {
    unsigned lanes_;
    asm volatile("activemask.b32 %0; // gpuabstract_together" : "=r"(lanes_));
    return lanes_;
}
}  // namespace gpuabstract
#define GPUABSTRACT_TOGETHER_(line_) gpuabstract::lanes_together_()
#elif !defined(GPUABSTRACT_TOGETHER_)  // a backend may know better
#define GPUABSTRACT_TOGETHER_(line_) __activemask()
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

GPUABSTRACT_DEVICE_ int own_lane_() {
    return (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) % GPUABSTRACT_WARP_SIZE;
}

enum Shuffle_ { by_index_, up_, down_, by_xor_ };

template <Shuffle_ kind_> GPUABSTRACT_DEVICE_ int source_lane_(int n_, int width_) {
    const int lane_ = own_lane_(), first_ = lane_ & -width_;
    if (kind_ == by_index_) return first_ + (n_ & (width_ - 1));
    const int other_ = kind_ == up_ ? lane_ - n_ : kind_ == down_ ? lane_ + n_ : lane_ ^ n_;
    return other_ >= (kind_ == up_ ? first_ : 0) && other_ < first_ + width_ ? other_ : lane_;
}

template <int trust_, Shuffle_ kind_, class T_>
GPUABSTRACT_DEVICE_ auto hip_shuffle_(T_ value_, int n_, int width_, Caller_ caller_) {
    const bool is_far_ = kind_ != by_index_ && n_ >= width_ && width_ == GPUABSTRACT_WARP_SIZE;
    if (trust_ != was_given_width_ && (is_far_ || width_ > GPUABSTRACT_WARP_SIZE)) {
        printf("line %u: this shuffle needs more than 32 lanes: compile with warp_size=64\n", caller_.line_);
        __trap();
    }
    const int source_ = source_lane_<kind_>(n_, width_);
#ifdef GPUABSTRACT_WAVEFRONT_
    catch_up();
    return __shfl_sync(0, value_, source_);  // there is nobody else to wait for
#else
    const unsigned lanes_ = GPUABSTRACT_TOGETHER_(caller_.line_);
    const auto theirs_ = __shfl_sync(lanes_, value_, source_);
    if (lanes_ >> source_ & 1) return theirs_;
    // AMD's GPUs read 0 from a lane that has returned. But one that is named may only have been delayed.
    if (kind_ == by_index_) {
        printf("line %u: __shfl reads a lane that is not there: use __shfl_sync\n", caller_.line_);
        __trap();
    }
    return decltype(theirs_){};
#endif
}

}  // namespace gpuabstract

#if defined(__CUDACC_RTC__) && __CUDACC_VER_MAJOR__ < 13  // it may lack the builtin, and only messages need it
#define GPUABSTRACT_CALLER_ gpuabstract::Caller_ caller_ = gpuabstract::Caller_(0)
#else
#define GPUABSTRACT_CALLER_ gpuabstract::Caller_ caller_ = gpuabstract::Caller_(__builtin_LINE())
#endif

// With a width, a shuffle means the same in any warp that is wide enough.
#define GPUABSTRACT_SHUFFLE_(name_, kind_)                                                                \
    template <class T_, int trust_ = GPUABSTRACT_TRUST_>                                                  \
    GPUABSTRACT_DEVICE_ auto name_(T_ value_, int n_, int width_, GPUABSTRACT_CALLER_) {                  \
        gpuabstract::require_<trust_, gpuabstract::says_nothing_>();                                      \
        return gpuabstract::hip_shuffle_<trust_, gpuabstract::kind_>(value_, n_, width_, caller_);        \
    }                                                                                                     \
    template <class T_, int trust_ = GPUABSTRACT_TRUST_>                                                  \
    GPUABSTRACT_DEVICE_ auto name_(T_ value_, int n_, GPUABSTRACT_CALLER_) {                              \
        gpuabstract::require_<trust_, gpuabstract::uses_warp_size_>();                                    \
        return gpuabstract::hip_shuffle_<trust_, gpuabstract::kind_>(value_, n_, warpSize, caller_);      \
    }
GPUABSTRACT_SHUFFLE_(__shfl, by_index_)
GPUABSTRACT_SHUFFLE_(__shfl_up, up_)
GPUABSTRACT_SHUFFLE_(__shfl_down, down_)
GPUABSTRACT_SHUFFLE_(__shfl_xor, by_xor_)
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
    return gpuabstract::own_lane_();
}

#undef GPUABSTRACT_CALLER_
#undef GPUABSTRACT_TOGETHER_
