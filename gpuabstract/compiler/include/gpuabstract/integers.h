// Fixed-width integers for compilers with no C library, as 64-bit Linux defines them.
#pragma once

#include "environment.h"

typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef GPUABSTRACT_INT64_ int64_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned uint32_t;
typedef unsigned GPUABSTRACT_INT64_ uint64_t;
typedef GPUABSTRACT_INT64_ intptr_t;
typedef unsigned GPUABSTRACT_INT64_ uintptr_t;
