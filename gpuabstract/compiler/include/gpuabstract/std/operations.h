// <type_traits>: what can be done with a type, and move, forward and swap.

#ifndef __CUDACC_RTC__  // which has its own
template <class T_> GPUABSTRACT_CONSTEXPR_ remove_reference_t<T_>&& move(T_&& a_) noexcept {
    return static_cast<remove_reference_t<T_>&&>(a_);
}
template <class T_> GPUABSTRACT_CONSTEXPR_ T_&& forward(remove_reference_t<T_>& a_) noexcept {
    return static_cast<T_&&>(a_);
}
template <class T_> GPUABSTRACT_CONSTEXPR_ T_&& forward(remove_reference_t<T_>&& a_) noexcept {
    return static_cast<T_&&>(a_);
}
#endif

template <class T_> GPUABSTRACT_CONSTEXPR_ T_* addressof(T_& a_) noexcept {
#if defined(__CUDACC_RTC__) && __CUDACC_VER_MAJOR__ < 13
    if constexpr (!is_class_v<T_> && !is_union_v<T_>) return &a_;
    else return reinterpret_cast<T_*>(&const_cast<char&>(reinterpret_cast<const volatile char&>(a_)));
#else
    return __builtin_addressof(a_);
#endif
}

#if __cplusplus > 201703L
GPUABSTRACT_CONSTEXPR_ bool is_constant_evaluated() noexcept { return __builtin_is_constant_evaluated(); }
#endif

namespace detail_ {

// Each of these exists if the operation does, and says whether that is noexcept.
template <class T_> __host__ __device__ void take_(T_) noexcept;
template <class From_, class To_> using converts_ =
    bool_constant<noexcept(detail_::take_<To_>(std::declval<From_>()))>;
template <class T_, class U_> using assigns_ =
    bool_constant<noexcept(std::declval<T_>() = std::declval<U_>())>;
template <class T_> using destroys_ = bool_constant<noexcept(std::declval<T_&>().~T_())>;

template <class, template <class...> class Operation_, class... Ts_> struct never_throws_ : false_type {};
template <template <class...> class Operation_, class... Ts_>
struct never_throws_<void_t<Operation_<Ts_...>>, Operation_, Ts_...> : Operation_<Ts_...> {};
template <template <class...> class Operation_, class... Ts_> inline constexpr bool is_nothrow_ =
    never_throws_<void, Operation_, Ts_...>::value;

template <class T_> using source_ = add_lvalue_reference_t<const T_>;

}  // namespace detail_

GPUABSTRACT_RELATION_(is_convertible, is_void_v<U_> ? is_void_v<T_>
                                                    : !is_array_v<U_> && !is_function_v<U_> &&
                                                          detail_::is_valid_<detail_::converts_, T_, U_>)
GPUABSTRACT_RELATION_(is_nothrow_convertible,
                      is_convertible_v<T_, U_> &&
                          (is_void_v<U_> || detail_::is_nothrow_<detail_::converts_, T_, U_>))
GPUABSTRACT_RELATION_(is_assignable, detail_::is_valid_<detail_::assigns_, T_, U_>)
GPUABSTRACT_RELATION_(is_trivially_assignable, __is_trivially_assignable(T_, U_))
GPUABSTRACT_RELATION_(is_nothrow_assignable, detail_::is_nothrow_<detail_::assigns_, T_, U_>)

