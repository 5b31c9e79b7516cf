// <complex>: the type and its arithmetic.

#ifdef GPUABSTRACT_IN_CUDA_STD_
template <class T_> class alignas(2 * sizeof(T_)) complex {
#else
template <class T_> class complex {
#endif
public:
    T_ x_, y_;
    using value_type = T_;

    GPUABSTRACT_CONSTEXPR_ complex(const T_& a_ = T_(), const T_& b_ = T_()) : x_(a_), y_(b_) {}
    template <class U_, GPUABSTRACT_IF_(sizeof(U_) <= sizeof(T_))>
    GPUABSTRACT_CONSTEXPR_ complex(const complex<U_>& z_) : x_(z_.real()), y_(z_.imag()) {}
    template <class U_, GPUABSTRACT_IF_(sizeof(U_) > sizeof(T_))>
    GPUABSTRACT_CONSTEXPR_ explicit complex(const complex<U_>& z_) : x_(z_.real()), y_(z_.imag()) {}

    GPUABSTRACT_CONSTEXPR_ T_ real() const { return x_; }
    GPUABSTRACT_CONSTEXPR_ T_ imag() const { return y_; }
    GPUABSTRACT_CONSTEXPR_ void real(T_ a_) { x_ = a_; }
    GPUABSTRACT_CONSTEXPR_ void imag(T_ a_) { y_ = a_; }

    GPUABSTRACT_CONSTEXPR_ complex& operator=(const T_& a_) { return *this = complex(a_); }
    template <class U_> GPUABSTRACT_CONSTEXPR_ complex& operator=(const complex<U_>& z_) {
        return x_ = z_.real(), y_ = z_.imag(), *this;
    }

#define GPUABSTRACT_UPDATE_(op)                                                                    \
    GPUABSTRACT_CONSTEXPR_ complex& operator op## = (const T_& a_) { return *this = *this op a_; } \
    template <class U_> GPUABSTRACT_CONSTEXPR_ complex& operator op## = (const complex<U_>& z_) {  \
        return *this = *this op complex(z_);                                                       \
    }
    GPUABSTRACT_UPDATE_(+)
    GPUABSTRACT_UPDATE_(-)
    GPUABSTRACT_UPDATE_(*)
    GPUABSTRACT_UPDATE_(/)
#undef GPUABSTRACT_UPDATE_
};

namespace detail_ {

template <class T_> GPUABSTRACT_CONSTEXPR_ bool is_infinite_(const complex<T_>& z_) {
    return ::isinf(z_.real()) || ::isinf(z_.imag());
}
template <class T_> GPUABSTRACT_CONSTEXPR_ bool is_finite_(const complex<T_>& z_) {
    return ::isfinite(z_.real()) && ::isfinite(z_.imag());
}
template <class T_> GPUABSTRACT_CONSTEXPR_ bool is_lost_(const complex<T_>& z_) {
    return z_.real() != z_.real() && z_.imag() != z_.imag();
}
template <class T_>
GPUABSTRACT_CONSTEXPR_ complex<T_> product_(const complex<T_>& a_, const complex<T_>& b_) {
    return {T_(a_.real() * b_.real() - a_.imag() * b_.imag()),
            T_(a_.real() * b_.imag() + a_.imag() * b_.real())};
}

// A finite number that points the way `z` does.
template <class T_> GPUABSTRACT_CONSTEXPR_ complex<T_> direction_(const complex<T_>& z_) {
    T_ x_ = z_.real(), y_ = z_.imag();
    if (detail_::is_infinite_(z_))
        return {::copysign(T_(::isinf(x_) ? 1 : 0), x_), ::copysign(T_(::isinf(y_) ? 1 : 0), y_)};
    return {x_ != x_ ? T_(0) : x_, y_ != y_ ? T_(0) : y_};
}

template <class T_>
GPUABSTRACT_CONSTEXPR_ complex<T_> quotient_(const complex<T_>& a_, const complex<T_>& b_) {
    T_ scale_ = b_.real() * b_.real() + b_.imag() * b_.imag();
    return {T_((a_.real() * b_.real() + a_.imag() * b_.imag()) / scale_),
            T_((a_.imag() * b_.real() - a_.real() * b_.imag()) / scale_)};
}

template <class T_> GPUABSTRACT_CONSTEXPR_ complex<T_> scaled_(const complex<T_>& z_, int n_) {
    return {::ldexp(z_.real(), n_), ::ldexp(z_.imag(), n_)};
}

// What a real argument counts as.
template <class T_> using real_for_ =
    enable_if_t<is_arithmetic_v<T_>, conditional_t<is_integral_v<T_>, double, T_>>;

}  // namespace detail_

