// out[i] = x[indices[i]], for items that are `steps` values of the plan's type `Step`.
namespace algorithms {

template <int = 0>
__global__ void __launch_bounds__(threads) gather(u64 n, const void* count, u64 steps, const void* __restrict__ x,
                                                  const void* __restrict__ indices, void* __restrict__ out) {
    constexpr u64 tile_steps = threads * rows;
    const u64 all = (count ? *static_cast<const u64*>(count) : n) * steps;
    for (u64 start = blockIdx.x * tile_steps; start < all; start += gridDim.x * tile_steps) {
#pragma unroll 4
        for (u64 i = start + threadIdx.x; i < lesser(all, start + tile_steps); i += threads) {
            const u64 source = static_cast<const u64*>(indices)[i / steps] * steps + i % steps;
            static_cast<Step*>(out)[i] = static_cast<const Step*>(x)[source];
        }
    }
}

}  // namespace algorithms
