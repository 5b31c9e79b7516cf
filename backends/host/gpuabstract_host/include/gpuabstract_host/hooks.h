// What a binary that was compiled with checks tells the checker (checker/), which is a library of its own.
//
// The loader overwrites `gpuabstract_host_hooks`. With no checker, the binary runs like any other.
// A `place` is a return address in the kernel's code. A hook that finds a bug does not return.
#pragma once

#include "abi.h"

namespace gpuabstract::checks {

using abi::u32;
using abi::u64;

// A checked binary's Code::is_checked. Any change to this file needs a new one.
constexpr u32 version = 3;

constexpr u64 local_gap = 256;  // bytes on either side of a local array (local_arrays.h)

// What an access does, as a sum of these.
enum Kind : u32 {
    reads = 1,
    writes = 2,
    is_strong = 4,  // volatile or atomic: it is meant to meet other threads' accesses
    is_atomic = 8,
    is_for_block = 16,
};

// Blocks in a row, which one system thread is about to run.
struct Share {
    abi::Worker* worker;
    const abi::Launch* launch;
    u64 first, end;
    u64 origin;             // the address of block_, from which the thread's shared memory is found
    void (*park_thread)();  // for ever. The rest of its block runs up to a barrier, and then the kernel fails
};

template <class... T> void ignore(T...) {}

struct Hooks {
    using Plain = void (*)(u64 address, u64 place);

    Plain read[5] = {ignore, ignore, ignore, ignore, ignore};  // 1, 2, 4, 8 and 16 bytes
    Plain write[5] = {ignore, ignore, ignore, ignore, ignore};
    void (*access)(u64 address, u64 size, u32 kind, u64 place) = ignore;
    void (*allocated)(u64 address, u64 size) = ignore;
    void (*freeing)(u64 address, u64 place) = ignore;
    void (*enter_local)(u64 address, u64 size, u64 item_size, const char* name) = ignore;
    void (*leave_local)() = ignore;

    void (*begin_share)(const Share*) = ignore;
    void (*begin_block)() = ignore;
    void (*begin_fibers)(u64 stacks, u64 size) = ignore;
    void (*enter_thread)(u32 rank) = ignore;
    void (*end_share)() = ignore;

    void (*block_met)() = ignore;
    void (*lanes_met)(u32 warp, u32 lanes) = ignore;
    void (*awaiting_grid)() = ignore;
    void (*grid_met)() = ignore;
    void (*fence)(bool is_for_block) = ignore;
    void (*spinning)(u64 nanoseconds) = ignore;

    void (*bad_index)(const char* array_type, long index, u64 place) = ignore;
    void (*bad_view_index)(u64 data, u32 axis, long index, long length, u64 place) = ignore;
    void (*bad_pointer)(u64 address, u64 alignment, u64 place) = ignore;  // misaligned, or past its object
    void (*bad_shift)(u32 bits, long count, u64 place) = ignore;
    // Just before the binary fails for a reason of its own. A place of 0 is none.
    void (*failing)(const char* reason, u64 place, u64 others_place) = ignore;
};

}  // namespace gpuabstract::checks
