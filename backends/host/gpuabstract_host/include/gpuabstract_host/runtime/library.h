// The C library's functions as kernels get them. The linker's --wrap sends their calls here.
#pragma once

#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "../block.h"

void gpuabstract::give_up_core() {
    // Only the first fault is reported, so this one just ends the wait.
    if (__atomic_load_n(&block_.worker->device->fault->state, __ATOMIC_RELAXED))
        fail("another kernel faulted");
    const u64 now = nanoseconds_now();
    if (!block_.spinning_since) block_.spinning_since = now;
    if constexpr (is_checked) hooks.spinning(now - block_.spinning_since);
    // It may be waiting for a block that has not begun.
    if (now - block_.spinning_since > 5'000'000) block_.is_last = !block_.worker->stacks(block_.worker, 0);
    sched_yield();
}

gpuabstract::u64 gpuabstract::nanoseconds_now() {
    timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1'000'000'000ul + now.tv_nsec;
}

// What CUDA's printf returns.
static int count_arguments(const char* format) {
    int count = 0;
    for (bool is_in_conversion = false; *format; ++format) {
        const bool is_type = is_in_conversion && strchr("diouxXpeEfFgGaAcs", *format);
        count += is_type || (is_in_conversion && *format == '*');
        is_in_conversion = *format == '%' ? !is_in_conversion : is_in_conversion && !is_type;
    }
    return count;
}

// Formats before it takes stdout's lock, which a fault on a bad %s would otherwise keep for ever.
extern "C" int __wrap_printf(const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char* text;
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) return length;
    fwrite(text, 1, length, stdout);
    fflush(stdout);
    free(text);
    return count_arguments(format);
}

extern "C" void __wrap___assert_fail(const char* condition, const char* file, unsigned line, const char*) {
    char reason[sizeof gpuabstract::abi::Fault::reason];
    snprintf(reason, sizeof reason, "the assertion `%s` failed at %s:%u", condition, file, line);
    gpuabstract::fail_at(reason, gpuabstract::u64(__builtin_return_address(0)));
}

// The destructor of a __shared__ object never runs.
extern "C" int __wrap___cxa_thread_atexit(void (*)(void*), void*, void*) { return 0; }
