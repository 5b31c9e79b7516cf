// <tuple>

template <class... Ts_> class tuple;

namespace detail_ {

template <size_t I_, class T_, bool = is_reference_v<T_>> struct leaf_ {
    T_ item_;
    GPUABSTRACT_CONSTEXPR_ leaf_() : item_() {}
    template <class U_> GPUABSTRACT_CONSTEXPR_ leaf_(in_place_t, U_&& a_) : item_(std::forward<U_>(a_)) {}
};
// Assigns through the reference.
template <size_t I_, class T_> struct leaf_<I_, T_, true> {
    T_ item_;
    template <class U_> GPUABSTRACT_CONSTEXPR_ leaf_(in_place_t, U_&& a_) : item_(std::forward<U_>(a_)) {}
    leaf_(const leaf_&) = default;
    leaf_(leaf_&&) = default;
    GPUABSTRACT_CONSTEXPR_ leaf_& operator=(const leaf_& other_) {
        item_ = other_.item_;
        return *this;
    }
};

struct unpack_ {};

template <class Indices_, class... Ts_> struct leaves_;
template <size_t... I_, class... Ts_> struct leaves_<index_sequence<I_...>, Ts_...> : leaf_<I_, Ts_>... {
    leaves_() = default;
    template <class... Us_> GPUABSTRACT_CONSTEXPR_ leaves_(in_place_t, Us_&&... items_)
        : leaf_<I_, Ts_>(in_place_t(), std::forward<Us_>(items_))... {}
    template <class U_> GPUABSTRACT_CONSTEXPR_ leaves_(unpack_, U_&& other_)
        : leaf_<I_, Ts_>(in_place_t(), get<I_>(std::forward<U_>(other_)))... {}
    template <class U_> GPUABSTRACT_CONSTEXPR_ void assign_(U_&& other_) {
        (void(static_cast<leaf_<I_, Ts_>&>(*this).item_ = get<I_>(std::forward<U_>(other_))), ...);
    }
    GPUABSTRACT_CONSTEXPR_ void swap_(leaves_& other_) {
        (swap(static_cast<leaf_<I_, Ts_>&>(*this).item_, static_cast<leaf_<I_, Ts_>&>(other_).item_), ...);
    }
};

// An item's type or index is found by deducing a base class. The items need not be complete for that.
template <size_t I_, class T_> struct tag_ {};
template <class Indices_, class... Ts_> struct tags_;
template <size_t... I_, class... Ts_> struct tags_<index_sequence<I_...>, Ts_...> : tag_<I_, Ts_>... {};
template <class... Ts_> using tags_for_ = tags_<index_sequence_for<Ts_...>, Ts_...>*;
template <size_t I_, class T_> __host__ __device__ type_identity<T_> type_at_(const tag_<I_, T_>*);
template <class T_, size_t I_>
__host__ __device__ integral_constant<size_t, I_> index_of_(const tag_<I_, T_>*);

// Whether the items of one tuple can be made from those of another.
template <class To_, class From_, class = void> struct makes_ : false_type {};
template <class... Ts_, class... Us_>
struct makes_<tuple<Ts_...>, tuple<Us_...>, enable_if_t<sizeof...(Ts_) == sizeof...(Us_)>>
    : conjunction<is_constructible<Ts_, Us_>...> {};

// A tuple of one takes another tuple as its item, or unpacks it, but never offers both.
template <class To_, class Whole_, class... Us_> using takes_apart_ =
    conjunction<negation<is_same<To_, decay_t<Whole_>>>, negation<makes_<To_, tuple<Whole_>>>,
                makes_<To_, tuple<Us_...>>>;

struct ignore_ {
    template <class T_> GPUABSTRACT_CONSTEXPR_ const ignore_& operator=(const T_&) const noexcept {
        return *this;
    }
};

}  // namespace detail_

