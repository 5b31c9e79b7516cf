// <type_traits>: constants, logic, and what kind of type a type is.

template <class T_, T_ constant_> struct integral_constant {
    static constexpr T_ value = constant_;
    using value_type = T_;
    using type = integral_constant;
    GPUABSTRACT_CONSTEXPR_ operator T_() const noexcept { return constant_; }
    GPUABSTRACT_CONSTEXPR_ T_ operator()() const noexcept { return constant_; }
};
template <bool truth_> using bool_constant = integral_constant<bool, truth_>;
using true_type = bool_constant<true>;
using false_type = bool_constant<false>;

template <class...> using void_t = void;
template <bool, class T_ = void> struct enable_if {};
template <class T_> struct enable_if<true, T_> { using type = T_; };
template <bool truth_, class T_ = void> using enable_if_t = typename enable_if<truth_, T_>::type;
template <bool, class T_, class U_> struct conditional { using type = T_; };
template <class T_, class U_> struct conditional<false, T_, U_> { using type = U_; };
template <bool truth_, class T_, class U_> using conditional_t = typename conditional<truth_, T_, U_>::type;

template <class...> struct conjunction : true_type {};
template <class T_> struct conjunction<T_> : T_ {};
template <class T_, class... Ts_> struct conjunction<T_, Ts_...>
    : conditional_t<bool(T_::value), conjunction<Ts_...>, T_> {};
template <class... Ts_> inline constexpr bool conjunction_v = conjunction<Ts_...>::value;
template <class...> struct disjunction : false_type {};
template <class T_> struct disjunction<T_> : T_ {};
template <class T_, class... Ts_> struct disjunction<T_, Ts_...>
    : conditional_t<bool(T_::value), T_, disjunction<Ts_...>> {};
template <class... Ts_> inline constexpr bool disjunction_v = disjunction<Ts_...>::value;
GPUABSTRACT_TRAIT_(negation, !bool(T_::value))

template <class T_, class U_> struct is_same : false_type {};
template <class T_> struct is_same<T_, T_> : true_type {};
template <class T_, class U_> inline constexpr bool is_same_v = false;
template <class T_> inline constexpr bool is_same_v<T_, T_> = true;

GPUABSTRACT_TRANSFORM_(type_identity, T_)
GPUABSTRACT_TRANSFORM_(remove_const, T_)
template <class T_> struct remove_const<const T_> { using type = T_; };
GPUABSTRACT_TRANSFORM_(remove_volatile, T_)
template <class T_> struct remove_volatile<volatile T_> { using type = T_; };
GPUABSTRACT_TRANSFORM_(remove_cv, remove_const_t<remove_volatile_t<T_>>)
GPUABSTRACT_TRANSFORM_(remove_reference, T_)
template <class T_> struct remove_reference<T_&> { using type = T_; };
template <class T_> struct remove_reference<T_&&> { using type = T_; };
GPUABSTRACT_TRANSFORM_(remove_cvref, remove_cv_t<remove_reference_t<T_>>)

namespace detail_ {

template <class T_, class... Ts_> inline constexpr bool is_one_of_ = (is_same_v<T_, Ts_> || ...);

// Whether `Result<Ts...>` is a type.
template <class, template <class...> class Result_, class... Ts_> struct detect_ : false_type {};
template <template <class...> class Result_, class... Ts_>
struct detect_<void_t<Result_<Ts_...>>, Result_, Ts_...> : true_type {};
template <template <class...> class Result_, class... Ts_> inline constexpr bool is_valid_ =
    detect_<void, Result_, Ts_...>::value;

template <class T_> inline constexpr bool is_integer_ =
    is_one_of_<T_, bool, char, signed char, unsigned char, wchar_t, char16_t, char32_t, short, unsigned short,
               int, unsigned, long, unsigned long, long long, unsigned long long>;
#ifdef __cpp_char8_t
template <> inline constexpr bool is_integer_<char8_t> = true;
#endif
#ifdef GPUABSTRACT_HAS_INT128_
template <> inline constexpr bool is_integer_<__int128_t> = true;
template <> inline constexpr bool is_integer_<__uint128_t> = true;
#endif

template <class T_> struct pointer_ : false_type {};
template <class T_> struct pointer_<T_*> : true_type { using target_ = T_; };
template <class T_> struct member_ : false_type { using target_ = void; };
template <class T_, class Owner_> struct member_<T_ Owner_::*> : true_type {
    using target_ = T_;
    using owner_ = Owner_;
};

}  // namespace detail_

GPUABSTRACT_TRAIT_(is_const, false)
template <class T_> struct is_const<const T_> : true_type {};
GPUABSTRACT_TRAIT_(is_volatile, false)
template <class T_> struct is_volatile<volatile T_> : true_type {};
GPUABSTRACT_TRAIT_(is_lvalue_reference, false)
template <class T_> struct is_lvalue_reference<T_&> : true_type {};
GPUABSTRACT_TRAIT_(is_rvalue_reference, false)
template <class T_> struct is_rvalue_reference<T_&&> : true_type {};
GPUABSTRACT_TRAIT_(is_bounded_array, false)
template <class T_, size_t N_> struct is_bounded_array<T_[N_]> : true_type {};
GPUABSTRACT_TRAIT_(is_unbounded_array, false)
template <class T_> struct is_unbounded_array<T_[]> : true_type {};

