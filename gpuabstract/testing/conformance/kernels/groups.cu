// needs: warp_vote warp_shuffle
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include <cuda/atomic>

#include "rows.h"

namespace cg = cooperative_groups;

__device__ long long digits(dim3 d) { return d.x + 100 * d.y + 10000 * d.z; }

extern "C" __global__ void places(long long* out) {
    cg::grid_group grid = cg::this_grid();
    cg::thread_block block = cg::this_thread_block();
    // Not as a thread_group, whose rank and size NVIDIA's library gives as 0 for a grid.
    const unsigned long long results[] = {cg::thread_rank(block),
                                          cg::group_size(block),
                                          grid.block_rank(),
                                          grid.num_blocks(),
                                          grid.size(),
                                          cg::thread_rank(grid),
                                          cg::group_size(grid),
                                          grid.is_valid()};
    out += 15 * grid.thread_rank();
    for (auto result : results) *out++ = result;
    const dim3 shapes[] = {block.thread_index(), block.group_index(), block.dim_threads(), grid.block_index(),
                           grid.dim_blocks(),    grid.thread_index(), grid.dim_threads()};
    for (dim3 shape : shapes) *out++ = digits(shape);
}

struct Wide {
    unsigned words[3];
    char last;
};

template <class Group> __device__ void combine(const Group& group, unsigned value, Rows& put) {
    put(group.thread_rank());
    put(group.size());
    put(group.shfl(value, group.size() - 1));
    put(group.any(value % 16 == 0));
    put(group.all(value % 16 != 0));
    put(cg::reduce(group, int(value), cg::less<int>()));
    put(cg::reduce(group, value * 3ull, cg::plus<unsigned long long>()));
    put(cg::inclusive_scan(group, value, Compose()));
    put(cg::exclusive_scan(group, value >> 12));
    put(cg::invoke_one_broadcast(group, [&](int add) { return group.size() + add; }, 5));
}

template <class Group> __device__ void within_warp(const Group& group, unsigned value, Rows& put) {
    combine(group, value, put);
    put(group.shfl_up(value, 2));
    const Wide wide = group.shfl_down(Wide{{1, 2, value}, char(value & 63)}, 1);
    put(wide.words[2] + 1ll * wide.last);
    put(group.ballot(value & 1));
    put(group.match_any(value % 3));
    int is_uniform;
    put(group.match_all(group.size(), is_uniform));
    put(is_uniform);
}

template <class Tile> __device__ void as_tile(const Tile& tile, unsigned value, Rows& put) {
    put(tile.meta_group_rank());
    put(tile.meta_group_size());
    put(__float_as_int(cg::reduce(tile, inexact(value), cg::plus<float>())));
    put(cg::reduce(tile, value, cg::greater<unsigned>()));
    put(cg::reduce(tile, value, cg::bit_xor<unsigned>()));
}

extern "C" __global__ void tiles_32(const unsigned* in, long long* out) {
    Rows put{out};
    cg::thread_block_tile<32> tile = cg::tiled_partition<32>(cg::this_thread_block());
    within_warp(tile, in[rank()], put);
    as_tile(tile, in[rank()], put);
    put(tile.shfl_xor(in[rank()], 3));
}

extern "C" __global__ void tiles_4(const unsigned* in, long long* out) {
    Rows put{out};
    auto tile = cg::tiled_partition<4>(cg::tiled_partition<16>(cg::this_thread_block()));
    within_warp(tile, in[rank()], put);
    as_tile(tile, in[rank()], put);
    put(tile.shfl_xor(in[rank()], 3));
}

extern "C" __global__ void wide_tiles(const unsigned* in, long long* out) {
    Rows put{out};
    __shared__ cg::block_tile_memory<256> memory;
    auto tile = cg::tiled_partition<128>(cg::this_thread_block(memory));
    combine(tile, in[rank()], put);
    as_tile(tile, in[rank()], put);
    cg::thread_block_tile<64> half = cg::tiled_partition<64>(tile);
    put(cg::reduce(half, in[rank()], cg::bit_xor<unsigned>()));
}

