// HIP's mask-less functions beside a lane that spins. The second warp ends the wait, after many rounds.
#include <hip/hip_runtime.h>

#ifndef ATOMIC
#define ATOMIC 0
#endif
#define KERNEL(name) extern "C" __global__ void name(int* flag, unsigned* out)

__device__ int peek(int* flag) { return ATOMIC ? atomicAdd(flag, 0) : *(volatile int*)flag; }

// It counts its turns for the other warp.
__device__ void spin(int* flag) {
    while (peek(flag) == 0) atomicAdd(flag + 1, 1);
}

__device__ bool ends_the_wait(int* flag) {
    if (threadIdx.x < warpSize) return false;
    if (threadIdx.x == warpSize) {
        while (peek(flag + 1) < flag[3]) continue;
        atomicExch(flag, 1);
    }
    return true;
}

KERNEL(vote) {
    if (ends_the_wait(flag)) return;
    if (threadIdx.x == 0) spin(flag);
    out[threadIdx.x] = __ballot(1);
}

KERNEL(shuffle) {
    if (ends_the_wait(flag)) return;
    if (threadIdx.x == 0) spin(flag);
    out[threadIdx.x] = __shfl_xor(threadIdx.x + 1, 1);
}

KERNEL(rounds) {
    if (ends_the_wait(flag)) return;
    for (int round = 0; round < flag[2]; ++round) {
        if (threadIdx.x == 0) spin(flag);
        if (threadIdx.x % 4 == round) out[threadIdx.x] = __ballot(1);
    }
}

// In the end the lanes that spin are ahead, and wait for those that vote.
KERNEL(ahead) {
    if (ends_the_wait(flag)) return;
    if (threadIdx.x == 0) spin(flag);
    if (threadIdx.x < 8) out[threadIdx.x] = __ballot(1);
    if (threadIdx.x == 0) atomicExch(flag, 2);
    while (peek(flag) < 2) continue;
}

KERNEL(joined) {
    if (ends_the_wait(flag)) return;
    if (threadIdx.x == 0) spin(flag);
    __syncwarp();
    out[threadIdx.x] = __ballot(1);
}
