// A kernel's parameter that takes any array of N dimensions, strided or not.
#pragma once

#include <gpuabstract/begin.h>

// No always_inline, and nothing from a prelude: nvcc and the host code of whole files read this too.
#ifdef __CUDACC__
#define GPUABSTRACT_VIEW_ __host__ __device__
#else
#define GPUABSTRACT_VIEW_
#endif

namespace gpuabstract {

#if GPUABSTRACT_HOST_CHECKED
GPUABSTRACT_VIEW_ void refuse_view_index(const volatile void*, int, long long, long long);
#endif

template <class T_, int rank_> struct View {
    static_assert(rank_ > 0, "a View has at least one dimension: take a pointer for a single item");

    T_* data_;  // the item whose indices are all 0
    long long shape_[rank_];
    long long strides_[rank_];  // in bytes

    template <class... Indices_> GPUABSTRACT_VIEW_ T_& operator()(Indices_... indices_) const {
        static_assert(sizeof...(indices_) == rank_, "a View takes one index for each of its dimensions");
        return *(T_*)((const volatile char*)data_ + offset_<0>(indices_...));
    }

    GPUABSTRACT_VIEW_ T_* data() const { return data_; }
    GPUABSTRACT_VIEW_ long long shape(int axis_) const { return shape_[axis_]; }
    GPUABSTRACT_VIEW_ long long stride(int axis_) const { return strides_[axis_]; }  // in bytes

    GPUABSTRACT_VIEW_ long long size() const {
        long long items_ = 1;
        for (int axis_ = 0; axis_ < rank_; ++axis_) items_ *= shape_[axis_];
        return items_;
    }

    // A function that only reads takes a View of either kind.
    template <class Item_, class = decltype(static_cast<Item_ (*)[1]>((T_(*)[1]) nullptr))>
    GPUABSTRACT_VIEW_ operator View<Item_, rank_>() const {
        View<Item_, rank_> view_ = {data_, {}, {}};
        for (int axis_ = 0; axis_ < rank_; ++axis_) {
            view_.shape_[axis_] = shape_[axis_];
            view_.strides_[axis_] = strides_[axis_];
        }
        return view_;
    }

  private:
    template <int> GPUABSTRACT_VIEW_ long long offset_() const { return 0; }

    template <int axis_, class... Rest_>
    GPUABSTRACT_VIEW_ long long offset_(long long index_, Rest_... rest_) const {
#if GPUABSTRACT_HOST_CHECKED
        if (index_ < 0 || index_ >= shape_[axis_]) refuse_view_index(data_, axis_, index_, shape_[axis_]);
#endif
        return index_ * strides_[axis_] + offset_<axis_ + 1>(rest_...);
    }
};

}  // namespace gpuabstract

#undef GPUABSTRACT_VIEW_

#include <gpuabstract/end.h>
