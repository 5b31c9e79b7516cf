// needs: cooperative_launch
#include <cooperative_groups.h>

// Each round moves every value one block down, and adds 1 in a cooperative launch.
extern "C" __global__ void rotate(int rounds, int* values) {
    auto grid = cooperative_groups::this_grid();
    for (int round = 0; round < rounds; ++round) {
        const int next = values[(grid.thread_rank() + blockDim.x) % grid.size()];
        grid.sync();
        values[grid.thread_rank()] = next + grid.is_valid();
        grid.barrier_wait(grid.barrier_arrive());
    }
}
