// <algorithm>: searching and changing sequences in any order.

template <class It_, class Test_> GPUABSTRACT_CONSTEXPR_ It_ find_if(It_ from_, It_ to_, Test_ test_) {
    while (from_ != to_ && !test_(*from_)) ++from_;
    return from_;
}

template <class It_, class Test_> GPUABSTRACT_CONSTEXPR_ It_ find_if_not(It_ from_, It_ to_, Test_ test_) {
    while (from_ != to_ && test_(*from_)) ++from_;
    return from_;
}

namespace detail_ {
template <class T_> struct is_ {
    const T_& item_;
    template <class U_> GPUABSTRACT_CONSTEXPR_ bool operator()(const U_& a_) const { return a_ == item_; }
};
}  // namespace detail_

template <class It_, class T_> GPUABSTRACT_CONSTEXPR_ It_ find(It_ from_, It_ to_, const T_& item_) {
    return std::find_if(from_, to_, detail_::is_<T_>{item_});
}
template <class It_, class Test_> GPUABSTRACT_CONSTEXPR_ bool all_of(It_ from_, It_ to_, Test_ test_) {
    return std::find_if_not(from_, to_, test_) == to_;
}
template <class It_, class Test_> GPUABSTRACT_CONSTEXPR_ bool any_of(It_ from_, It_ to_, Test_ test_) {
    return std::find_if(from_, to_, test_) != to_;
}
template <class It_, class Test_> GPUABSTRACT_CONSTEXPR_ bool none_of(It_ from_, It_ to_, Test_ test_) {
    return std::find_if(from_, to_, test_) == to_;
}

template <class It_, class Equal_ = detail_::equal_>
GPUABSTRACT_CONSTEXPR_ It_ adjacent_find(It_ from_, It_ to_, Equal_ test_ = {}) {
    if (from_ != to_)
        for (It_ other_ = from_; ++other_ != to_; ++from_)
            if (test_(*from_, *other_)) return from_;
    return to_;
}

template <class It_, class Other_, class Equal_ = detail_::equal_>
GPUABSTRACT_CONSTEXPR_ It_ search(It_ from_, It_ to_, Other_ from2_, Other_ to2_, Equal_ test_ = {}) {
    while (from_ != to_ && std::mismatch(from_, to_, from2_, to2_, test_).second != to2_) ++from_;
    return from_;
}

template <class It_, class Test_> GPUABSTRACT_CONSTEXPR_ ptrdiff_t count_if(It_ from_, It_ to_, Test_ test_) {
    ptrdiff_t n_ = 0;
    for (; from_ != to_; ++from_) n_ += bool(test_(*from_));
    return n_;
}

template <class It_, class T_> GPUABSTRACT_CONSTEXPR_ ptrdiff_t count(It_ from_, It_ to_, const T_& item_) {
    return std::count_if(from_, to_, detail_::is_<T_>{item_});
}

template <class It_, class F_> GPUABSTRACT_CONSTEXPR_ F_ for_each(It_ from_, It_ to_, F_ f_) {
    for (; from_ != to_; ++from_) f_(*from_);
    return f_;
}

template <class It_, class N_, class F_> GPUABSTRACT_CONSTEXPR_ It_ for_each_n(It_ from_, N_ n_, F_ f_) {
    for (; n_ > 0; --n_, ++from_) f_(*from_);
    return from_;
}

template <class It_, class Out_, class F_>
GPUABSTRACT_CONSTEXPR_ Out_ transform(It_ from_, It_ to_, Out_ out_, F_ f_) {
    for (; from_ != to_; ++from_, ++out_) *out_ = f_(*from_);
    return out_;
}

template <class It_, class Other_, class Out_, class F_>
GPUABSTRACT_CONSTEXPR_ Out_ transform(It_ from_, It_ to_, Other_ other_, Out_ out_, F_ f_) {
    for (; from_ != to_; ++from_, ++other_, ++out_) *out_ = f_(*from_, *other_);
    return out_;
}

template <class It_, class F_> GPUABSTRACT_CONSTEXPR_ void generate(It_ from_, It_ to_, F_ f_) {
    for (; from_ != to_; ++from_) *from_ = f_();
}

template <class It_, class N_, class F_> GPUABSTRACT_CONSTEXPR_ It_ generate_n(It_ from_, N_ n_, F_ f_) {
    for (; n_ > 0; --n_, ++from_) *from_ = f_();
    return from_;
}

template <class It_, class Out_, class Test_>
GPUABSTRACT_CONSTEXPR_ Out_ copy_if(It_ from_, It_ to_, Out_ out_, Test_ test_) {
    for (; from_ != to_; ++from_)
        if (test_(*from_)) *out_ = *from_, ++out_;
    return out_;
}

template <class It_, class Test_, class T_>
GPUABSTRACT_CONSTEXPR_ void replace_if(It_ from_, It_ to_, Test_ test_, const T_& item_) {
    for (; from_ != to_; ++from_)
        if (test_(*from_)) *from_ = item_;
}

template <class It_, class T_>
GPUABSTRACT_CONSTEXPR_ void replace(It_ from_, It_ to_, const T_& old_, const T_& item_) {
    std::replace_if(from_, to_, detail_::is_<T_>{old_}, item_);
}

template <class It_, class Test_> GPUABSTRACT_CONSTEXPR_ It_ remove_if(It_ from_, It_ to_, Test_ test_) {
    It_ out_ = from_ = std::find_if(from_, to_, test_);
    if (from_ != to_)
        while (++from_ != to_)
            if (!test_(*from_)) *out_ = std::move(*from_), ++out_;
    return out_;
}

template <class It_, class T_> GPUABSTRACT_CONSTEXPR_ It_ remove(It_ from_, It_ to_, const T_& item_) {
    return std::remove_if(from_, to_, detail_::is_<T_>{item_});
}

template <class It_, class Equal_ = detail_::equal_>
GPUABSTRACT_CONSTEXPR_ It_ unique(It_ from_, It_ to_, Equal_ test_ = {}) {
    if (from_ == to_) return to_;
    It_ out_ = from_;
    while (++from_ != to_)
        if (!test_(*out_, *from_) && ++out_ != from_) *out_ = std::move(*from_);
    return ++out_;
}

template <class It_> GPUABSTRACT_CONSTEXPR_ void reverse(It_ from_, It_ to_) {
    for (; from_ != to_ && from_ != --to_; ++from_) std::iter_swap(from_, to_);
}

template <class It_, class Out_> GPUABSTRACT_CONSTEXPR_ Out_ reverse_copy(It_ from_, It_ to_, Out_ out_) {
    for (; from_ != to_; ++out_) *out_ = *--to_;
    return out_;
}

template <class It_> GPUABSTRACT_CONSTEXPR_ It_ rotate(It_ from_, It_ middle_, It_ to_) {
    std::reverse(from_, middle_);
    std::reverse(middle_, to_);
    std::reverse(from_, to_);
    return std::next(from_, std::distance(middle_, to_));
}

// Works from both ends, as the common libraries do, so as to leave the same order.
template <class It_, class Test_> GPUABSTRACT_CONSTEXPR_ It_ partition(It_ from_, It_ to_, Test_ test_) {
    while ((from_ = std::find_if_not(from_, to_, test_)) != to_) {
        do {
            if (--to_ == from_) return from_;
        } while (!test_(*to_));
        std::iter_swap(from_++, to_);
    }
    return from_;
}
