// More kernels for checker.py: one for each common way of using memory.
#include "host_kernels.cu"

extern "C" __global__ void strided_copy(int n, const float* x, float* y) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) y[i] = x[i];
}

extern "C" __global__ void vector_copy(int n, const float4* x, float4* y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = x[i];
}

extern "C" __global__ void invert(int n, const unsigned char* x, unsigned char* y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = 255 - x[i];
}

extern "C" __global__ void mask(int n, unsigned char bits, unsigned char* y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] &= bits;
}

extern "C" __global__ void threshold(int n, const unsigned char* x, unsigned char* y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    if (x[i] > 100)
        y[i] = 255;
    else
        y[i] = 0;
}

extern "C" __global__ void horner(int n, int degree, const float* __restrict__ coefficients,
                                  const float* __restrict__ x, float* __restrict__ y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float sum = 0;
    for (int power = degree; power >= 0; --power) sum = sum * x[i] + coefficients[power];
    y[i] = sum;
}

extern "C" __global__ void filter(int n, const float* __restrict__ weights, const float* __restrict__ x,
                                  float* __restrict__ y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < 3 || i >= n - 3) return;
    float sum = 0;
    for (int tap = 0; tap < 7; ++tap) sum += weights[tap] * x[i + tap - 3];
    y[i] = sum;
}

extern "C" __global__ void gather(int n, const float* x, float* y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = x[int(x[i] * (n - 1))];
}

extern "C" __global__ void scatter(int n, const int* places, float* y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[places[i]] = i;
}

extern "C" __global__ void look_up(int n, const unsigned char* table, unsigned char* y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = table[y[i]];
}

extern "C" __global__ void hashed_gather(int n, const float* x, float* y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = x[i * 2654435761u >> 8 & (n - 1)];
}

extern "C" __global__ void sparse_product(const int* starts, const int* columns, const float* values,
                                          const float* x, float* y) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
    for (int at = starts[row]; at < starts[row + 1]; ++at) sum += values[at] * x[columns[at]];
    y[row] = sum;
}

extern "C" __global__ void copy_strings(const int* starts, const unsigned char* x, unsigned char* y) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    for (int at = starts[row], end = starts[row + 1]; at < end; ++at) y[at] = x[at] | 32;
}

extern "C" __global__ void find_any(int n, const float* x, int* found) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n && x[i] > 0.5f) *found = 1;
}

extern "C" __global__ void clip_rows(int n, float* y) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    for (int column = 0; column < n; ++column) {
        if (y[row * n + column] < 0.5f) y[row * n + column] = 0;
    }
}

extern "C" __global__ void copy_and_count(int n, const unsigned char* x, unsigned char* y, int* count) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    for (int column = 0; column < n; ++column) y[row * n + column] = x[row * n + column] + 1;
    atomicAdd(count, 1);
}

__device__ unsigned sum_of_row(int n, const unsigned* x, int row) {
    unsigned sum = 0;
    for (int column = 0; column < n; ++column) sum += x[row * n + column];
    return sum;
}

extern "C" __global__ void row_sums(int n, const unsigned* x, unsigned* y) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    y[row] = sum_of_row(n, x, row);
}

extern "C" __global__ void atomic_sum(int n, const unsigned* x, unsigned* y) {
    atomicAdd(y, sum_of_row(n, x, blockIdx.x * blockDim.x + threadIdx.x));
}

extern "C" __global__ void serial_sum(int n, const unsigned* x, unsigned* y) { *y = sum_of_row(n, x, 0); }

extern "C" __global__ void blur(int n, const unsigned char* x, unsigned char* y) {
    int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    if (column < 1 || row < 1 || column >= n - 1 || row >= n - 1) return;
    int sum = 0;
    for (int down = -1; down <= 1; ++down) {
        for (int across = -1; across <= 1; ++across) sum += x[(row + down) * n + column + across];
    }
    y[row * n + column] = sum / 9;
}

extern "C" __global__ void stencil(int n, const float* x, float* y) {
    int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    if (column < 1 || row < 1 || column >= n - 1 || row >= n - 1) return;
    int i = row * n + column;
    y[i] = x[i - n] + x[i - 1] + x[i + 1] + x[i + n] - 4 * x[i];
}

extern "C" __global__ void plain_product(int n, const float* a, const float* b, float* c) {
    int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    float sum = 0;
    for (int k = 0; k < n; ++k) sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum;
}

extern "C" __global__ void transpose(int n, const float* x, float* y) {
    __shared__ float tile[TILE][TILE + 1];
    tile[threadIdx.y][threadIdx.x] =
        x[(blockIdx.y * TILE + threadIdx.y) * n + blockIdx.x * TILE + threadIdx.x];
    __syncthreads();
    y[(blockIdx.x * TILE + threadIdx.y) * n + blockIdx.y * TILE + threadIdx.x] =
        tile[threadIdx.x][threadIdx.y];
}

extern "C" __global__ void reduction(int n, const float* x, float* y) {
    __shared__ float sums[256];
    sums[threadIdx.x] = x[blockIdx.x * blockDim.x + threadIdx.x];
    for (int half = 128; half; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];
    }
    if (threadIdx.x == 0) y[blockIdx.x] = sums[0];
}

extern "C" __global__ void histogram(int n, const float* x, float* bins) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) atomicAdd(bins + int(x[i] * 1000), 1);
}
