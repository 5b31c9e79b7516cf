"""What SPIR-V cannot express directly gives CUDA's results, and what it can is left as it is."""

import ctypes
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

import gpuabstract as gpu
from gpuabstract.compiler import Image
from gpuabstract_level_zero.compiler import inlining

SOURCE = Path(__file__).with_name("kernels") / "transformed.cu"
T = np.arange(64)
IN = T * 37 % 101


def fibonacci(n):
    items = [1, 1]
    for step in range(n, 0, -1):
        items[step & 1] += items[~step & 1]
    return items[1]


EXPECTED = {
    "leave_a_loop_of_barriers": [sum(sum(n <= T % 5) + n for n in range(t % 5 + 1)) for t in T],
    "shuffle_in_two_branches": np.where(T & 1, 6 * IN[T ^ 1], 1000 + IN[T ^ 1]),
    "sum_of_a_partial_warp": (T == 0) * IN[:32].sum() + (T == 32) * IN[32:41].sum(),
    "take_a_lock": np.full(64, IN.sum()),
    "wait_for_the_next_thread": 64 - T,
    "recurse": [(fibonacci(t % 20) * 10 + 2 - t % 2) * 10000 + IN[t // 32 == T // 32].sum() + 5 for t in T],
    "call_through_pointers": np.where(T % 3, T * T * (1 + IN % 2 * 2), T) * 1000
    + np.where(T & 1, IN % 2, 2 * IN),
    "follow_addresses": np.where(T & 1, 61000 + ord("d"), 53000 + ord("b")),
    "fill_the_heap": np.full(64, 3),
    "use_atomic_builtins": [T[t % 4 :: 4].sum() % 256 - 1000 * IN.max() - 1 for t in T],
}
RUN = """if True:
    import sys, pathlib, numpy, gpuabstract as gpu
    stream, source, *names = gpu.device().stream(), *sys.argv[1:]
    module = gpu.device().compile(pathlib.Path(source) if source.endswith(".cu") else source)
    for name in names:
        out = stream.zeros(64, numpy.int64, memory="pinned")
        given, seen = stream.to_device(numpy.arange(64, dtype="i4") * 37 % 101), numpy.asarray(out)
        module.kernel(name).launch(stream, 1, 64, given, out)
        try:
            stream.synchronize()
        except gpu.DeviceFaultError as error:
            print(error)
        print(seen.tolist())
"""


@pytest.fixture(scope="module")
def module():
    with gpu.device().compile(SOURCE) as module:
        yield module


def assembly(source):
    binary = Image.from_bytes(gpu.compile(source, "level_zero", "spirv64")).binary
    return subprocess.run(["spirv-dis", "-"], input=binary, capture_output=True).stdout.decode()


@pytest.mark.parametrize("name", EXPECTED)
def test_a_kernel_gives_cudas_result(module, gpu_stream, name):
    out = gpu_stream.zeros(64, np.int64)
    module.kernel(name).launch(gpu_stream, 1, 64, gpu_stream.to_device(IN.astype(np.int32)), out)
    np.testing.assert_array_equal(gpu_stream.to_host(out), EXPECTED[name])


def test_intels_cpu_runtime_agrees(run_python):
    lines = run_python("-c", RUN, SOURCE, *EXPECTED, RIG_ZE_ON_INTEL_CPU="1").stdout.splitlines()
    assert lines == [str(np.array(expected).tolist()) for expected in EXPECTED.values()]


def test_integers_of_128_bits(module, gpu_stream):
    def signed(number, bits=128):
        return (number + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)

    random = np.random.default_rng(0)
    numbers = [
        int.from_bytes(random.bytes(16)) >> int(shift) | 1 for shift in random.choice([0, 0, 40, 100], 128)
    ]
    given = np.frombuffer(b"".join(number.to_bytes(16, "little") for number in numbers), "V16")
    out = gpu_stream.zeros((64, 11), "V16")
    module.kernel("wide").launch(gpu_stream, 1, 64, gpu_stream.to_device(given), out)
    for t, row in enumerate(gpu_stream.to_host(out).tolist()):
        a, b = numbers[2 * t : 2 * t + 2]
        x, y, product = signed(a), signed(b), signed(a, 64) * signed(b, 64)
        expected = [
            a + b,
            a - b,
            a * b,
            a // b,
            abs(x) % abs(y) * (-1 if x < 0 else 1),
            a << 2 * t,
            a >> 2 * t,
        ]
        expected += [x >> 2 * t, (a < b) + 2 * (x < y), int(np.float32(b >> 1))]
        expected.append((signed(product, 64) != product) + 2 * (not 0 <= a % 2**32 + signed(b, 32) < 2**32))
        assert [int.from_bytes(item, "little") for item in row] == [number % 2**128 for number in expected]


def test_a_shuffle_of_hips_waits_for_a_lane_that_spins(gpu_device, gpu_stream):
    source = """
        #include <hip/hip_runtime.h>
        __global__ void k(volatile int* news, int* out) {
            int heard = 0;
            while (threadIdx.x == 0 && !(heard = *news)) {}
            out[threadIdx.x] = __shfl(heard, 0);
            if (threadIdx.x == warpSize) *news = 7;
        }
    """
    out = gpu_stream.zeros(64, np.int32)
    gpu_device.compile(source).kernel("k").launch(gpu_stream, 1, 64, gpu_stream.zeros(1, np.int32), out)
    assert gpu_stream.to_host(out).tolist() == [7] * 32 + [0] * 32


def test_a_function_pointer_as_an_argument(gpu_device, gpu_stream):
    module = gpu_device.compile("""
        __device__ int twice(int n) { return 2 * n; }
        __device__ int (*address)(int) = twice;
        __global__ void apply(int (*function)(int), int* x) { *x = function(21); }
    """)
    function = ctypes.c_void_p(int(gpu_stream.to_host(module.variable("address", np.uint64))[0]))
    out = gpu_stream.zeros(1, np.int32)
    module.kernel("apply").launch(gpu_stream, 1, 1, function, out)
    assert gpu_stream.to_host(out) == 42


def test_cooperative_launches_that_overlap_have_a_barrier_each(module, gpu_device):
    kernel, streams = module.kernel("count_with_the_grid"), {3: gpu_device.stream(), 4: gpu_device.stream()}
    seen = {blocks: stream.zeros(blocks, np.int32) for blocks, stream in streams.items()}
    for launch in (kernel.launch_cooperative, kernel.launch, kernel.launch_cooperative):
        for blocks, stream in streams.items():
            launch(stream, blocks, 40, stream.zeros(1, np.int32), seen[blocks])
    gpu_device.synchronize()
    for blocks, stream in streams.items():
        assert stream.to_host(seen[blocks]).tolist() == [2 * 40 * blocks * sum(range(21))] * blocks
        stream.close()


FAULTS = {
    "called __trap": ("", "if (t % 2) __trap(); out[t] = __syncthreads_count(true);", [32, 0] * 32),
    "nested too deeply": (
        "__device__ int depth(int n) { return n ? depth(n - 1) + 1 : 0; }",
        "out[t] = depth(t % 2 ? 600 : 500);",
        [500, 0] * 32,
    ),
    "not to a function": (
        "__device__ int one() { return 1; }",
        "out[t] = (t % 2 ? (int (*)())(in[0] + 0L) : one)();",
        [1, 0] * 32,
    ),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_fault_stops_its_thread_and_no_other(run_python, cause):
    declared, body, expected = FAULTS[cause]
    source = f"{declared} __global__ void k(const int* in, long long* out) {{ int t = threadIdx.x; {body} }}"
    error, seen = run_python("-c", RUN, source, "k").stdout.splitlines()
    assert cause in error
    assert seen == str(expected)


def test_uniform_barriers_and_warp_operations_stay_direct():
    text = assembly("""
        struct Rows { int count; const int* starts; };
        __device__ int sum(int x) { for (int n = 16; n; n /= 2) x += __shfl_down_sync(~0u, x, n); return x; }
        __global__ void block_sums(Rows rows, int* x) {
            __shared__ int sums[32];
            if (blockIdx.x >= rows.count) return;
            for (int i = rows.starts[blockIdx.x]; __syncthreads_or(x[i + threadIdx.x]); i++) {
                int own = sum(x[threadIdx.x]);
                if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = own;
                __syncthreads();
                if (threadIdx.x < 32) x[i] = sum(sums[threadIdx.x]);
            }
        }
        __global__ void row_sums(int n, int* x) {
            for (int row = threadIdx.x / 32; row < n; row += 8) {
                int own = 0;
                for (int i = threadIdx.x % 32; i < n; i += 32) own += x[row * n + i];
                x[row] = sum(own);
            }
        }
        __global__ void atomics(int n, int* x) {
            for (int i = threadIdx.x; i < n; i += 64) {
                if (int place = atomicAdd(x, 1); place < n) x[place] = i;
                int old = x[1], seen;
                do old = atomicCAS(x + 1, seen = old, old * i); while (old != seen);
            }
        }
    """)
    assert text.count("OpEntryPoint") == len(re.findall(r"= OpFunction\b", text)) == 3


def test_a_huge_kernel_keeps_its_calls(gpu_device, gpu_stream, monkeypatch):
    monkeypatch.setattr(inlining, "LARGE_FUNCTION", 200)  # which makes this quick
    kernel = gpu_device.compile("""
        template <int n> __device__ void f(int* p) {
            if constexpr (n) { if (p[1] >> n / 2 & 1) f<n - 1>(p); f<n - 1>(p); } else ++*p;
        }
        __global__ void k(int* p) { f<40>(p); }
    """).kernel("k")
    state = gpu_stream.to_device(np.int32([0, 1 << 19 | 1 << 9 | 1 << 2]))
    kernel.launch(gpu_stream, 1, 1, state)
    assert gpu_stream.to_host(state)[0] == 64


def test_printf_with_what_only_the_kernel_knows(gpu_device, gpu_stream, capfd):
    kernel = gpu_device.compile(r"""
        __global__ void k(const char* text, int n) {
            printf("%s|%*s|%-4.*s|%*d|%.*f|%*d\n",
                   text + threadIdx.x, n, text, n - 4, text, -n, 7, n - 3, 0.5f, 2, 1);
            if (!threadIdx.x) printf(n ? "%d\n" : "%x\n", 12), printf(text);
        }
    """).kernel("k")
    kernel.launch(gpu_stream, 1, 2, gpu_stream.to_device(np.frombuffer(b"abc\0", np.int8)), 5)
    gpu_stream.synchronize()
    rest = "|  abc|a   |7    |0.50| 1\n"
    assert capfd.readouterr().out == f"abc{rest}bc{rest}12\nabc"


def test_volatile_gets_past_the_first_cache(ocloc, tmp_path):
    def machine_code(qualifier):
        source = f"__global__ void k({qualifier} int* p) {{ p[1] = p[0]; }}"
        folder = tmp_path / f"{qualifier}_"
        folder.mkdir()
        (folder / "k.spv").write_bytes(Image.from_bytes(gpu.compile(source, "level_zero", "spirv64")).binary)
        ocloc(
            "compile", "-q", "-spirv_input", "-file", folder / "k.spv", "-device", "bmg", "-out_dir", folder
        )
        ocloc("disasm", "-q", "-file", *folder.glob("*.bin"), "-device", "bmg", "-dump", folder / "text")
        text = "".join(path.read_text() for path in (folder / "text").glob(".text.*k*.asm"))
        return re.findall(r"\b(?:load|store|fence)\.ugm\.\w+", text)

    assert not any("invalidate" in access for access in machine_code(""))
    assert re.search(
        r"fence.ugm.(invalidate|evict) load\S+ .*store\S+ fence", " ".join(machine_code("volatile"))
    )
