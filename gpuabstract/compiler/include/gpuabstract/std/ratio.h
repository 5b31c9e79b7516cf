// <ratio>

namespace detail_ {
GPUABSTRACT_CONSTEXPR_ intmax_t divisor_(intmax_t a_, intmax_t b_) {
    while (b_) {
        intmax_t r_ = a_ % b_;
        a_ = b_, b_ = r_;
    }
    return a_ < 0 ? -a_ : a_;
}
}  // namespace detail_

template <intmax_t N_, intmax_t D_ = 1> struct ratio {
    static_assert(D_ != 0, "a ratio cannot divide by zero");
    static constexpr intmax_t num = (D_ < 0 ? -N_ : N_) / detail_::divisor_(N_, D_);
    static constexpr intmax_t den = (D_ < 0 ? -D_ : D_) / detail_::divisor_(N_, D_);
    using type = ratio<num, den>;
};

namespace detail_ {
// Common factors go first, so that little overflows. What does is no constant, and is refused.
template <class A_, class B_, intmax_t X_ = divisor_(A_::num, B_::den),
          intmax_t Y_ = divisor_(B_::num, A_::den)>
struct ratio_product_ : ratio<(A_::num / X_) * (B_::num / Y_), (A_::den / Y_) * (B_::den / X_)> {};
template <class A_, class B_, intmax_t X_ = divisor_(A_::den, B_::den)> struct ratio_sum_
    : ratio<A_::num*(B_::den / X_) + B_::num*(A_::den / X_), A_::den / X_ * B_::den> {};
}  // namespace detail_

template <class A_, class B_> using ratio_multiply = typename detail_::ratio_product_<A_, B_>::type;
template <class A_, class B_> using ratio_divide = ratio_multiply<A_, ratio<B_::den, B_::num>>;
template <class A_, class B_> using ratio_add = typename detail_::ratio_sum_<A_, B_>::type;
template <class A_, class B_> using ratio_subtract = ratio_add<A_, ratio<-B_::num, B_::den>>;

GPUABSTRACT_RELATION_(ratio_equal, T_::num == U_::num && T_::den == U_::den)
GPUABSTRACT_RELATION_(ratio_not_equal, !ratio_equal_v<T_, U_>)
GPUABSTRACT_RELATION_(ratio_less, ratio_subtract<T_, U_>::num < 0)
GPUABSTRACT_RELATION_(ratio_greater, ratio_less_v<U_, T_>)
GPUABSTRACT_RELATION_(ratio_less_equal, !ratio_less_v<U_, T_>)
GPUABSTRACT_RELATION_(ratio_greater_equal, !ratio_less_v<T_, U_>)

using atto = ratio<1, 1000000000000000000>;
using femto = ratio<1, 1000000000000000>;
using pico = ratio<1, 1000000000000>;
using nano = ratio<1, 1000000000>;
using micro = ratio<1, 1000000>;
using milli = ratio<1, 1000>;
using centi = ratio<1, 100>;
using deci = ratio<1, 10>;
using deca = ratio<10>;
using hecto = ratio<100>;
using kilo = ratio<1000>;
using mega = ratio<1000000>;
using giga = ratio<1000000000>;
using tera = ratio<1000000000000>;
using peta = ratio<1000000000000000>;
using exa = ratio<1000000000000000000>;
