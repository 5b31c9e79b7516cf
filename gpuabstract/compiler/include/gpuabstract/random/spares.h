// Normal draws come in pairs, and every generator's state keeps the second. These are NVIDIA's fields, so
// a state has the same bytes everywhere, but the double is kept as bits: not every device has doubles.
#pragma once

#define GPUABSTRACT_SPARE_DRAWS_                \
    int boxmuller_flag, boxmuller_flag_double;  \
    float boxmuller_extra;                      \
    long long boxmuller_extra_double;
