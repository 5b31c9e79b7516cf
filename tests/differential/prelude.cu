// What the generated kernels share.
typedef signed char i8;
typedef unsigned char u8;
typedef short i16;
typedef unsigned short u16;
typedef int i32;
typedef unsigned u32;
typedef long long i64;
typedef unsigned long long u64;

struct Inputs { u64 words[256]; float floats[64]; double doubles[64]; };
struct Record { i8 tiny; u32 word; i16 pair[2]; i64 wide; };
// Each member sees one commutative operation, so the order of the threads does not show.
struct Totals { u32 add, sub, ones, zeros, flips, inc, product; i32 low, high; float sum; u64 add64; i64 low64; };

// A NaN's sign and payload are not portable.
__device__ inline u32 bits(float x) { return x != x ? 1 : __float_as_uint(x); }
__device__ inline u64 bits(double x) { return x != x ? 1 : __double_as_longlong(x); }

__device__ inline Record turned(Record r, u32 x) {
    return {(i8)r.word, r.word + x, {r.pair[1], (i16)(r.tiny * 3)}, r.wide ^ r.pair[0]};
}

__device__ inline void atomic_multiply(u32* address, u32 factor) {
    u32 guess = 0, seen;
    while ((seen = atomicCAS(address, guess, guess * factor)) != guess) guess = seen;
}