extern "C" __global__ void labeled(const unsigned* in, long long* out) {
    Rows put{out};
    auto warp = cg::tiled_partition<32>(cg::this_thread_block());
    cg::coalesced_group group = cg::labeled_partition(warp, in[rank()] >> 30);
    within_warp(group, in[rank()], put);
    put(group.meta_group_rank());
    put(group.meta_group_size());
    cg::coalesced_group side = cg::binary_partition(warp, in[rank()] & 1),
                        four = cg::tiled_partition(side, 4);
    put(side.meta_group_rank());
    put(side.thread_rank());
    put(four.meta_group_rank());
    put(four.size());
}

extern "C" __global__ void branches(const unsigned* in, long long* out) {
    Rows put{out};
    const unsigned value = in[rank()];
    if (value & 1) {
        cg::coalesced_group odd = cg::coalesced_threads();
        put(cg::reduce(odd, value, cg::bit_xor<unsigned>()));
    } else {
        cg::coalesced_group even = cg::coalesced_threads();
        put(even.size() * 100 + even.thread_rank());
    }
}

// The last thread's value, through memory.
__device__ unsigned last_of(cg::thread_group group, unsigned value) {
    __shared__ unsigned values[64];
    values[rank()] = value;
    group.sync();
    value = values[rank() - group.thread_rank() + group.size() - 1];
    cg::sync(group);
    return value;
}

extern "C" __global__ void generic(const unsigned* in, long long* out) {
    Rows put{out};
    cg::thread_block block = cg::this_thread_block();
    cg::thread_group sixteen = cg::tiled_partition(block, 16);
    put(last_of(block, in[rank()]));
    put(last_of(sixteen, in[rank()]));
    put(last_of(cg::tiled_partition(sixteen, 2), in[rank()]));
    put(last_of(cg::tiled_partition<4>(block), in[rank()]));
    put(last_of(cg::this_thread(), in[rank()]));
}

extern "C" __global__ void copies(const unsigned* in, long long* out) {
    Rows put{out};
    __shared__ unsigned words[128], calls;
    __shared__ unsigned char bytes[64];
    cg::thread_block block = cg::this_thread_block();
    words[rank()] = words[64 + rank()] = bytes[rank()] = calls = 0;
    block.barrier_wait(block.barrier_arrive());
    cg::memcpy_async(block, words, 128, in, 100);
    cg::wait_prior<0>(block);
    put(words[127 - rank()]);
    cg::memcpy_async(block, bytes, reinterpret_cast<const unsigned char*>(in) + 1, 61);
    cg::invoke_one(cg::tiled_partition<8>(block), [](unsigned* count) { atomicAdd(count, 1); }, &calls);
    cg::wait(block);
    put(bytes[63 - rank()]);
    put(calls);
    auto warp = cg::tiled_partition<32>(block);
    cg::reduce_store_async(warp, &words[warp.meta_group_rank()], in[rank()], cg::bit_xor<unsigned>());
    block.sync();
    put(words[rank() / 32]);
}

extern "C" __global__ void updates(const unsigned* in, long long* out) {
    Rows put{out};
    using Atomic = cuda::atomic_ref<unsigned, cuda::thread_scope_block>;
    __shared__ unsigned sum, most[2], offsets[2];
    auto warp = cg::tiled_partition<32>(cg::this_thread_block());
    const unsigned value = in[rank()] >> 8, mine = warp.meta_group_rank();
    sum = offsets[mine] = 7;
    __syncthreads();
    cg::reduce_update_async(warp, Atomic(sum), value, cg::plus<unsigned>());
    cg::reduce_store_async(warp, Atomic(most[mine]), value, cg::greater<unsigned>());
    put(cg::exclusive_scan_update(warp, Atomic(offsets[mine]), value));
    put(cg::inclusive_scan_update(warp, Atomic(offsets[mine]), 1u, cg::plus<unsigned>()));
    __syncthreads();
    put(sum);
    put(most[mine]);
}
