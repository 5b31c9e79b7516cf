// Passes on to the checker (hooks.h) the calls that the compiler's sanitizers put into kernels.
// None of the sanitizers' own libraries is used.
#pragma once

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "../block.h"

#define GPUABSTRACT_CALLER_ reinterpret_cast<u64>(__builtin_return_address(0))

namespace gpuabstract {

using namespace checks;

#ifndef __x86_64__
namespace indices {
__thread u32 threadIdx[3], blockIdx[3], blockDim[3], gridDim[3], row_end;  // threads.h's
__thread u64 limits[limit_count];
alignas(1 << 16) __thread char gap;  // aligns their section, so that they do not follow shared memory closely
}  // namespace indices
#endif

Hooks hooks;
extern "C" __attribute__((visibility("default"))) Hooks* const gpuabstract_host_hooks = &hooks;

extern "C" __attribute__((visibility("hidden"))) const Outline gpuabstract_host_outlines[];  // batches.py's

static const Outline* outline_of(const abi::Code* code) {
    for (const Outline* outline = gpuabstract_host_outlines; outline->code; ++outline) {
        if (outline->code == code) return outline;
    }
    return nullptr;
}

static void use(Cursor* cursor) {
    cursor->self = block_.cursor = cursor;
    cursor->outline = hooks.check_batch ? outline_of(block_.launch->kernel->code) : nullptr;
#ifdef __x86_64__
    u64 offset;
    asm("movq $_ZN11gpuabstract6block_E@dtpoff, %0" : "=r"(offset));
    cursor->thread_locals = u64(&block_) - offset;
    long result = 158;  // arch_prctl(ARCH_SET_GS). Nothing else in a Linux process uses that register
    asm volatile("syscall" : "+a"(result) : "D"(0x1001), "S"(cursor) : "rcx", "r11", "memory");
#else
    memcpy(indices::limits, cursor->indices.limits, sizeof indices::limits);
#endif
}

// With no checker, it forecasts nothing.
static Cursor* new_cursor() {
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    auto* cursor = static_cast<Cursor*>(mmap(nullptr, sizeof(Cursor), PROT_READ | PROT_WRITE, flags, -1, 0));
    if (cursor == MAP_FAILED) return nullptr;
    memset(cursor->indices.limits, 0xff, sizeof cursor->indices.limits);
    return cursor;
}

void begin_share(u64 first, u64 end, const void* stack_end) {
    const Share share = {block_.worker, block_.launch, first, end, u64(&block_), u64(stack_end), park_thread};
    if (Cursor* cursor = hooks.begin_share ? hooks.begin_share(&share) : new_cursor()) return use(cursor);
    alignas(Cursor) static char head[__builtin_offsetof(Cursor, forecasts)];  // a fault reads the indices
    use(reinterpret_cast<Cursor*>(head));
    fail("there is no memory to check it");
}

// Any more arguments follow the return address.
u32 check_batch(u64 rdi, u64 rsi, u64 rdx, u64 rcx, u64 r8, u64 r9, double xmm0, double xmm1, double xmm2,
                double xmm3, double xmm4, double xmm5, double xmm6, double xmm7) {
    const Registers registers = {{rdi, rsi, rdx, rcx, r8, r9},
                                 {xmm0, xmm1, xmm2, xmm3, xmm4, xmm5, xmm6, xmm7}};
    return hooks.check_batch(block_.cursor->outline->steps, &registers, u64(__builtin_frame_address(0)) + 8);
}

void enter_thread(u32 rank) { hooks.enter_thread(rank); }

void end_share() {
    hooks.end_share();
    if (!hooks.begin_share) munmap(block_.cursor, sizeof(Cursor));
}

void check_access(const void* address, u64 size, u32 kind) {
    hooks.access(reinterpret_cast<u64>(address), size, kind, GPUABSTRACT_CALLER_);
}

void enter_local(void* address, u64 size, u64 item_size, const char* name) {
    hooks.enter_local(reinterpret_cast<u64>(address), size, item_size, name);
}

void leave_local() { hooks.leave_local(); }

void* mark_local(void* address, u64 size, u64 item_size, const char* name) {
    hooks.mark_local(reinterpret_cast<u64>(address), size, item_size, name, GPUABSTRACT_CALLER_);
    return address;
}

u64 note_stray(const char* name, u64 array, u64 index, u64 item_size) {
    hooks.straying(name, array, array + index * item_size, item_size);
    return index;
}

void refuse_pointer(const void* address, u64 alignment) {
    hooks.bad_pointer(reinterpret_cast<u64>(address), alignment, GPUABSTRACT_CALLER_);
}

void refuse_shift(u32 bits, long count) { hooks.bad_shift(bits, count, GPUABSTRACT_CALLER_); }

void refuse_view_index(const volatile void* data, int axis, long long index, long long length) {
    hooks.bad_view_index(reinterpret_cast<u64>(data), axis, index, length, GPUABSTRACT_CALLER_);
}

namespace {

// How the undefined-behaviour sanitizer describes a type, and a line.
struct Type {
    unsigned short kind, facts;
    char name[1];

