// What MLIR's kernels call in place of NVIDIA's intrinsics, where those do not exist. See nvvm.py.
#pragma once

#define GPUABSTRACT_NVVM_(result, name) \
    extern "C" __device__ __attribute__((used)) result gpuabstract_nvvm_##name

namespace gpuabstract {

__device__ inline unsigned nvvm_lane() {
    return (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) % warpSize;
}

enum class Shuffle { idx, up, down, bfly };

// PTX's shfl.sync. The result's top bit tells whether the source lane was in range.
__device__ inline unsigned long long nvvm_shuffle(Shuffle kind, unsigned mask, unsigned value, int b, int c) {
    const int lane = nvvm_lane(), segment = c >> 8 & 31, first = lane & segment;
    const int limit = first | (c & 31 & ~segment);
    b &= 31;
    const int source = kind == Shuffle::idx    ? first | (b & ~segment)
                       : kind == Shuffle::up   ? lane - b
                       : kind == Shuffle::down ? lane + b
                                               : lane ^ b;
    const bool in_range = kind == Shuffle::up ? source >= limit : source <= limit;
    // MLIR also shuffles in lanes that its mask leaves out, and ignores what they get.
    if (!(mask >> lane & 1)) return value;
    const int from = in_range && (mask >> source & 1) ? source : lane;
    return __shfl_sync(mask, value, from) | (unsigned long long)in_range << 63;
}

}  // namespace gpuabstract
