// Loads and stores with a hint for the cache.
#pragma once

#include "primitives.h"

namespace gpuabstract {

// The types that one instruction moves, and the words in which we move them.
template <size_t size> struct HintedWord {};
template <> struct HintedWord<1> { using Type = unsigned char; };
template <> struct HintedWord<2> { using Type = unsigned short; };
template <> struct HintedWord<4> { using Type = unsigned; };
template <> struct HintedWord<8> { using Type = unsigned long long; };
template <> struct HintedWord<16> : HintedWord<8> {};

template <class T, class Unit = typename HintedWord<sizeof(T) == alignof(T) ? sizeof(T) : 0>::Type>
struct Hinted {
    using Value = T;
    using Word __attribute__((__may_alias__)) = Unit;
    static constexpr int count = sizeof(T) / sizeof(Word);

    template <bool is_volatile> static GPUABSTRACT_DEVICE_ T load(const T* address) {
        Word words[count];
        for (int i = 0; i < count; ++i) {
            if constexpr (is_volatile) words[i] = ((const volatile Word*)address)[i];
            else words[i] = gpuabstract::load_coherent((const Unit*)address + i);
        }
        T value;
        __builtin_memcpy((void*)&value, words, sizeof value);
        return value;
    }

    static GPUABSTRACT_DEVICE_ void store(T* address, T value) {
        Word words[count];
        __builtin_memcpy(words, &value, sizeof value);
        for (int i = 0; i < count; ++i) gpuabstract::store_coherent<Unit>((Unit*)address + i, words[i]);
    }
};

}  // namespace gpuabstract

#define GPUABSTRACT_LOAD_(name, value)                        \
    template <class T, class Hinted = gpuabstract::Hinted<T>> \
    GPUABSTRACT_DEVICE_ T name(const T* address) { return value; }
#define GPUABSTRACT_STORE_(name, statement) \
    template <class T>                      \
    GPUABSTRACT_DEVICE_ void name(T* address, typename gpuabstract::Hinted<T>::Value value) { statement; }
GPUABSTRACT_LOAD_(__ldg, *address)
GPUABSTRACT_LOAD_(__ldca, *address)
GPUABSTRACT_LOAD_(__ldcs, *address)
GPUABSTRACT_LOAD_(__ldlu, *address)
GPUABSTRACT_LOAD_(__ldcg, Hinted::template load<false>(address))
GPUABSTRACT_LOAD_(__ldcv, Hinted::template load<true>(address))
GPUABSTRACT_STORE_(__stwb, *address = value)
GPUABSTRACT_STORE_(__stcs, *address = value)
GPUABSTRACT_STORE_(__stcg, gpuabstract::Hinted<T>::store(address, value))
GPUABSTRACT_STORE_(__stwt, gpuabstract::Hinted<T>::store(address, value))
#undef GPUABSTRACT_STORE_
#undef GPUABSTRACT_LOAD_
