// Keys as digits of 8 bits, least significant first, in numpy's order. Keys are moved as they are, so the
// sign of a zero and the bits of a NaN survive. `first` has only the digit 0, and `last` only 255.
#pragma once

#include "items.cuh"

namespace algorithms {

constexpr u32 radix = 256;

template <class Bits> GPUABSTRACT_INLINE u32 byte_of(Bits bits, u32 pass) { return u32(bits >> 8 * pass) & 255; }

template <class Bits, bool is_signed> struct IntegerKeys {
    using Key = Bits;
    static constexpr Bits bias = Bits(is_signed) << (8 * sizeof(Bits) - 1);

    static GPUABSTRACT_INLINE Key first() { return bias; }
    static GPUABSTRACT_INLINE Key last() { return Bits(~bias); }
    static GPUABSTRACT_INLINE u32 digit(Key key, u32 pass) { return byte_of(key, pass) ^ byte_of(bias, pass); }
};

// Both zeros are equal, and so are all NaNs, which come last.
template <class Bits, Bits infinity> struct RealKeys {
    using Key = Bits;
    static constexpr Bits sign = Bits(1) << (8 * sizeof(Bits) - 1);

    static GPUABSTRACT_INLINE Key first() { return sign | infinity; }
    static GPUABSTRACT_INLINE Key last() { return Bits(~sign); }
    static GPUABSTRACT_INLINE bool is_nan(Key key) { return Bits(key & ~sign) > infinity; }
    static GPUABSTRACT_INLINE u32 digit(Key key, u32 pass) {
        const Bits rank = key & sign ? Bits(sign + infinity) - key : infinity + key;
        return byte_of(is_nan(key) ? Bits(~Bits(0)) : rank, pass);
    }
};

// By which parts are NaN, then by the real part, and then by the imaginary one.
template <class Parts> struct ComplexKeys {
    using Key = Pack<typename Parts::Key, 2>;
    static constexpr u32 part_passes = sizeof(typename Parts::Key);

    static GPUABSTRACT_INLINE Key first() { return {{Parts::first(), Parts::first()}}; }
    static GPUABSTRACT_INLINE Key last() { return {{Parts::last(), Parts::last()}}; }
    static GPUABSTRACT_INLINE u32 digit(Key key, u32 pass) {
        const auto real = key.items[0], imaginary = key.items[1];
        if (pass == 2 * part_passes) return Parts::is_nan(real) * 170 + Parts::is_nan(imaginary) * 85;
        return Parts::digit(pass < part_passes ? imaginary : real, pass % part_passes);
    }
};

// What goes with each key.
enum class Cargo { none, values, indices };

}  // namespace algorithms
