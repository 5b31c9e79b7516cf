// What a host binary offers its loader. Users store binaries, so a version's layout never changes.
//
// A binary is a shared object followed by a trailer (binary.py), which the dynamic loader ignores.
// Its entry point is the variable `gpuabstract_host_module`.
#pragma once

namespace gpuabstract::abi {

using u32 = unsigned;
using u64 = unsigned long;

constexpr u32 version = 1;
constexpr u32 max_threads_per_block = 1024;

struct Kernel;

struct Shape {
    u32 grid[3];
    u32 block[3];
    u32 shared_bytes;  // dynamic
};

struct Launch {
    const Kernel* kernel;
    void* const* arguments;  // the address of each, at any alignment
    Shape shape;             // with no zero, and within the kernel's limits
    u32 cooperative;         // whether all blocks must run at once
};

// A launch in one piece, for queues. The offset of each argument follows it as a u32.
struct PackedLaunch {
    const Kernel* kernel;
    u32 size;          // of the whole piece: a multiple of 8
    u32 shape_offset;  // like every offset, from the start of the piece
    u32 cooperative;
    u32 argument_count;
};

struct Range {
    u64 start, size;
};

struct Position {
    u32 block[3];
    u32 thread[3];
};

// The first fault. Start it zeroed. Launches that share a fault stop soon after it is claimed.
struct Fault {
    enum : u32 { none, claimed, written } state;
    u32 has_position;
    Position position;
    const Kernel* kernel;
    u64 address;  // of a bad access, else 0
    char reason[512];
};

struct Device {
    Fault* fault;
    u64 cores;             // the most threads that one launch uses, unless it is cooperative
    const Range* buffers;  // none. Binaries whose Code::is_checked is 1 look here
    u64 buffer_count;
    long priority = 0;     // launches with a lower one get the engine's threads first
};

// What an engine lends to the thread that runs a kernel's blocks.
struct Worker {
    static constexpr u64 scratch_bytes = 512 << 10;
    // An odd number of pages, so that the tops of stacks do not compete for one set of the TLB.
    static constexpr u64 stack_bytes = 260 << 10;

    const Device* device;
    void* scratch;
    // `count` adjacent stacks, each of which may start with a guard page.
    // A block that has stacks and spins for long asks for 0. If the answer is null, the engine has taken
    // back the later blocks, and `run_blocks` returns after this one.
    char* (*stacks)(Worker*, u32 count);
    void (*fail)(Worker*, const char* reason, u64 address);  // does not return
};

struct Code {
    void (*run_blocks)(const Launch*, Worker*, u64 first, u64 end);
    void (*locate)(Position*);  // of the kernel thread that the calling thread is running
    const u32* parameter_sizes;
    u32 parameter_count;
    u32 is_checked;  // 0, or the version of hooks.h. If so, `locate` is right at any instruction
};

struct Kernel {
    const char* symbol;
    const Code* code;
    u32 max_threads_per_block;
    u32 shared_bytes;  // static
};

struct Variable {
    const char* symbol;
    void* address;  // in read-only memory if the source declares it const
    u64 size;
};

// The engine runs the kernels of every binary of this version. It starts threads and installs signal
// handlers, so a process uses one engine and never unloads the binary that it came from.
// Both functions may be called from several threads, and return when the kernels have ended.
struct Engine {
    void (*run)(const Device*, const Launch*);
    void (*run_packed)(const Device*, const char* launches, u64 size);
};

struct Module {
    u64 version;
    const Engine* engine;
    const Kernel* kernels;
    u64 kernel_count;
    const Variable* variables;
    u64 variable_count;
};

}  // namespace gpuabstract::abi
