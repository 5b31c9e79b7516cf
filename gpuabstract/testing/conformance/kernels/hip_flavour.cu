// Source as people write it for HIP. It goes by warpSize, and so suits any width.
#include <hip/hip_runtime.h>

extern "C" __global__ void lanes(const int* in, long long* out) {
    HIP_DYNAMIC_SHARED(int, tile)
    const int t = hipBlockIdx_x * hipBlockDim_x + hipThreadIdx_x;
    tile[t] = in[t];
    int sum = tile[t];
    for (int step = warpSize / 2; step; step /= 2) sum += __shfl_down(sum, step);
    out += 6 * t;
    out[0] = __shfl(sum, 0);
    out[1] = __ballot(in[t] & 1);
    out[2] = __lane_id() + 100 * __any(t == 3) + 1000 * __all(t >= warpSize);
    out[3] = __shfl_xor(in[t] * 0.5f, 1, 4) * 2 + 1000 * __shfl_up(in[t], 1, 8);
    if (t % 4 == 0) out[4] = __shfl_xor(t, 4) + 100 * __popcll(__ballot(1));
    out[5] = __shfl_xor(t, 1);
}

extern "C" __global__ void after_a_return(int* out) {
    if (threadIdx.x >= 40) return;
    out[threadIdx.x] = __shfl_down(int(threadIdx.x), 1);  // the shuffle of a constant may be folded
}

extern "C" __global__ void atomics(float* reals, unsigned long* integers) {
    const float x = float(threadIdx.x) - 3;
    unsafeAtomicAdd(reals, 2);
    atomicSub(reals + 1, x);
    atomicMin(reals + 2, x);
    atomicMax_system(reals + 3, x);
    atomicCAS(reals + 4, 0.f, 1.5f);
    atomicAdd(integers, 1ul << 40);
    atomicMax(integers + 1, threadIdx.x);
    atomicOr(integers + 2, 1ul << threadIdx.x);
}

// A program's own operators and overloads are preferred.
__device__ int2 operator*(const int2& a, const int2& b) { return make_int2(a.x * b.y, 0); }
__device__ unsigned long atomicXor(unsigned long*, unsigned long) { return 77; }

extern "C" __global__ void vectors(float4* reals, int2* integers) {
    float4 a = make_float4(1, 2, 3, 4);
    a += 2 * a - a / 2.f;
    reals[0] = -a * a;
    int2 b = make_int2(5, 6);
    integers[0] = (b << 1 | make_int2(1, 0)) % 7;
    integers[1] = b * b;
    integers[2] = make_int2((++b == make_int2(6, 7)) + 2 * (a != a), atomicXor((unsigned long*)0, 0ul));
}
