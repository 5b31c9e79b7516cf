// Ways in which an address can reach an atomic. In each kernel, `counter` does and `input` does not.
#include <cuda_fp16.h>

#define KERNEL(name) extern "C" __global__ void name(const long* input, int* counter)

KERNEL(direct) { atomicAdd(&counter[input[0]], 1); }
KERNEL(narrow) { atomicAdd((__half*)counter + input[0], __half(1.0f)); }
KERNEL(walking) {
    for (int* at = counter; at <= counter + input[0]; at++) atomicMax(at, 1);
}
KERNEL(as_number) { atomicOr((int*)((unsigned long)counter & ~3ul), 1 + input[0]); }
KERNEL(from_an_array) {
    int* places[4];
    for (int i = 0; i < 4; i++) places[i] = counter + i;
    atomicExch(places[input[0]], 1);
}
KERNEL(from_shared_memory) {
    __shared__ int* place;
    place = counter;
    __syncthreads();
    atomicCAS(place, input[0], 1);
}
KERNEL(after_a_return) {
    if (threadIdx.x > input[0]) return;
    __syncthreads();
    atomicAdd(counter, 1 + input[1]);
}

__device__ void descend(int* counter, long depth) {
    if (depth) descend(counter, depth - 1);
    atomicAdd(counter, 1);
}
KERNEL(recursive) { descend(counter, input[0]); }

struct Pair {
    int padding;
    const long* input;
    int* counter;
};
extern "C" __global__ void in_a_struct(Pair pair) { atomicAdd(pair.counter, 1 + *pair.input); }

extern "C" __global__ void through_a_table(int* const* table) { atomicAdd(*table, 1); }

// Atomics on the block's own memory, and plain writes to `counter`.
KERNEL(elsewhere) {
    __shared__ int total;
    total = 0;
    atomicAdd(&total, 1 + input[0]);
    *counter = total;
}
