#pragma once
// clock and clock_t are the compiler's or the prelude's.
#include <gpuabstract/environment.h>

typedef GPUABSTRACT_INT64_ time_t;

#define CLOCKS_PER_SEC 1000000L
