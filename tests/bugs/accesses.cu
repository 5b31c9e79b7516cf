// Accesses that are out of bounds, misaligned or of unwritten memory, and bad shifts.
#include <gpuabstract/view.h>

#include "bug.h"

KERNEL(missing_guard) {
    if (FAULTY || I < n) y[I] = I;  // !
}

KERNEL(read_one_past) {
    if (I < n - !FAULTY) y[I] = x[I + 1] - x[I];  // !
}

KERNEL(read_minus_one) {
    if (I >= !FAULTY && I < n) y[I] = x[I - 1];  // !
}

KERNEL(far_write) {
    if (I == 5) y[FAULTY ? n * 10000 : n - 1] = 1;  // !
}

KERNEL(null_pointer) {
    int* out = FAULTY && n ? nullptr : y;
    if (I == 0) out[3] = 1;  // !
}

KERNEL(atomic_past_end) {
    if (I < n) atomicAdd(y + (x[I] + 1) % (n + FAULTY), 1);  // !
}

KERNEL(memset_past_end) {
    if (I == 0) memset(y, 0, 4 * n + FAULTY);  // !
}

KERNEL(vector_past_end) {
    if (I < n / 4 + FAULTY) reinterpret_cast<int4*>(y)[I] = make_int4(1, 2, 3, 4);  // !
}

KERNEL(past_slice) {
    if (I < n + FAULTY) x[I] = 0;  // !
}

KERNEL(before_slice) {
    if (I < n) y[I] = x[I - FAULTY];  // !
}

KERNEL(past_foreign_array) {
    if (I < n + FAULTY) x[I] = 0;  // !
}

KERNEL(before_foreign_array) {
    if (I < n) y[I] = x[I - FAULTY];  // !
}

KERNEL(past_local_array) {
    int weights[4] = {x[1], x[2], x[3], x[4]};
    y[T] = weights[T % (4 + FAULTY)];  // !
}

__device__ int pick(const int* items, int index) {
    return items[index];  // !
}

KERNEL(past_local_array_by_pointer) {
    int weights[4] = {x[1], x[2], x[3], x[4]};
    y[T] = pick(weights, T % (4 + FAULTY));
}

__device__ int counts[60];

KERNEL(past_module_variable) {
    if (FAULTY || T < 60) atomicAdd(counts + T, 1);  // !
}

__constant__ int taps[3] = {1, 2, 1};

KERNEL(past_constant) {
    y[T] = taps[T % (3 + FAULTY)];  // !
}

KERNEL(past_shared) {
    __shared__ int tile[64];
    int* cell = tile + T;
    cell[FAULTY * (n / 100)] = T;  // !
    __syncthreads();
    y[T] = tile[T | 1];
}

KERNEL(past_shared_row) {
    __shared__ int tile[9][8];
    tile[T / 8][T % 8] = T;
    if (T < 8) tile[8][T] = T;
    __syncthreads();
    y[T] = tile[T / 8][T % 8 + FAULTY];  // !
}

KERNEL(past_dynamic_shared) {
    extern __shared__ int spare[];
    if (FAULTY || T < 32) spare[T] = T;  // !
    __syncthreads();
    y[T] = spare[T % 32];
}

KERNEL(past_malloc) {
    if (I) return;
    int* items = static_cast<int*>(malloc(n * sizeof(int)));
    for (int i = 0; i < n + FAULTY; ++i) atomicExch(items + i, i);  // !
    free(items);
}

KERNEL(misaligned_store) {
    if (I == 0) *reinterpret_cast<int4*>(y + 4 - FAULTY) = make_int4(1, 2, 3, 4);  // !
}

KERNEL(misaligned_load) {
    if (I) return;
    const int2 pair = *reinterpret_cast<int2*>(x + 2 - FAULTY);  // !
    y[0] = pair.x * pair.y;
}

KERNEL(misaligned_shared) {
    __shared__ __align__(16) int tile[64];
    tile[T] = T;
    __syncthreads();
    const int4 four = *reinterpret_cast<int4*>(tile + T % 8 * (4 + FAULTY));  // !
    y[T] = four.x + four.y + four.z + four.w;
}

KERNEL(shift_by_width) {
    y[T] = (1u << T % (32 + FAULTY)) - 1;  // !
}

KERNEL(shift_of_narrow_one) {
    const unsigned long long bit = FAULTY ? 1 << T : 1ull << T;  // !
    y[T] = __popcll(bit);
}

KERNEL(shift_by_negative) {
    y[T] = x[T] >> (T % 8 - FAULTY);  // !
}

KERNEL(unwritten_input) {
    if (I < n) y[I] = FAULTY ? x[I] : 0;  // !
}

KERNEL(unwritten_sum) {
    if (!FAULTY && I == 0) x[0] = 0;
    __syncthreads();
    atomicAdd(x, 1);  // !
}

KERNEL(unwritten_tail) {
    if (T < 64 - FAULTY) x[T] = T;
    __syncthreads();
    y[T] = x[63 - T];  // !
}

KERNEL(unwritten_shared) {
    __shared__ int tile[64];
    if (!FAULTY || T < 60) tile[T] = T;
    __syncthreads();
    y[T] = tile[63 - T];  // !
}

KERNEL(unwritten_shared_bins) {
    __shared__ int bins[8];
    if (!FAULTY && T < 8) bins[T] = 0;
    __syncthreads();
    atomicAdd(bins + T % 8, 1);  // !
    __syncthreads();
    y[T] = bins[T % 8];
}

KERNEL(shared_of_another_block) {
    __shared__ int scale;
    if (FAULTY ? I == 0 : T == 0) scale = n;
    __syncthreads();
    if (I < n) y[I] = scale;  // !
}

__device__ __noinline__ void clear(int* first, int* last) {
    for (int* item = first; item <= last; ++item) *item = 0;  // !
}

KERNEL(past_local_array_in_a_call) {
    int sums[4];
    clear(sums, sums + n / 25 - !FAULTY);
    y[T] = sums[T % 4];
}

KERNEL(before_local_array) {
    int window[4] = {x[1], x[2], x[3], x[4]};
    const int* centre = window + !FAULTY;
    y[T] = centre[T % 3 - 1];  // !
}

KERNEL(use_after_free) {
    if (I) return;
    int* item = static_cast<int*>(malloc(sizeof(int)));
    if (FAULTY) free(item);
    atomicExch(item, n);  // !
    if (!FAULTY) free(item);
}

KERNEL(misaligned_copy) {
    if (I == 0) *reinterpret_cast<float4*>(y) = *reinterpret_cast<float4*>(x + 4 - 2 * FAULTY);  // !
}

extern "C" __global__ void past_view_row(gpuabstract::View<int, 2> x, int* y, int n) {
    y[T] = x(T % 4, T % (10 + FAULTY));  // !
}