template <class... Ts_> class tuple {
public:
    detail_::leaves_<index_sequence_for<Ts_...>, Ts_...> items_;

    tuple() = default;
    template <size_t N_ = sizeof...(Ts_), GPUABSTRACT_IF_(N_ > 0)>
    GPUABSTRACT_CONSTEXPR_ tuple(const Ts_&... a_) : items_(in_place_t(), a_...) {}
    template <class U_, class... Us_,
              GPUABSTRACT_IF_(conjunction_v<negation<is_same<tuple, decay_t<U_>>>,
                                            detail_::makes_<tuple, tuple<U_, Us_...>>>)>
    GPUABSTRACT_CONSTEXPR_ tuple(U_&& a_, Us_&&... b_)
        : items_(in_place_t(), std::forward<U_>(a_), std::forward<Us_>(b_)...) {}
    template <class... Us_,
              GPUABSTRACT_IF_(detail_::takes_apart_<tuple, const tuple<Us_...>&, const Us_&...>::value)>
    GPUABSTRACT_CONSTEXPR_ tuple(const tuple<Us_...>& other_) : items_(detail_::unpack_(), other_) {}
    template <class... Us_, GPUABSTRACT_IF_(detail_::takes_apart_<tuple, tuple<Us_...>, Us_...>::value)>
    GPUABSTRACT_CONSTEXPR_ tuple(tuple<Us_...>&& other_) : items_(detail_::unpack_(), std::move(other_)) {}
    template <class A_, class B_, GPUABSTRACT_IF_(detail_::makes_<tuple, tuple<const A_&, const B_&>>::value)>
    GPUABSTRACT_CONSTEXPR_ tuple(const pair<A_, B_>& other_) : items_(detail_::unpack_(), other_) {}
    template <class A_, class B_, GPUABSTRACT_IF_(detail_::makes_<tuple, tuple<A_, B_>>::value)>
    GPUABSTRACT_CONSTEXPR_ tuple(pair<A_, B_>&& other_) : items_(detail_::unpack_(), std::move(other_)) {}

    template <class... Us_, GPUABSTRACT_IF_(sizeof...(Us_) == sizeof...(Ts_))>
    GPUABSTRACT_CONSTEXPR_ tuple& operator=(const tuple<Us_...>& other_) {
        return items_.assign_(other_), *this;
    }
    template <class... Us_, GPUABSTRACT_IF_(sizeof...(Us_) == sizeof...(Ts_))>
    GPUABSTRACT_CONSTEXPR_ tuple& operator=(tuple<Us_...>&& other_) {
        return items_.assign_(std::move(other_)), *this;
    }
    template <class A_, class B_, size_t N_ = sizeof...(Ts_), GPUABSTRACT_IF_(N_ == 2)>
    GPUABSTRACT_CONSTEXPR_ tuple& operator=(const pair<A_, B_>& other_) {
        return items_.assign_(other_), *this;
    }
    GPUABSTRACT_CONSTEXPR_ void swap(tuple& other_) { items_.swap_(other_.items_); }
};
template <class... Ts_> GPUABSTRACT_GUIDE_ tuple(Ts_...) -> tuple<Ts_...>;
template <class T_, class U_> GPUABSTRACT_GUIDE_ tuple(pair<T_, U_>) -> tuple<T_, U_>;

GPUABSTRACT_TAG_ detail_::ignore_ ignore{};

template <class... Ts_> struct tuple_size<tuple<Ts_...>> : integral_constant<size_t, sizeof...(Ts_)> {};
template <size_t I_, class... Ts_> struct tuple_element<I_, tuple<Ts_...>> {
    using type = typename decltype(detail_::type_at_<I_>(detail_::tags_for_<Ts_...>()))::type;
};

#define GPUABSTRACT_GET_(qualifier, reference)                                                         \
    template <size_t I_, class... Ts_>                                                                 \
    GPUABSTRACT_CONSTEXPR_ qualifier tuple_element_t<I_, tuple<Ts_...>> reference get(                 \
        qualifier tuple<Ts_...> reference a_) noexcept {                                               \
        using T_ = tuple_element_t<I_, tuple<Ts_...>>;                                                 \
        return static_cast<qualifier T_ reference>(                                                    \
            static_cast<qualifier detail_::leaf_<I_, T_>&>(a_.items_).item_);                          \
    }                                                                                                  \
    template <class T_, class... Ts_>                                                                  \
    GPUABSTRACT_CONSTEXPR_ qualifier T_ reference get(qualifier tuple<Ts_...> reference a_) noexcept { \
        using Index_ = decltype(detail_::index_of_<T_>(detail_::tags_for_<Ts_...>()));                 \
        return std::get<Index_::value>(static_cast<decltype(a_)>(a_));                                 \
    }
GPUABSTRACT_GET_(, &)
GPUABSTRACT_GET_(const, &)
GPUABSTRACT_GET_(, &&)
GPUABSTRACT_GET_(const, &&)
#undef GPUABSTRACT_GET_

