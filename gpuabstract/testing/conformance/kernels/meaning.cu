// Everyday code whose result rests on how NVIDIA's GPUs behave.

constexpr unsigned everyone = 0xffffffff;

extern "C" __global__ void sums_of_32(const int* in, int* sums, int* odd_before) {
    int t = threadIdx.x, sum = in[t];
    for (int step = 16; step; step /= 2) sum += __shfl_down_sync(everyone, sum, step);
    sums[t] = __shfl_sync(everyone, sum, 0);
    odd_before[t] = __popc(__ballot_sync(everyone, in[t] & 1) & ((1u << t % 32) - 1));
}

extern "C" __global__ void swap_from_two_branches(const int* in, int* out) {
    int t = threadIdx.x;
    if (t & 1) {
        out[t] = 3 * __shfl_xor_sync(everyone, in[t], 1);
    } else {
        out[t] = 1000 + __shfl_xor_sync(everyone, 2 * in[t], 1);
    }
}

extern "C" __global__ void reverse_first(int n, const int* in, int* out) {
    __shared__ int tile[128];
    int t = threadIdx.x;
    if (t >= n) return;
    tile[t] = in[t];
    __syncthreads();
    out[t] = tile[n - 1 - t];
}

extern "C" __global__ void vote_among_first(int n, unsigned* active, unsigned* ballots) {
    int t = threadIdx.x;
    if (t >= n) return;
    active[t] = __activemask();
    ballots[t] = __ballot_sync(everyone, t % 3 == 0);
}

extern "C" __global__ void divide(const int* a, const int* b, int* out, long long* wide) {
    int t = threadIdx.x, quotient = a[t] / b[t], remainder = a[t] % b[t];
    // Stored before they are known to be of no use.
    volatile int* slot = out + 3 * t;
    slot[0] = quotient, slot[1] = remainder, slot[2] = unsigned(a[t]) / unsigned(b[t]);
    if (b[t] == 0) slot[0] = slot[1] = slot[2] = 77;
    volatile long long* wide_slot = wide + t;
    *wide_slot = a[t] * (1ll << 32) / b[t];
    if (b[t] == 0) *wide_slot = 77;
}

typedef unsigned Word;
struct Holder {
    Word value;
    __device__ Holder(float x) : value(x) {}
};
__device__ Word returned(float x) { return x; }
__device__ Word second(float, Word word) { return word; }
template <class A, class B> __device__ B same(B x) { return x; }
#define TO_WORD(x) ((Word)(x))

// Each way to write a conversion.
extern "C" __global__ void convert_every_way(const float* in, Word* out) {
    float x = in[threadIdx.x];
    out += 12 * threadIdx.x;
    Word initialised = x, constructed(in[threadIdx.x]), assigned, added = 0;
    assigned = same<int, float>(x);
    added += x;
    out[0] = initialised, out[1] = constructed, out[2] = assigned, out[3] = added;
    out[4] = x;
    out[5] = static_cast<unsigned int>(x);
    out[6] = Word(x);
    out[7] = TO_WORD(x);
    out[8] = returned(x);
    out[9] = second(x,
                    x);
    out[10] = Holder(x).value;
    out[11] = threadIdx.x < 1000 ? x : 0;
}

__device__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__device__ int twice(int n) { return 2 * n; }
__device__ int (*const choices[])(int) = {fibonacci, twice};

extern "C" __global__ void call_chosen(const int* choice, int* out) {
    out[threadIdx.x] = choices[choice[threadIdx.x]](threadIdx.x);
}

__device__ void sum_last_warp(volatile int* s, int t) {
    s[t] += s[t + 32];
    s[t] += s[t + 16];
    s[t] += s[t + 8];
    s[t] += s[t + 4];
    s[t] += s[t + 2];
    s[t] += s[t + 1];
}

extern "C" __global__ void volatile_sum(const int* in, int* out) {
    __shared__ int sums[128];
    int t = threadIdx.x;
    sums[t] = in[blockIdx.x * 128 + t];
    __syncthreads();
    if (t < 64) sums[t] += sums[t + 64];
    __syncthreads();
    if (t < 32) sum_last_warp(sums, t);
    if (t == 0) out[blockIdx.x] = sums[0];
}

extern "C" __global__ void volatile_scan(const int* in, int* out) {
    __shared__ volatile int rows[2][48];
    int lane = threadIdx.x % 32;
    volatile int* row = rows[threadIdx.x / 32];
    row[lane] = 0;
    row[16 + lane] = in[threadIdx.x];
    for (int step = 1; step < 32; step *= 2) row[16 + lane] += row[16 + lane - step];
    out[threadIdx.x] = row[16 + lane];
}

// The first warp waits for the second.
extern "C" __global__ void await_flag(const int* in, int* out) {
    __shared__ volatile int is_ready, value;
    if (threadIdx.x == 0) is_ready = 0;
    __syncthreads();
    if (threadIdx.x == 32) {
        value = *in;
        __threadfence_block();
        is_ready = 1;
    }
    if (threadIdx.x == 0) {
        while (!is_ready) {}
        *out = value;
    }
}
