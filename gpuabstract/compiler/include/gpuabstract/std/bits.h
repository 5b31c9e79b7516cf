// <bit>

enum class endian { little, big, native = little };

template <class To_, class From_,
          GPUABSTRACT_IF_(sizeof(To_) == sizeof(From_) && is_trivially_copyable_v<To_> &&
                          is_trivially_copyable_v<From_>)>
GPUABSTRACT_CONSTEXPR_ To_ bit_cast(const From_& a_) noexcept {
#if defined(__CUDACC_RTC__) && __CUDACC_VER_MAJOR__ < 13
    To_ b_{};
    memcpy(&b_, &a_, sizeof b_);
    return b_;
#else
    return __builtin_bit_cast(To_, a_);
#endif
}

namespace detail_ {

template <class T_, class R_ = T_> using if_word_ =
    enable_if_t<is_one_of_<T_, unsigned char, unsigned short, unsigned, unsigned long, unsigned long long>,
                R_>;

#ifdef __CUDACC_RTC__  // whose intrinsics are not constexpr
GPUABSTRACT_CONSTEXPR_ int ones_(unsigned long long a_) {
    if (!__builtin_is_constant_evaluated()) return __popcll(a_);
    int n_ = 0;
    for (; a_; a_ &= a_ - 1) n_++;
    return n_;
}
GPUABSTRACT_CONSTEXPR_ int width_(unsigned long long a_) {
    if (!__builtin_is_constant_evaluated()) return 64 - __clzll(a_);
    int n_ = 0;
    for (; a_; a_ >>= 1) n_++;
    return n_;
}
#else
GPUABSTRACT_CONSTEXPR_ int ones_(unsigned long long a_) { return __builtin_popcountll(a_); }
GPUABSTRACT_CONSTEXPR_ int width_(unsigned long long a_) { return a_ ? 64 - __builtin_clzll(a_) : 0; }
#endif

}  // namespace detail_

template <class T_> GPUABSTRACT_CONSTEXPR_ detail_::if_word_<T_, int> popcount(T_ a_) noexcept {
    return detail_::ones_(a_);
}
template <class T_> GPUABSTRACT_CONSTEXPR_ detail_::if_word_<T_, int> bit_width(T_ a_) noexcept {
    return detail_::width_(a_);
}
template <class T_> GPUABSTRACT_CONSTEXPR_ detail_::if_word_<T_, int> countl_zero(T_ a_) noexcept {
    return 8 * sizeof a_ - detail_::width_(a_);
}
template <class T_> GPUABSTRACT_CONSTEXPR_ detail_::if_word_<T_, int> countr_zero(T_ a_) noexcept {
    return detail_::ones_(T_(~a_ & (a_ - 1)));
}
template <class T_> GPUABSTRACT_CONSTEXPR_ detail_::if_word_<T_, int> countl_one(T_ a_) noexcept {
    return std::countl_zero(T_(~a_));
}
template <class T_> GPUABSTRACT_CONSTEXPR_ detail_::if_word_<T_, int> countr_one(T_ a_) noexcept {
    return std::countr_zero(T_(~a_));
}
template <class T_> GPUABSTRACT_CONSTEXPR_ detail_::if_word_<T_, bool> has_single_bit(T_ a_) noexcept {
    return a_ && !(a_ & (a_ - 1));
}
template <class T_> GPUABSTRACT_CONSTEXPR_ detail_::if_word_<T_> bit_floor(T_ a_) noexcept {
    return a_ ? T_(1) << (detail_::width_(a_) - 1) : 0;
}
template <class T_> GPUABSTRACT_CONSTEXPR_ detail_::if_word_<T_> bit_ceil(T_ a_) noexcept {
    return a_ > 1 ? T_(2) << (detail_::width_(a_ - 1) - 1) : 1;
}

template <class T_> GPUABSTRACT_CONSTEXPR_ detail_::if_word_<T_> rotl(T_ a_, int n_) noexcept {
    constexpr unsigned bits_ = 8 * sizeof a_;
    return T_(a_ << unsigned(n_) % bits_ | a_ >> (0u - n_) % bits_);
}
template <class T_> GPUABSTRACT_CONSTEXPR_ detail_::if_word_<T_> rotr(T_ a_, int n_) noexcept {
    return std::rotl(a_, -(n_ % 64));
}

template <class T_, GPUABSTRACT_IF_(is_integral_v<T_>)> GPUABSTRACT_CONSTEXPR_ T_ byteswap(T_ a_) noexcept {
    make_unsigned_t<T_> b_ = 0;
    for (size_t i_ = 0; i_ < sizeof a_; i_++) b_ = b_ << 8 | (a_ >> 8 * i_ & 255);
    return T_(b_);
}