template <class T_> GPUABSTRACT_CONSTEXPR_ T_ real(const complex<T_>& z_) { return z_.real(); }
template <class T_> GPUABSTRACT_CONSTEXPR_ T_ imag(const complex<T_>& z_) { return z_.imag(); }
template <class T_> GPUABSTRACT_CONSTEXPR_ T_ norm(const complex<T_>& z_) {
    return z_.real() * z_.real() + z_.imag() * z_.imag();
}
template <class T_> GPUABSTRACT_CONSTEXPR_ complex<T_> conj(const complex<T_>& z_) {
    return {z_.real(), T_(-z_.imag())};
}
template <class T_> GPUABSTRACT_CONSTEXPR_ detail_::real_for_<T_> real(T_ a_) { return a_; }
template <class T_> GPUABSTRACT_CONSTEXPR_ detail_::real_for_<T_> imag(T_) { return 0; }
template <class T_> GPUABSTRACT_CONSTEXPR_ detail_::real_for_<T_> norm(T_ a_) {
    return detail_::real_for_<T_>(a_) * a_;
}
template <class T_> GPUABSTRACT_CONSTEXPR_ complex<detail_::real_for_<T_>> conj(T_ a_) {
    return detail_::real_for_<T_>(a_);
}

template <class T_> GPUABSTRACT_CONSTEXPR_ complex<T_> operator+(const complex<T_>& a_) { return a_; }
template <class T_> GPUABSTRACT_CONSTEXPR_ complex<T_> operator-(const complex<T_>& a_) {
    return complex<T_>(-a_.real(), -a_.imag());
}
template <class T_>
GPUABSTRACT_CONSTEXPR_ complex<T_> operator+(const complex<T_>& a_, const complex<T_>& b_) {
    return complex<T_>(a_.real() + b_.real(), a_.imag() + b_.imag());
}
template <class T_> GPUABSTRACT_CONSTEXPR_ complex<T_> operator+(const complex<T_>& a_, const T_& b_) {
    return complex<T_>(a_.real() + b_, a_.imag());
}
template <class T_> GPUABSTRACT_CONSTEXPR_ complex<T_> operator+(const T_& a_, const complex<T_>& b_) {
    return b_ + a_;
}
template <class T_>
GPUABSTRACT_CONSTEXPR_ complex<T_> operator-(const complex<T_>& a_, const complex<T_>& b_) {
    return complex<T_>(a_.real() - b_.real(), a_.imag() - b_.imag());
}
template <class T_> GPUABSTRACT_CONSTEXPR_ complex<T_> operator-(const complex<T_>& a_, const T_& b_) {
    return complex<T_>(a_.real() - b_, a_.imag());
}
template <class T_> GPUABSTRACT_CONSTEXPR_ complex<T_> operator-(const T_& a_, const complex<T_>& b_) {
    return -b_ + a_;
}
template <class T_> GPUABSTRACT_CONSTEXPR_ complex<T_> operator*(const complex<T_>& a_, const T_& b_) {
    return complex<T_>(a_.real() * b_, a_.imag() * b_);
}
template <class T_> GPUABSTRACT_CONSTEXPR_ complex<T_> operator*(const T_& a_, const complex<T_>& b_) {
    return b_ * a_;
}
template <class T_> GPUABSTRACT_CONSTEXPR_ complex<T_> operator/(const complex<T_>& a_, const T_& b_) {
    return complex<T_>(a_.real() / b_, a_.imag() / b_);
}

