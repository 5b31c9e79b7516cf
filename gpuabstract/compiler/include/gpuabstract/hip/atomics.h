// The atomic functions that HIP has and CUDA lacks. They are templates, so that a program's own are
// preferred.
#pragma once

namespace gpuabstract {

template <class T_> struct Exactly_ {
    using Type_ = T_;
};

template <class To_, class From_> GPUABSTRACT_DEVICE_ To_ same_bits_(From_ from_) {
    To_ to_;
    memcpy(&to_, &from_, sizeof to_);
    return to_;
}

}  // namespace gpuabstract

#define GPUABSTRACT_ATOMIC_(name_, T_) \
    template <int = 0> GPUABSTRACT_DEVICE_ T_ name_(T_* address_, T_ value_)
// By CUDA's function for `Bits_`.
#define GPUABSTRACT_AS_BITS_(name_, T_, Bits_)                                                               \
    GPUABSTRACT_ATOMIC_(name_, T_) {                                                                         \
        return gpuabstract::same_bits_<T_>(name_((Bits_*)address_, gpuabstract::same_bits_<Bits_>(value_))); \
    }
#define GPUABSTRACT_SWAP_(name_, T_, Bits_)                                                  \
    template <int = 0> GPUABSTRACT_DEVICE_ T_ name_(T_* address_, T_ expected_, T_ value_) { \
        return gpuabstract::same_bits_<T_>(name_((Bits_*)address_,                           \
                                                 gpuabstract::same_bits_<Bits_>(expected_),  \
                                                 gpuabstract::same_bits_<Bits_>(value_)));   \
    }
#define GPUABSTRACT_EXTREME_(name_, scope_, is_beyond_, T_, Bits_)                                         \
    GPUABSTRACT_ATOMIC_(name_##scope_, T_) {                                                               \
        for (Bits_ found_ = 0;;) {                                                                         \
            const Bits_ expected_ = found_;                                                                \
            const T_ old_ = gpuabstract::same_bits_<T_>(expected_);                                        \
            const T_ new_ = value_ is_beyond_ old_ ? value_ : old_;                                        \
            found_ = atomicCAS##scope_((Bits_*)address_, expected_, gpuabstract::same_bits_<Bits_>(new_)); \
            if (found_ == expected_) return old_;                                                          \
        }                                                                                                  \
    }
#define GPUABSTRACT_SUBTRACT_(scope_, T_) \
    GPUABSTRACT_ATOMIC_(atomicSub##scope_, T_) { return atomicAdd##scope_(address_, -value_); }
#define GPUABSTRACT_ON_REALS_(scope_, T_, Bits_)          \
    GPUABSTRACT_SUBTRACT_(scope_, T_)                     \
    GPUABSTRACT_SWAP_(atomicCAS##scope_, T_, Bits_)       \
    GPUABSTRACT_EXTREME_(atomicMin, scope_, <, T_, Bits_) \
    GPUABSTRACT_EXTREME_(atomicMax, scope_, >, T_, Bits_)
#define GPUABSTRACT_IN_SCOPE_(scope_, Long_, Bits_)         \
    GPUABSTRACT_AS_BITS_(atomicAdd##scope_, Long_, Bits_)   \
    GPUABSTRACT_AS_BITS_(atomicMin##scope_, Long_, Bits_)   \
    GPUABSTRACT_AS_BITS_(atomicMax##scope_, Long_, Bits_)   \
    GPUABSTRACT_AS_BITS_(atomicAnd##scope_, Long_, Bits_)   \
    GPUABSTRACT_AS_BITS_(atomicOr##scope_, Long_, Bits_)    \
    GPUABSTRACT_AS_BITS_(atomicXor##scope_, Long_, Bits_)   \
    GPUABSTRACT_AS_BITS_(atomicExch##scope_, Long_, Bits_)  \
    GPUABSTRACT_AS_BITS_(atomicExch##scope_, double, Bits_) \
    GPUABSTRACT_SWAP_(atomicCAS##scope_, Long_, Bits_)      \
    GPUABSTRACT_SUBTRACT_(scope_, Long_)                    \
    GPUABSTRACT_SUBTRACT_(scope_, Bits_)                    \
    GPUABSTRACT_ON_REALS_(scope_, float, unsigned)          \
    GPUABSTRACT_ON_REALS_(scope_, double, Bits_)

GPUABSTRACT_IN_SCOPE_(, unsigned long, unsigned long long)
GPUABSTRACT_IN_SCOPE_(_system, unsigned long, unsigned long long)

// HIP's choice between an instruction and a loop. Both are safe here.
#define GPUABSTRACT_ALIAS_(name_, original_)                                                       \
    template <class T_>                                                                            \
    GPUABSTRACT_DEVICE_ T_ name_(T_* address_, typename gpuabstract::Exactly_<T_>::Type_ value_) { \
        return original_(address_, value_);                                                        \
    }
GPUABSTRACT_ALIAS_(unsafeAtomicAdd, atomicAdd)
GPUABSTRACT_ALIAS_(unsafeAtomicMin, atomicMin)
GPUABSTRACT_ALIAS_(unsafeAtomicMax, atomicMax)
GPUABSTRACT_ALIAS_(safeAtomicAdd, atomicAdd)
GPUABSTRACT_ALIAS_(safeAtomicMin, atomicMin)
GPUABSTRACT_ALIAS_(safeAtomicMax, atomicMax)
GPUABSTRACT_ALIAS_(atomicAddNoRet, atomicAdd)

#undef GPUABSTRACT_ALIAS_
#undef GPUABSTRACT_IN_SCOPE_
#undef GPUABSTRACT_ON_REALS_
#undef GPUABSTRACT_SUBTRACT_
#undef GPUABSTRACT_EXTREME_
#undef GPUABSTRACT_SWAP_
#undef GPUABSTRACT_AS_BITS_
#undef GPUABSTRACT_ATOMIC_
