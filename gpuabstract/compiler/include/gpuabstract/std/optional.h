// <optional>

struct nullopt_t {
    GPUABSTRACT_CONSTEXPR_ explicit nullopt_t(in_place_t) {}
};
GPUABSTRACT_TAG_ nullopt_t nullopt{in_place_t()};

template <class T_> class optional;

namespace detail_ {

// Room for a T. It is as trivial, and so as constexpr, as a T that is trivially copyable.
template <class T_, bool = is_trivially_copyable_v<T_>> struct slot_ {
    union {
        char nothing_;
        remove_const_t<T_> item_;
    };
    bool is_full_;

    GPUABSTRACT_CONSTEXPR_ slot_() : nothing_(), is_full_(false) {}
    template <class... Ts_> GPUABSTRACT_CONSTEXPR_ slot_(in_place_t, Ts_&&... items_)
        : item_(std::forward<Ts_>(items_)...), is_full_(true) {}
    GPUABSTRACT_CONSTEXPR_ void clear_() { is_full_ = false; }
    template <class... Ts_> GPUABSTRACT_CONSTEXPR_ void fill_(Ts_&&... items_) {
        if constexpr (is_trivially_move_assignable_v<remove_const_t<T_>>)
            *this = slot_(in_place_t(), std::forward<Ts_>(items_)...);
        else ::new (static_cast<void*>(this)) slot_(in_place_t(), std::forward<Ts_>(items_)...);
    }
};

template <class T_> struct slot_<T_, false> {
    union {
        remove_const_t<T_> item_;
    };
    bool is_full_ = false;

    GPUABSTRACT_INLINE_ slot_() {}
    template <class... Ts_> GPUABSTRACT_INLINE_ slot_(in_place_t, Ts_&&... items_) {
        fill_(std::forward<Ts_>(items_)...);
    }
    GPUABSTRACT_INLINE_ slot_(const slot_& other_) {
        if (other_.is_full_) fill_(other_.item_);
    }
    GPUABSTRACT_INLINE_ slot_(slot_&& other_) {
        if (other_.is_full_) fill_(std::move(other_.item_));
    }
    GPUABSTRACT_INLINE_ ~slot_() { clear_(); }
    GPUABSTRACT_INLINE_ slot_& operator=(const slot_& other_) { return assign_(other_); }
    GPUABSTRACT_INLINE_ slot_& operator=(slot_&& other_) { return assign_(std::move(other_)); }

    template <class U_> GPUABSTRACT_INLINE_ slot_& assign_(U_&& other_) {
        if (!other_.is_full_) clear_();
        else if (is_full_) item_ = std::forward<U_>(other_).item_;
        else fill_(std::forward<U_>(other_).item_);
        return *this;
    }
    GPUABSTRACT_INLINE_ void clear_() {
        if (std::exchange(is_full_, false)) item_.~T_();
    }
    template <class... Ts_> GPUABSTRACT_INLINE_ void fill_(Ts_&&... items_) {
        clear_();
        ::new (static_cast<void*>(std::addressof(item_))) T_(std::forward<Ts_>(items_)...);
        is_full_ = true;
    }
};

template <class T_> inline constexpr bool is_optional_ =
    is_same_v<T_, nullopt_t> || is_same_v<T_, in_place_t>;
template <class T_> inline constexpr bool is_optional_<optional<T_>> = true;

}  // namespace detail_

