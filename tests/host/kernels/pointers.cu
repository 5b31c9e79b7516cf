// Pointers to functions pass between kernels. IN_STEP chooses what has a volatile access.

using Function = int (*)();

template <bool is_in_step> __device__ int from_next_lane() {
    __shared__ int cells[32];
    if constexpr (is_in_step) {
        volatile int* seen = cells;
        seen[threadIdx.x] = threadIdx.x;
        return seen[(threadIdx.x + 1) % 32];
    }
    return (threadIdx.x + 1) % 32;
}

enum Part { other_kernel, storing_kernel, calling_kernel, stored_function, listed_function, virtual_function };

template <Part part> __device__ int run() { return from_next_lane<part == IN_STEP>(); }

struct Base {
    __device__ virtual int call() = 0;
};
struct Derived : Base {
    __device__ int call() override { return run<virtual_function>(); }
};

__device__ Function stored, listed = run<listed_function>;
__device__ Base* object;

extern "C" __global__ void store(int* out) {
    if (threadIdx.x == 0) stored = run<stored_function>, object = new Derived;
    out[threadIdx.x] = run<storing_kernel>();
}

extern "C" __global__ void call(int* out) {
    out[threadIdx.x] = run<calling_kernel>();
    out[32 + threadIdx.x] = stored();
    out[64 + threadIdx.x] = listed();
    out[96 + threadIdx.x] = object->call();
}

extern "C" __global__ void compare(int* out) { *out = stored == run<stored_function>; }

extern "C" __global__ void other(int* out) { out[threadIdx.x] = run<other_kernel>(); }
