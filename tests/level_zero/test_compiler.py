"""What the compiler writes, what it refuses, and how it finds clang. None of this needs a device."""

import subprocess
from pathlib import Path

import pytest

import gpuabstract as gpu
from gpuabstract.compiler import Image
from gpuabstract.compiler.llvm import find_clang
from gpuabstract.testing.conformance.support import KERNELS
from gpuabstract_level_zero import spirv

HERE = Path(__file__).parent
SOURCES = [*KERNELS.glob("*.cu"), *HERE.glob("kernels/*.cu"), *(HERE.parents[1] / "examples").rglob("*.cu")]


def compiled(source, **keywords):
    return Image.from_bytes(gpu.compile(source, "level_zero", "spirv64", **keywords)).binary


def assert_valid(binary):
    result = subprocess.run(["spirv-val", "--target-env", "spv1.3", "-"], input=binary, capture_output=True)
    assert (result.returncode, result.stderr) == (0, b"")


@pytest.mark.parametrize("source", sorted(SOURCES), ids=lambda path: path.name)
def test_every_kernel_passes_spirv_val(source, defines_for):
    image = Image.from_bytes(gpu.compile(source, "level_zero", "spirv64", defines=defines_for(source)))
    assert not image.refused
    assert_valid(image.binary)


def test_unusual_sources_pass_spirv_val():
    binary = compiled("""
        #define KERNEL(name) extern "C" __global__ void name(int n, int* out)
        typedef int Four __attribute__((ext_vector_type(4)));
        struct Open { int length; float items[0]; };
        struct Nothing {};
        template <class T> __device__ T templated = 3;
        __device__ int größe, sparse[1 << 20] = {1, 2};
        __device__ int counted() { static int count; return ++count; }
        __device__ int falls_off(int n) { if (n) return 1; }
        __device__ int dead_recursion(int n) { return sizeof n == 3 ? dead_recursion(n) : n; }
        __device__ void rare(int* out) { *out = erfinvf(*out); }
        int main() { return 0; }
        KERNEL(vectors) { Four v = *(Four*)out; v.xy = (v * n).zw; out[9] = v[n]; }
        KERNEL(native_halves) { _Float16 x = n; *out = x * x + (_Float16)1.5; }
        KERNEL(open_array) { *out = ((Open*)out)->items[n]; }
        KERNEL(variables) { *out = templated<int> + größe + counted(); }
        KERNEL(undefined) { *out = falls_off(n) + dead_recursion(n); while (n) {} }
        KERNEL(hints) { __builtin_assume(n > 0); *out = __builtin_constant_p(n); }
        KERNEL(rare_call) { if (__builtin_expect(n, 0)) { rare(out); __builtin_unreachable(); } }
        KERNEL(other_call) { rare(out); }
        KERNEL(faults) { for (int i = 0; i < n; ++i) { assert(out[i]); if (out[i] > 9) __trap(); } }
        KERNEL(empty_asm) { asm("" ::: "memory"); asm("" : "+r"(n)); asm("" : "+r"(n), "+r"(*out)); }
        __global__ void empty_struct(Nothing) {}
    """)
    assert_valid(binary)
    assert len(spirv.read(binary).kernels) == 11


def test_a_source_with_no_kernel_gives_a_module_with_none(gpu_device):
    module = gpu_device.compile("template <class T> __global__ void unnamed(T*) {}")
    with pytest.raises(gpu.NotFoundError):
        module.kernel("unnamed<int>")


def test_what_the_runtime_must_know_is_in_the_spirv():
    description = spirv.read(
        compiled("""
            __constant__ float weights[3];
            extern "C" __global__ void plain(bool flag, float3 point, float* out) { *out = point.x * 0.5f; }
            extern "C" __global__ void __launch_bounds__(2 * 48) hidden(int n) {
                extern __shared__ int staged[];
                if (staged[n]) __trap();
            }
        """)
    )
    plain, hidden = description.kernels["plain"], description.kernels["hidden"]
    assert [parameter.size for parameter in plain.parameters] == [1, 12, 8]
    assert (plain.shared_argument, plain.hidden_pointers, plain.launch_bound) == (None, {}, 0)
    assert (hidden.shared_argument, hidden.launch_bound) == (1, 96)
    assert hidden.hidden_pointers == {spirv.FAULT_ARGUMENT: 2}
    assert description.variables == {"weights": 12}


def test_what_only_a_gpu_would_notice():
    def text(name):
        return subprocess.run(["spirv-dis", "-"], input=compiled(KERNELS / name), capture_output=True).stdout

    basic, warp = text("basic.cu"), text("warp.cu")
    assert warp.count(b"SubgroupSize 32") == warp.count(b"OpEntryPoint") > 0
    assert basic.count(b"SubgroupSize") == 1  # the kernel that spins; for the others the driver may choose
    # Each access of a kernel knows its memory, and needs no test for it.
    kernels = [function for function in basic.split(b"OpFunctionEnd") if b"OpFunction %void" in function]
    assert kernels
    assert not any(b"OpBitcast %_ptr_Generic" in kernel for kernel in kernels)


