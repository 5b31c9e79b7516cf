// Checks a kernel's loads and stores. The compiler's address sanitizer calls these functions before
// each one; none of the sanitizer's own library is used.
#pragma once

#include <stdio.h>

#include "../block.h"

namespace gpuabstract {

// A thread-local variable, by its distance from block_.
struct LocalVariable {
    long offset;
    u32 size;
    u32 is_shared;  // else it is one of the prelude's
};

// Written by tables.py, in order. The last is dynamic shared memory.
extern "C" const LocalVariable gpuabstract_host_locals[];
extern "C" const u64 gpuabstract_host_local_count;

extern "C" void* __real_memmove(void*, const void*, u64);
extern "C" void* __real_memset(void*, int, u64);

namespace {

constexpr u64 gap_bytes = 64 << 10;  // after each buffer; farther accesses meet unmapped pages

u64 size_of_local(u64 index) {
    bool is_dynamic = index == gpuabstract_host_local_count - 1;
    return is_dynamic ? block_.launch->shape.shared_bytes : gpuabstract_host_locals[index].size;
}

[[noreturn]] void fail_access(const char* verb, u64 size, const char* place, u64 address) {
    char reason[200];
    snprintf(reason, sizeof reason, "it %s %lu byte%s outside %s", verb, size, size == 1 ? "" : "s", place);
    fail(reason, address);
}

void check_shared(long offset, u64 size, const char* verb) {
    u64 index = gpuabstract_host_local_count - 1;
    while (index > 0 && gpuabstract_host_locals[index].offset > offset) --index;
    if (offset - gpuabstract_host_locals[index].offset + size > size_of_local(index)) {
        fail_access(verb, size, "its shared memory", 0);
    }
}

void check_buffers(u64 address, u64 size, const char* verb) {
    const abi::Device& device = *block_.worker->device;
    const abi::Range* buffer = device.buffers;
    if (!device.buffer_count || address < buffer->start) return;
    for (u64 count = device.buffer_count; count > 1; count -= count / 2) {
        if (buffer[count / 2].start <= address) buffer += count / 2;
    }
    const u64 end = buffer->start + buffer->size;
    if (address + size > end && address < end + gap_bytes)
        fail_access(verb, size, "a buffer", address < end ? end : address);
}

}  // namespace

void check_access(const void* pointer, u64 size, const char* verb) {
    if (!block_.worker || !size) return;  // the engine's own copies, before any block
    const u64 address = reinterpret_cast<u64>(pointer);
    const long offset = address - reinterpret_cast<u64>(&block_);
    const LocalVariable& last = gpuabstract_host_locals[gpuabstract_host_local_count - 1];
    if (offset >= gpuabstract_host_locals[0].offset && offset < last.offset + last.size) {
        check_shared(offset, size, verb);
    } else {
        check_buffers(address, size, verb);
    }
}

void poison_shared_memory() {
    for (u64 index = 0; index < gpuabstract_host_local_count; ++index) {
        const LocalVariable& local = gpuabstract_host_locals[index];
        if (local.is_shared)
            __real_memset(reinterpret_cast<char*>(&block_) + local.offset, 0xff, size_of_local(index));
    }
}

extern "C" {

#define GPUABSTRACT_CHECK_SIZE(size)                                                          \
    void __asan_load##size##_noabort(void* address) { check_access(address, size, "reads"); } \
    void __asan_store##size##_noabort(void* address) { check_access(address, size, "writes"); }
GPUABSTRACT_CHECK_SIZE(1)
GPUABSTRACT_CHECK_SIZE(2)
GPUABSTRACT_CHECK_SIZE(4)
GPUABSTRACT_CHECK_SIZE(8)
GPUABSTRACT_CHECK_SIZE(16)

void __asan_loadN_noabort(void* address, long size) { check_access(address, size, "reads"); }
void __asan_storeN_noabort(void* address, long size) { check_access(address, size, "writes"); }
void __asan_handle_no_return() {}
void __asan_before_dynamic_init(const void*) {}
void __asan_after_dynamic_init() {}

void* __wrap_memmove(void* to, const void* from, u64 size) {
    check_access(from, size, "reads");
    check_access(to, size, "writes");
    return __real_memmove(to, from, size);
}

void* __wrap_memcpy(void* to, const void* from, u64 size) { return __wrap_memmove(to, from, size); }

void* __wrap_memset(void* to, int value, u64 size) {
    check_access(to, size, "writes");
    return __real_memset(to, value, size);
}

}  // extern "C"

}  // namespace gpuabstract
