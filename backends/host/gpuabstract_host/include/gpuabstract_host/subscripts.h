// Tells the checker of an index that is outside the array that a parameter was given.
// compiler/subscripts.py makes `x[subscript<limit>("x", x, i)]` of `x[i]`.
#pragma once

#include "conversions.h"
#include "threads.h"

namespace gpuabstract {

// This call must not keep loads from being merged. passes.py tells clang so. To g++ it only returns the
// index.
#ifndef __clang__
__attribute__((const))
#endif
__device__ u64 note_stray(const char* name, u64 array, u64 index, u64 item_size);

template <u32 limit, class T, class Index,
          typename conversions::Only<conversions::is_integer<Index>>::Type = 0>
GPUABSTRACT_DEVICE_ Index subscript(const char* name, T* array, Index index) {
    const u64 offset = u64(index) * sizeof(T);
    if (__builtin_expect(offset < indices::limits[limit], true)) return index;
    [[maybe_unused]] const Index same = note_stray(name, u64(array), u64(index), sizeof(T));
#ifdef __clang__
    return index;
#else
    return same;
#endif
}

// For anything else, such as a class with an operator.
template <u32 limit, class Whole, class Index>
GPUABSTRACT_DEVICE_ Index&& subscript(const volatile void*, const Whole&, Index&& index) {
    return static_cast<Index&&>(index);
}

}  // namespace gpuabstract
