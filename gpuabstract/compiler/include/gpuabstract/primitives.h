// What a backend supplies, and the rest of the device library is built on. A backend's prelude defines CUDA's
// keywords, includes this, defines what it declares, and includes builtins.h. It also supplies threadIdx and
// its siblings, printf, assert, memcpy, memset, malloc, free and placement new.
#pragma once

#include "environment.h"
#include "vector_types.h"

// For a function that waits many times. A backend on which each wait is a lot of code keeps it out of line.
#ifndef GPUABSTRACT_ROUTINE_
#define GPUABSTRACT_ROUTINE_ GPUABSTRACT_DEVICE_
#endif

constexpr int warpSize = GPUABSTRACT_WARP_SIZE;

namespace gpuabstract {

// Warps. A function with a mask waits for the lanes that it names, except those that have ended.

#if GPUABSTRACT_WARP_SIZE == 64
using LaneMask = unsigned long long;
#else
using LaneMask = unsigned;
#endif

GPUABSTRACT_DEVICE_ unsigned lane();
// `Word` is unsigned or unsigned long long, and `source` is below warpSize.
template <class Word> GPUABSTRACT_DEVICE_ Word read_lane(LaneMask mask, Word word, unsigned source);
GPUABSTRACT_DEVICE_ LaneMask ballot(LaneMask mask, bool predicate);
GPUABSTRACT_DEVICE_ void sync_lanes(LaneMask mask);
// `line` is the user's. It tells branches apart where lanes do not run in step.
GPUABSTRACT_DEVICE_ LaneMask active_lanes(unsigned line);

// Barriers

GPUABSTRACT_DEVICE_ void sync_block(unsigned line);
GPUABSTRACT_DEVICE_ int count_in_block(bool predicate, unsigned line);  // is a barrier too
GPUABSTRACT_DEVICE_ bool is_cooperative();
GPUABSTRACT_DEVICE_ void sync_grid(unsigned line);  // only in a cooperative launch

// Memory. Atomics are relaxed, and return the old value.

enum class Scope { block, device, system };
enum class Atomic { add, minimum, maximum, bit_and, bit_or, bit_xor, exchange };

template <Scope scope> GPUABSTRACT_DEVICE_ void fence();
// On integers of 32 and 64 bits. `add` also takes float and double.
template <Atomic operation, Scope scope, class T> GPUABSTRACT_DEVICE_ T atomic(T* address, T value);
// On integers of 16, 32 and 64 bits.
template <Scope scope, class T> GPUABSTRACT_DEVICE_ T compare_and_swap(T* address, T expected, T value);

// Accesses to unsigned integers that other threads see and change. They need not keep a warp in step, as the
// user's volatile ones must, so a backend on which that is slow has its own.
template <class Word> GPUABSTRACT_DEVICE_ Word load_coherent(const Word* address);
template <class Word> GPUABSTRACT_DEVICE_ void store_coherent(Word* address, Word word);
#ifndef GPUABSTRACT_OWN_COHERENT_ACCESSES_
template <class Word> GPUABSTRACT_DEVICE_ Word load_coherent(const Word* address) {
    using Any __attribute__((__may_alias__)) = Word;
    return *static_cast<const volatile Any*>(address);
}
template <class Word> GPUABSTRACT_DEVICE_ void store_coherent(Word* address, Word word) {
    using Any __attribute__((__may_alias__)) = Word;
    *static_cast<volatile Any*>(address) = word;
}
#endif

// Time and faults

GPUABSTRACT_DEVICE_ unsigned long long ticks();  // of any steady clock
GPUABSTRACT_DEVICE_ void sleep(unsigned nanoseconds);
GPUABSTRACT_DEVICE_ void trap();

}  // namespace gpuabstract
