// Lanes that part and join again, and threads that spin until a later one has run.

__device__ unsigned active() { return __activemask(); }

extern "C" __global__ void masks(unsigned* out) {
    unsigned t = threadIdx.x;
    out += 4 * t;
    if (t < 8) out[0] = active(); else out[0] = 1 + active();
    if (t % 2) out[1] = __shfl_sync(0xaaaaaaaa, t, 1);
    out[2] = active();
    unsigned last = 0;
    for (unsigned i = 0; i < t / 8; ++i) last = __activemask();
    out[3] = last ^ active();
}

extern "C" __global__ void broadcast_from_last(int* out) {
    __shared__ volatile int slot;
    for (int round = 1; round <= 200; ++round) {
        if (threadIdx.x == 31) slot = round;
        out[threadIdx.x] += slot;
    }
}

extern "C" __global__ void guarded_scan(int* values) {
    __shared__ volatile int row[32];
    int t = threadIdx.x;
    row[t] = values[t];
    for (int step = 1; step < 32; step *= 2) {
        if (t >= step) row[t] += row[t - step];
    }
    values[t] = row[31 - t];
}

extern "C" __global__ void sum_partial_warp(int* values) {
    int sum = values[threadIdx.x];
    for (int step = 16; step; step /= 2) sum += __shfl_down_sync(~0u, sum, step);
    values[threadIdx.x] = sum;
}

extern "C" __global__ void count_under_lock(int* lock, volatile int* count) {
    while (atomicCAS(lock, 0, 1)) {}
    *count += 1;
    __threadfence();
    atomicExch(lock, 0);
}

// The last lane sets the flag that the first waits for.
extern "C" __global__ void spin(int way, int* flag) {
    if (threadIdx.x == 0) {
        if (way == 0) while (!*(volatile int*)flag) {}
        if (way == 1) while (!atomicMax(flag, -1)) {}
        if (way == 2) while (!atomicAnd(flag, -1)) {}
        if (way == 3) while (!*flag) __threadfence();
        if (way == 4) while (!__ldcv(flag)) {}
        flag[1] = 2;
    }
    if (threadIdx.x == 31) *(volatile int*)flag = 1;
}

// A barrier over the grid, written by hand.
extern "C" __global__ void meet_by_hand(unsigned* arrived, unsigned* runs) {
    if (threadIdx.x == 0) {
        atomicAdd(arrived, 1u);
        while (*(volatile unsigned*)arrived < gridDim.x * gridDim.y) {}
    }
    __syncthreads();
    atomicAdd(runs + blockIdx.y * gridDim.x + blockIdx.x, 1u);
}
