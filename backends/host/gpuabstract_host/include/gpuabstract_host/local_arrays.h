// A local array with gaps that the checker watches. compiler/local_arrays.py puts these into the source.
#pragma once

#include "threads.h"

namespace gpuabstract {

template <class T> constexpr u64 item_size = sizeof(T);
template <class T, u64 length> constexpr u64 item_size<T[length]> = item_size<T>;

template <class Array, u64 alignment> class Guarded {
    static_assert(__is_trivial(Array), "its items may know their own addresses");

public:
    GPUABSTRACT_DEVICE_ explicit Guarded(const char* name) {
        enter_local(bytes_, sizeof(Array), item_size<Array>, name);
    }
    GPUABSTRACT_DEVICE_ Guarded(const char* name, const Array& values) : Guarded(name) {
        (__builtin_memcpy)(bytes_, &values, sizeof(Array));
    }
    GPUABSTRACT_DEVICE_ ~Guarded() { leave_local(); }

    GPUABSTRACT_DEVICE_ Array& array() { return *reinterpret_cast<Array*>(bytes_); }

private:
    char before_[checks::local_gap];
    alignas(alignment) char bytes_[sizeof(Array)];
    char after_[checks::local_gap];
};

}  // namespace gpuabstract
