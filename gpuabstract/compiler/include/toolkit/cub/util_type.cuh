// CUB's small types.
#pragma once

#include <gpuabstract/begin.h>

#include <cub/config.cuh>
#include <gpuabstract/environment.h>

namespace cub {

struct NullType {};

template <class K, class V> struct KeyValuePair {
    using Key = K;
    using Value = V;

    Key key;
    Value value;

    KeyValuePair() = default;
    GPUABSTRACT_INLINE_ KeyValuePair(const Key& key, const Value& value) : key(key), value(value) {}
    GPUABSTRACT_INLINE_ bool operator!=(const KeyValuePair& other) const {
        return key != other.key || value != other.value;
    }
};

// Room for a T that runs no constructor, so that it can be __shared__ or in a union.
template <class T> struct Uninitialized {
    alignas(T) unsigned char storage[sizeof(T)];

    GPUABSTRACT_INLINE_ T& Alias() { return *reinterpret_cast<T*>(storage); }
};

// Rounded up.
template <int number> struct Log2 {
    static constexpr int VALUE = number > 1 ? 32 - __builtin_clz(number - 1) : 0;
};

template <int number> struct PowerOfTwo {
    static constexpr bool VALUE = (number & (number - 1)) == 0;
};

}  // namespace cub

#include <gpuabstract/end.h>