GPUABSTRACT_TRAIT_(is_void, is_same_v<remove_cv_t<T_>, void>)
GPUABSTRACT_TRAIT_(is_null_pointer, is_same_v<remove_cv_t<T_>, nullptr_t>)
GPUABSTRACT_TRAIT_(is_integral, detail_::is_integer_<remove_cv_t<T_>>)
GPUABSTRACT_TRAIT_(is_floating_point, detail_::is_one_of_<remove_cv_t<T_>, float, double, long double>)
GPUABSTRACT_TRAIT_(is_array, is_bounded_array_v<T_> || is_unbounded_array_v<T_>)
GPUABSTRACT_TRAIT_(is_enum, __is_enum(T_))
GPUABSTRACT_TRAIT_(is_union, __is_union(T_))
GPUABSTRACT_TRAIT_(is_class, __is_class(T_))
GPUABSTRACT_TRAIT_(is_reference, is_lvalue_reference_v<T_> || is_rvalue_reference_v<T_>)
GPUABSTRACT_TRAIT_(is_function, !is_const_v<const T_> && !is_reference_v<T_>)
GPUABSTRACT_TRAIT_(is_pointer, detail_::pointer_<remove_cv_t<T_>>::value)
GPUABSTRACT_TRAIT_(is_member_pointer, detail_::member_<remove_cv_t<T_>>::value)
GPUABSTRACT_TRAIT_(is_member_function_pointer,
                   is_function_v<typename detail_::member_<remove_cv_t<T_>>::target_>)
GPUABSTRACT_TRAIT_(is_member_object_pointer, is_member_pointer_v<T_> && !is_member_function_pointer_v<T_>)
GPUABSTRACT_TRAIT_(is_arithmetic, is_integral<T_>::value || is_floating_point<T_>::value)
GPUABSTRACT_TRAIT_(is_fundamental, is_arithmetic_v<T_> || is_void_v<T_> || is_null_pointer_v<T_>)
GPUABSTRACT_TRAIT_(is_compound, !is_fundamental_v<T_>)
GPUABSTRACT_TRAIT_(is_scalar, is_arithmetic_v<T_> || is_enum_v<T_> || is_pointer_v<T_> ||
                                  is_member_pointer_v<T_> || is_null_pointer_v<T_>)
GPUABSTRACT_TRAIT_(is_object, !is_function_v<T_> && !is_reference_v<T_> && !is_void_v<T_>)

GPUABSTRACT_TRAIT_(is_trivial, __is_trivial(T_))
GPUABSTRACT_TRAIT_(is_trivially_copyable, __is_trivially_copyable(T_))
GPUABSTRACT_TRAIT_(is_standard_layout, __is_standard_layout(T_))
GPUABSTRACT_TRAIT_(is_pod, __is_pod(T_))
GPUABSTRACT_TRAIT_(is_literal_type, __is_literal_type(T_))
GPUABSTRACT_TRAIT_(is_empty, __is_empty(T_))
GPUABSTRACT_TRAIT_(is_polymorphic, __is_polymorphic(T_))
GPUABSTRACT_TRAIT_(is_abstract, __is_abstract(T_))
GPUABSTRACT_TRAIT_(is_final, __is_final(T_))
GPUABSTRACT_TRAIT_(is_aggregate, __is_aggregate(remove_cv_t<T_>))
GPUABSTRACT_TRAIT_(has_virtual_destructor, __has_virtual_destructor(T_))
GPUABSTRACT_TRAIT_(has_unique_object_representations, __has_unique_object_representations(remove_cv_t<T_>))
GPUABSTRACT_RELATION_(is_base_of, __is_base_of(T_, U_))

namespace detail_ {
template <class T_, bool = is_integral_v<T_>> struct has_sign_ : bool_constant<is_floating_point_v<T_>> {};
template <class T_> struct has_sign_<T_, true> : bool_constant<(T_(-1) < T_(1)) && !is_same_v<T_, bool>> {};
}  // namespace detail_

GPUABSTRACT_TRAIT_(is_signed, detail_::has_sign_<remove_cv_t<T_>>::value)
GPUABSTRACT_TRAIT_(is_unsigned, is_arithmetic_v<T_> && !is_signed_v<T_>)

template <class T_> struct alignment_of : integral_constant<size_t, alignof(T_)> {};
template <class T_> inline constexpr size_t alignment_of_v = alignment_of<T_>::value;
template <class T_> struct rank : integral_constant<size_t, 0> {};
template <class T_> struct rank<T_[]> : integral_constant<size_t, rank<T_>::value + 1> {};
template <class T_, size_t N_> struct rank<T_[N_]> : rank<T_[]> {};
template <class T_> inline constexpr size_t rank_v = rank<T_>::value;
template <class T_, unsigned Axis_ = 0> struct extent : integral_constant<size_t, 0> {};
template <class T_, unsigned Axis_> struct extent<T_[], Axis_>
    : integral_constant<size_t, Axis_ ? extent<T_, Axis_ - 1>::value : 0> {};
template <class T_, size_t N_, unsigned Axis_> struct extent<T_[N_], Axis_>
    : integral_constant<size_t, Axis_ ? extent<T_, Axis_ - 1>::value : N_> {};
template <class T_, unsigned Axis_ = 0> inline constexpr size_t extent_v = extent<T_, Axis_>::value;
