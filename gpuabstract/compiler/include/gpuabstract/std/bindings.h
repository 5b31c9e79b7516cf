// Structured bindings look in `std`, which may be the system's, for what cuda::std knows of its own types.
#pragma once

namespace std {
template <class T_> struct tuple_size;
template <size_t I_, class T_> struct tuple_element;
}  // namespace std

// `head` is the parenthesised template parameters of the type.
#define GPUABSTRACT_BIND_ONE_(head, ...)                                                    \
    template <GPUABSTRACT_LIST_ head> struct std::tuple_size<__VA_ARGS__>                   \
        : ::cuda::std::tuple_size<__VA_ARGS__> {};                                          \
    template <size_t I_, GPUABSTRACT_LIST_ head> struct std::tuple_element<I_, __VA_ARGS__> \
        : ::cuda::std::tuple_element<I_, __VA_ARGS__> {};
#define GPUABSTRACT_BIND_(head, ...)         \
    GPUABSTRACT_BIND_ONE_(head, __VA_ARGS__) \
    GPUABSTRACT_BIND_ONE_(head, const __VA_ARGS__)
