// The kernels of test_bulk.py.
#define KERNEL extern "C" __global__ void

KERNEL read_in_rounds(int* table, const int* indices, int rounds, int waits, int* sums) {
    int sum = 0;
    for (int round = 0; round < rounds; ++round) {
        __syncthreads();
        sum += table[indices[round * blockDim.x + threadIdx.x]];
    }
    if (waits) __syncthreads();
    if (threadIdx.x == blockDim.x - 1) table[5] = sum + 1;
    sums[threadIdx.x] = sum;
}

__device__ void pass_on(int* turn) {
    __threadfence();
    atomicAdd(turn, 1);
}

KERNEL take_turns(int* x, int* turn, int early_block, int* seen) {
    const bool is_first = threadIdx.x == 0, is_early = blockIdx.x == early_block;
    while (is_first && atomicAdd(turn, 0) < blockIdx.x) {
    }
    __syncthreads();
    if (is_first && is_early) pass_on(turn);
    __syncthreads();
    seen[blockIdx.x * blockDim.x + threadIdx.x] = x[0];
    __syncthreads();
    if (is_first && blockIdx.x == gridDim.x - 1) x[0] = 5;
    if (is_first && !is_early) pass_on(turn);
}

KERNEL raise_maximum(int* x, const int* places, const int* values) {
    __syncthreads();
    int value = values[threadIdx.x], *item = x + places[threadIdx.x];
    if (*item < value) atomicMax(item, value);
}

KERNEL store_values(int* found, const int* values) {
    int value = values[blockIdx.x * blockDim.x + threadIdx.x];
    if (value) *found = value;
}

KERNEL allocate(int** pointer) {
    *pointer = static_cast<int*>(malloc(4096));
    (*pointer)[100] = 7;
}

KERNEL read_and_free(int** pointer, int* item) {
    *item = (*pointer)[100];
    free(*pointer);
}
