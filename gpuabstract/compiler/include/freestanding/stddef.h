#pragma once
#include <gpuabstract/environment.h>

#ifndef offsetof
#ifdef __CUDACC_RTC__
#define offsetof(type, member) ((size_t)__INTADDR__(&((type*)0)->member))
#else
#define offsetof(type, member) __builtin_offsetof(type, member)
#endif
#endif

typedef struct alignas(16) {
    char bytes_[32];
} max_align_t;
