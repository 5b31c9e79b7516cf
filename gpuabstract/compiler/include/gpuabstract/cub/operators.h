// The functors that CUB 2 had, and that most files still name. NVRTC reads this too.
// A program that defines its own in namespace cub hides these.
#pragma once

namespace cub {
namespace second_release_ {

struct Sum {
    template <class A_, class B_> GPUABSTRACT_INLINE_ auto operator()(A_&& a_, B_&& b_) const {
        return a_ + b_;
    }
};
struct Max {
    template <class A_, class B_> GPUABSTRACT_INLINE_ auto operator()(A_&& a_, B_&& b_) const {
        return b_ > a_ ? b_ : a_;
    }
};
struct Min {
    template <class A_, class B_> GPUABSTRACT_INLINE_ auto operator()(A_&& a_, B_&& b_) const {
        return b_ < a_ ? b_ : a_;
    }
};
struct Equality {
    template <class A_, class B_> GPUABSTRACT_INLINE_ bool operator()(A_&& a_, B_&& b_) const {
        return a_ == b_;
    }
};
struct Inequality {
    template <class A_, class B_> GPUABSTRACT_INLINE_ bool operator()(A_&& a_, B_&& b_) const {
        return a_ != b_;
    }
};

}  // namespace second_release_

using namespace second_release_;

}  // namespace cub
