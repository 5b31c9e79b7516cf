// <numeric>

namespace detail_ {
struct add_ {
    template <class T_, class U_> GPUABSTRACT_CONSTEXPR_ auto operator()(const T_& a_, const U_& b_) const {
        return a_ + b_;
    }
};
struct subtract_ {
    template <class T_, class U_> GPUABSTRACT_CONSTEXPR_ auto operator()(const T_& a_, const U_& b_) const {
        return a_ - b_;
    }
};
struct multiply_ {
    template <class T_, class U_> GPUABSTRACT_CONSTEXPR_ auto operator()(const T_& a_, const U_& b_) const {
        return a_ * b_;
    }
};
template <class R_, class T_> GPUABSTRACT_CONSTEXPR_ make_unsigned_t<R_> magnitude_(T_ a_) {
    return a_ > 0 ? make_unsigned_t<R_>(a_) : 0 - make_unsigned_t<R_>(a_);
}
}  // namespace detail_

template <class It_, class T_> GPUABSTRACT_CONSTEXPR_ void iota(It_ from_, It_ to_, T_ item_) {
    for (; from_ != to_; ++from_, ++item_) *from_ = item_;
}

template <class It_, class T_, class Add_ = detail_::add_>
GPUABSTRACT_CONSTEXPR_ T_ accumulate(It_ from_, It_ to_, T_ total_, Add_ combine_ = {}) {
    for (; from_ != to_; ++from_) total_ = combine_(total_, *from_);
    return total_;
}

template <class It_, class T_ = typename iterator_traits<It_>::value_type, class Add_ = detail_::add_>
GPUABSTRACT_CONSTEXPR_ T_ reduce(It_ from_, It_ to_, T_ total_ = {}, Add_ combine_ = {}) {
    return std::accumulate(from_, to_, total_, combine_);
}

template <class It_, class Other_, class T_, class Add_ = detail_::add_, class F_ = detail_::multiply_>
GPUABSTRACT_CONSTEXPR_ T_ inner_product(It_ from_, It_ to_, Other_ other_, T_ total_, Add_ combine_ = {},
                                        F_ f_ = {}) {
    for (; from_ != to_; ++from_, ++other_) total_ = combine_(total_, f_(*from_, *other_));
    return total_;
}

template <class It_, class Other_, class T_>
GPUABSTRACT_CONSTEXPR_ T_ transform_reduce(It_ from_, It_ to_, Other_ other_, T_ total_) {
    return std::inner_product(from_, to_, other_, total_);
}
template <class It_, class Other_, class T_, class Add_, class F_>
GPUABSTRACT_CONSTEXPR_ T_ transform_reduce(It_ from_, It_ to_, Other_ other_, T_ total_, Add_ combine_,
                                           F_ f_) {
    return std::inner_product(from_, to_, other_, total_, combine_, f_);
}

template <class It_, class T_, class Add_, class F_>
GPUABSTRACT_CONSTEXPR_ T_ transform_reduce(It_ from_, It_ to_, T_ total_, Add_ combine_, F_ f_) {
    for (; from_ != to_; ++from_) total_ = combine_(total_, f_(*from_));
    return total_;
}

template <class It_, class Out_, class Add_, class T_>
GPUABSTRACT_CONSTEXPR_ Out_ inclusive_scan(It_ from_, It_ to_, Out_ out_, Add_ combine_, T_ total_) {
    for (; from_ != to_; ++from_, ++out_) *out_ = total_ = combine_(total_, *from_);
    return out_;
}

template <class It_, class Out_, class Add_ = detail_::add_>
GPUABSTRACT_CONSTEXPR_ Out_ inclusive_scan(It_ from_, It_ to_, Out_ out_, Add_ combine_ = {}) {
    if (from_ == to_) return out_;
    typename iterator_traits<It_>::value_type total_ = *from_;
    *out_ = total_;
    return std::inclusive_scan(++from_, to_, ++out_, combine_, total_);
}

template <class It_, class Out_, class Add_ = detail_::add_>
GPUABSTRACT_CONSTEXPR_ Out_ partial_sum(It_ from_, It_ to_, Out_ out_, Add_ combine_ = {}) {
    return std::inclusive_scan(from_, to_, out_, combine_);
}

template <class It_, class Out_, class T_, class Add_ = detail_::add_>
GPUABSTRACT_CONSTEXPR_ Out_ exclusive_scan(It_ from_, It_ to_, Out_ out_, T_ total_, Add_ combine_ = {}) {
    for (; from_ != to_; ++from_, ++out_) *out_ = std::exchange(total_, combine_(total_, *from_));
    return out_;
}

template <class It_, class Out_, class F_ = detail_::subtract_>
GPUABSTRACT_CONSTEXPR_ Out_ adjacent_difference(It_ from_, It_ to_, Out_ out_, F_ f_ = {}) {
    if (from_ == to_) return out_;
    typename iterator_traits<It_>::value_type old_ = *from_;
    for (*out_ = old_; ++out_, ++from_ != to_;) {
        decltype(old_) item_ = *from_;
        *out_ = f_(item_, old_);
        old_ = item_;
    }
    return out_;
}

template <class T_, class U_> GPUABSTRACT_CONSTEXPR_ common_type_t<T_, U_> gcd(T_ a_, U_ b_) {
    auto x_ = detail_::magnitude_<common_type_t<T_, U_>>(a_),
         y_ = detail_::magnitude_<common_type_t<T_, U_>>(b_);
    while (y_) x_ = std::exchange(y_, x_ % y_);
    return x_;
}

template <class T_, class U_> GPUABSTRACT_CONSTEXPR_ common_type_t<T_, U_> lcm(T_ a_, U_ b_) {
    using R_ = common_type_t<T_, U_>;
    return a_ && b_ ? detail_::magnitude_<R_>(a_) / std::gcd(a_, b_) * detail_::magnitude_<R_>(b_) : 0;
}

template <class T_, GPUABSTRACT_IF_(is_arithmetic_v<T_>)>
GPUABSTRACT_CONSTEXPR_ T_ midpoint(T_ a_, T_ b_) noexcept {
    if constexpr (is_integral_v<T_>) {
        using U_ = make_unsigned_t<T_>;
        return a_ > b_ ? a_ - T_(U_(U_(a_) - U_(b_)) / 2) : a_ + T_(U_(U_(b_) - U_(a_)) / 2);
    } else {
        constexpr T_ high_ = (numeric_limits<T_>::max)() / 2;
        return -high_ <= a_ && a_ <= high_ && -high_ <= b_ && b_ <= high_ ? (a_ + b_) / 2 : a_ / 2 + b_ / 2;
    }
}
template <class T_> GPUABSTRACT_CONSTEXPR_ T_* midpoint(T_* a_, T_* b_) noexcept {
    return a_ + (b_ - a_) / 2;
}
