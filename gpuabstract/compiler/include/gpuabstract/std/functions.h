// <functional>

#define GPUABSTRACT_BINARY_FUNCTOR_(name, Result_, op)                                                   \
    template <class T_ = void> struct name {                                                             \
        using first_argument_type = T_;                                                                  \
        using second_argument_type = T_;                                                                 \
        using result_type = Result_;                                                                     \
        GPUABSTRACT_CONSTEXPR_ Result_ operator()(const T_& a_, const T_& b_) const { return a_ op b_; } \
    };                                                                                                   \
    template <> struct name<void> {                                                                      \
        using is_transparent = void;                                                                     \
        template <class T_, class U_> GPUABSTRACT_CONSTEXPR_ auto operator()(T_&& a_, U_&& b_) const     \
            GPUABSTRACT_RETURNS_(std::forward<T_>(a_) op std::forward<U_>(b_))                           \
    };
#define GPUABSTRACT_UNARY_FUNCTOR_(name, Result_, op)                                   \
    template <class T_ = void> struct name {                                            \
        using argument_type = T_;                                                       \
        using result_type = Result_;                                                    \
        GPUABSTRACT_CONSTEXPR_ Result_ operator()(const T_& a_) const { return op a_; } \
    };                                                                                  \
    template <> struct name<void> {                                                     \
        using is_transparent = void;                                                    \
        template <class T_> GPUABSTRACT_CONSTEXPR_ auto operator()(T_&& a_) const       \
            GPUABSTRACT_RETURNS_(op std::forward<T_>(a_))                               \
    };
GPUABSTRACT_BINARY_FUNCTOR_(plus, T_, +)
GPUABSTRACT_BINARY_FUNCTOR_(minus, T_, -)
GPUABSTRACT_BINARY_FUNCTOR_(multiplies, T_, *)
GPUABSTRACT_BINARY_FUNCTOR_(divides, T_, /)
GPUABSTRACT_BINARY_FUNCTOR_(modulus, T_, %)
GPUABSTRACT_BINARY_FUNCTOR_(bit_and, T_, &)
GPUABSTRACT_BINARY_FUNCTOR_(bit_or, T_, |)
GPUABSTRACT_BINARY_FUNCTOR_(bit_xor, T_, ^)
GPUABSTRACT_BINARY_FUNCTOR_(equal_to, bool, ==)
GPUABSTRACT_BINARY_FUNCTOR_(not_equal_to, bool, !=)
GPUABSTRACT_BINARY_FUNCTOR_(less, bool, <)
GPUABSTRACT_BINARY_FUNCTOR_(greater, bool, >)
GPUABSTRACT_BINARY_FUNCTOR_(less_equal, bool, <=)
GPUABSTRACT_BINARY_FUNCTOR_(greater_equal, bool, >=)
GPUABSTRACT_BINARY_FUNCTOR_(logical_and, bool, &&)
GPUABSTRACT_BINARY_FUNCTOR_(logical_or, bool, ||)
GPUABSTRACT_UNARY_FUNCTOR_(negate, T_, -)
GPUABSTRACT_UNARY_FUNCTOR_(bit_not, T_, ~)
GPUABSTRACT_UNARY_FUNCTOR_(logical_not, bool, !)
#undef GPUABSTRACT_UNARY_FUNCTOR_
#undef GPUABSTRACT_BINARY_FUNCTOR_

// C++17 programs have their own.
#if __cplusplus > 201703L || defined(GPUABSTRACT_IN_CUDA_STD_)
struct identity {
    using is_transparent = void;
    template <class T_> GPUABSTRACT_CONSTEXPR_ T_&& operator()(T_&& a_) const noexcept {
        return std::forward<T_>(a_);
    }
};
#endif

template <class F_, class... Ts_> GPUABSTRACT_CONSTEXPR_ invoke_result_t<F_, Ts_...> invoke(
    F_&& f_, Ts_&&... items_) noexcept(is_nothrow_invocable_v<F_, Ts_...>) {
    return detail_::call_(std::forward<F_>(f_), std::forward<Ts_>(items_)...);
}

template <class T_> class reference_wrapper {
    T_* target_;

public:
    using type = T_;
    GPUABSTRACT_CONSTEXPR_ reference_wrapper(T_& a_) noexcept : target_(std::addressof(a_)) {}
    __host__ __device__ reference_wrapper(remove_const_t<T_>&&) = delete;
    GPUABSTRACT_CONSTEXPR_ operator T_&() const noexcept { return *target_; }
    GPUABSTRACT_CONSTEXPR_ T_& get() const noexcept { return *target_; }
    template <class... Ts_>
    GPUABSTRACT_CONSTEXPR_ invoke_result_t<T_&, Ts_...> operator()(Ts_&&... items_) const {
        return detail_::call_(*target_, std::forward<Ts_>(items_)...);
    }
};
template <class T_> GPUABSTRACT_GUIDE_ reference_wrapper(T_&) -> reference_wrapper<T_>;

template <class T_> GPUABSTRACT_CONSTEXPR_ reference_wrapper<T_> ref(T_& a_) noexcept { return a_; }
template <class T_> GPUABSTRACT_CONSTEXPR_ reference_wrapper<T_> ref(reference_wrapper<T_> a_) noexcept {
    return a_;
}
template <class T_> GPUABSTRACT_CONSTEXPR_ reference_wrapper<const T_> cref(const T_& a_) noexcept {
    return a_;
}
template <class T_>
GPUABSTRACT_CONSTEXPR_ reference_wrapper<const T_> cref(reference_wrapper<T_> a_) noexcept {
    return a_.get();
}

namespace detail_ {
template <class F_> struct negated_ {
    F_ f_;
    template <class... Ts_> GPUABSTRACT_CONSTEXPR_ auto operator()(Ts_&&... items_) {
        return !detail_::call_(f_, std::forward<Ts_>(items_)...);
    }
    template <class... Ts_> GPUABSTRACT_CONSTEXPR_ auto operator()(Ts_&&... items_) const {
        return !detail_::call_(f_, std::forward<Ts_>(items_)...);
    }
};
template <class F_> struct member_caller_ {
    F_ f_;
    template <class... Ts_>
    GPUABSTRACT_CONSTEXPR_ invoke_result_t<F_, Ts_...> operator()(Ts_&&... items_) const {
        return detail_::call_(f_, std::forward<Ts_>(items_)...);
    }
};
}  // namespace detail_

template <class F_> GPUABSTRACT_CONSTEXPR_ detail_::negated_<decay_t<F_>> not_fn(F_&& f_) {
    return {std::forward<F_>(f_)};
}
template <class F_, class Owner_>
GPUABSTRACT_CONSTEXPR_ detail_::member_caller_<F_ Owner_::*> mem_fn(F_ Owner_::* f_) noexcept {
    return {f_};
}
