// pair

namespace detail_ {

// Makes the assignment of a class with a reference member assign through it, and stays trivial otherwise.
template <class T_, class U_, bool = is_reference_v<T_> || is_reference_v<U_>> struct pair_members_ {
    T_ first;
    U_ second;
    template <class A_, class B_> GPUABSTRACT_CONSTEXPR_ pair_members_(A_&& a_, B_&& b_)
        : first(std::forward<A_>(a_)), second(std::forward<B_>(b_)) {}
    GPUABSTRACT_CONSTEXPR_ pair_members_() : first(), second() {}
};
template <class T_, class U_> struct pair_members_<T_, U_, true> {
    T_ first;
    U_ second;
    template <class A_, class B_> GPUABSTRACT_CONSTEXPR_ pair_members_(A_&& a_, B_&& b_)
        : first(std::forward<A_>(a_)), second(std::forward<B_>(b_)) {}
    pair_members_(const pair_members_&) = default;
    pair_members_(pair_members_&&) = default;
    GPUABSTRACT_CONSTEXPR_ pair_members_& operator=(const pair_members_& other_) {
        first = other_.first;
        second = other_.second;
        return *this;
    }
};

}  // namespace detail_

template <class T_, class U_> struct pair : detail_::pair_members_<T_, U_> {
    using first_type = T_;
    using second_type = U_;
    using Members_ = detail_::pair_members_<T_, U_>;

    pair() = default;
    GPUABSTRACT_CONSTEXPR_ pair(const T_& a_, const U_& b_) : Members_(a_, b_) {}
    template <class A_ = T_, class B_ = U_,
              GPUABSTRACT_IF_(is_constructible_v<T_, A_>&& is_constructible_v<U_, B_>)>
    GPUABSTRACT_CONSTEXPR_ pair(A_&& a_, B_&& b_) : Members_(std::forward<A_>(a_), std::forward<B_>(b_)) {}
    template <class A_, class B_,
              GPUABSTRACT_IF_(is_constructible_v<T_, const A_&>&& is_constructible_v<U_, const B_&>)>
    GPUABSTRACT_CONSTEXPR_ pair(const pair<A_, B_>& other_) : Members_(other_.first, other_.second) {}
    template <class A_, class B_, GPUABSTRACT_IF_(is_constructible_v<T_, A_>&& is_constructible_v<U_, B_>)>
    GPUABSTRACT_CONSTEXPR_ pair(pair<A_, B_>&& other_)
        : Members_(std::forward<A_>(other_.first), std::forward<B_>(other_.second)) {}

    template <class A_, class B_> GPUABSTRACT_CONSTEXPR_ pair& operator=(const pair<A_, B_>& other_) {
        this->first = other_.first;
        this->second = other_.second;
        return *this;
    }
    GPUABSTRACT_CONSTEXPR_ void swap(pair& other_) {
        using std::swap;
        swap(this->first, other_.first);
        swap(this->second, other_.second);
    }
};
template <class T_, class U_> GPUABSTRACT_GUIDE_ pair(T_, U_) -> pair<T_, U_>;

template <class T_, class U_>
GPUABSTRACT_CONSTEXPR_ pair<unwrap_ref_decay_t<T_>, unwrap_ref_decay_t<U_>> make_pair(T_&& a_, U_&& b_) {
    return {std::forward<T_>(a_), std::forward<U_>(b_)};
}
template <class T_, class U_> GPUABSTRACT_CONSTEXPR_ void swap(pair<T_, U_>& a_, pair<T_, U_>& b_) {
    a_.swap(b_);
}

template <class T_, class U_, class A_, class B_>
GPUABSTRACT_CONSTEXPR_ bool operator==(const pair<T_, U_>& a_, const pair<A_, B_>& b_) {
    return a_.first == b_.first && a_.second == b_.second;
}
template <class T_, class U_, class A_, class B_>
GPUABSTRACT_CONSTEXPR_ bool operator<(const pair<T_, U_>& a_, const pair<A_, B_>& b_) {
    return a_.first < b_.first || (!(b_.first < a_.first) && a_.second < b_.second);
}
GPUABSTRACT_ORDERED_((class T_, class U_, class A_, class B_), const pair<T_, U_>& a_, const pair<A_, B_>& b_)

template <class T_, class U_> struct tuple_size<pair<T_, U_>> : integral_constant<size_t, 2> {};
template <class T_, class U_> struct tuple_element<0, pair<T_, U_>> { using type = T_; };
template <class T_, class U_> struct tuple_element<1, pair<T_, U_>> { using type = U_; };

#define GPUABSTRACT_GET_(qualifier, reference)                                                        \
    template <size_t I_, class T_, class U_>                                                          \
    GPUABSTRACT_CONSTEXPR_ qualifier tuple_element_t<I_, pair<T_, U_>> reference get(                 \
        qualifier pair<T_, U_> reference a_) noexcept {                                               \
        if constexpr (I_ == 0) return static_cast<qualifier T_ reference>(a_.first);                  \
        else return static_cast<qualifier U_ reference>(a_.second);                                   \
    }                                                                                                 \
    template <class A_, class T_, class U_, GPUABSTRACT_IF_(is_same_v<A_, T_> != is_same_v<A_, U_>)>  \
    GPUABSTRACT_CONSTEXPR_ qualifier A_ reference get(qualifier pair<T_, U_> reference a_) noexcept { \
        return std::get<is_same_v<A_, U_> ? 1 : 0>(static_cast<decltype(a_)>(a_));                    \
    }
GPUABSTRACT_GET_(, &)
GPUABSTRACT_GET_(const, &)
GPUABSTRACT_GET_(, &&)
GPUABSTRACT_GET_(const, &&)
#undef GPUABSTRACT_GET_
