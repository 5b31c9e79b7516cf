// The algorithms that copy, fill and compare, which come with every container.

namespace detail_ {
struct less_ {
    template <class T_, class U_> GPUABSTRACT_CONSTEXPR_ bool operator()(const T_& a_, const U_& b_) const {
        return a_ < b_;
    }
};
struct equal_ {
    template <class T_, class U_> GPUABSTRACT_CONSTEXPR_ bool operator()(const T_& a_, const U_& b_) const {
        return a_ == b_;
    }
};
}  // namespace detail_

template <class It_, class Out_> GPUABSTRACT_CONSTEXPR_ Out_ copy(It_ from_, It_ to_, Out_ out_) {
    for (; from_ != to_; ++from_, ++out_) *out_ = *from_;
    return out_;
}

template <class It_, class N_, class Out_> GPUABSTRACT_CONSTEXPR_ Out_ copy_n(It_ from_, N_ n_, Out_ out_) {
    for (; n_ > 0; --n_, ++from_, ++out_) *out_ = *from_;
    return out_;
}

template <class It_, class Out_> GPUABSTRACT_CONSTEXPR_ Out_ copy_backward(It_ from_, It_ to_, Out_ out_) {
    while (from_ != to_) *--out_ = *--to_;
    return out_;
}

template <class It_, class Out_> GPUABSTRACT_CONSTEXPR_ Out_ move(It_ from_, It_ to_, Out_ out_) {
    for (; from_ != to_; ++from_, ++out_) *out_ = std::move(*from_);
    return out_;
}

template <class It_, class Out_> GPUABSTRACT_CONSTEXPR_ Out_ move_backward(It_ from_, It_ to_, Out_ out_) {
    while (from_ != to_) *--out_ = std::move(*--to_);
    return out_;
}

template <class It_, class T_> GPUABSTRACT_CONSTEXPR_ void fill(It_ from_, It_ to_, const T_& item_) {
    for (; from_ != to_; ++from_) *from_ = item_;
}

template <class It_, class N_, class T_>
GPUABSTRACT_CONSTEXPR_ It_ fill_n(It_ from_, N_ n_, const T_& item_) {
    for (; n_ > 0; --n_, ++from_) *from_ = item_;
    return from_;
}

template <class It_, class Other_> GPUABSTRACT_CONSTEXPR_ void iter_swap(It_ a_, Other_ b_) {
    swap(*a_, *b_);
}

template <class It_, class Other_>
GPUABSTRACT_CONSTEXPR_ Other_ swap_ranges(It_ from_, It_ to_, Other_ other_) {
    for (; from_ != to_; ++from_, ++other_) std::iter_swap(from_, other_);
    return other_;
}

template <class It_, class Other_, class Equal_ = detail_::equal_>
GPUABSTRACT_CONSTEXPR_ pair<It_, Other_> mismatch(It_ from_, It_ to_, Other_ other_, Equal_ test_ = {}) {
    while (from_ != to_ && test_(*from_, *other_)) ++from_, ++other_;
    return {from_, other_};
}

template <class It_, class Other_, class Equal_>
GPUABSTRACT_CONSTEXPR_ pair<It_, Other_> mismatch(It_ from_, It_ to_, Other_ from2_, Other_ to2_,
                                                  Equal_ test_) {
    while (from_ != to_ && from2_ != to2_ && test_(*from_, *from2_)) ++from_, ++from2_;
    return {from_, from2_};
}

template <class It_, class Other_>
GPUABSTRACT_CONSTEXPR_ pair<It_, Other_> mismatch(It_ from_, It_ to_, Other_ from2_, Other_ to2_) {
    return std::mismatch(from_, to_, from2_, to2_, detail_::equal_());
}

template <class It_, class Other_, class Equal_ = detail_::equal_>
GPUABSTRACT_CONSTEXPR_ bool equal(It_ from_, It_ to_, Other_ other_, Equal_ test_ = {}) {
    return std::mismatch(from_, to_, other_, test_).first == to_;
}

template <class It_, class Other_, class Equal_>
GPUABSTRACT_CONSTEXPR_ bool equal(It_ from_, It_ to_, Other_ from2_, Other_ to2_, Equal_ test_) {
    return std::mismatch(from_, to_, from2_, to2_, test_) == pair<It_, Other_>(to_, to2_);
}

template <class It_, class Other_>
GPUABSTRACT_CONSTEXPR_ bool equal(It_ from_, It_ to_, Other_ from2_, Other_ to2_) {
    return std::equal(from_, to_, from2_, to2_, detail_::equal_());
}

template <class It_, class Other_, class Less_ = detail_::less_>
GPUABSTRACT_CONSTEXPR_ bool lexicographical_compare(It_ from_, It_ to_, Other_ from2_, Other_ to2_,
                                                    Less_ before_ = {}) {
    for (; from2_ != to2_; ++from_, ++from2_) {
        if (from_ == to_ || before_(*from_, *from2_)) return true;
        if (before_(*from2_, *from_)) break;
    }
    return false;
}
