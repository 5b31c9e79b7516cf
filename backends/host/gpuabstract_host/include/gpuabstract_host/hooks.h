// What a binary that was compiled with checks tells the checker (checker/), which is a library of its own.
//
// The loader overwrites `gpuabstract_host_hooks`. With no checker, the binary runs like any other.
// A `place` is a return address in the kernel's code. A hook that finds a bug does not return.
#pragma once

#include "outline.h"

namespace gpuabstract::checks {

using abi::u32;
using abi::u64;

// A checked binary's Code::is_checked. Any change to this file or to outline.h needs a new one.
constexpr u32 version = 9;

constexpr u64 local_gap = 256;  // bytes on either side of a local array (local_arrays.h)
constexpr u32 limit_count = 64;  // arguments share these by their names (subscripts.h)
constexpr u32 root_count = 64;   // words of the arguments that addresses come from (origins.py)

// What an access does, as a sum of these.
enum Kind : u32 {
    reads = 1,
    writes = 2,
    is_strong = 4,  // volatile or atomic: it is meant to meet other threads' accesses
    is_atomic = 8,
    is_for_block = 16,
};

// A position in the text that was compiled.
struct Source {
    const char* file;
    u32 line, column;
};

// Blocks in a row, which one system thread is about to run.
struct Share {
    abi::Worker* worker;
    const abi::Launch* launch;
    u64 first, end;
    u64 origin;             // the address of block_, from which the thread's shared memory is found
    u64 stack_end;          // no kernel's frame is beyond this, unless it is a fiber's
    void (*park_thread)();  // for ever. The rest of its block runs up to a barrier, and then the kernel fails
};

// The addresses that the block's threads are expected to use at an instruction, turn by turn. Such an access
// needs no hook, and is only counted. compiler/forecasts.py writes that test.
struct Forecast {
    // With these, only a wild address matches where an origin or an offset is 0.
    static constexpr u64 bias = 0x5eed1e55, far = 1ul << 62;
    static constexpr u32 most_turns = 4096;

    // The address is origins[turn] + offsets[thread] - bias.
    alignas(64) u32 turns[abi::max_threads_per_block];  // with 16 bits, a loop is three times slower
    u64 offsets[abi::max_threads_per_block];
    u64 origins[most_turns + 1];
    char stagger[576];  // so that forecasts do not compete for sets of the cache
};

// Those after `no_forecast` are the checker's, for instructions that have none.
constexpr u32 no_forecast = 7 << 10, forecast_count = 8 << 10;

// The variables of threads.h.
struct Indices {
    u32 threadIdx[3], blockIdx[3], blockDim[3], gridDim[3];
    u32 row_end;
    u64 limits[limit_count];  // in bytes
};

// What a system thread's kernels use of the checker's state with no call. On x86-64, %gs points to it.
struct Cursor {
    const Cursor* self;
    u32 thread;         // its rank
    u64 thread_locals;  // where the binary's start
    u64 writing;        // where a write may not have happened yet. While it is 0, enter_thread is spared
    const Outline* outline;  // of the kernel, if it has one
    Indices indices;
    alignas(64) u64 roots[root_count];
    Forecast forecasts[forecast_count];
};

template <class... T> void ignore(T...) {}

struct Hooks {
    using Plain = void (*)(u64 address, u64 place, u32 forecast);

    Plain read[5] = {ignore, ignore, ignore, ignore, ignore};  // 1, 2, 4, 8 and 16 bytes
    Plain write[5] = {ignore, ignore, ignore, ignore, ignore};
    void (*access)(u64 address, u64 size, u32 kind, u64 place) = ignore;
    void (*allocated)(u64 address, u64 size) = ignore;
    // Gives what to free in its place, or 0.
    u64 (*freeing)(u64 address, u64 place) = [](u64 address, u64) { return address; };
    void (*enter_local)(u64 address, u64 size, u64 item_size, const char* name) = ignore;
    void (*leave_local)() = ignore;
    void (*mark_local)(u64 address, u64 size, u64 item_size, const char* name, u64 place) = ignore;
    void (*straying)(const char* name, u64 array, u64 item, u64 size) = ignore;

    Cursor* (*begin_share)(const Share*) = nullptr;  // gives null if there is no memory
    void (*begin_block)() = ignore;
    // Says how many blocks, from the one just begun, may run with no checks. The next begin_block or
    // end_share says that they have. The last two are of a call with the kernel's arguments.
    u32 (*check_batch)(const Step* outline, const Registers*, u64 stack_pointer) = nullptr;
    void (*begin_fibers)(u64 stacks, u64 size) = ignore;
    void (*enter_thread)(u32 rank) = ignore;
    void (*end_share)() = ignore;

    void (*block_met)() = ignore;
    void (*lanes_met)(u32 warp, u32 lanes, bool orders_memory) = ignore;
    void (*awaiting_grid)() = ignore;
    void (*grid_met)() = ignore;
    void (*fence)(bool is_for_block) = ignore;
    void (*spinning)(u64 nanoseconds) = ignore;

    void (*bad_index)(const char* array_type, long index, const Source* source, u64 place) = ignore;
    void (*bad_view_index)(u64 data, u32 axis, long index, long length, u64 place) = ignore;
    void (*bad_pointer)(u64 address, u64 alignment, u64 place) = ignore;  // misaligned, or past its object
    void (*bad_shift)(u32 bits, long count, u64 place) = ignore;
    // Just before the binary fails for a reason of its own. A place of 0 is none.
    void (*failing)(const char* reason, u64 place, u64 others_place) = ignore;
    void (*crashed)(u64 instruction, u64 stack_pointer) = ignore;  // from a signal's handler
};

}  // namespace gpuabstract::checks