template <class... Ts_> GPUABSTRACT_CONSTEXPR_ tuple<unwrap_ref_decay_t<Ts_>...> make_tuple(Ts_&&... items_) {
    return tuple<unwrap_ref_decay_t<Ts_>...>(std::forward<Ts_>(items_)...);
}
template <class... Ts_> GPUABSTRACT_CONSTEXPR_ tuple<Ts_&...> tie(Ts_&... items_) noexcept {
    return tuple<Ts_&...>(items_...);
}
template <class... Ts_> GPUABSTRACT_CONSTEXPR_ tuple<Ts_&&...> forward_as_tuple(Ts_&&... items_) noexcept {
    return tuple<Ts_&&...>(std::forward<Ts_>(items_)...);
}
template <class... Ts_> GPUABSTRACT_CONSTEXPR_ void swap(tuple<Ts_...>& a_, tuple<Ts_...>& b_) {
    a_.swap(b_);
}

namespace detail_ {

template <class T_> using indices_ = make_index_sequence<tuple_size<remove_cvref_t<T_>>::value>;

template <class F_, class T_, size_t... I_>
GPUABSTRACT_CONSTEXPR_ decltype(auto) apply_(F_&& f_, T_&& a_, index_sequence<I_...>) {
    return detail_::call_(std::forward<F_>(f_), get<I_>(std::forward<T_>(a_))...);
}
template <class R_, class T_, size_t... I_>
GPUABSTRACT_CONSTEXPR_ R_ make_from_(T_&& a_, index_sequence<I_...>) {
    return R_(get<I_>(std::forward<T_>(a_))...);
}

template <class T_, class U_, size_t... I_>
GPUABSTRACT_CONSTEXPR_ bool all_equal_(const T_& a_, const U_& b_, index_sequence<I_...>) {
    return (bool(get<I_>(a_) == get<I_>(b_)) && ...);
}
template <class T_, class U_, size_t... I_>
GPUABSTRACT_CONSTEXPR_ bool comes_first_(const T_& a_, const U_& b_, index_sequence<I_...>) {
    bool before_ = false;
    void((((before_ = bool(get<I_>(a_) < get<I_>(b_))) || bool(get<I_>(b_) < get<I_>(a_))) || ...));
    return before_;
}

// Where each item of a concatenation comes from: which tuple, and where in it.
template <size_t Which_, size_t I_> struct origin_ {};
template <class Found_, size_t Which_, class... Indices_> struct origins_ { using type = Found_; };
template <class... Found_, size_t Which_, size_t... I_, class... Indices_>
struct origins_<tuple<Found_...>*, Which_, index_sequence<I_...>, Indices_...>
    : origins_<tuple<Found_..., origin_<Which_, I_>...>*, Which_ + 1, Indices_...> {};

template <class T_, size_t... Which_, size_t... I_>
GPUABSTRACT_CONSTEXPR_ auto concatenate_([[maybe_unused]] T_ parts_, tuple<origin_<Which_, I_>...>*) {
    using R_ = tuple<tuple_element_t<I_, remove_cvref_t<tuple_element_t<Which_, T_>>>...>;
    return R_(get<I_>(get<Which_>(std::move(parts_)))...);
}

}  // namespace detail_

template <class F_, class T_> GPUABSTRACT_CONSTEXPR_ decltype(auto) apply(F_&& f_, T_&& a_) {
    return detail_::apply_(std::forward<F_>(f_), std::forward<T_>(a_), detail_::indices_<T_>());
}
template <class R_, class T_> GPUABSTRACT_CONSTEXPR_ R_ make_from_tuple(T_&& a_) {
    return detail_::make_from_<R_>(std::forward<T_>(a_), detail_::indices_<T_>());
}

template <class... Ts_> GPUABSTRACT_CONSTEXPR_ auto tuple_cat(Ts_&&... parts_) {
    using Origins_ = typename detail_::origins_<tuple<>*, 0, detail_::indices_<Ts_>...>::type;
    return detail_::concatenate_(std::forward_as_tuple(std::forward<Ts_>(parts_)...), Origins_());
}

template <class... Ts_, class... Us_>
GPUABSTRACT_CONSTEXPR_ bool operator==(const tuple<Ts_...>& a_, const tuple<Us_...>& b_) {
    static_assert(sizeof...(Ts_) == sizeof...(Us_), "only tuples of one size compare");
    return detail_::all_equal_(a_, b_, index_sequence_for<Ts_...>());
}
template <class... Ts_, class... Us_>
GPUABSTRACT_CONSTEXPR_ bool operator<(const tuple<Ts_...>& a_, const tuple<Us_...>& b_) {
    static_assert(sizeof...(Ts_) == sizeof...(Us_), "only tuples of one size compare");
    return detail_::comes_first_(a_, b_, index_sequence_for<Ts_...>());
}
GPUABSTRACT_ORDERED_((class... Ts_, class... Us_), const tuple<Ts_...>& a_, const tuple<Us_...>& b_)
