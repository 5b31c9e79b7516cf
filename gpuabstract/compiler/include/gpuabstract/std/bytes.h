// The types of <cstddef>.

using ::max_align_t, ::ptrdiff_t, ::size_t;
using nullptr_t = decltype(nullptr);

enum class byte : unsigned char {};

template <class T_> GPUABSTRACT_CONSTEXPR_ T_ to_integer(byte a_) noexcept { return T_(a_); }
GPUABSTRACT_CONSTEXPR_ byte operator~(byte a_) noexcept { return byte(~unsigned(a_) & 255); }

#define GPUABSTRACT_BYTE_(op, Right_)                                      \
    GPUABSTRACT_CONSTEXPR_ byte operator op(byte a_, Right_ b_) noexcept { \
        return byte((unsigned(a_) op unsigned(b_)) & 255);                 \
    }                                                                      \
    GPUABSTRACT_CONSTEXPR_ byte& operator op## = (byte & a_, Right_ b_) noexcept { return a_ = a_ op b_; }
GPUABSTRACT_BYTE_(|, byte)
GPUABSTRACT_BYTE_(&, byte)
GPUABSTRACT_BYTE_(^, byte)
GPUABSTRACT_BYTE_(<<, unsigned)
GPUABSTRACT_BYTE_(>>, unsigned)
#undef GPUABSTRACT_BYTE_
