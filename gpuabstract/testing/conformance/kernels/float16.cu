#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <hip/hip_bf16.h>
#include <hip/hip_fp16.h>

// What compiles and what does not, which must be as with NVIDIA's headers.
#define TRAIT(name, expression)                                                                              \
    template <class A, class B> __device__ auto name(A& a, B& b, int) -> decltype(void(expression), char()); \
    template <class A, class B> __device__ int name(A&, B&, ...);
template <class T> __device__ void take(T);
TRAIT(adds, a + b)
TRAIT(adds_to, a += b)
TRAIT(compares, a < b)
TRAIT(assigns, a = b)
TRAIT(converts, take<A>(b))
TRAIT(casts, A(b))
TRAIT(has_max, max(a, b))
#define CAN(name, A, B) (sizeof(name(*(A*)0, *(B*)0, 0)) == 1)

template <class H, class H2, class Raw, class Other> struct Rules {
    static_assert(sizeof(H) == 2 && alignof(H) == 2 && sizeof(H2) == 4 && alignof(H2) == 4);
    static_assert(CAN(adds, H, H) && CAN(adds, H2, H2) && CAN(compares, H2, H2));
    static_assert(!CAN(adds, H, float) && !CAN(adds, int, H) && !CAN(compares, H, float));
    static_assert(!CAN(adds, H, Other) && !CAN(adds, H2, H) && !CAN(has_max, H, H));
    static_assert(CAN(adds_to, H, float) && CAN(adds_to, H, int));
    static_assert(CAN(assigns, H, double) && CAN(assigns, H, bool) && !CAN(assigns, H, long));
    static_assert(CAN(assigns, float, H) && CAN(converts, double, H) && CAN(converts, size_t, H));
    static_assert(CAN(converts, H, long) && CAN(converts, H, Raw) && CAN(converts, Raw, H));
    static_assert(CAN(casts, H, Other) && !CAN(converts, H, Other) && !CAN(converts, H2, float));
    static_assert(CAN(assigns, volatile H, Raw) && !CAN(converts, float, volatile H));
};
template struct Rules<half, half2, __half_raw, nv_bfloat16>;
template struct Rules<__hip_bfloat16, nv_bfloat162, __nv_bfloat16_raw, __nv_half>;

template <class H, class H2> __device__ void sums(H* totals, float* seen) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    seen[i] = atomicAdd(totals + i % 4, 1.0f);
    atomicAdd((H2*)(totals + 4), H2(1, -2));
}

template <class T> __device__ void moves(const T* in, T* out) {
    out += threadIdx.x;
    out[0] = __shfl_sync(~0u, *in, 3, 8);
    out[32] = __shfl_up_sync(~0u, *in, 2u);
    out[64] = __shfl_down_sync(~0u, *in, 1);
    out[96] = __shfl_xor_sync(~0u, *in, 5);
    __stwb(out + 128, __ldg(in));
    __stcg(out + 160, __ldcg(in));
    __stcs(out + 192, __ldcs(in));
    __stwt(out + 224, __ldca(in));
    out[256] = __ldcv(in);
    out[288] = __ldlu(in);
}

#define KERNELS(name, H, TAG)                                                                            \
    extern "C" __global__ void constants_##name(unsigned short* out) {                                   \
        const H all[] = {CUDART_ZERO_##TAG, CUDART_NEG_ZERO_##TAG,   CUDART_MIN_DENORM_##TAG,            \
                         CUDART_ONE_##TAG,  CUDART_MAX_NORMAL_##TAG, CUDART_INF_##TAG, CUDART_NAN_##TAG}; \
        for (H x : all) *out++ = __##name##_as_ushort(x);                                                \
    }                                                                                                    \
    extern "C" __global__ void sums_##name(void* totals, float* seen) { sums<H, H##2>((H*)totals, seen); } \
    extern "C" __global__ void moves_##name(const unsigned* in, void* singles, void* pairs) {            \
        moves((const H*)(in + threadIdx.x), (H*)singles);                                                \
        moves((const H##2*)(in + threadIdx.x), (H##2*)pairs);                                            \
    }
KERNELS(half, __half, FP16)
KERNELS(bfloat16, __nv_bfloat16, BF16)

extern "C" __global__ void add(__nv_bfloat16 term, __hip_bfloat16* x) { x[threadIdx.x] += term; }
