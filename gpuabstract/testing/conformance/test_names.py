"""The user's names are the user's, and what nvcc gives without asking is there."""

import os

import numpy as np
import pytest

from gpuabstract.testing.conformance.support import result_of

pytestmark = pytest.mark.gpu_needs("compile")

OWN_NAMES = """
#ifndef __CUDACC__
#error "this is not CUDA"
#endif
#include <cuda_profiler_api.h>
#include <stdlib.h>
#include <vector_types.h>

typedef unsigned long long uint64_t;
struct complex { int re, im; };
struct curandState { int seed; };
struct half { int part; };
namespace cub { constexpr int BlockReduce = 1; }
__device__ float2 operator*(float2 a, float2 b) { return b; }
__device__ int lane, select, random, tuple;
__device__ long long atomicAdd(long long*, long long) { return 5; }
template <class Item> __device__ Item taps[2] = {3, 4};

__global__ void own(const __grid_constant__ complex z, int* out) {
    register long long unused = 0;
    const float narrowed[1] = {z.im};
    long long wide = narrowed[0] + unused;
    uint32_t sum = z.re + z.im + half{1}.part + curandState{2}.seed + cub::BlockReduce + taps<int>[lane];
    *out = sum + sizeof(uint64_t) + (uint)(float2{} * float2{7, 7}).x + atomicAdd(&wide, 1) + (out != NULL);
    static_assert(CUDART_VERSION >= 12000 && __CUDA_ARCH__ >= 500);
}

template <class... A> __global__ void pack(int* out, const A... a) { *out = (a + ...); }
"""

WITH_MACROS = """
#include <cmath>
#include <cstdint>
#include <cuda_fp16.h>
#define lane 7
#define result 8
#include <type_traits>

extern "C"__global__ void sum(T* out) {
    static_assert(std::is_same_v<T, float>);
    *out = size + width + value + mask + __shfl_sync(1, lane, 0) + __half2float(__float2half(result));
}
"""


def test_names_that_no_included_header_declares(gpu_device, gpu_stream):
    module = gpu_device.compile(OWN_NAMES, names=["pack<char, int>"])
    z = np.array((10, 20), "i4,i4")
    assert result_of(gpu_stream, module.kernel("own"), z) == 30 + 1 + 2 + 1 + 3 + 8 + 7 + 5 + 1
    out = gpu_stream.zeros(1, np.int32)
    module.kernel("pack<char, int>").launch(gpu_stream, 1, 1, out, 1, 2)
    assert gpu_stream.to_host(out)[0] == 3
    assert gpu_stream.to_host(module.variable("taps<int>", np.int32)).tolist() == [3, 4]


def test_macros_with_everyday_names(gpu_device, gpu_stream):
    defines = {"T": "float", "size": 1, "width": 2, "value": 3, "mask": 4}
    kernel = gpu_device.compile(WITH_MACROS, defines=defines).kernel("sum")
    assert result_of(gpu_stream, kernel, dtype=np.float32) == 25


def test_nvccs_options_and_a_name_that_is_not_utf8(gpu_device, gpu_stream, tmp_path):
    (tmp_path / "my headers").mkdir()
    (tmp_path / "my headers/small.h").write_text("template <class T> concept Small = sizeof(T) <= 4;")
    path = tmp_path / os.fsdecode(b"caf\xe9.cu")
    path.write_text("""
        #include <small.h>
        __device__ int scaled(Small auto x) { return SCALE * x; }
        __global__ void k(float zero, int* out) { *out = scaled(7) + isnan(zero / zero); }
    """)
    options = ["--use_fast_math", "-O3", "-std=c++20", "-DSCALE=3", f"-I {tmp_path}/my headers", "-lineinfo"]
    module = gpu_device.compile(path, options=[*options, "--maxrregcount=64", "-arch=sm_80"])
    assert result_of(gpu_stream, module.kernel("k"), 0.0) == 22
