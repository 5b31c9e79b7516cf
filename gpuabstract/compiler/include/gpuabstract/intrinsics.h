// The everyday intrinsics on integers.
#pragma once

#include "math/min_max.h"

// Bits

GPUABSTRACT_DEVICE_ int __popc(unsigned x) { return __builtin_popcount(x); }
GPUABSTRACT_DEVICE_ int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
GPUABSTRACT_DEVICE_ int __clz(int x) { return x ? __builtin_clz(x) : 32; }
GPUABSTRACT_DEVICE_ int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
GPUABSTRACT_DEVICE_ int __ffs(int x) { return x ? __builtin_ctz(x) + 1 : 0; }
GPUABSTRACT_DEVICE_ int __ffsll(long long x) { return x ? __builtin_ctzll(x) + 1 : 0; }

GPUABSTRACT_DEVICE_ unsigned __brev(unsigned x) {
    x = (x & 0x55555555u) << 1 | (x >> 1 & 0x55555555u);
    x = (x & 0x33333333u) << 2 | (x >> 2 & 0x33333333u);
    x = (x & 0x0f0f0f0fu) << 4 | (x >> 4 & 0x0f0f0f0fu);
    return __builtin_bswap32(x);
}

GPUABSTRACT_DEVICE_ unsigned long long __brevll(unsigned long long x) {
    return (unsigned long long)__brev(unsigned(x)) << 32 | __brev(unsigned(x >> 32));
}

GPUABSTRACT_INLINE_ unsigned short __nv_bswap16(unsigned short x) { return x << 8 | x >> 8; }
GPUABSTRACT_INLINE_ unsigned __nv_bswap32(unsigned x) { return __builtin_bswap32(x); }
GPUABSTRACT_INLINE_ unsigned long long __nv_bswap64(unsigned long long x) { return __builtin_bswap64(x); }

// The place of the set bit that is number |offset| from `base`, counting up or down, or else ~0.
GPUABSTRACT_DEVICE_ unsigned __fns(unsigned mask, unsigned base, int offset) {
    if (offset == 0) return base < 32 && mask >> base & 1 ? base : ~0u;
    int step = offset < 0 ? -1 : 1;
    for (; base < 32; base += step)
        if (mask >> base & 1 && (offset -= step) == 0) return base;
    return ~0u;
}

GPUABSTRACT_DEVICE_ unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
    unsigned long long bytes = (unsigned long long)high << 32 | low;
    unsigned result = 0;
    for (int i = 0; i < 4; ++i) {
        unsigned chosen = selector >> 4 * i & 7;
        result |= unsigned(bytes >> 8 * chosen & 0xff) << 8 * i;
    }
    return result;
}

GPUABSTRACT_DEVICE_ unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
    return unsigned(((unsigned long long)high << 32 | low) << min(shift, 32u) >> 32);
}
GPUABSTRACT_DEVICE_ unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
    return unsigned(((unsigned long long)high << 32 | low) >> min(shift, 32u));
}
GPUABSTRACT_DEVICE_ unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
    return __funnelshift_lc(low, high, shift & 31);
}
GPUABSTRACT_DEVICE_ unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
    return __funnelshift_rc(low, high, shift & 31);
}

// Integer arithmetic

GPUABSTRACT_DEVICE_ int __mulhi(int a, int b) { return int((long long)a * b >> 32); }
GPUABSTRACT_DEVICE_ unsigned __umulhi(unsigned a, unsigned b) {
    return unsigned((unsigned long long)a * b >> 32);
}

// In halves, since SPIR-V has no 128-bit integers.
GPUABSTRACT_DEVICE_ unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
    unsigned long long a_low = unsigned(a), a_high = a >> 32, b_low = unsigned(b), b_high = b >> 32;
    unsigned long long first = a_high * b_low + (a_low * b_low >> 32);
    unsigned long long second = a_low * b_high + unsigned(first);
    return a_high * b_high + (first >> 32) + (second >> 32);
}

GPUABSTRACT_DEVICE_ long long __mul64hi(long long a, long long b) {
    return (long long)(__umul64hi(a, b) - (a < 0 ? b : 0) - (b < 0 ? a : 0));
}

GPUABSTRACT_DEVICE_ unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
GPUABSTRACT_DEVICE_ int __mul24(int a, int b) {
    return int(unsigned(int(unsigned(a) << 8) >> 8) * unsigned(int(unsigned(b) << 8) >> 8));
}

GPUABSTRACT_DEVICE_ unsigned __sad(int a, int b, unsigned sum) { return sum + max(a, b) - min(a, b); }
GPUABSTRACT_DEVICE_ unsigned __usad(unsigned a, unsigned b, unsigned sum) {
    return sum + max(a, b) - min(a, b);
}
GPUABSTRACT_DEVICE_ int __hadd(int a, int b) { return (a & b) + ((a ^ b) >> 1); }
GPUABSTRACT_DEVICE_ int __rhadd(int a, int b) { return (a | b) - ((a ^ b) >> 1); }
GPUABSTRACT_DEVICE_ unsigned __uhadd(unsigned a, unsigned b) { return (a & b) + ((a ^ b) >> 1); }
GPUABSTRACT_DEVICE_ unsigned __urhadd(unsigned a, unsigned b) { return (a | b) - ((a ^ b) >> 1); }