def test_single_precision_needs_no_doubles():
    single = """__global__ void k(float* x) {
        printf("%f", *x = erfinvf(*x) + normcdff(*x) + powf(*x, 2) + __half2float(hexp10(*x)));
    }"""
    assert not spirv.read(compiled(single)).needs_float64
    assert not spirv.read(compiled(KERNELS / "mathematics.cu")).needs_float64
    assert spirv.read(compiled(single.replace("2)", "2) * 0.1"))).needs_float64


@pytest.mark.parametrize("option", ["-O0", "-O3", "-g", "-ffast-math", "-std=c++20", "-fno-inline"])
def test_common_options_change_nothing_that_matters(option):
    assert_valid(compiled(KERNELS / "warp.cu", options=[option]))


# What is declared on line 1, what the kernel does on line 3, and the error with its line.
REFUSED = {
    "undefined function": ("__device__ int f();", "*out = f();", r"3: error: f\(\) has no definition"),
    "undefined variable": ("extern __device__ int v;", "*out = v;", "3: error: v has no definition"),
    "address of itself": (
        "__device__ void* p = &p;",
        "*out = *(int*)p;",
        "3: error: p holds .* leads back to it",
    ),
    "misaligned __int128": (
        "using Wide = __int128; struct S { int a; Wide b; };",
        "*out = ((S*)out)[n].b;",
        "3: error: clang misaligns",
    ),
    "alloca": ("", "*out = ((int*)__builtin_alloca(n))[n];", "3: error: the length .* must be a constant"),
    "huge array": ("", "int a[1 << 20]; a[n] = 1; *out = a[*out];", "2: error: .* 4194304 bytes"),
    "assembly": ("", 'asm("exit;");', "3: error: inline PTX"),
    "other builtin": ("", "*out = __builtin_readcyclecounter();", "3: error: .*readcyclecounter"),
    "computed format": ("", "printf((char*)out, n);", "3: error: a format .* string literal"),
    "missing argument": ("", 'printf("%d %u", n);', "3: error: printf's %u"),
    "wrong argument": ("", 'printf("%f", n);', "3: error: printf's %f"),
    "deep type": (
        "template <int n> struct S { S<n - 1> inner; }; template <> struct S<0> { int a[9]; };",
        "volatile S<900> s; *out = ((volatile int*)&s)[n];",
        "2: error: a type is nested too deeply",
    ),
}


@pytest.mark.parametrize(("declared", "body", "error"), REFUSED.values(), ids=REFUSED)
def test_a_refusal_has_the_reason_and_the_line(declared, body, error):
    with pytest.raises(gpu.CompileError, match=f"<source>:{error}"):
        compiled(f"{declared}\n__global__ void k(int n, int* out) {{\n{body}\n}}")


def test_a_refusal_spoils_only_its_kernel(gpu_device):
    module = gpu_device.compile("""
        __device__ double absent(double);
        __global__ void bad(float* x) { *x = absent(*x); }
        __global__ void good(float* x) { *x = 1; }
    """)
    module.kernel("good")
    with pytest.raises(gpu.CompileError, match=r"<source>:3: error: absent\(double\) has no definition"):
        module.kernel("bad")
    assert not spirv.read(Image.from_bytes(module.image).binary).needs_float64


def test_a_refusal_in_a_header_names_the_header(tmp_path):
    (tmp_path / "bibliothèque.h").write_text('\n\n__device__ void leave() { asm("exit;"); }\n')
    with pytest.raises(gpu.CompileError, match=r"bibliothèque\.h:3: error"):
        compiled('#include "bibliothèque.h"\n__global__ void k() { leave(); }', include_dirs=[tmp_path])


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """Makes scripts in a folder that is the whole PATH."""
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("GPUABSTRACT_CLANG", raising=False)

    def make(*names, output=""):
        for name in names:
            (tmp_path / name).write_text(f"#!/bin/sh\necho {output}\n")
            (tmp_path / name).chmod(0o755)

    return make


def test_the_newest_clang_is_chosen(programs):
    programs("clang", "clang-19", "clang-22", "clang-100", "clang-format-200")
    assert find_clang().name == "clang-100"


@pytest.mark.parametrize(
    ("installed", "problem"),
    [
        ([], "needs clang 22 or later"),
        (["clang-19", "opt"], "needs clang 22 or later"),
        (["clang", "opt"], "is not clang 22 or later .*14.0.6"),
        (["clang-22"], "opt, which was not found"),
    ],
)
def test_without_the_tools_compile_says_what_to_install(programs, installed, problem):
    programs(*installed, output="14.0.6")
    with pytest.raises(gpu.NotConfiguredError, match=f"{problem}.*Install clang-22 and llvm-22"):
        compiled("__global__ void k() {}")


def test_a_wrong_override_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("GPUABSTRACT_CLANG", str(tmp_path / "absent"))
    with pytest.raises(gpu.NotConfiguredError, match=r"GPUABSTRACT_CLANG names .*absent"):
        compiled("__global__ void k() {}")
