// Numbers of hooks.h that the build needs to write assembly. compiler/cursor.py reads them from the object
// file.
#pragma once

#include "hooks.h"

namespace gpuabstract::checks {

#define GPUABSTRACT_NUMBER_(name, value) \
    extern "C" __attribute__((used)) const u64 gpuabstract_host_layout_##name = value;
#define GPUABSTRACT_OFFSET_(name, ...) GPUABSTRACT_NUMBER_(name, __builtin_offsetof(__VA_ARGS__))

GPUABSTRACT_OFFSET_(thread, Cursor, thread)
GPUABSTRACT_OFFSET_(thread_locals, Cursor, thread_locals)
GPUABSTRACT_OFFSET_(threadIdx, Cursor, indices.threadIdx)
GPUABSTRACT_OFFSET_(blockIdx, Cursor, indices.blockIdx)
GPUABSTRACT_OFFSET_(blockDim, Cursor, indices.blockDim)
GPUABSTRACT_OFFSET_(gridDim, Cursor, indices.gridDim)
GPUABSTRACT_OFFSET_(row_end, Cursor, indices.row_end)
GPUABSTRACT_OFFSET_(limits, Cursor, indices.limits)
GPUABSTRACT_OFFSET_(roots, Cursor, roots)
GPUABSTRACT_OFFSET_(forecasts, Cursor, forecasts)
GPUABSTRACT_OFFSET_(turns, Forecast, turns)
GPUABSTRACT_OFFSET_(offsets, Forecast, offsets)
GPUABSTRACT_OFFSET_(origins, Forecast, origins)
GPUABSTRACT_OFFSET_(read, Hooks, read)
GPUABSTRACT_OFFSET_(write, Hooks, write)
GPUABSTRACT_NUMBER_(forecast_size, sizeof(Forecast))
GPUABSTRACT_NUMBER_(bias, Forecast::bias)
GPUABSTRACT_NUMBER_(no_forecast, no_forecast)

#undef GPUABSTRACT_OFFSET_
#undef GPUABSTRACT_NUMBER_

}  // namespace gpuabstract::checks
