// Shifts by the width or more as NVIDIA's GPUs do: every bit leaves. For g++, edits.py puts these into the
// source. `a << b` becomes `a << Shift{} << b`, and `a <<= b` becomes `a ->* Shift{} <<= b`.
#pragma once

#include "block.h"
#include "conversions.h"

namespace gpuabstract::conversions {

template <class T> constexpr bool has_bits = is_integer<T> || is_among<T, __int128, unsigned __int128>;

template <class T> struct Shifted {
    T value;

    template <class Count> static GPUABSTRACT_DEVICE_ constexpr bool fits(Count count) {
        static_assert(!__is_class(Count), "it may have an operator of its own");
        if constexpr (is_checked) {
            if (u64(count) >= 8 * sizeof(T) && !__builtin_is_constant_evaluated())
                refuse_shift(8 * sizeof(T), long(count));
        }
        return unsigned(count) < 8 * sizeof(T);
    }

    template <class Count> GPUABSTRACT_DEVICE_ constexpr T operator<<(Count count) const {
        return fits(count) ? value << unsigned(count) : 0;
    }
    template <class Count> GPUABSTRACT_DEVICE_ constexpr T operator>>(Count count) const {
        return fits(count) ? value >> unsigned(count) : value >> (8 * sizeof(T) - 1) >> 1;
    }
};

template <class T> struct ShiftedInPlace {
    T& place;

    template <class Count> GPUABSTRACT_DEVICE_ constexpr Plain<T> operator<<=(Count count) const {
        return place = Shifted<decltype(+place)>{place} << count;
    }
    template <class Count> GPUABSTRACT_DEVICE_ constexpr Plain<T> operator>>=(Count count) const {
        return place = Shifted<decltype(+place)>{place} >> count;
    }
};

struct Shift {};

// A class keeps its own operators.
#define GPUABSTRACT_SHIFT_(op)                                                      \
    template <class T, typename Only<!__is_class(T)>::Type = 0>                     \
    GPUABSTRACT_DEVICE_ constexpr auto operator op(T value, Shift) {                \
        if constexpr (has_bits<T> || is_among<T, bool>) {                           \
            return Shifted<decltype(+value)>{value};                                \
        } else {                                                                    \
            return value;                                                           \
        }                                                                           \
    }                                                                               \
    template <class T, typename Only<__is_class(Plain<T>)>::Type = 0>               \
    GPUABSTRACT_DEVICE_ constexpr T&& operator op(T&& value, Shift) { return static_cast<T&&>(value); }
GPUABSTRACT_SHIFT_(<<)
GPUABSTRACT_SHIFT_(>>)
#undef GPUABSTRACT_SHIFT_

template <class T> GPUABSTRACT_DEVICE_ constexpr decltype(auto) operator->*(T&& place, Shift) {
    if constexpr (has_bits<Plain<T>>) {
        return ShiftedInPlace<T>{place};
    } else {
        return static_cast<T&&>(place);
    }
}

}  // namespace gpuabstract::conversions
