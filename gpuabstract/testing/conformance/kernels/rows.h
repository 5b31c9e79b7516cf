// For kernels with many results. Each call writes the next row, which has an item for each thread of the block.
#pragma once

__device__ inline int rank() { return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z); }

// Out of line, which halves the time that the tests take to compile.
__device__ __noinline__ long long* write_row(long long* row, long long value) {
    row[rank()] = value;
    return row + blockDim.x * blockDim.y * blockDim.z;
}

struct Rows {
    long long* next;

    __device__ void operator()(long long value) { next = write_row(next, value); }
    template <class T, int count> __device__ void each(T (&items)[count]) {
#pragma unroll 1
        for (T item : items) (*this)(item);
    }
};

// Composes maps x -> mx + c of 16 bits. It is associative, but does not commute.
struct Compose {
    __device__ unsigned operator()(unsigned a, unsigned b) const {
        const unsigned factor = b >> 16 | 1;
        return (a >> 16 | 1) * factor << 16 | (a * factor + b) & 0xffff;
    }
};

// A float that makes the order of a sum matter.
__device__ inline float inexact(unsigned value) { return float(value >> 8) * (value & 1 ? 0x1p-9f : -0x1p-5f); }
