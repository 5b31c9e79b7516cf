// <complex>: the transcendental functions. The sign of a zero picks the side of a branch cut.

template <class T_> __host__ __device__ T_ abs(const complex<T_>& z_) {
    return ::hypot(z_.real(), z_.imag());
}
template <class T_> __host__ __device__ T_ arg(const complex<T_>& z_) {
    return ::atan2(z_.imag(), z_.real());
}
template <class T_> __host__ __device__ detail_::real_for_<T_> arg(T_ a_) {
    return std::arg(complex<detail_::real_for_<T_>>(a_));
}
template <class T_> __host__ __device__ complex<T_> polar(const T_& length_, const T_& angle_ = T_()) {
    return {length_ * ::cos(angle_), length_ * ::sin(angle_)};
}

template <class T_> __host__ __device__ complex<T_> proj(const complex<T_>& z_) {
    return detail_::is_infinite_(z_)
               ? complex<T_>(numeric_limits<T_>::infinity(), ::copysign(T_(0), z_.imag()))
               : z_;
}

template <class T_> __host__ __device__ complex<T_> exp(const complex<T_>& z_) {
    T_ length_ = ::exp(z_.real());
    if (z_.imag() == 0) return {length_, z_.imag()};
    if (::isinf(z_.real()) && !::isfinite(z_.imag())) return {length_, length_ * 0};
    return std::polar(length_, z_.imag());
}

template <class T_> __host__ __device__ complex<T_> log(const complex<T_>& z_) {
    return {::log(std::abs(z_)), std::arg(z_)};
}
template <class T_> __host__ __device__ complex<T_> log10(const complex<T_>& z_) {
    constexpr T_ scale_ = 2.302585092994045684;
    return std::log(z_) / scale_;
}

template <class T_> __host__ __device__ complex<T_> sqrt(const complex<T_>& z_) {
    T_ x_ = z_.real(), y_ = z_.imag();
    if (::isinf(y_)) return {::fabs(y_), y_};
    if (x_ == 0 && y_ == 0) return {0, y_};
    T_ scale_ = ::fmax(::fabs(x_), ::fabs(y_)) > 1 ? 0.25f : 4;  // keeps the sum within range
    T_ big_ =
        ::sqrt(2 * (::fabs(x_ * scale_) + ::hypot(x_ * scale_, y_ * scale_))) * (scale_ < 1 ? 1 : 0.25f);
    T_ small_ = ::fabs(y_) / (2 * big_);
    return x_ < 0 ? complex<T_>(small_, ::copysign(big_, y_)) : complex<T_>(big_, ::copysign(small_, y_));
}

template <class T_> __host__ __device__ complex<T_> pow(const complex<T_>& a_, const complex<T_>& b_) {
    if (a_ == T_(0) && b_.real() > 0) return {};
    return std::exp(b_ * std::log(a_));
}
template <class T_, class U_> __host__ __device__ auto pow(const complex<T_>& a_, const complex<U_>& b_) {
    using R_ = complex<common_type_t<T_, U_>>;
    return std::pow(R_(a_), R_(b_));
}
template <class T_, class U_, class R_ = detail_::real_for_<T_>>
__host__ __device__ auto pow(const T_& a_, const complex<U_>& b_) {
    return std::pow(complex<R_>(a_), b_);
}

#ifdef GPUABSTRACT_IN_CUDA_STD_
template <class T_, class U_, class R_ = detail_::real_for_<U_>> __host__
__device__ auto pow(const complex<T_>& a_, const U_& b_) {
    return std::pow(a_, complex<R_>(b_));
}
#else
template <class T_, class U_, class R_ = detail_::real_for_<U_>> __host__
__device__ auto pow(const complex<T_>& a_, const U_& b_) {
    if constexpr (is_same_v<U_, int>) {  // libstdc++ multiplies, and keeps the type
        complex<T_> z_(1), w_ = a_;
        for (unsigned n_ = b_ < 0 ? 0u - b_ : b_; n_; n_ /= 2, w_ *= w_)
            if (n_ % 2) z_ *= w_;
        return b_ < 0 ? T_(1) / z_ : z_;
    } else {
        return std::pow(a_, complex<R_>(b_));
    }
}
#endif

