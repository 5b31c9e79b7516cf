// needs: warp_vote warp_shuffle atomics64 float_atomics
#include "rows.h"

// The 64 values are followed by the threads' masks.
extern "C" __global__ void over_lanes(const unsigned* in, long long* out) {
    Rows put{out};
    const unsigned value = in[rank()], mask = in[64 + rank()];
    put(__match_any_sync(mask, value % 3));
    put(__match_any_sync(mask, (value & 3ull) << 40));
    put(__match_any_sync(mask, value & 4 ? 0.0f : -0.0f));
    int is_uniform;
    put(__match_all_sync(mask, mask, &is_uniform)), put(is_uniform);
    put(__match_all_sync(mask, value, &is_uniform)), put(is_uniform);
    put(__reduce_add_sync(mask, value));
    put(__reduce_add_sync(mask, int(value)));
    put(__reduce_min_sync(mask, value));
    put(__reduce_min_sync(mask, int(value)));
    put(__reduce_max_sync(mask, value));
    put(__reduce_max_sync(mask, int(value)));
    put(__reduce_and_sync(mask, value | 0xff00));
    put(__reduce_or_sync(mask, value & 0xff00));
    put(__reduce_xor_sync(mask, value));
}

extern "C" __global__ void active(const unsigned* in, long long* out) {
    Rows put{out};
    put(__activemask());
    if (in[rank()] & 1) put(__activemask());
    else put(-1ll * __activemask());
}

extern "C" __global__ void counting_barriers(const unsigned* in, long long* out) {
    Rows put{out};
    __shared__ unsigned values[75];
    values[rank()] = in[rank()];
    put(__syncthreads_count(in[rank()] & 6));
    put(values[74 - rank()]);
    put(__syncthreads_and(2) != 0);
    put(__syncthreads_and(rank() != 70) != 0);
    put(__syncthreads_or(0) != 0);
    put(__syncthreads_or(rank() == 70) != 0);
}

#define IN_SCOPE(scope)                                                                    \
    extern "C" __global__ void atomics##scope(const unsigned* in, long long* out) {        \
        Rows put{out};                                                                     \
        __shared__ unsigned words[9];                                                      \
        __shared__ long long least;                                                        \
        __shared__ float sum;                                                              \
        const unsigned value = in[rank()];                                                 \
        if (rank() < 9) words[rank()] = rank() == 2 ? ~0u : 0;                             \
        if (rank() == 0) least = sum = 0;                                                  \
        __syncthreads();                                                                   \
        atomicSub##scope(&words[0], value);                                                \
        atomicMax##scope(&words[1], value);                                                \
        atomicAnd##scope(&words[2], value | 0xff0);                                        \
        atomicOr##scope(&words[3], value & 0xff0);                                         \
        atomicXor##scope(&words[4], value);                                                \
        atomicInc##scope(&words[5], 9);                                                    \
        atomicDec##scope(&words[6], 9);                                                    \
        atomicCAS##scope(&words[7], 0, 7), atomicCAS##scope(&words[7], 1, 8);              \
        atomicExch##scope(&words[8], 5);                                                   \
        atomicMin##scope(&least, int(value) * 4096ll);                                     \
        atomicAdd##scope(&sum, float(value % 64));                                         \
        __syncthreads();                                                                   \
        put.each(words), put(least), put(sum);                                             \
    }
IN_SCOPE(_block)
IN_SCOPE(_system)

// Each thread adds to one of three neighbours. A failed attempt means that another thread's succeeded.
extern "C" __global__ void swap_shorts(unsigned short* cells) {
    unsigned short *cell = cells + threadIdx.x % 3, expected = 0;
    for (unsigned attempt = 0; attempt <= gridDim.x * blockDim.x; ++attempt) {
        const unsigned short found = atomicCAS(cell, expected, (unsigned short)(expected + 1001));
        if (found == expected) break;
        expected = found;
    }
}

extern "C" __global__ void elapsed(long long* out) {
    const long long start = clock64();
    for (int i = 0; i < 1000000 && clock64() == start; ++i) __nanosleep(100);
    *out = clock64() - start;
}
