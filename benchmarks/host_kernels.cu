// The kernels of host.py, as one would write them for a GPU.

extern "C" __global__ void axpy(int n, float a, const float* x, float* y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}

extern "C" __global__ void polynomial(int n, float a, const float* x, float* y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float sum = a;
#pragma unroll
    for (int power = 0; power < 16; ++power) sum = sum * x[i] + a;
    y[i] += sum;
}

constexpr int TILE = 16;

extern "C" __global__ void product(int n, const float* a, const float* b, float* c) {
    __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y;
    int column = blockIdx.x * TILE + x, row = blockIdx.y * TILE + y;
    float sum = 0;
    for (int start = 0; start < n; start += TILE) {
        a_tile[y][x] = a[row * n + start + x];
        b_tile[y][x] = b[(start + y) * n + column];
        __syncthreads();
        for (int k = 0; k < TILE; ++k) sum += a_tile[y][k] * b_tile[k][x];
        __syncthreads();
    }
    c[row * n + column] = sum;
}

#ifdef WITH_VOLATILE
// Its warps go in step, which must not slow the kernels above.
extern "C" __global__ void sum_in_warp(volatile float* values) {
    for (int step = 16; step; step /= 2) values[threadIdx.x] += values[threadIdx.x + step];
}
#endif
