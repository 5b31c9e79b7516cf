// Each kernel has a bug if FAULTY is 1, and is its own corrected twin if it is 0.
// A report must quote the lines that end in `// !`. cases.py says how each kernel is launched.
#pragma once

#define KERNEL(name) extern "C" __global__ void name(int* x, int* y, int n)
#define T int(threadIdx.x)
#define I int(blockIdx.x * blockDim.x + threadIdx.x)
