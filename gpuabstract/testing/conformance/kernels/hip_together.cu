// HIP's mask-less functions serve the lanes that an AMD GPU would have kept together.
#include <hip/hip_runtime.h>

#define KERNEL(name) extern "C" __global__ void name(int* flag, unsigned* out)

template <class T> __device__ __noinline__ unsigned together(T) { return __ballot(threadIdx.x < warpSize); }

KERNEL(rounds_of_for) {
    for (int round = 0; round < *flag; ++round) {
        if (threadIdx.x % 4 == round) out[threadIdx.x] = __ballot(1);
    }
}

KERNEL(rounds_of_while) {
    int round = -1;
    while (++round < *flag) {
        if (threadIdx.x % 4 != round) continue;
        out[threadIdx.x] = together(round);
    }
}

KERNEL(rounds_of_nested_loops) {
    for (int outer = 0; outer < *flag / 2; ++outer) {
        int inner = 0;
        do {
            if (threadIdx.x % 4 == 2 * outer + inner) out[threadIdx.x] = together(0.5);
        } while (++inner < *flag / 2);
    }
}

KERNEL(rounds_of_uneven_loops) {
    for (int outer = 0; outer < *flag; ++outer) {
        for (int inner = threadIdx.x % 4 == outer ? 0 : *flag; inner < *flag; ++inner) out[threadIdx.x] = __ballot(1);
    }
}

KERNEL(branches) {
    if (threadIdx.x % 4 == 0) out[threadIdx.x] = together(0);
    if (threadIdx.x % 4 == 1) out[threadIdx.x] = together(0);
    if (threadIdx.x % 4 == 2) out[threadIdx.x] = together(0);
    if (threadIdx.x % 4 == 3) out[threadIdx.x] = together(0);
}
