// Races within a launch, and barriers that threads do not agree on.
#include "bug.h"

KERNEL(missing_barrier) {
    __shared__ int tile[64];
    tile[T] = T;  // !
    if (!FAULTY) __syncthreads();
    y[T] = tile[T / 2];  // !
}

KERNEL(missing_barrier_reversed) {
    __shared__ int tile[64];
    tile[T] = T;
    if (!FAULTY) __syncthreads();
    y[T] = tile[63 - T];  // !
}

KERNEL(missing_second_barrier) {
    __shared__ int tile[64];
    int sum = 0;
    for (int step = 0; step < n; step += 50) {
        tile[T] = x[T] + step;  // !
        __syncthreads();
        sum += tile[63 - T];  // !
        if (!FAULTY) __syncthreads();
    }
    y[T] = sum;
}

KERNEL(reduction_without_barriers) {
    __shared__ int sums[64];
    sums[T] = x[T];
    __syncthreads();
    for (int half = 32; half; half /= 2) {
        if (T < half) sums[T] += sums[T + half];  // !
        if (!FAULTY) __syncthreads();
    }
    if (T == 0) y[0] = sums[0];
}

KERNEL(scan_in_place) {
    __shared__ int sums[64];
    sums[T] = x[T];
    for (int step = 1; step < 64; step *= 2) {
        __syncthreads();
        const int before = T >= step ? sums[T - step] : 0;  // !
        if (!FAULTY) __syncthreads();
        sums[T] += before;  // !
    }
    y[T] = sums[T];
}

KERNEL(broadcast_without_barrier) {
    __shared__ int scale;
    if (T == 0) scale = x[7];  // !
    if (!FAULTY) __syncthreads();
    y[T] = scale;  // !
}

KERNEL(shared_lost_update) {
    __shared__ int total;
    if (T == 0) total = 0;
    __syncthreads();
    if (FAULTY) total += T;  // !
    if (!FAULTY) atomicAdd(&total, T);
    __syncthreads();
    y[T] = total;
}

KERNEL(bins_read_too_soon) {
    __shared__ int bins[8];
    if (T < 8) bins[T] = 0;
    __syncthreads();
    atomicAdd(bins + x[T] % 7, 1);  // !
    if (!FAULTY) __syncthreads();
    if (T == 1) y[0] = bins[0];  // !
}

KERNEL(bins_cleared_too_late) {
    __shared__ int bins[8];
    if (T < 8) bins[T] = 0;  // !
    if (!FAULTY) __syncthreads();
    atomicAdd(bins + T / 8, 1);  // !
    __syncthreads();
    y[T] = bins[T % 8];
}

KERNEL(missing_syncwarp) {
    __shared__ int tile[64];
    tile[T] = T;  // !
    if (!FAULTY) __syncwarp();
    y[T] = tile[T & ~1];  // !
}

KERNEL(syncwarp_between_warps) {
    __shared__ int tile[64];
    tile[T] = T;  // !
    FAULTY ? __syncwarp() : __syncthreads();
    y[T] = tile[T % 32];  // !
}

KERNEL(syncwarp_of_half_the_lanes) {
    __shared__ int tile[64];
    tile[T] = T;  // !
    __syncwarp(!FAULTY ? ~0u : T % 32 < 16 ? 0xffffu : 0xffff0000u);
    y[T] = tile[T ^ 16];  // !
}

KERNEL(bytes_overlap) {
    __shared__ unsigned char bytes[65];
    bytes[T] = T;
    if (FAULTY || T == 63) bytes[T + 1] = 0;  // !
    __syncthreads();
    y[T] = bytes[63 - T];
}

KERNEL(lost_update) {
    if (FAULTY) y[0] += x[T];  // !
    if (!FAULTY) atomicAdd(y, x[T]);
}

KERNEL(different_values) {
    y[0] = FAULTY ? T : n;  // !
}

KERNEL(stencil_in_place) {
    int* out = FAULTY ? x : y;
    if (I > 0 && I < n - 1) out[I] = x[I - 1] + x[I + 1];  // !
}

KERNEL(global_without_barrier) {
    x[T] = T + 1;  // !
    if (!FAULTY) __syncthreads();
    y[T] = x[T / 2];  // !
}

KERNEL(blocks_share_an_output) {
    if (T == 0) y[FAULTY ? 0 : blockIdx.x] = x[I];  // !
}

KERNEL(barrier_between_blocks) {
    if (I < n) x[I] = -I;  // !
    __syncthreads();
    if (I < n) y[I] = x[FAULTY ? 1 : I - T];  // !
}

KERNEL(cleared_by_the_first_block) {
    if (FAULTY && I == 0) y[0] = 0;  // !
    __syncthreads();
    atomicAdd(y, 1);  // !
}

KERNEL(block_atomic_between_blocks) {
    FAULTY ? atomicAdd_block(y, 1) : atomicAdd(y, 1);  // !
}

__device__ int latest;

KERNEL(module_variable_race) {
    if (T == 0 && (FAULTY || I == 0)) latest = I + 1;  // !
}

// The last block to finish adds up what the others left. y[99] counts them.
KERNEL(last_block_without_fence) {
    if (T) return;
    x[blockIdx.x] = n;  // !
    if (!FAULTY) __threadfence();
    if (atomicAdd(y + 99, 1) != gridDim.x - 1) return;
    __threadfence();
    y[0] = x[0] + x[1];  // !
    y[99] = 0;
}

KERNEL(fence_of_the_block_only) {
    if (T) return;
    x[blockIdx.x] = n;  // !
    FAULTY ? __threadfence_block() : __threadfence();
    if (atomicAdd(y + 99, 1) != gridDim.x - 1) return;
    __threadfence();
    y[0] = x[0] + x[1];  // !
}

KERNEL(lock_without_fence) {
    if (T) return;
    while (atomicCAS(y + 99, 0, 1)) {}
    if (!FAULTY) __threadfence();
    y[0] += 1;  // !
    if (!FAULTY) __threadfence();
    atomicExch(y + 99, 0);
}

KERNEL(barrier_in_each_branch) {
    if (FAULTY && T < 32) {
        y[T] = 1;
        __syncthreads();  // !
        y[T] += x[1];
    } else {
        __syncthreads();  // !
    }
}

KERNEL(lane_outside_its_mask) {
    y[T] = T;
    if (T % 32 < 16 + FAULTY) __syncwarp(0xffffu);  // !
}
