// Kernels that SPIR-V cannot express directly. Each thread writes out[t].
#define KERNEL(name) extern "C" __global__ void name(const int* in, long long* out)
#define t threadIdx.x

KERNEL(leave_a_loop_of_barriers) {
    __shared__ int seen[64];
    for (int round = 0;; round++) {
        if (round > t % 5) return;
        seen[t] = round;
        out[t] += __syncthreads_count(true) + seen[4];
        __syncthreads();
    }
}

KERNEL(shuffle_in_two_branches) {
    if (t & 1) out[t] = 3 * __shfl_xor_sync(~0u, in[t], 1);
    else out[t] = 1000 + __shfl_xor_sync(~0u, 2 * in[t], 1);
}

KERNEL(sum_of_a_partial_warp) {
    if (t >= 41) return;
    int sum = in[t];
    for (int step = 16; step; step /= 2) sum += __shfl_down_sync(~0u, sum, step);
    if (t % 32 == 0) out[t] = sum;
}

KERNEL(take_a_lock) {
    __shared__ int lock, count;
    if (t == 0) lock = count = 0;
    __syncthreads();
    while (atomicCAS(&lock, 0, 1)) {}
    __threadfence_block();
    count += in[t];
    __threadfence_block();
    atomicExch(&lock, 0);
    __syncthreads();
    out[t] = count;
}

KERNEL(wait_for_the_next_thread) {
    volatile long long* sums = out;
    while (t < 63 && !sums[t + 1]) {}
    sums[t] = (t < 63 ? sums[t + 1] : 0) + 1;
}

struct Pair {
    int items[2];
};

__device__ Pair fibonacci(int n, Pair start) {
    if (!n) return start;
    start.items[n & 1] += start.items[~n & 1];
    return fibonacci(n - 1, start);
}

__device__ int is_odd(int n);
__device__ int is_even(int n) { return n ? is_odd(n - 1) : 1; }
__device__ int is_odd(int n) { return n ? is_even(n - 1) : 0; }

__device__ int sum_of_lanes(int value, int step) {
    return step ? sum_of_lanes(value + __shfl_xor_sync(~0u, value, step), step / 2) + 1 : value;
}

KERNEL(recurse) {
    const Pair start{1, 1}, end = fibonacci(t % 20, start);
    out[t] = (end.items[1] * 10LL + is_even(t) + start.items[t & 1]) * 10000 + sum_of_lanes(in[t], 16);
}

struct Shape {
    int size;
    __device__ virtual int area() const = 0;
    __device__ virtual ~Shape() {}
    __device__ int width() const { return size; }
};
struct Square : Shape {
    __device__ int area() const override { return size * size; }
};
struct Stack : Shape {
    Shape* layer = new Square;
    __device__ int area() const override { return layer->size = size, 3 * layer->area(); }
    __device__ ~Stack() { delete layer; }
};

__device__ int twice(int n) { return 2 * n; }
__device__ int (*chosen[])(int) = {twice, is_odd};

KERNEL(call_through_pointers) {
    Shape* shape = in[t] & 1 ? static_cast<Shape*>(new Stack) : new Square;
    shape->size = t;
    int (Shape::*measure)() const = t % 3 ? &Shape::area : &Shape::width;
    out[t] = (shape->*measure)() * 1000 + chosen[t & 1](in[t]);
    delete shape;
}

struct Entry {
    char tag;
    int* place;
    const char* name;
};
__device__ int numbers[4] = {1, 2, 3, 4};
__device__ Entry entries[2] = {{5, numbers + 2, "ab"}, {6, numbers, "cd"}};

KERNEL(follow_addresses) {
    const Entry entry = entries[t & 1];
    out[t] = entry.tag * 10000 + *entry.place * 1000 + entry.name[1];
}

KERNEL(fill_the_heap) {
    for (int round = 0; round < 3; round++) {
        unsigned* block = (unsigned*)malloc((t + 1) * 3000);
        for (unsigned i = 0; i < (t + 1) * 750; i += 250) block[i] = t;
        __syncthreads();
        out[t] += !malloc(3 << 20) + size_t(block) % 16;
        for (unsigned i = 0; i < (t + 1) * 750; i += 250) out[t] += block[i] != t;
        __syncthreads();
        free(block);
        __syncthreads();
    }
}

KERNEL(use_atomic_builtins) {
    __shared__ unsigned char bytes[4];
    __shared__ short low;
    __shared__ long long flips;
    if (t < 4) bytes[t] = low = flips = 0;
    __syncthreads();
    __atomic_fetch_add(&bytes[t % 4], t, __ATOMIC_SEQ_CST);
    __atomic_fetch_min(&low, -in[t], __ATOMIC_RELAXED);
    if (t) __atomic_fetch_nand(&flips, -1, __ATOMIC_ACQ_REL);
    __syncthreads();
    out[t] = __atomic_load_n(&bytes[t % 4], __ATOMIC_ACQUIRE) + 1000 * low + flips;
}

// Each thread has two numbers, and a row of results.
extern "C" __global__ void wide(const unsigned __int128* in, unsigned __int128* out) {
    const unsigned __int128 a = in[2 * t], b = in[2 * t + 1];
    long long product;
    unsigned sum;
    const int overflows = __builtin_mul_overflow((long long)a, (long long)b, &product) +
                          2 * __builtin_add_overflow((unsigned)a, (int)b, &sum);
    const __uint128_t results[] = {
        a + b, a - b, a * b, a / b, __uint128_t(__int128_t(a) % __int128_t(b)), a << t * 2, a >> t * 2,
        __uint128_t(__int128_t(a) >> t * 2), __uint128_t((a < b) + 2 * (__int128_t(a) < __int128_t(b))),
        __uint128_t(float(b >> 1)), __uint128_t(overflows),
    };
    for (int i = 0; i < 11; i++) out[11 * t + i] = results[i];
}

extern "C" __global__ void count_with_the_grid(int* count, int* seen) {
    for (const long long start = clock64(); clock64() - start < 10000;) __nanosleep(100);
    for (int round = 0; round < 20 && gpuabstract::is_cooperative(); round++) {
        atomicAdd(count, 1);
        gpuabstract::sync_grid(0);
        if (t == 0) seen[blockIdx.x] += *count;
        gpuabstract::sync_grid(0);
    }
}