template <class T_> class optional {
    detail_::slot_<T_> place_;

public:
    using value_type = T_;

    GPUABSTRACT_CONSTEXPR_ optional() noexcept {}
    GPUABSTRACT_CONSTEXPR_ optional(nullopt_t) noexcept {}
    template <class... Ts_> GPUABSTRACT_CONSTEXPR_ explicit optional(in_place_t, Ts_&&... items_)
        : place_(in_place_t(), std::forward<Ts_>(items_)...) {}
    template <class U_ = T_,
              GPUABSTRACT_IF_(!detail_::is_optional_<decay_t<U_>> || is_same_v<decay_t<U_>, T_>),
              GPUABSTRACT_IF_(is_constructible_v<T_, U_>)>
    GPUABSTRACT_CONSTEXPR_ optional(U_&& a_) : place_(in_place_t(), std::forward<U_>(a_)) {}
    template <class U_, GPUABSTRACT_IF_(!is_same_v<optional<U_>, T_>),
              GPUABSTRACT_IF_(is_constructible_v<T_, const U_&>)>
    GPUABSTRACT_CONSTEXPR_ optional(const optional<U_>& other_) {
        if (other_) place_.fill_(*other_);
    }

    GPUABSTRACT_CONSTEXPR_ bool has_value() const noexcept { return place_.is_full_; }
    GPUABSTRACT_CONSTEXPR_ explicit operator bool() const noexcept { return place_.is_full_; }
    GPUABSTRACT_CONSTEXPR_ T_* operator->() { return std::addressof(place_.item_); }
    GPUABSTRACT_CONSTEXPR_ const T_* operator->() const { return std::addressof(place_.item_); }

#define GPUABSTRACT_ACCESS_(qualified)                                                     \
    GPUABSTRACT_CONSTEXPR_ T_ qualified operator*() qualified {                            \
        return static_cast<T_ qualified>(place_.item_);                                    \
    }                                                                                      \
    GPUABSTRACT_CONSTEXPR_ T_ qualified value() qualified {                                \
        return GPUABSTRACT_REQUIRE_(has_value()), static_cast<T_ qualified>(place_.item_); \
    }
    GPUABSTRACT_ACCESS_(&)
    GPUABSTRACT_ACCESS_(const&)
    GPUABSTRACT_ACCESS_(&&)
#undef GPUABSTRACT_ACCESS_

    template <class U_> GPUABSTRACT_CONSTEXPR_ T_ value_or(U_&& other_) const {
        return has_value() ? place_.item_ : static_cast<T_>(std::forward<U_>(other_));
    }
    template <class... Ts_> GPUABSTRACT_CONSTEXPR_ T_& emplace(Ts_&&... items_) {
        return place_.fill_(std::forward<Ts_>(items_)...), place_.item_;
    }
    GPUABSTRACT_CONSTEXPR_ void reset() noexcept { place_.clear_(); }
    GPUABSTRACT_CONSTEXPR_ void swap(optional& other_) { std::swap(place_, other_.place_); }
};
template <class T_> GPUABSTRACT_GUIDE_ optional(T_) -> optional<T_>;

template <class T_> GPUABSTRACT_CONSTEXPR_ optional<decay_t<T_>> make_optional(T_&& a_) {
    return optional<decay_t<T_>>(in_place_t(), std::forward<T_>(a_));
}
template <class T_, class... Ts_> GPUABSTRACT_CONSTEXPR_ optional<T_> make_optional(Ts_&&... items_) {
    return optional<T_>(in_place_t(), std::forward<Ts_>(items_)...);
}

// An empty one comes before any other.
#define GPUABSTRACT_COMPARE_(op)                                                                     \
    template <class T_, class U_>                                                                    \
    GPUABSTRACT_CONSTEXPR_ bool operator op(const optional<T_>& a_, const optional<U_>& b_) {        \
        return a_ && b_ ? *a_ op * b_ : bool(a_) op bool(b_);                                        \
    }                                                                                                \
    template <class T_, class U_, GPUABSTRACT_IF_(!detail_::is_optional_<U_>)>                       \
    GPUABSTRACT_CONSTEXPR_ bool operator op(const optional<T_>& a_, const U_& b_) {                  \
        return a_ ? *a_ op b_ : 0 op 1;                                                              \
    }                                                                                                \
    template <class T_, class U_, GPUABSTRACT_IF_(!detail_::is_optional_<T_>)>                       \
    GPUABSTRACT_CONSTEXPR_ bool operator op(const T_& a_, const optional<U_>& b_) {                  \
        return b_ ? a_ op * b_ : 1 op 0;                                                             \
    }                                                                                                \
    template <class T_> GPUABSTRACT_CONSTEXPR_ bool operator op(const optional<T_>& a_, nullopt_t) { \
        return int(bool(a_)) op 0;                                                                   \
    }                                                                                                \
    template <class T_> GPUABSTRACT_CONSTEXPR_ bool operator op(nullopt_t, const optional<T_>& b_) { \
        return 0 op int(bool(b_));                                                                   \
    }
GPUABSTRACT_COMPARE_(==)
GPUABSTRACT_COMPARE_(!=)
GPUABSTRACT_COMPARE_(<)
GPUABSTRACT_COMPARE_(>)
GPUABSTRACT_COMPARE_(<=)
GPUABSTRACT_COMPARE_(>=)
#undef GPUABSTRACT_COMPARE_
