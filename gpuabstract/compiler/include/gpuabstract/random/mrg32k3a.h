// L'Ecuyer's MRG32k3a: the difference of two recurrences, each on three numbers. Subsequences start 2^76
// draws apart, and sequences 2^127.
#pragma once

#include "spares.h"

struct curandStateMRG32k3a {
    unsigned s1[3], s2[3];
    GPUABSTRACT_SPARE_DRAWS_
};
typedef curandStateMRG32k3a curandStateMRG32k3a_t;

namespace gpuabstract {

// The next number is a * s[0] + b * s[1] + c * s[2].
template <unsigned modulus, unsigned a, unsigned b, unsigned c> struct Recurrence {
    struct Matrix { unsigned at[3][3]; };

    static __host__ __device__ constexpr unsigned times(unsigned x, unsigned y) {
        return (unsigned long long)x * y % modulus;
    }

    static __host__ __device__ constexpr unsigned dot(const unsigned* r, unsigned x, unsigned y, unsigned z) {
        return (0ull + times(r[0], x) + times(r[1], y) + times(r[2], z)) % modulus;
    }

    static __host__ __device__ constexpr Matrix squared(Matrix m, int repeats) {
        for (; repeats; --repeats) {
            const Matrix old = m;
            for (int i = 0; i < 3; ++i)
                for (int j = 0; j < 3; ++j)
                    m.at[i][j] = dot(old.at[i], old.at[0][j], old.at[1][j], old.at[2][j]);
        }
        return m;
    }

    static GPUABSTRACT_DEVICE_ unsigned next(unsigned (&s)[3]) {
        const unsigned row[3] = {a, b, c}, newest = dot(row, s[0], s[1], s[2]);
        s[0] = s[1], s[1] = s[2];
        return s[2] = newest;
    }

    // Goes count * 2^k numbers on.
    template <int k> static __device__ void skip(unsigned (&s)[3], unsigned long long count) {
        constexpr Matrix first = squared({{{0, 1, 0}, {0, 0, 1}, {a, b, c}}}, k);
        for (Matrix jump = first; count; count >>= 1, jump = squared(jump, 1)) {
            const unsigned x = s[0], y = s[1], z = s[2];
            if (count & 1)
                for (int i = 0; i < 3; ++i) s[i] = dot(jump.at[i], x, y, z);
        }
    }
};

constexpr unsigned mrg_modulus1 = 4294967087, mrg_modulus2 = 4294944443;
using Mrg1 = Recurrence<mrg_modulus1, mrg_modulus1 - 810728, 1403580, 0>;
using Mrg2 = Recurrence<mrg_modulus2, mrg_modulus2 - 1370589, 0, 527612>;

// From 1 to mrg_modulus1.
__device__ inline unsigned mrg_next(curandStateMRG32k3a* state) {
    const unsigned first = Mrg1::next(state->s1), second = Mrg2::next(state->s2);
    return first - second + (first > second ? 0 : mrg_modulus1);
}

}  // namespace gpuabstract

// Templates, so that only a kernel that skips has the compiler work out the matrices.
#define GPUABSTRACT_SKIP_(name, power)                                                    \
    template <int k = power>                                                              \
    GPUABSTRACT_DEVICE_ void name(unsigned long long count, curandStateMRG32k3a* state) { \
        gpuabstract::Mrg1::skip<k>(state->s1, count);                                     \
        gpuabstract::Mrg2::skip<k>(state->s2, count);                                     \
    }
GPUABSTRACT_SKIP_(skipahead, 0)
GPUABSTRACT_SKIP_(skipahead_subsequence, 76)
GPUABSTRACT_SKIP_(skipahead_sequence, 127)
#undef GPUABSTRACT_SKIP_

template <int k = 76>
GPUABSTRACT_DEVICE_ void curand_init(unsigned long long seed, unsigned long long subsequence,
                                     unsigned long long offset, curandStateMRG32k3a* state) {
    const unsigned low = seed ? unsigned(seed) ^ 0x55555555 : 1;
    const unsigned high = seed ? unsigned(seed >> 32) ^ 0xaaaaaaaa : 1;
    *state = {};
    for (int i = 0; i < 3; ++i) {
        state->s1[i] = gpuabstract::Mrg1::times(i == 1 ? high : low, 12345);
        state->s2[i] = gpuabstract::Mrg2::times(i == 1 ? low : high, 12345);
    }
    ::skipahead_subsequence<k>(subsequence, state);
    ::skipahead(offset, state);
}

// Stretched over all 32 bits.
GPUABSTRACT_DEVICE_ unsigned curand(curandStateMRG32k3a* state) {
    return __double2uint_rz(gpuabstract::mrg_next(state) * 1.000000048662);
}
