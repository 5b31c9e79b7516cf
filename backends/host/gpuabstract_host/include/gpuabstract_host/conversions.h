// Converts reals to integers as NVIDIA's GPUs do. For g++, edits.py puts these into the source.
// A template's text serves all of its instances, so each leaves every other pair of types as it was.
#pragma once

#include <gpuabstract/primitives.h>

namespace gpuabstract::conversions {

template <bool, class Yes, class No> struct Choice { using Type = Yes; };
template <class Yes, class No> struct Choice<false, Yes, No> { using Type = No; };
template <bool condition, class Yes, class No> using Choose = typename Choice<condition, Yes, No>::Type;
template <bool> struct Only {};
template <> struct Only<true> { using Type = int; };

template <class T> struct Bare { using Type = T; };
template <class T> struct Bare<T&> : Bare<T> {};
template <class T> struct Bare<const T> : Bare<T> {};
template <class T> struct Bare<volatile T> : Bare<T> {};
template <class T> struct Bare<const volatile T> : Bare<T> {};
template <class T> using Plain = typename Bare<T>::Type;

template <class T, class... Choices> constexpr bool is_among = (__is_same_as(T, Choices) || ...);
template <class T> constexpr bool is_real = is_among<T, float, double>;
template <class T>
constexpr bool is_integer = is_among<T, char, signed char, unsigned char, short, unsigned short, int, unsigned,
                                     long, unsigned long, long long, unsigned long long>;

// Saturates at 32 or 64 bits. A narrower type keeps the low ones.
template <class T, class From> GPUABSTRACT_DEVICE_ constexpr T convert(From x) {
    if constexpr (is_integer<T> && is_real<From>) {
        constexpr bool is_signed = T(-1) < 0;
        using Bits = Choose<sizeof(T) == 8, unsigned long, unsigned>;
        using Wide = Choose<is_signed, Choose<sizeof(T) == 8, long, int>, Bits>;
        constexpr Bits top = Bits(1) << (8 * sizeof(Bits) - 1);
        constexpr From high = is_signed ? From(top) : 2 * From(top);
        constexpr Bits of_nan = sizeof(T) == 8 || sizeof x == 8 ? top : 0, lowest = is_signed ? top : 0;
        const From size = sizeof x == 4 ? From(__builtin_fabsf(x)) : From(__builtin_fabs(x));
        if (is_signed ? size < high : x >= 0 && x < high) return T(Wide(x));
        return T(x > 0 ? ~lowest : x < 0 ? lowest : of_nan);
    } else {
        return (T)x;
    }
}

// `(T)x` becomes `(T)(Cast<T>)x`.
template <class T> struct Converted {
    T value;

    template <class From, typename Only<!__is_class(From)>::Type = 0>
    GPUABSTRACT_DEVICE_ constexpr explicit Converted(From x) : value(conversions::convert<T>(x)) {}
    template <class From, typename Only<__is_class(Plain<From>)>::Type = 0>
    GPUABSTRACT_DEVICE_ constexpr explicit Converted(From&& x) : value((T) static_cast<From&&>(x)) {}
    GPUABSTRACT_DEVICE_ constexpr operator T() const { return value; }
};
template <class T> using Cast = Choose<is_integer<Plain<T>> && !__is_same_as(T, T&), Converted<Plain<T>>, T>;

// A value `x` that is converted with no cast becomes `Implicit{} = x`.
template <class From> struct Pending {
    From value;

    template <class T> GPUABSTRACT_DEVICE_ constexpr operator T() const { return conversions::convert<T>(value); }
};

struct Implicit {
    template <class From, typename Only<!__is_class(From)>::Type = 0>
    GPUABSTRACT_DEVICE_ constexpr Choose<is_real<From>, Pending<From>, From> operator=(From x) const { return {x}; }
    template <class From, typename Only<__is_class(Plain<From>)>::Type = 0>
    GPUABSTRACT_DEVICE_ constexpr From&& operator=(From&& x) const { return static_cast<From&&>(x); }
};

// `a += x` becomes `a ->* Assign{} += x`.
template <class T> struct Target {
    T& place;

    template <class From> GPUABSTRACT_DEVICE_ constexpr Plain<T> operator=(From x) const {
        return place = conversions::convert<Plain<T>>(x);
    }
    template <class From> GPUABSTRACT_DEVICE_ constexpr auto operator+=(From x) const { return *this = place + x; }
    template <class From> GPUABSTRACT_DEVICE_ constexpr auto operator-=(From x) const { return *this = place - x; }
    template <class From> GPUABSTRACT_DEVICE_ constexpr auto operator*=(From x) const { return *this = place * x; }
    template <class From> GPUABSTRACT_DEVICE_ constexpr auto operator/=(From x) const { return *this = place / x; }
};

struct Assign {};

template <class T> GPUABSTRACT_DEVICE_ constexpr decltype(auto) operator->*(T&& place, Assign) {
    if constexpr (is_integer<Plain<T>>) {
        return Target<T>{place};
    } else {
        return static_cast<T&&>(place);
    }
}

}  // namespace gpuabstract::conversions
