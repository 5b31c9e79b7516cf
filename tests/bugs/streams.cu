// Sound kernels, which cases.py launches with and without the `wait` that they need.
#include "bug.h"

KERNEL(produce) {
    if (I < n) x[I] = I + n;
}

#define COPYING_KERNEL(name)        \
    KERNEL(name) {                  \
        if (I < n) y[I] = x[I] + 1; \
    }

COPYING_KERNEL(read_without_wait)
COPYING_KERNEL(overwrite_without_wait)
COPYING_KERNEL(upload_without_wait)
COPYING_KERNEL(download_without_wait)
COPYING_KERNEL(event_recorded_too_soon)
COPYING_KERNEL(wait_for_one_reader_of_two)
