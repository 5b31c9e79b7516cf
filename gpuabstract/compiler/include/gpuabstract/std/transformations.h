// <type_traits>: types made from other types.

namespace detail_ {

template <class T_, class = void> struct references_ {
    using lvalue_ = T_;
    using rvalue_ = T_;
};
template <class T_> struct references_<T_, void_t<T_&>> {
    using lvalue_ = T_&;
    using rvalue_ = T_&&;
};
template <class T_, class = void> struct pointer_to_ { using type = T_; };
template <class T_> struct pointer_to_<T_, void_t<T_*>> { using type = T_*; };
template <class T_, bool = is_pointer_v<T_>> struct pointee_ { using type = T_; };
template <class T_> struct pointee_<T_, true> { using type = typename pointer_<remove_cv_t<T_>>::target_; };

template <class T_, bool = is_enum_v<T_>> struct underlying_ {};
template <class T_> struct underlying_<T_, true> { using type = __underlying_type(T_); };

template <class From_, class T_> using const_as_ = conditional_t<is_const_v<From_>, const T_, T_>;
template <class From_, class T_> using qualified_as_ =
    conditional_t<is_volatile_v<From_>, volatile const_as_<From_, T_>, const_as_<From_, T_>>;

// Enumerations and character types get the first pair of their size.
template <class Signed_, class Unsigned_> struct signs_ {
    using signed_ = Signed_;
    using unsigned_ = Unsigned_;
};
template <size_t> struct signs_of_size_;
template <> struct signs_of_size_<1> : signs_<signed char, unsigned char> {};
template <> struct signs_of_size_<2> : signs_<short, unsigned short> {};
template <> struct signs_of_size_<4> : signs_<int, unsigned> {};
template <> struct signs_of_size_<8> : signs_<long, unsigned long> {};
#ifdef GPUABSTRACT_HAS_INT128_
template <> struct signs_of_size_<16> : signs_<__int128_t, __uint128_t> {};
#endif
template <class T_> struct signs_of_
    : conditional_t<is_one_of_<T_, long long, unsigned long long>, signs_<long long, unsigned long long>,
                    signs_of_size_<sizeof(T_)>> {
    static_assert((is_integral_v<T_> || is_enum_v<T_>) && !is_same_v<T_, bool>,
                  "only integers have signed and unsigned forms");
};

}  // namespace detail_

GPUABSTRACT_TRANSFORM_(add_const, const T_)
GPUABSTRACT_TRANSFORM_(add_volatile, volatile T_)
GPUABSTRACT_TRANSFORM_(add_cv, const volatile T_)
GPUABSTRACT_TRANSFORM_(add_lvalue_reference, typename detail_::references_<T_>::lvalue_)
GPUABSTRACT_TRANSFORM_(add_rvalue_reference, typename detail_::references_<T_>::rvalue_)
GPUABSTRACT_TRANSFORM_(add_pointer, typename detail_::pointer_to_<remove_reference_t<T_>>::type)
GPUABSTRACT_TRANSFORM_(remove_pointer, typename detail_::pointee_<T_>::type)
GPUABSTRACT_TRANSFORM_(remove_extent, T_)
template <class T_> struct remove_extent<T_[]> { using type = T_; };
template <class T_, size_t N_> struct remove_extent<T_[N_]> { using type = T_; };
GPUABSTRACT_TRANSFORM_(remove_all_extents, T_)
template <class T_> struct remove_all_extents<T_[]> : remove_all_extents<T_> {};
template <class T_, size_t N_> struct remove_all_extents<T_[N_]> : remove_all_extents<T_> {};
GPUABSTRACT_TRANSFORM_(make_signed,
                       detail_::qualified_as_<T_, typename detail_::signs_of_<remove_cv_t<T_>>::signed_>)
GPUABSTRACT_TRANSFORM_(make_unsigned,
                       detail_::qualified_as_<T_, typename detail_::signs_of_<remove_cv_t<T_>>::unsigned_>)
GPUABSTRACT_TRANSFORM_(
    decay, conditional_t<is_array_v<remove_reference_t<T_>> || is_function_v<remove_reference_t<T_>>,
                         add_pointer_t<remove_extent_t<remove_reference_t<T_>>>, remove_cvref_t<T_>>)

template <class T_> struct underlying_type : detail_::underlying_<T_> {};
template <class T_> using underlying_type_t = typename underlying_type<T_>::type;

template <size_t N_, size_t Alignment_ = 16> struct aligned_storage {
    struct type {
        alignas(Alignment_) unsigned char bytes_[N_];
    };
};
template <size_t N_, size_t Alignment_ = 16> using aligned_storage_t =
    typename aligned_storage<N_, Alignment_>::type;

template <class T_> __host__ __device__ add_rvalue_reference_t<T_> declval() noexcept;

template <class...> struct common_type {};
template <class... Ts_> using common_type_t = typename common_type<Ts_...>::type;

namespace detail_ {
template <class T_, class U_, class = void> struct either_ {};
template <class T_, class U_>
struct either_<T_, U_, void_t<decltype(false ? std::declval<T_>() : std::declval<U_>())>>
    : decay<decltype(false ? std::declval<T_>() : std::declval<U_>())> {};
template <class, class...> struct common_of_many_ {};
template <class T_, class U_, class... Ts_>
struct common_of_many_<void_t<common_type_t<T_, U_>>, T_, U_, Ts_...>
    : common_type<common_type_t<T_, U_>, Ts_...> {};
}  // namespace detail_

template <class T_> struct common_type<T_> : common_type<T_, T_> {};
// Decays first, so as to find a program's specialisation.
template <class T_, class U_> struct common_type<T_, U_>
    : conditional_t<is_same_v<T_, decay_t<T_>> && is_same_v<U_, decay_t<U_>>, detail_::either_<T_, U_>,
                    common_type<decay_t<T_>, decay_t<U_>>> {};
template <class T_, class U_, class V_, class... Ts_> struct common_type<T_, U_, V_, Ts_...>
    : detail_::common_of_many_<void, T_, U_, V_, Ts_...> {};

template <class T_> class reference_wrapper;
GPUABSTRACT_TRANSFORM_(unwrap_reference, T_)
template <class T_> struct unwrap_reference<reference_wrapper<T_>> { using type = T_&; };
GPUABSTRACT_TRANSFORM_(unwrap_ref_decay, unwrap_reference_t<decay_t<T_>>)
