// Kernels with bugs. Each takes a number and a buffer of 100 integers, and has 4 blocks of 64 threads.
#define KERNEL(name) extern "C" __global__ void name(long long n, int* data)

__device__ bool is_culprit() { return blockIdx.x == 2 && threadIdx.x == 37; }

KERNEL(write_at) {
    if (is_culprit()) data[n] = 1;
}

KERNEL(read_at) {
    if (is_culprit()) data[0] = data[n];
}

KERNEL(add_at) {
    if (is_culprit()) atomicAdd(data + n, 1);
}

KERNEL(clear_bytes) {
    if (is_culprit()) memset(data, 0, n);
}

KERNEL(write_after_barrier) {
    __syncthreads();
    if (is_culprit()) data[n] = 1;
}

KERNEL(write_static_shared) {
    __shared__ int tile[64];
    tile[is_culprit() ? n : threadIdx.x] = 1;
    __syncthreads();
    data[threadIdx.x] = tile[threadIdx.x];
}

KERNEL(write_dynamic_shared) {
    extern __shared__ int spare[];
    if (is_culprit()) spare[n] = 1;
}

KERNEL(read_unset_shared) {
    __shared__ int unset[64];
    if (n) unset[threadIdx.x] = 0;
    data[0] = 2 * unset[5];
}

KERNEL(skip_barrier) {
    if (is_culprit() && n) return;
    __syncthreads();
}

KERNEL(split_barrier) {
    if (is_culprit() && n) {
        __syncthreads();
    } else {
        __syncthreads();
    }
}

KERNEL(skip_shuffle) {
    if (!is_culprit() || !n) data[threadIdx.x] = __shfl_sync(~0u, 1, 0);
    __syncthreads();
}

KERNEL(trap) {
    if (is_culprit()) __trap();
}

KERNEL(assert_zero) {
    if (is_culprit()) assert(n == 0);
}

#ifdef IN_STEP
KERNEL(write_volatile_at) {
    if (is_culprit()) static_cast<volatile int*>(data)[n] = 1;
}
#endif

__device__ __noinline__ int descend(long long depth) {
    int frame[100] = {};
    asm volatile("" : : "r"(frame) : "memory");
    return depth ? descend(depth - 1) + frame[depth % 100] : 0;
}

KERNEL(recurse) {
    if (is_culprit()) data[0] = descend(n);
}

KERNEL(recurse_after_barrier) {
    __syncthreads();
    if (is_culprit()) data[0] = descend(n);
}
