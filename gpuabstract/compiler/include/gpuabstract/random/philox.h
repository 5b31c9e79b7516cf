// Philox 4x32 with ten rounds, of Salmon and others: a cipher of a counter, whose upper half is the sequence.
#pragma once

#include "spares.h"

struct curandStatePhilox4_32_10 {
    uint4 ctr, output;
    uint2 key;
    unsigned STATE;  // how many words of `output` have been drawn
    GPUABSTRACT_SPARE_DRAWS_
};
typedef curandStatePhilox4_32_10 curandStatePhilox4_32_10_t;

__device__ inline uint4 curand_Philox4x32_10(uint4 block, uint2 key) {
#pragma unroll
    for (int round = 0; round < 10; ++round) {
        const unsigned long long first = 0xd2511f53ull * block.x, second = 0xcd9e8d57ull * block.z;
        block = {unsigned(second >> 32) ^ block.y ^ key.x, unsigned(second),
                 unsigned(first >> 32) ^ block.w ^ key.y, unsigned(first)};
        key = {key.x + 0x9e3779b9u, key.y + 0xbb67ae85u};
    }
    return block;
}

namespace gpuabstract {

GPUABSTRACT_DEVICE_ unsigned word_at(uint4 v, unsigned index) {
    const unsigned x = v.x, y = v.y, z = v.z, w = v.w, early = index & 1 ? y : x, late = index & 1 ? w : z;
    return index & 2 ? late : early;
}

GPUABSTRACT_DEVICE_ void philox_advance(curandStatePhilox4_32_10* state, unsigned long long sequences,
                                        unsigned long long blocks) {
    const uint4 old = state->ctr;
    const unsigned long long low = ((unsigned long long)old.y << 32 | old.x) + blocks;
    const unsigned long long high = ((unsigned long long)old.w << 32 | old.z) + sequences + (low < blocks);
    state->ctr = {unsigned(low), unsigned(low >> 32), unsigned(high), unsigned(high >> 32)};
    state->output = ::curand_Philox4x32_10(state->ctr, state->key);
}

}  // namespace gpuabstract

GPUABSTRACT_DEVICE_ void skipahead(unsigned long long count, curandStatePhilox4_32_10* state) {
    const unsigned words = state->STATE + unsigned(count % 4);
    state->STATE = words % 4;
    gpuabstract::philox_advance(state, 0, count / 4 + words / 4);
}

GPUABSTRACT_DEVICE_ void skipahead_sequence(unsigned long long count, curandStatePhilox4_32_10* state) {
    gpuabstract::philox_advance(state, count, 0);
}

GPUABSTRACT_DEVICE_ void curand_init(unsigned long long seed, unsigned long long sequence,
                                     unsigned long long offset, curandStatePhilox4_32_10* state) {
    *state = {{}, {}, {unsigned(seed), unsigned(seed >> 32)}, unsigned(offset % 4), 0, 0, 0, 0};
    gpuabstract::philox_advance(state, sequence, offset / 4);
}

GPUABSTRACT_DEVICE_ unsigned curand(curandStatePhilox4_32_10* state) {
    const uint4 block = state->output;
    const unsigned index = state->STATE;
    state->STATE = (index + 1) % 4;
    if (index == 3) gpuabstract::philox_advance(state, 0, 1);
    return gpuabstract::word_at(block, index);
}

GPUABSTRACT_DEVICE_ uint4 curand4(curandStatePhilox4_32_10* state) {
    const uint4 old = state->output;
    gpuabstract::philox_advance(state, 0, 1);
    const uint4 next = state->output;
    const unsigned index = state->STATE;
    const auto from = [=](uint4 words) { return gpuabstract::word_at(words, index); };
    return {from(old), from({old.y, old.z, old.w, next.x}), from({old.z, old.w, next.x, next.y}),
            from({old.w, next.x, next.y, next.z})};
}