#define GPUABSTRACT_CONSTRUCTIBLE_(is)                                                                \
    template <class T_, class... Ts_> struct is##_constructible                                       \
        : bool_constant<__##is##_constructible(T_, Ts_...)> {};                                       \
    template <class T_, class... Ts_> inline constexpr bool is##_constructible_v =                    \
        is##_constructible<T_, Ts_...>::value;                                                        \
    GPUABSTRACT_TRAIT_(is##_default_constructible, is##_constructible_v<T_>)                          \
    GPUABSTRACT_TRAIT_(is##_copy_constructible, is##_constructible_v<T_, detail_::source_<T_>>)       \
    GPUABSTRACT_TRAIT_(is##_move_constructible, is##_constructible_v<T_, add_rvalue_reference_t<T_>>) \
    GPUABSTRACT_TRAIT_(is##_copy_assignable,                                                          \
                       is##_assignable_v<add_lvalue_reference_t<T_>, detail_::source_<T_>>)           \
    GPUABSTRACT_TRAIT_(is##_move_assignable,                                                          \
                       is##_assignable_v<add_lvalue_reference_t<T_>, add_rvalue_reference_t<T_>>)
GPUABSTRACT_CONSTRUCTIBLE_(is)
GPUABSTRACT_CONSTRUCTIBLE_(is_trivially)
GPUABSTRACT_CONSTRUCTIBLE_(is_nothrow)
#undef GPUABSTRACT_CONSTRUCTIBLE_

GPUABSTRACT_TRAIT_(is_destructible,
                   is_reference_v<T_> || (is_object_v<T_> && !is_unbounded_array_v<T_> &&
                                          detail_::is_valid_<detail_::destroys_, remove_all_extents_t<T_>>))
GPUABSTRACT_TRAIT_(is_nothrow_destructible,
                   is_reference_v<T_> || (is_destructible_v<T_> &&
                                          detail_::is_nothrow_<detail_::destroys_, remove_all_extents_t<T_>>))
#ifdef __clang__
GPUABSTRACT_TRAIT_(is_trivially_destructible, __is_trivially_destructible(T_))
#else
GPUABSTRACT_TRAIT_(is_trivially_destructible, is_destructible_v<T_>&& __has_trivial_destructor(T_))
#endif

template <class T_>
GPUABSTRACT_CONSTEXPR_ enable_if_t<is_move_constructible_v<T_> && is_move_assignable_v<T_>> swap(
    T_& a_, T_& b_) noexcept(is_nothrow_move_constructible_v<T_> && is_nothrow_move_assignable_v<T_>) {
    T_ old_ = std::move(a_);
    a_ = std::move(b_);
    b_ = std::move(old_);
}

template <class T_, size_t N_> GPUABSTRACT_CONSTEXPR_ void swap(T_ (&a_)[N_], T_ (&b_)[N_]) {
    for (size_t i_ = 0; i_ < N_; i_++) swap(a_[i_], b_[i_]);
}

namespace detail_ {

template <class T_, class U_> using swaps_ =
    bool_constant<noexcept(swap(std::declval<T_>(), std::declval<U_>()))>;

// The object that a pointer to a member of `Owner` applies to.
template <class Owner_, class T_> GPUABSTRACT_CONSTEXPR_ auto object_(T_&& a_) noexcept
    -> enable_if_t<is_same_v<Owner_, decay_t<T_>> || is_base_of_v<Owner_, decay_t<T_>>, T_&&> {
    return std::forward<T_>(a_);
}
template <class Owner_, class T_> GPUABSTRACT_CONSTEXPR_ T_& object_(reference_wrapper<T_> a_) noexcept {
    return a_.get();
}
template <class Owner_, class T_, GPUABSTRACT_IF_(!is_base_of_v<Owner_, decay_t<T_>>)>
GPUABSTRACT_CONSTEXPR_ auto object_(T_&& a_) GPUABSTRACT_RETURNS_(*std::forward<T_>(a_))

template <class F_, class... Ts_> GPUABSTRACT_CONSTEXPR_ auto call_(F_&& f_, Ts_&&... items_)
    GPUABSTRACT_RETURNS_(std::forward<F_>(f_)(std::forward<Ts_>(items_)...))
template <class F_, class Owner_, class T_, class... Ts_, GPUABSTRACT_IF_(is_function_v<F_>)>
GPUABSTRACT_CONSTEXPR_ auto call_(F_ Owner_::* f_, T_&& a_, Ts_&&... items_)
    GPUABSTRACT_RETURNS_((detail_::object_<Owner_>(std::forward<T_>(a_)).*f_)(std::forward<Ts_>(items_)...))
template <class F_, class Owner_, class T_, GPUABSTRACT_IF_(!is_function_v<F_>)>
GPUABSTRACT_CONSTEXPR_ auto call_(F_ Owner_::* f_, T_&& a_)
    GPUABSTRACT_RETURNS_(detail_::object_<Owner_>(std::forward<T_>(a_)).*f_)

template <class, class... Ts_> struct result_ {};
template <class... Ts_> struct result_<void_t<decltype(detail_::call_(std::declval<Ts_>()...))>, Ts_...> {
    using type = decltype(detail_::call_(std::declval<Ts_>()...));
};
template <class... Ts_> using calls_ = bool_constant<noexcept(detail_::call_(std::declval<Ts_>()...))>;
template <class R_, class... Ts_> using calls_for_ =
    enable_if_t<is_void_v<R_> || is_convertible_v<typename result_<void, Ts_...>::type, R_>, calls_<Ts_...>>;

}  // namespace detail_

GPUABSTRACT_RELATION_(is_swappable_with, detail_::is_valid_<detail_::swaps_, T_, U_>)
GPUABSTRACT_RELATION_(is_nothrow_swappable_with, detail_::is_nothrow_<detail_::swaps_, T_, U_>)
GPUABSTRACT_TRAIT_(is_swappable, is_swappable_with_v<add_lvalue_reference_t<T_>, add_lvalue_reference_t<T_>>)
GPUABSTRACT_TRAIT_(is_nothrow_swappable,
                   is_nothrow_swappable_with_v<add_lvalue_reference_t<T_>, add_lvalue_reference_t<T_>>)

template <class F_, class... Ts_> struct invoke_result : detail_::result_<void, F_, Ts_...> {};
template <class F_, class... Ts_> using invoke_result_t = typename invoke_result<F_, Ts_...>::type;
template <class> struct result_of;
template <class F_, class... Ts_> struct result_of<F_(Ts_...)> : invoke_result<F_, Ts_...> {};
template <class T_> using result_of_t = typename result_of<T_>::type;

#define GPUABSTRACT_INVOCABLE_(name, test_, operation)                                                  \
    template <class... Ts_> struct name : bool_constant<detail_::test_<detail_::operation, Ts_...>> {}; \
    template <class... Ts_> inline constexpr bool name##_v = name<Ts_...>::value;
GPUABSTRACT_INVOCABLE_(is_invocable, is_valid_, calls_)
GPUABSTRACT_INVOCABLE_(is_invocable_r, is_valid_, calls_for_)
GPUABSTRACT_INVOCABLE_(is_nothrow_invocable, is_nothrow_, calls_)
GPUABSTRACT_INVOCABLE_(is_nothrow_invocable_r, is_nothrow_, calls_for_)
#undef GPUABSTRACT_INVOCABLE_
