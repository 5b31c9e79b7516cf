// Kernels whose warps go in step, and kernels that share code and variables with them and need no steps.

__device__ int total = 100;
__device__ int mmap;               // the runtime calls a function of this name
__device__ int größe;              // assemblers quote this one
__device__ char large[1200 << 20];  // two of these would not link
__constant__ int factor;
static __device__ int hidden;
template <class T> __device__ T instance;

__device__ __noinline__ int ticket() {
    static struct { int taken, is_open; } state = {5, 0};
    state.is_open = 1;
    return state.taken++;
}

template <class T> __device__ T next() {
    static T counter;
    return ++counter;
}

__device__ void count(int* out) {
    int* const counters[] = {&total, &mmap, &größe, &hidden, &instance<int>};
    for (int* counter : counters) *out++ = *counter += factor;
    *out++ = ++large[sizeof large - 1];
    *out++ = ticket();
    *out++ = next<short>();
}

extern "C" __global__ void count_plainly(int* out) { count(out); }

extern "C" __global__ void count_in_step(int* out) {
    count(out);
    *(volatile int*)out = *out;
}

__device__ __noinline__ int own_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

__device__ __noinline__ int* row() {
    __shared__ int cells[32];
    return cells;
}

// The lanes wait for each other only if Cell is volatile.
template <class Cell> __device__ __noinline__ int from_next_lane(Cell* cells, bool has_barrier) {
    cells[threadIdx.x] = own_index();
    if (has_barrier) __syncthreads();
    return cells[(threadIdx.x + 1) % 32];
}

extern __shared__ int dynamic[];

extern "C" __global__ void rotate_at_barrier(int* out) {
    out[own_index()] = from_next_lane(row(), true) + from_next_lane(dynamic, true);
}

extern "C" __global__ void rotate_in_step(int* out) {
    out[own_index()] = from_next_lane<volatile int>(row(), false) + from_next_lane<volatile int>(dynamic, false);
}

extern "C" __global__ void fault_plainly() {
    if (own_index() == 37) __trap();
}

extern "C" __global__ void fault_in_step() {
    if (from_next_lane<volatile int>(row(), false) == 38) __trap();
}