// As in C, a product or quotient that is infinite does not come out as two NaNs.
template <class T_>
GPUABSTRACT_CONSTEXPR_ complex<T_> operator*(const complex<T_>& a_, const complex<T_>& b_) {
    complex<T_> z_ = detail_::product_(a_, b_);
    if constexpr (detail_::is_one_of_<T_, float, double>) {
        if (detail_::is_lost_(z_) && (detail_::is_infinite_(a_) || detail_::is_infinite_(b_)))
            return detail_::product_(detail_::direction_(a_), detail_::direction_(b_)) *
                   numeric_limits<T_>::infinity();
    }
    return z_;
}

template <class T_>
__host__ __device__ constexpr complex<T_> operator/(const complex<T_>& a_, const complex<T_>& b_) {
    if constexpr (detail_::is_one_of_<T_, float, double>) {
        if (!__builtin_is_constant_evaluated()) {
            // The divisor is brought near 1, where its square stays in range.
            T_ big_ = ::fmax(::fabs(b_.real()), ::fabs(b_.imag())), high_ = numeric_limits<T_>::infinity();
            int n_ = big_ > 0 && big_ < high_ ? -::ilogb(big_) : 0;
            complex<T_> w_ = detail_::scaled_(b_, n_), z_ = detail_::scaled_(detail_::quotient_(a_, w_), n_);
            if (!detail_::is_lost_(z_)) return z_;
            if (b_.real() == 0 && b_.imag() == 0) return a_ * ::copysign(high_, b_.real());
            if (detail_::is_infinite_(a_) && detail_::is_finite_(b_))
                return detail_::product_(detail_::direction_(a_), std::conj(w_)) * high_;
            if (detail_::is_finite_(a_) && detail_::is_infinite_(b_))
                return detail_::product_(a_, std::conj(detail_::direction_(b_))) * T_(0);
            return z_;
        }
    }
    return detail_::quotient_(a_, b_);
}
template <class T_> GPUABSTRACT_CONSTEXPR_ complex<T_> operator/(const T_& a_, const complex<T_>& b_) {
    return complex<T_>(a_) / b_;
}

template <class T_> GPUABSTRACT_CONSTEXPR_ bool operator==(const complex<T_>& a_, const complex<T_>& b_) {
    return a_.real() == b_.real() && a_.imag() == b_.imag();
}
template <class T_> GPUABSTRACT_CONSTEXPR_ bool operator==(const complex<T_>& a_, const T_& b_) {
    return a_ == complex<T_>(b_);
}
template <class T_> GPUABSTRACT_CONSTEXPR_ bool operator==(const T_& a_, const complex<T_>& b_) {
    return complex<T_>(a_) == b_;
}
template <class T_> GPUABSTRACT_CONSTEXPR_ bool operator!=(const complex<T_>& a_, const complex<T_>& b_) {
    return !(a_ == b_);
}
template <class T_> GPUABSTRACT_CONSTEXPR_ bool operator!=(const complex<T_>& a_, const T_& b_) {
    return !(a_ == b_);
}
template <class T_> GPUABSTRACT_CONSTEXPR_ bool operator!=(const T_& a_, const complex<T_>& b_) {
    return !(a_ == b_);
}

#ifdef GPUABSTRACT_IN_CUDA_STD_
template <class T_> struct tuple_size<complex<T_>> : integral_constant<size_t, 2> {};
template <size_t I_, class T_> struct tuple_element<I_, complex<T_>> { using type = T_; };
template <size_t I_, class T_> GPUABSTRACT_CONSTEXPR_ T_& get(complex<T_>& z_) noexcept {
    return I_ == 0 ? z_.x_ : z_.y_;
}
template <size_t I_, class T_> GPUABSTRACT_CONSTEXPR_ T_&& get(complex<T_>&& z_) noexcept {
    return std::move(std::get<I_>(z_));
}
template <size_t I_, class T_> GPUABSTRACT_CONSTEXPR_ const T_& get(const complex<T_>& z_) noexcept {
    return std::get<I_>(const_cast<complex<T_>&>(z_));
}
#endif
