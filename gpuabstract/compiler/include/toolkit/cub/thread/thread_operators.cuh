// CUB's functors.
#pragma once

#include <gpuabstract/begin.h>

#include <cub/util_type.cuh>
#include <gpuabstract/cub/operators.h>

namespace cub {

// Of equal values, these two take the one with the lower key.

struct ArgMax {
    template <class Key, class Value, class Pair = KeyValuePair<Key, Value>>
    GPUABSTRACT_INLINE_ Pair operator()(const KeyValuePair<Key, Value>& a,
                                        const KeyValuePair<Key, Value>& b) const {
        return b.value > a.value || (b.value == a.value && b.key < a.key) ? b : a;
    }
};

struct ArgMin {
    template <class Key, class Value, class Pair = KeyValuePair<Key, Value>>
    GPUABSTRACT_INLINE_ Pair operator()(const KeyValuePair<Key, Value>& a,
                                        const KeyValuePair<Key, Value>& b) const {
        return b.value < a.value || (b.value == a.value && b.key < a.key) ? b : a;
    }
};

template <class Equal> struct InequalityWrapper {
    Equal op;

    GPUABSTRACT_INLINE_ InequalityWrapper(Equal op) : op(op) {}
    template <class A, class B> GPUABSTRACT_INLINE_ bool operator()(A&& a, B&& b) { return !op(a, b); }
};

template <class To> struct CastOp {
    template <class From> GPUABSTRACT_INLINE_ To operator()(From&& value) const { return (To)value; }
};

}  // namespace cub

#include <gpuabstract/end.h>