    u32 bits() const { return 1 << (facts >> 1); }
    long value_of(u64 handle) const {
        if (bits() > 64) return *reinterpret_cast<const long*>(handle);
        const u32 spare = 64 - bits();
        return facts & 1 ? long(handle << spare) >> spare : handle;
    }
};

struct Operands {
    Source source;
    const Type* first;
    union {
        const Type* second;
        unsigned char log_of_alignment;
    };
};

constexpr u64 heap_gap = 256;  // bytes after a kernel's own allocation that are no other's

}  // namespace

extern "C" {

#define GPUABSTRACT_ACCESS_(verb, size, log)                                                          \
    void __tsan_##verb##size(u64 address) { hooks.verb[log](address, GPUABSTRACT_CALLER_, no_forecast); } \
    void __tsan_unaligned_##verb##size(u64 address) __attribute__((alias("__tsan_" #verb #size)));    \
    void __tsan_volatile_##verb##size(u64 address) {                                                  \
        hooks.access(address, size, verb##s | is_strong, GPUABSTRACT_CALLER_);                        \
    }                                                                                                 \
    void __tsan_unaligned_volatile_##verb##size(u64 address) {                                        \
        hooks.access(address, size, verb##s | is_strong, GPUABSTRACT_CALLER_);                        \
    }
#define GPUABSTRACT_SIZE_(size, log) \
    GPUABSTRACT_ACCESS_(read, size, log) GPUABSTRACT_ACCESS_(write, size, log)
GPUABSTRACT_SIZE_(1, 0)
GPUABSTRACT_SIZE_(2, 1)
GPUABSTRACT_SIZE_(4, 2)
GPUABSTRACT_SIZE_(8, 3)
GPUABSTRACT_SIZE_(16, 4)

void __tsan_read_range(u64 address, u64 size) { hooks.access(address, size, reads, GPUABSTRACT_CALLER_); }
void __tsan_write_range(u64 address, u64 size) { hooks.access(address, size, writes, GPUABSTRACT_CALLER_); }
void __tsan_vptr_read(u64 address) { hooks.read[3](address, GPUABSTRACT_CALLER_, no_forecast); }
void __tsan_vptr_update(u64 address, void*) { hooks.write[3](address, GPUABSTRACT_CALLER_, no_forecast); }
void __tsan_init() {}

void __ubsan_handle_out_of_bounds(const Operands* operands, u64 index) {
    hooks.bad_index(operands->first->name, operands->second->value_of(index), &operands->source,
                    GPUABSTRACT_CALLER_);
}

void __ubsan_handle_shift_out_of_bounds(const Operands* operands, u64, u64 count) {
    hooks.bad_shift(operands->first->bits(), operands->second->value_of(count), GPUABSTRACT_CALLER_);
}

void __ubsan_handle_type_mismatch_v1(const Operands* operands, u64 address) {
    hooks.bad_pointer(address, 1ul << operands->log_of_alignment, GPUABSTRACT_CALLER_);
}

void __ubsan_handle_builtin_unreachable(const void*) {
    fail_at("it reached a place that it declared unreachable", GPUABSTRACT_CALLER_);
}

// instrumenting.py sends the kernels' calls of the C and C++ libraries to these.

void* gpuabstract_host_memmove(void* to, const void* from, u64 size) {
    hooks.access(reinterpret_cast<u64>(from), size, reads, GPUABSTRACT_CALLER_);
    hooks.access(reinterpret_cast<u64>(to), size, writes, GPUABSTRACT_CALLER_);
    return memmove(to, from, size);
}

void* gpuabstract_host_memset(void* to, int value, u64 size) {
    hooks.access(reinterpret_cast<u64>(to), size, writes, GPUABSTRACT_CALLER_);
    return memset(to, value, size);
}

void* gpuabstract_host_malloc(u64 size) {
    void* memory = size < ~heap_gap ? malloc(size + heap_gap) : nullptr;
    if (memory) hooks.allocated(reinterpret_cast<u64>(memory), size);
    return memory;
}

void gpuabstract_host_free(void* memory) {
    if (!memory) return;
    free(reinterpret_cast<void*>(hooks.freeing(reinterpret_cast<u64>(memory), GPUABSTRACT_CALLER_)));
}

}  // extern "C"

}  // namespace gpuabstract
