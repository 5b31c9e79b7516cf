// Marsaglia's XORWOW: a shift register plus a counter. Sequences start 2^67 draws apart.
#pragma once

#include "spares.h"
#include "xorwow_jumps.h"

struct curandStateXORWOW {
    unsigned d, v[5];
    GPUABSTRACT_SPARE_DRAWS_
};
typedef curandStateXORWOW curandStateXORWOW_t, curandState_t, curandState;

namespace gpuabstract {

constexpr unsigned xorwow_increment = 362437;

GPUABSTRACT_DEVICE_ void xorwow_shift(unsigned (&v)[5]) {
    const unsigned oldest = v[0] ^ v[0] >> 2;
    v[0] = v[1], v[1] = v[2], v[2] = v[3], v[3] = v[4];
    v[4] ^= v[4] << 4 ^ oldest ^ oldest << 1;
}

// Shifts count * 2^k times.
__device__ inline void xorwow_skip(unsigned (&v)[5], unsigned long long count, int k) {
    for (; count; count >>= 1, ++k) {
        if (!(count & 1)) continue;
        unsigned term[5] = {v[0], v[1], v[2], v[3], v[4]}, sum[5] = {};
        unsigned long long coefficients = 0;
        for (int power = 0; power < 160; ++power, coefficients >>= 1) {
            if (power % 64 == 0) coefficients = gpuabstract::xorwow_jump(k, power / 64);
            const unsigned mask = 0u - unsigned(coefficients & 1);
            sum[0] ^= term[0] & mask, sum[1] ^= term[1] & mask, sum[2] ^= term[2] & mask;
            sum[3] ^= term[3] & mask, sum[4] ^= term[4] & mask;
            gpuabstract::xorwow_shift(term);
        }
        for (int i = 0; i < 5; ++i) v[i] = sum[i];
    }
}

}  // namespace gpuabstract

GPUABSTRACT_DEVICE_ void skipahead(unsigned long long count, curandStateXORWOW* state) {
    gpuabstract::xorwow_skip(state->v, count, 0);
    state->d += unsigned(count) * gpuabstract::xorwow_increment;
}

GPUABSTRACT_DEVICE_ void skipahead_sequence(unsigned long long count, curandStateXORWOW* state) {
    gpuabstract::xorwow_skip(state->v, count, 67);
}

GPUABSTRACT_DEVICE_ void curand_init(unsigned long long seed, unsigned long long sequence,
                                     unsigned long long offset, curandStateXORWOW* state) {
    const unsigned low = (unsigned(seed) ^ 0xaad26b49u) * 1099087573u;
    const unsigned high = (unsigned(seed >> 32) ^ 0xf7dcefddu) * 2591861531u;
    *state = {6615241 + low + high,
              {123456789 + low, 362436069 ^ low, 521288629 + high, 88675123 ^ high, 5783321 + low},
              0, 0, 0, 0};
    ::skipahead_sequence(sequence, state);
    ::skipahead(offset, state);
}

GPUABSTRACT_DEVICE_ unsigned curand(curandStateXORWOW* state) {
    gpuabstract::xorwow_shift(state->v);
    return (state->d += gpuabstract::xorwow_increment) + state->v[4];
}
