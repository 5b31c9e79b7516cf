// Pointers that leave their array for another. x and y are touching slices of 100 items each.
// Every kernel is sound with an n of 0, and test_pointers.py says what it does with an n of 1.
#include <cub/block/block_load.cuh>
#include <cuda/std/array>

#include "bug.h"

KERNEL(row_pointer) {
    int* row = x + (blockIdx.x + n) * 50;
    if (T < 50) row[T] = y[99];
}

KERNEL(sum_of_pointer_and_index) {
    if (I == 0) *(y - n) = 7;
}

KERNEL(walking_pointer) {
    if (I) return;
    int sum = 0;
    for (const int *item = x, *end = x + 100 + n; item != end; ++item) sum += *item;
    y[1] = sum + y[0];
}

KERNEL(cast_to_vectors) {
    if (I < 25 + n) y[50 + I] = reinterpret_cast<const int4*>(x)[I].w;
}

__device__ __noinline__ int item_of(const int* items, int i) { return items[i]; }

KERNEL(function_for_both_arrays) {
    if (I == 0) y[1] = item_of(y, 0) + item_of(x, 99 + n);
}

KERNEL(atomic_after_a_barrier) {
    __shared__ int tile[64];
    tile[T] = T;
    __syncthreads();
    atomicAdd(x + 36 + n + T, tile[63 - T] + 1);
}

KERNEL(volatile_pointer) {
    volatile int* flags = x + 99;
    if (I == 0) flags[n] = 1;
}

KERNEL(copy_of_bytes) {
    if (I == 0) memcpy(y + 50, x + 90, (10 + n) * sizeof(int));
}

KERNEL(library_function) {
    int items[1];
    cub::BlockLoad<int, 64, 1>().Load(x + 36 + n, items);
    if (I < 64) y[10 + I] = items[0];
}

KERNEL(after_a_test_for_the_same_array) {
    const int* last = x + 99;
    if (x != y && I == 0) y[1] = last[n];
}

KERNEL(large_frame_and_switch) {
    alignas(64) int table[8000];
    for (int i = 0; i < 8000; ++i) table[i] = i;
    const int* item = x + 95;
    switch (I) {
    case 0: y[1] = item[0] + 1; break;
    case 1: y[2] = item[1] * 2; break;
    case 2: y[3] = item[2] / 3; break;
    case 3: y[4] = item[3] % 4; break;
    case 4: y[5] = item[4 + n] + table[x[7]]; break;
    }
}

struct Span {
    int* data;
    long size;
    __device__ int& operator[](long i) const { return data[i]; }
};

struct Spans {
    long unused[40];
    Span in, out;
};

extern "C" __global__ void struct_of_spans(Spans spans, int n) {
    const auto [unused, in, out] = spans;
    if (I < in.size) out[I] = I ? 0 : in[99 + n] + unused[n];
}

// These have no bug for any n.

__device__ __attribute__((noinline)) void exchange(int*& a, int*& b, int times) {
    int* first = a;
    a = b, b = first;
    if (times > 1) exchange(a, b, times - 1), exchange(a, b, 1);
}

KERNEL(arrays_that_take_turns) {
    int *from = x, *to = y, *both[2] = {x, y};
    for (int turn = 0; turn < 3 + n && blockIdx.x == 0; ++turn) {
        to[T] = from[63 - T] + 1;
        __syncthreads();
        int* other = from;
        from = to, to = other;
    }
    if (I) return;
    both[n] = both[1 - n];
    both[0][70] = (n ? x : y)[71];
    exchange(x, y, n);
    *(x + 72) = *(y + 73);
}

KERNEL(arrays_as_the_ends_of_a_range) {
    if (I) return;
    int sum = 0;
    for (const int* item = y; item != x;) sum += *--item;
    *(x + (y - x) + n) = sum;
}

__device__ int* kept;

KERNEL(pointer_in_memory) {
    if (I == 0) kept = y + n;
    __syncthreads();
    if (I == 1) *kept = *(x + 99);
}

// Local variables.

__device__ int total(const int* items, int count) {
    int sum = 0;
    for (int i = 0; i < count; ++i) sum += items[i];
    return sum;
}

KERNEL(far_from_a_local_array) {
    int before[400] = {T}, small[4] = {T}, after[400] = {T};
    const int* item = small + 200 * n;
    if (I == 0) y[0] = *item + total(before, 400) + total(after, 400);
}

struct Body {
    int place[3], speed[3];
};

