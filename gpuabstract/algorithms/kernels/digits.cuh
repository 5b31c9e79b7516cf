// What both forms of the sort share. The plan gives `Keys` from keys.cuh, `cargo`, its type `Value`, and
// `Index`, which holds any position with two bits to spare.
#pragma once

#include "keys.cuh"

namespace algorithms {

using Key = Keys::Key;
constexpr int tile_items = threads * rows;

struct Digit {
    u32 pass, flip;

    GPUABSTRACT_INLINE Digit(u32 pass, bool descending) : pass(pass), flip(descending ? radix - 1 : 0) {}
    GPUABSTRACT_INLINE u32 operator()(Key key) const { return Keys::digit(key, pass) ^ flip; }
};

// Indices are made up in the first pass, and stay as narrow as they can until the last.
GPUABSTRACT_INLINE Value load_value(const void* values, u64 index) {
    if constexpr (cargo == Cargo::indices) {
        if (!values) return index;
    }
    return static_cast<const Value*>(values)[index];
}

GPUABSTRACT_INLINE void store(void* keys, void* values, Index place, Key key, Value value, bool is_last) {
    if constexpr (cargo == Cargo::indices) {
        if (is_last) return void(static_cast<u64*>(values)[place] = value);
    }
    static_cast<Key*>(keys)[place] = key;
    if constexpr (cargo != Cargo::none) static_cast<Value*>(values)[place] = value;
}

}  // namespace algorithms
