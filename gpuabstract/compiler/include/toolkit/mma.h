// Only the types, so that a file's other kernels compile. One that uses tensor cores is refused.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

namespace nvcuda::wmma {

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
enum layout_t { mem_row_major, mem_col_major };

namespace precision {
struct tf32;
}

template <class, int, int, int, class, class = void> struct fragment;

}  // namespace nvcuda::wmma
