// How items are converted, loaded and stored. It comes before a plan's types and the user's expressions.
#pragma once

#define GPUABSTRACT_INLINE __device__ __forceinline__

namespace algorithms {

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;

// See tuning.py.
enum class Form { single_pass, multi_pass, loops };

template <bool condition, class A, class B> struct Choice { using Type = A; };
template <class A, class B> struct Choice<false, A, B> { using Type = B; };
template <bool condition, class A, class B> using Either = typename Choice<condition, A, B>::Type;

template <class T> GPUABSTRACT_INLINE T lesser(T a, T b) { return b < a ? b : a; }
template <class T> GPUABSTRACT_INLINE T greater(T a, T b) { return a < b ? b : a; }

template <class To> struct Conversion {
    template <class From> static GPUABSTRACT_INLINE To of(From value) { return static_cast<To>(value); }
};
template <class To, class From> GPUABSTRACT_INLINE To convert(From value) { return Conversion<To>::of(value); }

// As numpy's: a NaN wins.
template <class T> GPUABSTRACT_INLINE T minimum(T a, T b) { return (a < b) | (a != a) ? a : b; }
template <class T> GPUABSTRACT_INLINE T maximum(T a, T b) { return (a > b) | (a != a) ? a : b; }

// Any value as words, which can be shuffled, and need no constructor in shared memory.
template <class T> struct Words {
    static constexpr int count = (sizeof(T) + 3) / 4;
    u32 words[count];

    static GPUABSTRACT_INLINE Words of(T value) {
        Words result = {};
        memcpy(result.words, &value, sizeof(T));
        return result;
    }
    GPUABSTRACT_INLINE T value() const {
        T result;
        memcpy((void*)&result, words, sizeof(T));
        return result;
    }
};

// A number of any type comes from Python as its bytes.
template <class T> GPUABSTRACT_INLINE T from_bytes(u64 low, u64 high) {
    const u64 both[] = {low, high};
    T result;
    memcpy((void*)&result, both, sizeof(T));
    return result;
}

// Neighbours that one instruction moves. Their size is a power of two, and at most 16 bytes.
template <class T, int width> struct alignas(sizeof(T) * width) Pack {
    T items[width];

    static GPUABSTRACT_INLINE bool fits(const void* address) { return u64(address) % sizeof(Pack) == 0; }

    static GPUABSTRACT_INLINE Pack load(const T* address) { return *reinterpret_cast<const Pack*>(address); }
    GPUABSTRACT_INLINE void store(T* address) const { *reinterpret_cast<Pack*>(address) = *this; }

    // For an address that does not fit.
    static GPUABSTRACT_INLINE Pack load_singly(const T* address) {
        Pack pack;
#pragma unroll
        for (int i = 0; i < width; ++i) pack.items[i] = address[i];
        return pack;
    }
};

// Visits all items once, in no particular order, with all the threads of the grid.
template <int rows, class T, class Visit> GPUABSTRACT_INLINE void for_each(u64 n, const T* x, Visit visit) {
    constexpr int width = 16 / sizeof(T);
    using Row = Pack<T, width>;
    const u64 head = lesser<u64>(n, -u64(x) % 16 / sizeof(T));
    const u32 step = blockDim.x * width;
    const u64 tiles = (n - head) / (rows * step);
    for (u64 tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
        const T* mine = x + head + tile * (rows * step) + threadIdx.x * width;
        Row loaded[rows];
#pragma unroll
        for (int r = 0; r < rows; ++r) loaded[r] = Row::load(mine + r * step);
#pragma unroll
        for (int r = 0; r < rows; ++r) {
#pragma unroll
            for (int i = 0; i < width; ++i) visit(loaded[r].items[i]);
        }
    }
    const u64 whole = tiles * (rows * step);
#pragma unroll 4
    for (u64 i = u64(blockIdx.x) * blockDim.x + threadIdx.x; i < n - whole; i += gridDim.x * blockDim.x)
        visit(x[i < head ? i : i + whole]);
}

}  // namespace algorithms
