// HIP's operators on vector types, item by item. They are templates, so that a program's own are preferred.
#pragma once

// CUDA 13 deprecates the widest vectors.
#ifdef __NVCC_DIAG_PRAGMA_SUPPORT__
#pragma nv_diagnostic push
#pragma nv_diag_suppress 1444
#endif

namespace gpuabstract {

template <class V_> struct Vector_ {};
template <class V_, int count_> struct OfItems_ {
    using Type_ = V_;
    using Item_ = decltype(V_::x);
    using Bool_ = bool;
    static constexpr int size_ = count_;
};

#define GPUABSTRACT_SIZES_(name_)                                     \
    template <> struct Vector_<name_##1> : OfItems_<name_##1, 1> {}; \
    template <> struct Vector_<name_##2> : OfItems_<name_##2, 2> {}; \
    template <> struct Vector_<name_##3> : OfItems_<name_##3, 3> {}; \
    template <> struct Vector_<name_##4> : OfItems_<name_##4, 4> {};
GPUABSTRACT_SIZES_(char) GPUABSTRACT_SIZES_(short) GPUABSTRACT_SIZES_(int) GPUABSTRACT_SIZES_(long)
GPUABSTRACT_SIZES_(uchar) GPUABSTRACT_SIZES_(ushort) GPUABSTRACT_SIZES_(uint) GPUABSTRACT_SIZES_(ulong)
GPUABSTRACT_SIZES_(longlong) GPUABSTRACT_SIZES_(ulonglong)
GPUABSTRACT_SIZES_(float) GPUABSTRACT_SIZES_(double)
#undef GPUABSTRACT_SIZES_
#ifdef __NVCC_DIAG_PRAGMA_SUPPORT__
#pragma nv_diagnostic pop
#endif

template <class V_> using IfVector_ = typename Vector_<V_>::Type_;
template <class V_> using ItemOf_ = typename Vector_<V_>::Item_;

}  // namespace gpuabstract

// Runs `action_`, which is a macro, for each item's name.
#define GPUABSTRACT_EACH_(action_, sign_)                                   \
    action_(x, sign_);                                                      \
    if constexpr (gpuabstract::Vector_<V_>::size_ > 1) action_(y, sign_); \
    if constexpr (gpuabstract::Vector_<V_>::size_ > 2) action_(z, sign_); \
    if constexpr (gpuabstract::Vector_<V_>::size_ > 3) action_(w, sign_);
#define GPUABSTRACT_BOTH_(item_, sign_) a_.item_ = a_.item_ sign_ b_.item_
#define GPUABSTRACT_LEFT_(item_, sign_) a_.item_ = a_.item_ sign_ b_
#define GPUABSTRACT_RIGHT_(item_, sign_) a_.item_ = b_ sign_ a_.item_
#define GPUABSTRACT_ALONE_(item_, sign_) a_.item_ = sign_ a_.item_
#define GPUABSTRACT_TEST_(item_, sign_) are_equal_ &= a_.item_ sign_ b_.item_

#define GPUABSTRACT_OPERATOR_(Result_, name_, parameters_, action_, sign_)                                 \
    template <class V_> GPUABSTRACT_INLINE_ gpuabstract::Result_ operator name_ parameters_ {              \
        GPUABSTRACT_EACH_(GPUABSTRACT_##action_, sign_)                                                    \
        return a_;                                                                                         \
    }
#define GPUABSTRACT_BINARY_(sign_)                                                                         \
    GPUABSTRACT_OPERATOR_(IfVector_<V_>, sign_, (V_ a_, V_ b_), BOTH_, sign_)                              \
    GPUABSTRACT_OPERATOR_(IfVector_<V_>, sign_, (V_ a_, gpuabstract::ItemOf_<V_> b_), LEFT_, sign_)        \
    GPUABSTRACT_OPERATOR_(IfVector_<V_>, sign_, (gpuabstract::ItemOf_<V_> b_, V_ a_), RIGHT_, sign_)       \
    GPUABSTRACT_OPERATOR_(IfVector_<V_>&, sign_##=, (V_& a_, V_ b_), BOTH_, sign_)                         \
    GPUABSTRACT_OPERATOR_(IfVector_<V_>&, sign_##=, (V_& a_, gpuabstract::ItemOf_<V_> b_), LEFT_, sign_)

GPUABSTRACT_BINARY_(+) GPUABSTRACT_BINARY_(-) GPUABSTRACT_BINARY_(*) GPUABSTRACT_BINARY_(/)
GPUABSTRACT_BINARY_(&) GPUABSTRACT_BINARY_(|) GPUABSTRACT_BINARY_(^)
GPUABSTRACT_BINARY_(%) GPUABSTRACT_BINARY_(<<) GPUABSTRACT_BINARY_(>>)
GPUABSTRACT_OPERATOR_(IfVector_<V_>, -, (V_ a_), ALONE_, -)
GPUABSTRACT_OPERATOR_(IfVector_<V_>, ~, (V_ a_), ALONE_, ~)
GPUABSTRACT_OPERATOR_(IfVector_<V_>&, ++, (V_& a_), ALONE_, 1 +)
GPUABSTRACT_OPERATOR_(IfVector_<V_>&, --, (V_& a_), ALONE_, -1 +)

template <class V_> GPUABSTRACT_INLINE_ typename gpuabstract::Vector_<V_>::Bool_ operator==(V_ a_, V_ b_) {
    bool are_equal_ = true;
    GPUABSTRACT_EACH_(GPUABSTRACT_TEST_, ==)
    return are_equal_;
}
template <class V_> GPUABSTRACT_INLINE_ typename gpuabstract::Vector_<V_>::Bool_ operator!=(V_ a_, V_ b_) {
    return !(a_ == b_);
}

#undef GPUABSTRACT_BINARY_
#undef GPUABSTRACT_OPERATOR_
#undef GPUABSTRACT_TEST_
#undef GPUABSTRACT_ALONE_
#undef GPUABSTRACT_RIGHT_
#undef GPUABSTRACT_LEFT_
#undef GPUABSTRACT_BOTH_
#undef GPUABSTRACT_EACH_
