// The files beside this one are the C++ library. They open no namespace and have no guard: a public header
// includes them inside `std` or inside `cuda::std`, and `std::` in them means whichever that is. So the two
// have separate templates, which a program may specialise separately.
//
// NVRTC reads them with the user's macros in force, so every private name ends in an underscore.
#pragma once

#include <gpuabstract/environment.h>

#define GPUABSTRACT_CONSTEXPR_ GPUABSTRACT_INLINE_ constexpr

// Some compilers want an execution space on a deduction guide, and the others want none.
#if defined(__CUDACC_RTC__) || (GPUABSTRACT_HIP && __clang_major__ < 22)
#define GPUABSTRACT_GUIDE_ __host__ __device__
#else
#define GPUABSTRACT_GUIDE_
#endif

#if defined(__CUDACC_RTC__) ? defined(__CUDACC_RTC_INT128__) : defined(__SIZEOF_INT128__)
#define GPUABSTRACT_HAS_INT128_
#endif

// Some of NVIDIA's packages have cooperative groups but no C++ library.
#if defined(GPUABSTRACT_WITH_CCCL_) && __has_include(<cuda/std/cstdint>)
#define GPUABSTRACT_BESIDE_CCCL_
#endif

// A template parameter that removes an overload unless the condition holds.
#define GPUABSTRACT_IF_(...) enable_if_t<(__VA_ARGS__), int> = 0

// A function's body, which also decides its type and whether the overload exists.
#define GPUABSTRACT_RETURNS_(...) \
    noexcept(noexcept(__VA_ARGS__))->decltype(__VA_ARGS__) { return __VA_ARGS__; }

// The comparisons that follow from == and <. `head` is the parenthesised template parameters.
#define GPUABSTRACT_LIST_(...) __VA_ARGS__
#define GPUABSTRACT_COMPARISON_(head, name, result, ...) \
    template <GPUABSTRACT_LIST_ head> GPUABSTRACT_CONSTEXPR_ bool name(__VA_ARGS__) { return result; }
#define GPUABSTRACT_ORDERED_(head, ...)                                 \
    GPUABSTRACT_COMPARISON_(head, operator!=, !(a_ == b_), __VA_ARGS__) \
    GPUABSTRACT_COMPARISON_(head, operator>, b_ < a_, __VA_ARGS__)      \
    GPUABSTRACT_COMPARISON_(head, operator<=, !(b_ < a_), __VA_ARGS__)  \
    GPUABSTRACT_COMPARISON_(head, operator>=, !(a_ < b_), __VA_ARGS__)

// A trait and its _v, and a transformation and its _t.
#define GPUABSTRACT_TRAIT_(name, ...)                                  \
    template <class T_> struct name : bool_constant<(__VA_ARGS__)> {}; \
    template <class T_> inline constexpr bool name##_v = name<T_>::value;
#define GPUABSTRACT_RELATION_(name, ...)                                         \
    template <class T_, class U_> struct name : bool_constant<(__VA_ARGS__)> {}; \
    template <class T_, class U_> inline constexpr bool name##_v = name<T_, U_>::value;
#define GPUABSTRACT_TRANSFORM_(name, ...) \
    template <class T_> struct name {     \
        using type = __VA_ARGS__;         \
    };                                    \
    template <class T_> using name##_t = typename name<T_>::type;

// An empty object such as nullopt. NVRTC lets a reference bind only to one that is on the device.
#ifdef __CUDACC_RTC__
#define GPUABSTRACT_TAG_ static __device__ constexpr
#else
#define GPUABSTRACT_TAG_ static constexpr
#endif

// What a device does where C++ would throw.
#ifdef GPUABSTRACT_WITH_HOST_CODE_
#define GPUABSTRACT_REQUIRE_(condition) ((condition) ? void() : __builtin_trap())
#else
#define GPUABSTRACT_REQUIRE_(condition) ((condition) ? void() : __trap())
#endif
