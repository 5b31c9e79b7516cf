"""Each kernel of a source has its warps in step only if it needs that."""

from pathlib import Path

import numpy as np
import pytest

import gpuabstract as gpu
from gpuabstract.testing.conformance import support

KERNELS = Path(__file__).with_name("kernels")
NEXT_LANE = [*range(1, 32), 0]


@pytest.fixture(scope="module", autouse=True, params=["g++", "clang++-22"])
def compiler(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GPUABSTRACT_CXX", request.param)
        yield request.param


@pytest.fixture(scope="module")
def mixed(device, compiler):
    with device.compile(KERNELS / "mixed.cu") as module:
        yield module


@pytest.mark.parametrize(
    "neighbour",
    [
        "*(volatile float*)y = scaled(1, y, 0);",
        "*y = __activemask() + scaled(1, y, 0);",
        "*(volatile float*)y = (*(float (**)())y)();",
    ],
)
def test_a_kernel_beside_one_in_step_is_vectorised(assert_vectorised, neighbour):
    source = f"""
    template <class T> __device__ T scaled(float a, const T* x, int i) {{ return a * x[i]; }}
    __global__ void neighbour(float* y) {{ {neighbour} }}
    __global__ void scale(int n, float a, const float* x, float* y) {{
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < n) y[i] = scaled(a, x, i);
    }}"""
    assert_vectorised(source)


def test_only_the_users_volatile_accesses_are_steps(device, stream):
    """With no steps a thread runs to its end, so it does not see what later ones write."""
    source = """#include <cuda/atomic>
    __global__ void in_step(volatile int* cells, int* out) {
        cells[threadIdx.x] = 1;
        out[threadIdx.x] = cells[31];
    }
    __global__ void hinted(int* cells, int* out) {
        __stcg(cells + threadIdx.x, 1);
        out[threadIdx.x] = __ldcg(cells + 31);
    }
    __global__ void atomic(int* cells, int* out) {
        atomicExch(cells + threadIdx.x, 1);
        out[threadIdx.x] = cuda::atomic_ref<int>(cells[31]).load();
    }"""
    module, seen = device.compile(source), {}
    for name in ("in_step", "hinted", "atomic"):
        out = stream.zeros(32, np.int32)
        module.kernel(name).launch(stream, 1, 32, stream.zeros(32, np.int32), out)
        seen[name] = stream.to_host(out).sum()
    assert seen == {"in_step": 32, "hinted": 1, "atomic": 1}


def test_both_kinds_of_kernel_have_the_same_variables(stream, mixed):
    stream.fill(mixed.variable("factor", np.int32), 3)
    out = stream.zeros(8, np.int32)
    for turn, name in enumerate(["count_plainly", "count_in_step"] * 2, 1):
        mixed.kernel(name).launch(stream, 1, 1, out)
        assert stream.to_host(out).tolist() == [100 + 3 * turn, *[3 * turn] * 4, turn, 4 + turn, turn]
        assert stream.to_host(mixed.variable("total", np.int32)).tolist() == [100 + 3 * turn]


@pytest.mark.parametrize("name", ["rotate_at_barrier", "rotate_in_step"])
def test_shared_functions_see_the_indices_and_shared_memory_of_their_caller(stream, mixed, name):
    out, kernel = stream.zeros((3, 32), np.int32), mixed.kernel(name)
    kernel.launch(stream, 3, 32, out, shared=128)
    assert stream.to_host(out).tolist() == [[2 * (32 * row + lane) for lane in NEXT_LANE] for row in range(3)]
    assert kernel.attributes.shared_bytes == 128


@pytest.mark.parametrize("name", ["fault_plainly", "fault_in_step"])
def test_a_fault_in_either_kind_of_kernel_has_its_place(run_program, name):
    assert "block (1, 0, 0), thread (5, 0, 0)" in run_program("run_mixed", name)


@pytest.mark.parametrize(
    "part",
    [
        "other_kernel",
        "storing_kernel",
        "calling_kernel",
        "stored_function",
        "listed_function",
        "virtual_function",
    ],
)
def test_pointers_to_functions_pass_between_kernels(device, stream, part):
    module = device.compile(KERNELS / "pointers.cu", defines={"IN_STEP": part})
    for name, rows in (("store", 1), ("call", 4), ("other", 1)):
        out = stream.zeros((rows, 32), np.int32)
        module.kernel(name).launch(stream, 1, 32, out)
        assert stream.to_host(out).tolist() == [NEXT_LANE] * rows
    out = stream.zeros(1, np.int32)
    module.kernel("compare").launch(stream, 1, 1, out)
    assert stream.to_host(out).tolist() == [1]


@pytest.mark.parametrize(
    "helper",
    [
        "__device__ int vote(int n) { return n < 2 ? __any(n) : vote(n - 1) * vote(n - 2) + 1; }",
        "__device__ int any_of(int n) { return __any(n); } __device__ int (*vote)(int) = any_of;",
    ],
)
def test_a_maskless_function_that_stays_out_of_line_is_refused(device, helper):
    with pytest.raises(gpu.CompileError, match="use the _sync function"):
        device.compile(f"{helper} __global__ void k(int* out) {{ *out = vote(*out); }}", warp_size=32)


@pytest.mark.parametrize("name", ["rounds_of_while", "rounds_of_uneven_loops", "branches"])
def test_both_compilers_keep_hips_lanes_in_the_same_round(device, stream, name):
    out = stream.zeros(32, np.uint32)
    kernel = device.compile(support.KERNELS / "hip_together.cu", warp_size=32).kernel(name)
    kernel.launch(stream, 1, 32, stream.to_device(np.array([4], np.int32)), out)
    assert stream.to_host(out).tolist() == [0x11111111 << lane % 4 for lane in range(32)]


@pytest.mark.parametrize(
    ("declaration", "step"),
    [
        ("volatile int* s", "s[t] += s[t + half]"),
        ("volatile int* s", "add(s, t, half)"),
        ("int volatile(*s)", "s[t] += s[t + half]"),
        ("__volatile__ int* s", "s[t] += s[t + half]"),
        ("std::add_volatile_t<int>* s", "s[t] += s[t + half]"),
    ],
)
def test_every_lane_sees_a_sum_through_volatile_memory(device, stream, declaration, step):
    source = f"""#include <type_traits>
    template <class T> __device__ __noinline__ void add(T* s, int t, int half) {{ s[t] += s[t + half]; }}
    __global__ void sum(int* out) {{
        __shared__ int cells[32];
        const int t = threadIdx.x;
        {declaration} = cells;
        cells[t] = 1;
        __syncthreads();
        for (int half = 16; half; half /= 2) if (t < half) {step};
        out[t] = s[0];
    }}"""
    out = stream.zeros(32, np.int32)
    device.compile(source).kernel("sum").launch(stream, 1, 32, out)
    assert stream.to_host(out).tolist() == [32] * 32


def test_a_local_variable_is_told_by_its_stack_and_not_by_its_distance(device, stream):
    """With no steps a thread runs up to the next barrier, so it does not see what later ones write."""
    source = """
    __device__ __attribute__((noinline)) void touch(volatile int* local) { *local = 1; }
    __global__ void k(int* cells, int* out) {
        int large[20000];
        for (int round = 1; round <= 2; ++round) {
            cells[threadIdx.x] = round;
            touch(large + 19999 * cells[32]);
            out[threadIdx.x] += cells[31] == round;
            __syncthreads();
        }
    }"""
    cells, out = stream.to_device(np.array([0] * 32 + [1], np.int32)), stream.zeros(32, np.int32)
    device.compile(source).kernel("k").launch(stream, 1, 32, cells, out)
    assert stream.to_host(out).tolist() == [0] * 31 + [2]