namespace detail_ {
template <class T_> __host__ __device__ complex<T_> times_i_(const complex<T_>& z_) {
    return {-z_.imag(), z_.real()};
}
template <class T_> __host__ __device__ complex<T_> over_i_(const complex<T_>& z_) {
    return {z_.imag(), -z_.real()};
}
// A product in which an exact zero outweighs an overflow or a NaN.
template <class T_> __host__ __device__ T_ times_(T_ a_, T_ b_) {
    return a_ == 0 && !::isfinite(b_)   ? a_
           : b_ == 0 && !::isfinite(a_) ? b_ * ::copysign(T_(1), a_)
                                        : a_ * b_;
}
}  // namespace detail_

template <class T_> __host__ __device__ complex<T_> sinh(const complex<T_>& z_) {
    return {detail_::times_<T_>(::sinh(z_.real()), ::cos(z_.imag())),
            detail_::times_<T_>(::cosh(z_.real()), ::sin(z_.imag()))};
}

template <class T_> __host__ __device__ complex<T_> cosh(const complex<T_>& z_) {
    return {::cosh(z_.real()) * ::cos(z_.imag()), detail_::times_<T_>(::sinh(z_.real()), ::sin(z_.imag()))};
}

template <class T_> __host__ __device__ complex<T_> tanh(const complex<T_>& z_) {
    T_ x_ = z_.real(), y_ = z_.imag();
    if (::fabs(x_) > 20)
        return {::copysign(T_(1), x_),
                detail_::times_<T_>(4 * ::sin(y_) * ::cos(y_), ::exp(-2 * ::fabs(x_)))};
    T_ t_ = ::tan(y_), s_ = ::sinh(x_), b_ = 1 + t_ * t_;
    return complex<T_>(b_ * ::sqrt(1 + s_ * s_) * s_, t_) / (1 + b_ * s_ * s_);
}

template <class T_> __host__ __device__ complex<T_> sin(const complex<T_>& z_) {
    return detail_::over_i_(std::sinh(detail_::times_i_(z_)));
}
template <class T_> __host__ __device__ complex<T_> cos(const complex<T_>& z_) {
    return std::cosh(detail_::times_i_(z_));
}
template <class T_> __host__ __device__ complex<T_> tan(const complex<T_>& z_) {
    return detail_::over_i_(std::tanh(detail_::times_i_(z_)));
}

// The inverses use Kahan's products of square roots, in which nothing cancels.

template <class T_> __host__ __device__ complex<T_> asin(const complex<T_>& z_) {
    if (detail_::is_infinite_(z_))
        return {::atan2(z_.real(), ::fabs(z_.imag())), ::copysign(std::abs(z_), z_.imag())};
    complex<T_> a_ = std::sqrt(T_(1) - z_), b_ = std::sqrt(T_(1) + z_);
    return {::atan2(z_.real(), detail_::product_(a_, b_).real()),
            ::asinh(detail_::product_(std::conj(a_), b_).imag())};
}

template <class T_> __host__ __device__ complex<T_> acos(const complex<T_>& z_) {
    if (detail_::is_infinite_(z_)) return {::fabs(std::arg(z_)), -::copysign(std::abs(z_), z_.imag())};
    complex<T_> a_ = std::sqrt(T_(1) - z_), b_ = std::sqrt(T_(1) + z_);
    return {2 * ::atan2(a_.real(), b_.real()), ::asinh(detail_::product_(std::conj(b_), a_).imag())};
}

template <class T_> __host__ __device__ complex<T_> atanh(const complex<T_>& z_) {
    T_ x_ = ::fabs(z_.real()), y_ = z_.imag();
    if (detail_::is_infinite_(z_))
        return {::copysign(T_(0), z_.real()), ::atan2(y_ * 0 == 0 ? ::copysign(T_(1), y_) : y_, T_(0))};
    T_ r_ = ::hypot(1 - x_, y_);
    return {::copysign(::log1p(x_ / r_ * 4 / r_) / 4, z_.real()),
            ::atan2(y_, ((1 - x_) * (1 + x_) - y_ * y_) / 2) / 2};
}

template <class T_> __host__ __device__ complex<T_> acosh(const complex<T_>& z_) {
    complex<T_> w_ = std::acos(z_);
    return {::fabs(w_.imag()), ::copysign(w_.real(), z_.imag())};
}

template <class T_> __host__ __device__ complex<T_> asinh(const complex<T_>& z_) {
    return detail_::over_i_(std::asin(detail_::times_i_(z_)));
}
template <class T_> __host__ __device__ complex<T_> atan(const complex<T_>& z_) {
    return detail_::over_i_(std::atanh(detail_::times_i_(z_)));
}
