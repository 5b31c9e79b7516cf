// NVIDIA's header, and the functors that CUB 3 dropped.
#pragma once

#include_next <cub/thread/thread_operators.cuh>

#if CUB_VERSION >= 300000
#include <gpuabstract/cub/operators.h>
#endif
