// What device code has of the C and C++ run-time libraries, over AMD's device library.
#pragma once

#include "hip_threads.h"

extern "C" {

__device__ int printf(const char* format, ...);  // clang makes it a call to the host

__device__ size_t __ockl_dm_alloc(size_t size);
__device__ void __ockl_dm_dealloc(size_t address);
__device__ size_t __ockl_fprintf_stderr_begin();
__device__ size_t __ockl_fprintf_append_string_n(size_t message, const char* text, size_t size,
                                                 unsigned is_last);
__device__ size_t __ockl_fprintf_append_args(size_t message, unsigned count, size_t, size_t, size_t, size_t,
                                             size_t, size_t, size_t, unsigned is_last);

// Virtual tables name these.
__device__ inline __attribute__((__used__)) void __cxa_pure_virtual() { __builtin_trap(); }
__device__ inline __attribute__((__used__)) void __cxa_deleted_virtual() { __builtin_trap(); }

}  // extern "C"

GPUABSTRACT_DEVICE_ void* memcpy(void* to, const void* from, size_t size) {
    return __builtin_memcpy(to, from, size);
}
GPUABSTRACT_DEVICE_ void* memset(void* to, int byte, size_t size) { return __builtin_memset(to, byte, size); }

// The allocator is too long to copy to each call.
__device__ __noinline__ inline void* malloc(size_t size) { return (void*)__ockl_dm_alloc(size); }
__device__ __noinline__ inline void free(void* address) { __ockl_dm_dealloc(size_t(address)); }

__device__ inline void* operator new(size_t size) { return malloc(size); }
__device__ inline void* operator new[](size_t size) { return malloc(size); }
__device__ inline void operator delete(void* address) noexcept { free(address); }
__device__ inline void operator delete[](void* address) noexcept { free(address); }
__device__ inline void operator delete(void* address, size_t) noexcept { free(address); }
__device__ inline void operator delete[](void* address, size_t) noexcept { free(address); }
GPUABSTRACT_DEVICE_ void* operator new(size_t, void* place) noexcept { return place; }
GPUABSTRACT_DEVICE_ void* operator new[](size_t, void* place) noexcept { return place; }

namespace gpuabstract {

template <size_t size>
GPUABSTRACT_DEVICE_ size_t append_text(size_t message, const char (&text)[size], bool is_last = false) {
    return __ockl_fprintf_append_string_n(message, text, size, is_last);
}

template <class File, class Condition>
GPUABSTRACT_DEVICE_ void fail_assertion(const File& file, unsigned line, const Condition& condition) {
    size_t message = append_text(__ockl_fprintf_stderr_begin(),
                                 "%s:%u: block [%u,%u,%u], thread [%u,%u,%u]: assertion `%s` failed\n");
    message = append_text(message, file);
    message = __ockl_fprintf_append_args(message, 7, line, blockIdx.x, blockIdx.y, blockIdx.z, threadIdx.x,
                                         threadIdx.y, threadIdx.z, false);
    append_text(message, condition, true);
    trap();
}

}  // namespace gpuabstract

#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...) \
    ((__VA_ARGS__) ? (void)0 : ::gpuabstract::fail_assertion(__FILE__, __LINE__, #__VA_ARGS__))
#endif
