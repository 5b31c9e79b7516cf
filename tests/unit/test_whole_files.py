"""Reading whole files: what is an error and what is not, and life without the tools."""

import pytest

import gpuabstract as gpu
from gpuabstract.compiler import Image

MAIN = "#include <iostream>\nint main() { std::cout << 1; }\n"
KERNEL = "__global__ void k(int* out) { *out = 1; }\n"


def kernels_of(source, **keywords):
    return sorted(kernel.name for kernel in Image.from_bytes(gpu.compile(source, "host", **keywords)).kernels)


def test_host_libraries_need_not_be_installed():
    source = """
        #include <cublas_v2.h>
        #include <cufft.h>
        #include <thrust/device_vector.h>
        #include <torch/extension.h>
        template <class T> __global__ void k(T* out) {}
        __global__ void spectrum(cufftComplex* z, __nv_bfloat16* out) { *out = cuCabsf(*z); }
        template <class T> void run(cublasHandle_t handle, T* out) { k<<<1, 1>>>(out); }
        void bound(torch::Tensor x) { k<short><<<x.size(0), 1>>>(x.data_ptr()); }
        PYBIND11_MODULE(name, module) { module.def("bound", &bound); }
        int main() {
            thrust::device_vector<float> values(3);
            k<<<1, 1>>>(thrust::raw_pointer_cast(values.data()));
            run<int>(0, nullptr);
        }
    """
    assert kernels_of(source) == ["k<float>", "k<int>", "k<short>", "spectrum"]


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (f'#include "settings.h"\n{MAIN}{KERNEL}', "'settings.h' file not found"),
        (f"{MAIN}#error not today\n{KERNEL}", "<source>:3.*not today"),
        (f"{MAIN}static_assert(sizeof(int) == 3);\n{KERNEL}", "<source>:3.*static assertion"),
        (f"{MAIN}void unclosed() {{\n{KERNEL}", "<source>:4"),
        (f"{MAIN}__global__ void k(int* out) {{ *out = nowhere; }}", "<source>:3.*nowhere"),
        (f"{MAIN}int count;\n__global__ void k(int* out) {{ *out = count; }}", "count is host code"),
        (f"__device__ int unused() {{ return nowhere; }}\n{KERNEL}", "<source>:1.*nowhere"),
        ('\n__global__ void k() { asm("exit;"); }', r"\A<source>:2: k is not portable: it uses inline PTX"),
        (
            f"{MAIN}__host__ __device__ void f() {{ std::cout << 1; }}\n__global__ void k() {{ f(); }}",
            "<source>:3: k reaches host code",
        ),
        (f"{MAIN}struct S {{ int a; S() : a(5) {{}} }};\n__global__ void k() {{ S s; }}", "<source>:4"),
    ],
    ids=[
        *("header", "error", "assertion", "syntax", "kernel", "variable", "device only", "nothing left"),
        *("call", "constructor"),
    ],
)
def test_mistakes_are_not_lost_with_the_host_code(source, words):
    with pytest.raises(gpu.CompileError, match=words):
        kernels_of(source)


def test_switches_of_the_device_library_are_kept():
    source = f"""
        #define __CUDA_NO_HALF_OPERATORS__
        #include <cuda_fp16.h>
        __device__ __half operator+(const __half& a, const __half&) {{ return a; }}
        __global__ void k(__half* x) {{ x[0] = x[1] + x[2]; }}
        {MAIN}"""
    assert kernels_of(source) == ["k"]


def test_a_header_beside_the_file_does_not_replace_a_standard_one(tmp_path):
    (tmp_path / "math.h").write_text("__device__ float mine() { return 7; }")
    (tmp_path / "k.cu").write_text('#include "math.h"\n__global__ void k(float* x) { *x = expf(mine()); }')
    assert kernels_of(tmp_path / "k.cu") == ["k"]


def test_only_whole_files_need_clang(monkeypatch, tmp_path):
    monkeypatch.setenv("GPUABSTRACT_CLANG", str(tmp_path / "absent"))
    monkeypatch.setenv("GPUABSTRACT_CACHE_SIZE", "0")
    assert kernels_of("#include <cuda_profiler_api.h>\n#include <cuda.h>\n" + KERNEL) == ["k"]
    with pytest.raises(gpu.CompileError, match=r"needs clang.*Install clang-22"):
        kernels_of(MAIN + KERNEL)


def test_an_instance_for_a_lambda_is_refused_only_when_asked_for():
    source = """
        template <class F> __global__ void each(F f) { f(); }
        int main() { each<<<1, 1>>>([] __device__ {}); }"""
    (refusal,) = Image.from_bytes(gpu.compile(source, "host")).refused
    assert "has a lambda" in refusal.message
