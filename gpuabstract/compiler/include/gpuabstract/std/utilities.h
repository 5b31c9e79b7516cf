// <utility>, apart from pair.

template <class T_, T_... Items_> struct integer_sequence {
    using value_type = T_;
    static GPUABSTRACT_CONSTEXPR_ size_t size() noexcept { return sizeof...(Items_); }
};
template <size_t... Items_> using index_sequence = integer_sequence<size_t, Items_...>;

namespace detail_ {

// By doubling, which keeps long sequences within the compilers' depth.
template <class Half_, bool IsOdd_> struct doubled_;
template <class T_, T_... Items_> struct doubled_<integer_sequence<T_, Items_...>, false> {
    using type = integer_sequence<T_, Items_..., T_(sizeof...(Items_) + Items_)...>;
};
template <class T_, T_... Items_> struct doubled_<integer_sequence<T_, Items_...>, true> {
    using type =
        integer_sequence<T_, Items_..., T_(sizeof...(Items_) + Items_)..., T_(2 * sizeof...(Items_))>;
};
template <class T_, size_t N_> struct sequence_
    : doubled_<typename sequence_<T_, N_ / 2>::type, N_ % 2 == 1> {};
template <class T_> struct sequence_<T_, 0> { using type = integer_sequence<T_>; };

}  // namespace detail_

template <class T_, T_ N_> using make_integer_sequence = typename detail_::sequence_<T_, N_>::type;
template <size_t N_> using make_index_sequence = make_integer_sequence<size_t, N_>;
template <class... Ts_> using index_sequence_for = make_index_sequence<sizeof...(Ts_)>;

template <class T_, class U_ = T_> GPUABSTRACT_CONSTEXPR_ T_ exchange(T_& a_, U_&& b_) {
    T_ old_ = std::move(a_);
    a_ = std::forward<U_>(b_);
    return old_;
}

template <class T_> GPUABSTRACT_CONSTEXPR_ const T_& as_const(T_& a_) noexcept { return a_; }
template <class T_> GPUABSTRACT_CONSTEXPR_ underlying_type_t<T_> to_underlying(T_ a_) noexcept {
    return underlying_type_t<T_>(a_);
}
template <class T_> GPUABSTRACT_CONSTEXPR_
conditional_t<!is_nothrow_move_constructible_v<T_> && is_copy_constructible_v<T_>, const T_&, T_&&>
move_if_noexcept(T_& a_) noexcept {
    return std::move(a_);
}

template <class T_, class U_> GPUABSTRACT_CONSTEXPR_ bool cmp_less(T_ a_, U_ b_) noexcept {
    if constexpr (is_signed_v<T_> == is_signed_v<U_>) return a_ < b_;
    else if constexpr (is_signed_v<T_>) return a_ < 0 || make_unsigned_t<T_>(a_) < b_;
    else return b_ >= 0 && a_ < make_unsigned_t<U_>(b_);
}
template <class T_, class U_> GPUABSTRACT_CONSTEXPR_ bool cmp_greater(T_ a_, U_ b_) noexcept {
    return std::cmp_less(b_, a_);
}
template <class T_, class U_> GPUABSTRACT_CONSTEXPR_ bool cmp_less_equal(T_ a_, U_ b_) noexcept {
    return !std::cmp_less(b_, a_);
}
template <class T_, class U_> GPUABSTRACT_CONSTEXPR_ bool cmp_greater_equal(T_ a_, U_ b_) noexcept {
    return !std::cmp_less(a_, b_);
}
template <class T_, class U_> GPUABSTRACT_CONSTEXPR_ bool cmp_not_equal(T_ a_, U_ b_) noexcept {
    return std::cmp_less(a_, b_) || std::cmp_less(b_, a_);
}
template <class T_, class U_> GPUABSTRACT_CONSTEXPR_ bool cmp_equal(T_ a_, U_ b_) noexcept {
    return !std::cmp_not_equal(a_, b_);
}
template <class T_, class U_> GPUABSTRACT_CONSTEXPR_ bool in_range(U_ a_) noexcept {
    return std::cmp_equal(T_(a_), a_);
}

struct in_place_t {
    explicit in_place_t() = default;
};
GPUABSTRACT_TAG_ in_place_t in_place{};

// NVIDIA's library declares these in `std` in a way of its own.
#ifndef GPUABSTRACT_BESIDE_CCCL_
template <class T_> struct tuple_size;
template <size_t I_, class T_> struct tuple_element;
#endif

namespace detail_ {
// Structured bindings ask about every const class, and tuple_size must stay incomplete for the others.
template <class T_, size_t = tuple_size<T_>::value> using if_tuple_ = T_;
}  // namespace detail_

template <class T_> struct tuple_size<const detail_::if_tuple_<T_>> : tuple_size<T_> {};
template <class T_> inline constexpr size_t tuple_size_v = tuple_size<T_>::value;
template <size_t I_, class T_> struct tuple_element<I_, const T_> {
    using type = const typename tuple_element<I_, T_>::type;
};
template <size_t I_, class T_> using tuple_element_t = typename tuple_element<I_, T_>::type;
