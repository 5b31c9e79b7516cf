// Atomic functions, for the device and, with the suffixes _block and _system, for the other scopes.
// They have CUDA's overloads and no more, since programs add their own.
#pragma once

#include "primitives.h"

namespace gpuabstract {

// Replaces an integer with `change` of it, and returns what it was.
template <Scope scope, class T, class Change>
GPUABSTRACT_DEVICE_ T update_atomically(T* address, Change change) {
    T expected, found = 0;
    do {
        expected = found;
        found = compare_and_swap<scope>(address, expected, T(change(expected)));
    } while (found != expected);
    return found;
}

template <Scope scope> GPUABSTRACT_DEVICE_ unsigned increment(unsigned* address, unsigned limit) {
    return update_atomically<scope>(address, [=](unsigned old) { return old >= limit ? 0 : old + 1; });
}

template <Scope scope> GPUABSTRACT_DEVICE_ unsigned decrement(unsigned* address, unsigned limit) {
    return update_atomically<scope>(address,
                                    [=](unsigned old) { return old - 1 >= limit ? limit : old - 1; });
}

template <Scope scope> GPUABSTRACT_DEVICE_ float exchange_float(float* address, float value) {
    unsigned bits;
    __builtin_memcpy(&bits, &value, sizeof bits);
    bits = atomic<Atomic::exchange, scope>(reinterpret_cast<unsigned*>(address), bits);
    __builtin_memcpy(&value, &bits, sizeof bits);
    return value;
}

}  // namespace gpuabstract

// Templates whose bodies depend on their parameter, so that a kernel pays only for those that it calls.
#define GPUABSTRACT_IN_SCOPES_(name, T, parameters, result)                                             \
    template <auto scope = gpuabstract::Scope::device> GPUABSTRACT_DEVICE_ T name parameters {          \
        return result;                                                                                  \
    }                                                                                                   \
    template <auto scope = gpuabstract::Scope::block> GPUABSTRACT_DEVICE_ T name##_block parameters {   \
        return result;                                                                                  \
    }                                                                                                   \
    template <auto scope = gpuabstract::Scope::system> GPUABSTRACT_DEVICE_ T name##_system parameters { \
        return result;                                                                                  \
    }
#define GPUABSTRACT_BINARY_(name, T, result) GPUABSTRACT_IN_SCOPES_(name, T, (T* address, T value), result)
#define GPUABSTRACT_ATOMIC_(name, operation, T) \
    GPUABSTRACT_BINARY_(name, T, (gpuabstract::atomic<gpuabstract::Atomic::operation, scope>(address, value)))
#define GPUABSTRACT_SWAP_(T)                                                 \
    GPUABSTRACT_IN_SCOPES_(atomicCAS, T, (T* address, T expected, T value), \
                           gpuabstract::compare_and_swap<scope>(address, expected, value))
#define GPUABSTRACT_COMPARING_(T)              \
    GPUABSTRACT_ATOMIC_(atomicMin, minimum, T) \
    GPUABSTRACT_ATOMIC_(atomicMax, maximum, T) \
    GPUABSTRACT_ATOMIC_(atomicAnd, bit_and, T) \
    GPUABSTRACT_ATOMIC_(atomicOr, bit_or, T)   \
    GPUABSTRACT_ATOMIC_(atomicXor, bit_xor, T)
#define GPUABSTRACT_INTEGER_(T)            \
    GPUABSTRACT_COMPARING_(T)              \
    GPUABSTRACT_SWAP_(T)                   \
    GPUABSTRACT_ATOMIC_(atomicAdd, add, T) \
    GPUABSTRACT_ATOMIC_(atomicExch, exchange, T)

GPUABSTRACT_INTEGER_(int)
GPUABSTRACT_INTEGER_(unsigned)
GPUABSTRACT_INTEGER_(unsigned long long)
GPUABSTRACT_COMPARING_(long long)
GPUABSTRACT_ATOMIC_(atomicAdd, add, float)
GPUABSTRACT_ATOMIC_(atomicAdd, add, double)
GPUABSTRACT_BINARY_(atomicSub, int, atomicAdd<scope>(address, int(0u - value)))
GPUABSTRACT_BINARY_(atomicSub, unsigned, atomicAdd<scope>(address, 0u - value))
GPUABSTRACT_BINARY_(atomicExch, float, gpuabstract::exchange_float<scope>(address, value))
GPUABSTRACT_BINARY_(atomicInc, unsigned, gpuabstract::increment<scope>(address, value))
GPUABSTRACT_BINARY_(atomicDec, unsigned, gpuabstract::decrement<scope>(address, value))

// This one has no other scopes.
template <auto scope = gpuabstract::Scope::device>
GPUABSTRACT_DEVICE_ unsigned short atomicCAS(unsigned short* address, unsigned short expected,
                                             unsigned short value) {
    return gpuabstract::compare_and_swap<scope>(address, expected, value);
}

// Each item on its own, as on NVIDIA's GPUs.
GPUABSTRACT_BINARY_(atomicAdd, float2,
                    make_float2(atomicAdd<scope>(&address->x, value.x),
                                atomicAdd<scope>(&address->y, value.y)))
GPUABSTRACT_BINARY_(atomicAdd, float4,
                    make_float4(atomicAdd<scope>(&address->x, value.x),
                                atomicAdd<scope>(&address->y, value.y),
                                atomicAdd<scope>(&address->z, value.z),
                                atomicAdd<scope>(&address->w, value.w)))

#undef GPUABSTRACT_INTEGER_
#undef GPUABSTRACT_COMPARING_
#undef GPUABSTRACT_SWAP_
#undef GPUABSTRACT_ATOMIC_
#undef GPUABSTRACT_BINARY_
#undef GPUABSTRACT_IN_SCOPES_
