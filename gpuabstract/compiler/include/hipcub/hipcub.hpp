// hipCUB is CUB under another name.
#pragma once

#include <cub/cub.cuh>
#if CUB_VERSION >= 300000  // hipCUB still has the functors that CUB 3 dropped
#include <gpuabstract/cub/operators.h>
#endif

namespace hipcub {
using namespace cub;
}

#define HIPCUB_WARP_THREADS GPUABSTRACT_WARP_SIZE
#define HIPCUB_DEVICE_WARP_THREADS GPUABSTRACT_WARP_SIZE