KERNEL(member_array) {
    const Body body = {{T, 1, 2}, {3, 4, 5}};
    if (I == 0) y[0] = total(body.place, 3 + n);
}

__device__ int before[2], middle[8000], after[2];

KERNEL(far_from_a_module_variable) {
    const int *low = before, *high = after;
    y[I % 100] = low[n * 4000] + high[n * -4000] + middle[n];
}

struct Hit {
    int cell = -1;
};

KERNEL(array_with_constructors) {
    Hit hits[4];
    const Hit* last = hits + 3;
    y[0] = last[n].cell;
}

KERNEL(array_of_a_loop) {
    for (int steps[4] = {x[0], x[1], x[2], x[3]}, turn = 0; turn < 1; ++turn) {
        const int* step = steps + x[4];
        if (I == 0) y[1] = step[3 + n];
    }
}

KERNEL(volatile_array) {
    volatile int counts[4] = {};
    volatile int* last = counts + 3;
    y[0] = last[n];
}

typedef int Row[4];

KERNEL(array_by_its_alias) {
    Row row = {1, 2, 3, I};
    if (I == 0) y[0] = total(row, 4 + n);
}

KERNEL(data_of_a_standard_array) {
    cuda::std::array<int, 4> items = {1, 2, 3, I};
    if (I == 0) y[0] = total(items.data(), 4 + n);
}

KERNEL(members_as_an_array) {
    int3 place = {1, 2, I};
    if (I == 0) y[0] = (&place.x)[2 + n];
}

KERNEL(single_variable) {
    int one = x[T], other = x[T + 1];
    if (I == 0) y[0] = total(&one, 1 + n) + total(&other, 1);
}

KERNEL(vector_as_an_array) {
    const int4 four = make_int4(T, 1, 2, 3);
    const int* items = reinterpret_cast<const int*>(&four);
    if (I == 0) y[0] = items[3 + n];
}

__device__ const int primes[4] = {2, 3, 5, 7};

KERNEL(constant_table) {
    if (I == 0) y[0] = total(primes, 4 + n);
}

__device__ const int sparse[64] = {1};

KERNEL(table_that_ends_in_zeros) {
    if (I == 0) y[0] = total(sparse, 64 + n);
}

KERNEL(static_table) {
    static const int squares[4] = {1, 4, 9, 16};
    if (I == 0) y[0] = total(squares, 4 + n);
}

KERNEL(shared_structs) {
    __shared__ Body bodies[2 * 4];
    Body* last = bodies + 7;
    if (I == 0) last[n].place[0] = 1;
}

__device__ void order(int& low, int& high) {
    const int first = low;
    if (high < low) low = high, high = first;
}

KERNEL(item_by_reference) {
    int best[4] = {x[0], x[1], x[2], x[3]};
    for (int i = 0; i < 3 + n; ++i) order(best[i], best[i + 1]);
    if (I == 0) y[0] = best[n];
}

template <int length> struct Vector {
    int items[length], spare;
    __device__ int& operator[](int i) { return items[i]; }
};

KERNEL(own_subscript_operator) {
    Vector<3> vector = {};
    vector[2 + n] = T;
    if (I == 0) y[0] = vector[x[0]];
}

KERNEL(standard_array) {
    cuda::std::array<int, 3> counts = {};
    counts[2 + n] = T;
    if (I == 0) y[0] = counts[x[0]];
}

KERNEL(struct_copied_whole) {
    Body bodies[2][2] = {};
    bodies[T >> 6][1 + n] = Body{{T}};
    if (I == 0) y[0] = bodies[0][x[0]].place[0];
}

KERNEL(locals_that_keep_their_meaning) {
    struct Point {
        int a, b;
        __device__ int at(int i) const { return (&a)[i]; }
    };
    int items[4] = {1, 2, 3, 4}, mask = 6;
    int& second = items[1];
    Body bodies[2] = {{{1, 2, 3}, {4, 5, 6}}, {{7, 8, 9}}};
    int sum = total(&second, 2 + n) + Point{1, 2}.at(n) + (T & mask) + 1;
    char odd[3] = {1, 2, 3};
    int lanes[4], *end = &lanes[3 + n];
    *reinterpret_cast<int4*>(lanes) = make_int4(T, *(odd + n), 2, 3);
    sum += end[-1];
    const int* previous = items;
    for (const Body& body : bodies) {
        const int* present = body.place;
        sum += previous[n] + present[n];
        previous = present;
    }
    if (I == 0) y[0] = sum;
}
