"""What a CPU's compiler would take, and no GPU's does."""

import re

import pytest

import gpuabstract as gpu
from gpuabstract.compiler import Request
from gpuabstract_host.compiler import HostCompiler


def compile_device_code(text):
    compiler = HostCompiler()
    return compiler.compile_device_code(Request(text, "source.cu", compiler.default_architecture()))


def test_all_host_code_is_named():
    source = """
        int plain(int x) { return x; }
        __host__ inline int inlined(int x) { return x; }
        template <class T> T generic(T x) { return x; }
        struct Box { int member() { return 1; } static int count; };
        int Box::count;
        extern "C" int getpid();
        namespace space { int total; }
        static float scale = 2;
        __device__ int early = getpid();
        __global__ void inner(int* out) { *out = inlined(1) + generic(2) + Box().member() + scale; }
        __global__ void outer(int* out) { inner(out); }
        int main() {}
    """
    with pytest.raises(gpu.CompileError, match="mark it __device__") as caught:
        compile_device_code(source)
    named = {re.match(r"(?:int )?([\w:]+)", line)[1] for line in str(caught.value).splitlines()}
    functions = {"plain", "inlined", "generic", "Box::member", "getpid", "main", "outer"}
    assert named == {*functions, "Box::count", "space::total", "scale", "early"}


def test_what_needs_no_mark_is_taken_and_every_kernel_is_found():
    source = """
        constexpr int twice(int x) { return 2 * x; }
        const int three = 3;
        struct Empty { __device__ Empty() {} int x; };
        struct Defaulted { Defaulted() = default; Empty e; };
        struct Later { Later(); Empty e; };
        Later::Later() = default;
        struct Implicit { Defaulted d; Later l; };
        __device__ Empty empties[40];
        __device__ __align__(16) float aligned[4];
        __device__ int (*chosen)(int) = twice;
        __device__ [[nodiscard]] int* __device__ same(int* p) { return p; }
        static __global__ void unused() {}
        namespace { __global__ void unnamed() {} }
        extern "C" __global__ void all(int* out) {
            static int calls;
            __shared__ Implicit shared[2];
            Implicit local;
            auto add = [=] __device__ (auto x) constexpr { return x + three; };
            if constexpr (three) *same(out) = add(twice(++calls)) + sqrtf(*out) + shared[1].d.e.x;
            printf("%f", tanf(*out));
        }
    """
    assert {kernel.name for kernel in compile_device_code(source).kernels} == {"unused", "unnamed", "all"}
