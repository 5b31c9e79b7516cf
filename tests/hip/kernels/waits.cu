// Kernels of 128 threads. Those named turns_* are wrong, or never end, if a wavefront runs them as written.
#define KERNEL(name) extern "C" __global__ void name(const int* in, int* out)
constexpr unsigned all = 0xffffffff;

__device__ __noinline__ int warp_sum(int value) {
    for (int step = 16; step; step /= 2) value += __shfl_xor_sync(all, value, step);
    return value;
}

KERNEL(turns_two_branches) {
    const int t = threadIdx.x;
    if (t & 1) out[t] = 3 * __shfl_xor_sync(all, in[t], 1);
    else out[t] = 1000 + __shfl_xor_sync(all, 2 * in[t], 1);
}

KERNEL(turns_different_rounds) {
    const int t = threadIdx.x;
    for (int round = 0; round < 2 + in[0]; ++round) {
        if (round == t % 2) out[t] = __popc(__ballot_sync(all, in[t] & 1));
    }
}

KERNEL(turns_barrier_for_each_warp) {
    __shared__ int tile[128];
    const int t = threadIdx.x;
    if (t & 32) {
        tile[t] = in[t];
        __syncthreads();
        out[t] = tile[t - 32];
    } else {
        tile[t] = -in[t];
        out[t] = __syncthreads_count(0);
        out[t] += tile[t + 32];
    }
}

KERNEL(turns_lock) {
    __shared__ int lock;
    __shared__ volatile int total;
    if (threadIdx.x == 0) lock = total = 0;
    __syncthreads();
    while (atomicCAS(&lock, 0, 1)) continue;
    __threadfence_block();
    total = total + in[threadIdx.x];
    __threadfence_block();
    atomicExch(&lock, 0);
    __syncthreads();
    out[threadIdx.x] = total;
}

KERNEL(turns_relay) {
    __shared__ volatile int turn;
    const int t = threadIdx.x;
    if (t == 0) turn = 127;
    __syncthreads();
    while (turn != t) continue;
    out[t] = in[t];
    turn = t - 1;
}

KERNEL(turns_fenced_relay) {
    __shared__ int turn;
    const int t = threadIdx.x;
    if (t == 0) turn = 127;
    __syncthreads();
    while (turn != t) __threadfence_block();
    out[t] = in[t];
    turn = t - 1;
}

// One lane waits for a later warp, and then tells its own by HIP's shuffle, which has no mask.
KERNEL(turns_news) {
    __shared__ volatile int news;
    if (threadIdx.x == 0) news = 0;
    __syncthreads();
    int heard = 0;
    if (threadIdx.x == 0) {
        while (!(heard = news)) continue;
    }
    heard = __shfl(heard, 0);
    if (threadIdx.x == warpSize) news = 7;
    out[threadIdx.x] = heard;
}

KERNEL(rounds_by_vote) {
    while (__syncthreads_or(out[threadIdx.x] < in[threadIdx.x])) ++out[threadIdx.x];
}

KERNEL(block_sum) {
    __shared__ int sums[32];
    const int t = threadIdx.x, mine = warp_sum(in[t]);
    if (t % 32 == 0) sums[t / 32] = mine;
    __syncthreads();
    if (t < 32) sums[t] = warp_sum(t < blockDim.x / 32 ? sums[t] : 0);
    __syncthreads();
    out[t] = sums[0];
}

KERNEL(rounds_for_each_warp) {
    int total = 0;
    for (unsigned round = 0; round <= threadIdx.x / 32; ++round) total += warp_sum(in[threadIdx.x]);
    out[threadIdx.x] = warp_sum(total);
}

KERNEL(early_return) {
    if (threadIdx.x >= 40) return;
    out[threadIdx.x] = __syncthreads_count(in[threadIdx.x] & 1);
}

KERNEL(retried_swap) {
    int expected, found = 0;
    do {
        expected = found;
        found = atomicCAS(out + threadIdx.x % 2, expected, expected + in[threadIdx.x]);
    } while (found != expected);
}

__device__ int sum_from(int value, int step) {
    return step ? 3 * sum_from(value + __shfl_xor_sync(all, value, step), step / 2) / 3 : value;
}

KERNEL(recursion_in_step) { out[threadIdx.x] = sum_from(in[threadIdx.x], 16 + in[0]); }

KERNEL(recursion_from_two_branches) {
    if (threadIdx.x & 1) out[threadIdx.x] = sum_from(in[threadIdx.x], 16 + in[0]);
    else atomicAdd(out, sum_from(1, 16 + in[0]));
}
