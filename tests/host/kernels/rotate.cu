#include <cooperative_groups.h>

// In each round, every block takes what the next one wrote. The block `faulty` traps in the second.
extern "C" __global__ void rotate(int rounds, int faulty, int* values) {
    for (int round = 0; round < rounds; ++round) {
        int next = values[(blockIdx.x + 1) % gridDim.x * blockDim.x + threadIdx.x];
        if (round == 1 && blockIdx.x == faulty) __trap();
        cooperative_groups::this_grid().sync();
        values[blockIdx.x * blockDim.x + threadIdx.x] = next + 1;
        cooperative_groups::this_grid().sync();
    }
}
