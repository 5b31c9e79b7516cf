// What <cmath> has and NVRTC lacks, so it reads this too. Templates give way to a user's own functions.
#pragma once

#include "../environment.h"

namespace gpuabstract {

GPUABSTRACT_DEVICE_ bool is_tiny_(float x_) { return ::fabsf(x_) < 0x1p-126f; }
template <class T_> GPUABSTRACT_DEVICE_ bool is_tiny_(T_ x_) { return ::fabs(double(x_)) < 0x1p-1022; }

}  // namespace gpuabstract

// The results are those of FP_NAN and its siblings.
template <class T_> GPUABSTRACT_DEVICE_ int fpclassify(T_ x_) {
    if (x_ != x_) return 0;
    if (x_ == 0) return 2;
    return x_ * 0 != 0 ? 1 : gpuabstract::is_tiny_(x_) ? 3 : 4;
}

template <class T_> GPUABSTRACT_DEVICE_ bool isnormal(T_ x_) { return ::fpclassify(x_) == 4; }

#define GPUABSTRACT_COMPARE_(name_, value_) \
    template <class A_, class B_> GPUABSTRACT_DEVICE_ bool name_(A_ a_, B_ b_) { return value_; }
GPUABSTRACT_COMPARE_(isgreater, a_ > b_)
GPUABSTRACT_COMPARE_(isgreaterequal, a_ >= b_)
GPUABSTRACT_COMPARE_(isless, a_ < b_)
GPUABSTRACT_COMPARE_(islessequal, a_ <= b_)
GPUABSTRACT_COMPARE_(islessgreater, a_ < b_ || a_ > b_)
GPUABSTRACT_COMPARE_(isunordered, a_ != a_ || b_ != b_)
#undef GPUABSTRACT_COMPARE_
