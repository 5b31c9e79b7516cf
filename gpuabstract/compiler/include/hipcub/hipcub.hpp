// hipCUB is CUB under another name.
#pragma once

#include <cub/cub.cuh>

namespace hipcub {
using namespace cub;
}

#define HIPCUB_WARP_THREADS GPUABSTRACT_WARP_SIZE
#define HIPCUB_DEVICE_WARP_THREADS GPUABSTRACT_WARP_SIZE
