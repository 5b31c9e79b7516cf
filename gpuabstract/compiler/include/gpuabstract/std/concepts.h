// <concepts>. Before C++20 they are constants, as in NVIDIA's library.

#ifdef __cpp_concepts
#define GPUABSTRACT_CONCEPT_ concept
#else
#define GPUABSTRACT_CONCEPT_ inline constexpr bool
#endif

namespace detail_ {
template <class T_, class U_> using equates_ =
    decltype(bool(std::declval<const T_&>() == std::declval<const U_&>()),
             bool(std::declval<const T_&>() != std::declval<const U_&>()));
template <class T_, class U_> using orders_ =
    decltype(bool(std::declval<const T_&>() < std::declval<const U_&>()),
             bool(std::declval<const T_&>() > std::declval<const U_&>()),
             bool(std::declval<const T_&>() <= std::declval<const U_&>()),
             bool(std::declval<const T_&>() >= std::declval<const U_&>()));
}  // namespace detail_

template <class T_, class U_> GPUABSTRACT_CONCEPT_ same_as = is_same_v<T_, U_>;
template <class T_, class U_> GPUABSTRACT_CONCEPT_ derived_from =
    is_base_of_v<U_, T_> && is_convertible_v<add_pointer_t<add_cv_t<T_>>, add_pointer_t<add_cv_t<U_>>>;
template <class T_, class U_> GPUABSTRACT_CONCEPT_ convertible_to = is_convertible_v<T_, U_>;
template <class T_> GPUABSTRACT_CONCEPT_ integral = is_integral_v<T_>;
template <class T_> GPUABSTRACT_CONCEPT_ signed_integral = integral<T_> && is_signed_v<T_>;
template <class T_> GPUABSTRACT_CONCEPT_ unsigned_integral = integral<T_> && !signed_integral<T_>;
template <class T_> GPUABSTRACT_CONCEPT_ floating_point = is_floating_point_v<T_>;
template <class T_, class U_> GPUABSTRACT_CONCEPT_ assignable_from =
    is_lvalue_reference_v<T_> && is_assignable_v<T_, U_>;
template <class T_> GPUABSTRACT_CONCEPT_ swappable = is_swappable_v<T_>;
template <class T_> GPUABSTRACT_CONCEPT_ destructible = is_nothrow_destructible_v<T_>;
template <class T_, class... Ts_> GPUABSTRACT_CONCEPT_ constructible_from =
    destructible<T_> && is_constructible_v<T_, Ts_...>;
template <class T_> GPUABSTRACT_CONCEPT_ default_initializable = constructible_from<T_>;
template <class T_> GPUABSTRACT_CONCEPT_ move_constructible =
    constructible_from<T_, T_> && convertible_to<T_, T_>;
template <class T_> GPUABSTRACT_CONCEPT_ copy_constructible =
    move_constructible<T_> && is_copy_constructible_v<T_>;
template <class T_> GPUABSTRACT_CONCEPT_ movable =
    is_object_v<T_> && move_constructible<T_> && is_move_assignable_v<T_>;
template <class T_> GPUABSTRACT_CONCEPT_ copyable =
    copy_constructible<T_> && movable<T_> && is_copy_assignable_v<T_>;
template <class T_> GPUABSTRACT_CONCEPT_ semiregular = copyable<T_> && default_initializable<T_>;
template <class T_, class U_> GPUABSTRACT_CONCEPT_ equality_comparable_with =
    detail_::is_valid_<detail_::equates_, T_, U_>;
template <class T_> GPUABSTRACT_CONCEPT_ equality_comparable = equality_comparable_with<T_, T_>;
template <class T_, class U_> GPUABSTRACT_CONCEPT_ totally_ordered_with =
    equality_comparable_with<T_, U_> && detail_::is_valid_<detail_::orders_, T_, U_>;
template <class T_> GPUABSTRACT_CONCEPT_ totally_ordered =
    equality_comparable<T_> && totally_ordered_with<T_, T_>;
template <class T_> GPUABSTRACT_CONCEPT_ regular = semiregular<T_> && equality_comparable<T_>;
template <class F_, class... Ts_> GPUABSTRACT_CONCEPT_ invocable = is_invocable_v<F_, Ts_...>;
template <class F_, class... Ts_> GPUABSTRACT_CONCEPT_ regular_invocable = invocable<F_, Ts_...>;
template <class F_, class... Ts_> GPUABSTRACT_CONCEPT_ predicate =
    regular_invocable<F_, Ts_...> && is_invocable_r_v<bool, F_, Ts_...>;
#undef GPUABSTRACT_CONCEPT_
