// The two 16-bit formats. A value is stored as bits and computed as a float, which needs nothing of the
// device. A float has over twice their precision, so rounding a sum, product or quotient twice does no harm.
#pragma once

namespace gpuabstract {

constexpr unsigned short canonical_nan16 = 0x7fff;

// With no branch, so that loops vectorise.
GPUABSTRACT_INLINE_ unsigned either(bool condition, unsigned yes, unsigned no) {
    return no ^ ((yes ^ no) & (0u - condition));
}

struct Binary16 {
    static constexpr unsigned short infinity = 0x7c00;
    static constexpr unsigned bias_change = (127 - 15) << 23;

#ifdef GPUABSTRACT_WAVEFRONT_
    // One instruction each. Singling out NaNs also keeps a product from being fused with a later sum.
    static GPUABSTRACT_INLINE_ float widen(unsigned short bits) { return __builtin_bit_cast(_Float16, bits); }
    static GPUABSTRACT_INLINE_ unsigned short nearest(float x) {
        return x != x ? canonical_nan16 : __builtin_bit_cast(unsigned short, _Float16(x));
    }
#else
    // The compiler may leave these as calls, which keeps a kernel with hundreds of them quick to compile.
    static __host__ __device__ float widen(unsigned short bits) {
        const unsigned sign = unsigned(bits & 0x8000) << 16, magnitude = bits & 0x7fff;
        const unsigned normal = (magnitude << 13) + (bias_change << (magnitude >= infinity));
        const unsigned subnormal = __float_as_uint(float(int(magnitude)) * 0x1p-24f);
        return __uint_as_float(sign | gpuabstract::either(magnitude < 0x400, subnormal, normal));
    }

    static __host__ __device__ unsigned short nearest(float x) {
        const unsigned sign = __float_as_uint(x) >> 16 & 0x8000, magnitude = __float_as_uint(x) & 0x7fffffff;
        const unsigned normal = (magnitude + 0xfff + (magnitude >> 13 & 1) - bias_change) >> 13;
        // Floats near 0.5 are 2^-24 apart, so the addition does the rounding.
        const unsigned subnormal = __float_as_uint(__uint_as_float(magnitude) + 0.5f) & 0x7ff;
        const unsigned finite = gpuabstract::either(magnitude < 0x38800000, subnormal, normal);
        const unsigned bits = sign | (finite < infinity ? finite : infinity);
        return gpuabstract::either(magnitude > 0x7f800000, canonical_nan16, bits);
    }
#endif
};

struct Bfloat16 {
    static constexpr unsigned short infinity = 0x7f80;

    static GPUABSTRACT_INLINE_ float widen(unsigned short bits) {
        return __uint_as_float(unsigned(bits) << 16);
    }

    static GPUABSTRACT_INLINE_ unsigned short nearest(float x) {
        const unsigned bits = __float_as_uint(x);
        return gpuabstract::either(x != x, canonical_nan16, (bits + 0x7fff + (bits >> 16 & 1)) >> 16);
    }
};

template <class Format> GPUABSTRACT_INLINE_ unsigned short narrow_rn(float x) { return Format::nearest(x); }
template <class Format> GPUABSTRACT_INLINE_ unsigned short narrow_rz(float x) {
    const unsigned short bits = Format::nearest(x);
    return bits - (__builtin_fabsf(Format::widen(bits)) > __builtin_fabsf(x));
}
template <class Format> GPUABSTRACT_INLINE_ unsigned short narrow_ru(float x) {
    const unsigned short bits = gpuabstract::narrow_rz<Format>(x);
    return bits + (Format::widen(bits) < x);
}
template <class Format> GPUABSTRACT_INLINE_ unsigned short narrow_rd(float x) {
    const unsigned short bits = gpuabstract::narrow_rz<Format>(x);
    return bits + (Format::widen(bits) > x);
}

// A value that no float holds becomes the odd one of its two neighbours. Narrowing that, in any mode, gives
// what narrowing the value itself would.

template <class Real> GPUABSTRACT_INLINE_ float odd_neighbour(float nearest, Real error) {
    const unsigned bits = __float_as_uint(nearest);
    const bool is_inexact = error < 0 || error > 0, is_negative = bits >> 31;
    if (!is_inexact || bits & 1) return nearest;
    return __uint_as_float((error < 0) == is_negative ? bits + 1 : bits - 1);
}

GPUABSTRACT_INLINE_ float odd_float(float x) { return x; }
GPUABSTRACT_INLINE_ float odd_float(double x) { return gpuabstract::odd_neighbour(float(x), x - float(x)); }

template <class Integer> GPUABSTRACT_INLINE_ float odd_float(Integer x) {
    const unsigned long long magnitude = x < 0 ? 0ull - x : x;
    if (magnitude < 1 << 24) return float(x);
    const unsigned long long unit = 1ull << (40 - __builtin_clzll(magnitude)), lost = magnitude & (unit - 1);
    const float kept = float((magnitude - lost) | (lost ? unit : 0));
    return x < 0 ? -kept : kept;
}

// For 16-bit operands, whose product is exact unless it is too small to matter, or overflows.
GPUABSTRACT_INLINE_ float odd_fma(float a, float b, float c) {
    const bool is_huge = __builtin_fabsf(a * b) > 0x1p126f;
    if (is_huge) a *= 0.25f, c *= 0.25f;
    const float product = a * b, sum = __builtin_fmaf(a, b, c), added = sum - product;
    const float odd = gpuabstract::odd_neighbour(sum, (product - (sum - added)) + (c - added));
    return is_huge ? odd * 4 : odd;
}

// For the types of 8 and 16 bits.
template <class Small> GPUABSTRACT_INLINE_ Small clamp_to(int x) {
    constexpr int count = 1 << 8 * sizeof(Small), lowest = Small(-1) < 0 ? -count / 2 : 0;
    return Small(x < lowest ? lowest : x < lowest + count ? x : lowest + count - 1);
}

template <class Format, class T> GPUABSTRACT_INLINE_ unsigned short narrow(T x) {
    return Format::nearest(gpuabstract::odd_float(x));
}
// Unlike a float, a double that is a NaN keeps its sign and the start of its payload.
template <class Format> GPUABSTRACT_INLINE_ unsigned short narrow(double x) {
    constexpr unsigned unit = Format::infinity & -Format::infinity;  // of the exponent
    const unsigned high = __builtin_bit_cast(unsigned long long, x) >> 32;
    const unsigned nan = (high >> 16 & 0x8000) | Format::infinity | unit / 2 | (high & 0xfffff) * unit >> 20;
    return gpuabstract::either(x != x, nan, Format::nearest(gpuabstract::odd_float(x)));
}

}  // namespace gpuabstract
