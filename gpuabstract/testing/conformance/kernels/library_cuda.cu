#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cuda/atomic>
#include <cuda/cmath>
#include <cuda/functional>
#include <cuda/std/array>
#include <cuda/std/bit>
#include <cuda/std/cassert>
#include <cuda/std/cfloat>
#include <cuda/std/climits>
#include <cuda/std/cmath>
#include <cuda/std/complex>
#include <cuda/std/concepts>
#include <cuda/std/cstddef>
#include <cuda/std/cstdint>
#include <cuda/std/cstdlib>
#include <cuda/std/cstring>
#include <cuda/std/ctime>
#include <cuda/std/functional>
#include <cuda/std/initializer_list>
#include <cuda/std/iterator>
#include <cuda/std/limits>
#include <cuda/std/numbers>
#include <cuda/std/numeric>
#include <cuda/std/optional>
#include <cuda/std/ratio>
#include <cuda/std/span>
#include <cuda/std/tuple>
#include <cuda/std/type_traits>
#include <cuda/std/utility>

#define LIBRARY cuda::std
#include "library.cuh"

// The two libraries have their own templates.
#include <complex>
#include <tuple>
static_assert(!std::is_floating_point_v<Fixed> && !same<std::tuple<int>, lib::tuple<int>>);

static_assert(alignof(lib::complex<float>) == 8 && alignof(lib::complex<double>) == 16);
static_assert(cuda::ceil_div(INT_MAX, 2) == 1 << 30 && cuda::round_up(33, 32u) == 64 && cuda::ilog2(33) == 5);
static_assert(cuda::maximum<>()(1, 2.5f) == 2.5f && cuda::minimum<int>()(1, 2) == 1);
static_assert(sizeof(cuda::atomic<bool>) == 4 && alignof(cuda::atomic<long>) == 8);

template <class Real> __device__ void write_limits(Real* out) {
    using Of = limits<Real>;
    for (Real item : {Of::min(), Of::max(), Of::lowest(), Of::epsilon(), Of::round_error(), Of::infinity(),
                      Of::quiet_NaN(), Of::denorm_min()})
        *out++ = item;
}

__global__ void small_limits(unsigned short* bits) {
    write_limits(reinterpret_cast<__half*>(bits));
    write_limits(reinterpret_cast<__nv_bfloat16*>(bits + 8));
}

__device__ cuda::atomic<long long, cuda::thread_scope_device> tickets(5);

// Every thread of the grid changes every item.
__global__ void atomics(int* words, float* reals, unsigned char* bytes, long long* wide) {
    __shared__ cuda::atomic<int, cuda::thread_scope_block> arrived;
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    auto word = [=](int index) { return cuda::atomic_ref<int, cuda::thread_scope_device>(words[index]); };
    if (threadIdx.x == 0) arrived.store(0, cuda::memory_order_relaxed);
    __syncthreads();
    if (++arrived == blockDim.x) word(0) += arrived.load(cuda::memory_order_acquire);
    word(1).fetch_sub(i, cuda::memory_order_relaxed);
    word(2).fetch_min(7 - i);
    word(3) |= 1 << i % 20;
    for (int seen = word(4); !word(4).compare_exchange_weak(seen, seen + 3, cuda::memory_order_acq_rel);) {
    }
    lib::atomic_ref<float>(reals[0]).fetch_add(0.5f);
    cuda::atomic_ref<float>(reals[1]).fetch_max(i - 0.5f);
    cuda::atomic_ref<unsigned char>(bytes[i % 3]).fetch_add(7);
    cuda::atomic_thread_fence(cuda::memory_order_seq_cst, cuda::thread_scope_device);
    wide[tickets++ - 5] = i;
}
