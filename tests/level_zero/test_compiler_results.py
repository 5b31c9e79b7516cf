"""Compiled kernels give the right numbers."""

import math
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

import gpuabstract as gpu
from gpuabstract.compiler import Image
from gpuabstract_level_zero.translator import writer

KERNELS = Path(__file__).with_name("kernels")
CONSTRUCTS = (KERNELS / "constructs.cu").read_text()
CASES = re.findall(r"^CASE\((\w+)\)", CONSTRUCTS, re.MULTILINE)
GROUPS = [CASES[start : start + 8] for start in range(0, len(CASES), 8)]  # PoCL takes long over each kernel
ROUNDS = 50
PRINTING = r"""
__global__ void show(long long wide, float real, bool flag, short narrow) {
    printf("%lld %llx %zu|%5.1f %e %lf|%s %s|", wide, wide, sizeof wide, real, real, 0.25, "a",
           flag ? "yes" : "no");
    printf("%d %hd %c %04x %d%%\n", flag, narrow, 'z', 255u, int(wide));
}
"""


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture(scope="module")
def algorithms():
    with gpu.device().compile(KERNELS / "algorithms.cu") as module:
        yield module


@pytest.fixture(scope="module")
def source():
    """The constructs, with kernels that call them."""
    source = CONSTRUCTS
    for number, group in enumerate(GROUPS):
        rows = {case: f"({CASES.index(case)} * {ROUNDS} + blockIdx.x)" for case in group}
        calls = "".join(f"{case}(in + 64 * blockIdx.x, out + 16 * {row});" for case, row in rows.items())
        source += f"__global__ void group_{number}(const unsigned* in, unsigned* out) {{ {calls} }}\n"
    return source


@pytest.fixture(scope="module")
def constructs(source):
    """What each case writes, here and on the host backend, whose compiler is not ours."""
    words = np.random.default_rng(0).integers(1 << 32, size=(ROUNDS, 64), dtype=np.uint32)

    def results(device):
        with device.compile(source) as module, device.stream() as stream:
            given, out = stream.to_device(words), stream.zeros((len(CASES), ROUNDS, 16), np.uint32)
            for number in range(len(GROUPS)):
                module.kernel(f"group_{number}").launch(stream, ROUNDS, 1, given, out)
            return stream.to_host(out)

    return results(gpu.device("level_zero")), results(gpu.device("host"))


@pytest.mark.parametrize("case", CASES)
def test_a_construct_means_what_it_does_on_the_host(constructs, case):
    ours, expected = (results[CASES.index(case)] for results in constructs)
    assert expected.any()
    np.testing.assert_array_equal(ours, expected)


def test_the_constructs_pass_spirv_val(source):
    binary = Image.from_bytes(gpu.compile(source, "level_zero", "spirv64")).binary
    subprocess.run(["spirv-val", "-"], input=binary, check=True)


@pytest.mark.parametrize("product", ["pvc", "bmg"])
def test_intels_driver_builds_them_all(source, run_python, product):
    script = """if True:
        import sys, pathlib, gpuabstract as gpu
        for source in (pathlib.Path(sys.argv[1]), *sys.argv[2:]):
            print(gpu.device().compile(source).log)
    """
    sources = [
        KERNELS / "algorithms.cu",
        (KERNELS / "transformed.cu").read_text(),
        source,
        PRINTING,
        "// no kernels",
    ]
    result = run_python("-c", script, *sources, intel=product)
    assert "error" not in result.stdout + result.stderr


def test_sorting_structs(algorithms, gpu_stream, random):
    pairs = np.zeros(128, np.dtype([("key", "f4"), ("value", "i2")], align=True))
    pairs["key"], pairs["value"] = random.permutation(128), np.arange(128)
    buffer = gpu_stream.to_device(pairs)
    algorithms.kernel("sort_pairs").launch(gpu_stream, 1, 128, buffer, shared=pairs.nbytes)
    np.testing.assert_array_equal(gpu_stream.to_host(buffer), np.sort(pairs))


def test_a_scan(algorithms, gpu_stream, random):
    values = random.integers(-(1 << 50), 1 << 50, 128)
    buffer = gpu_stream.to_device(values)
    algorithms.kernel("scan").launch(gpu_stream, 1, 128, buffer)
    np.testing.assert_array_equal(gpu_stream.to_host(buffer), values.cumsum())


def test_compaction(algorithms, gpu_stream, random):
    values = random.integers(1000, size=(3, 64), dtype=np.int32)
    out, length, counts = (gpu_stream.zeros(size, np.int32) for size in (values.size, 1, 3))
    algorithms.kernel("compact").launch(gpu_stream, 3, 64, gpu_stream.to_device(values), out, length, counts)
    kept = gpu_stream.to_host(out)[: gpu_stream.to_host(length)[0]]
    assert sorted(kept) == sorted(values[values % 2 == 1])
    np.testing.assert_array_equal(gpu_stream.to_host(counts), (values % 2).sum(1))


def test_a_stencil_over_a_struct_with_a_pointer(algorithms, gpu_stream, random):
    pixels = random.integers(100, size=(13, 21)).astype(np.float32)
    buffer, out = gpu_stream.to_device(pixels), gpu_stream.zeros(pixels.shape, np.float32)
    image = np.array((buffer.ptr, 21, 13), "u8, i4, i4")[()]
    algorithms.kernel("convolve").launch(gpu_stream, (3, 2), (8, 8), image, out)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(pixels, 1, "edge"), (3, 3))
    np.testing.assert_array_equal(gpu_stream.to_host(out), windows.reshape(13, 21, 9) @ np.arange(1, 10))


def test_a_matrix_product(algorithms, gpu_stream, random):
    a, b = random.integers(-9, 9, (2, 16, 16)).astype(np.float32)
    buffers = [gpu_stream.to_device(matrix) for matrix in (a.astype(np.float16), b, np.zeros_like(b))]
    algorithms.kernel("multiply").launch(gpu_stream, 1, (4, 4), 16, *buffers)
    np.testing.assert_array_equal(gpu_stream.to_host(buffers[2]), a @ b)


def test_a_histogram(algorithms, gpu_stream, random):
    values = random.integers(256, size=5000, dtype=np.uint8)
    given, counts = gpu_stream.to_device(values), gpu_stream.zeros(100, np.uint64)
    algorithms.kernel("histogram").launch(gpu_stream, 7, 64, 5000, given, 100, counts, shared=400)
    np.testing.assert_array_equal(gpu_stream.to_host(counts), np.bincount(values % 100))


def test_a_softmax(algorithms, gpu_stream, random):
    rows = random.normal(size=(3, 75)).astype(np.float32)
    buffer = gpu_stream.to_device(rows)
    algorithms.kernel("softmax").launch(gpu_stream, 3, 32, 75, buffer)
    expected = np.exp(rows) / np.exp(rows).sum(1, keepdims=True)
    np.testing.assert_allclose(gpu_stream.to_host(buffer), expected, rtol=1e-5)


def test_atomics_made_of_compare_and_swap(algorithms, gpu_stream, random):
    values = random.random(512)
    result, counts = gpu_stream.zeros(1, np.float64), gpu_stream.zeros(4, np.float16)
    algorithms.kernel("largest").launch(gpu_stream, 8, 64, gpu_stream.to_device(values), result)
    algorithms.kernel("count_in_halves").launch(gpu_stream, 8, 32, counts)
    assert gpu_stream.to_host(result) == values.max()
    assert gpu_stream.to_host(counts).tolist() == [44, 44, 40, 0]


@pytest.mark.parametrize(("real", "dtype", "least"), [("float", "f4", 1e-37), ("double", "f8", 1e-300)])
def test_the_inverse_error_functions(gpu_device, gpu_stream, real, dtype, least):
    kernel = gpu_device.compile(f"""
        __global__ void invert({real}* rows) {{
            {real}* row = rows + 3 * blockIdx.x;
            row[0] = erfinv(row[0]), row[1] = erfcinv(row[1]), row[2] = normcdfinv(row[2]);
        }}
    """).kernel("invert")
    inside = [least, 1e-20, 1e-5, 0.1, 0.249, 0.4999, 0.5001, 0.8, 0.99999]
    given = np.array([*([-p, p, p] for p in inside), [1, 2, 0], [1.5, -1, math.nan]], dtype)
    buffer = gpu_stream.to_device(given)
    kernel.launch(gpu_stream, len(given), 1, buffer)
    *rows, ends, outside = gpu_stream.to_host(buffer).tolist()
    back = [[math.erf(a), math.erfc(b), math.erfc(-c / math.sqrt(2)) / 2] for a, b, c in rows]
    # A relative error in x is 2x² times as large in erfc(x).
    allowed = 4 * np.finfo(dtype).eps * (1 + 2 * np.square(rows))
    assert (abs(back / given[:-2] - 1) < allowed).all()
    assert ends == [math.inf, -math.inf, -math.inf]
    assert np.isnan(outside).all()


def test_a_variable_that_is_written_in_pieces(gpu_device, gpu_stream, monkeypatch):
    monkeypatch.setattr(writer, "_CHUNK", 8)  # PoCL takes minutes over a variable that really needs it
    table = [*range(1, 12), *[0] * 20, 5, 6]
    module = gpu_device.compile(f"""
        __device__ short table[] = {{{str(table)[1:-1]}}};
        __global__ void copy(short* out) {{ out[threadIdx.x] = table[threadIdx.x]; }}
    """)
    out = gpu_stream.zeros(len(table), np.int16)
    module.kernel("copy").launch(gpu_stream, 1, len(table), out)
    assert gpu_stream.to_host(out).tolist() == table
    assert gpu_stream.to_host(module.variable("table", np.int16)).tolist() == table


def test_constants_that_point_to_one_another(gpu_device, gpu_stream):
    kernel = gpu_device.compile("""
        struct Node { const char* name; const Node* next; };
        __global__ void walk(char* out) {
            static const Node ring[] = {{"a", ring + 2}, {"bc" + 1, ring}, {"d", ring + 1}};
            for (const Node* node = ring; *out < 5; node = node->next) out[++*out] = *node->name;
        }
    """).kernel("walk")
    out = gpu_stream.zeros(6, np.int8)
    kernel.launch(gpu_stream, 1, 1, out)
    assert gpu_stream.to_host(out).tobytes() == b"\5adcad"


def test_printf(gpu_device, gpu_stream, capfd):
    kernel = gpu_device.compile(PRINTING).kernel("show")
    kernel.launch(gpu_stream, 1, 1, 1 << 40 | 7, 2.5, True, -3)
    gpu_stream.synchronize()
    assert (
        capfd.readouterr().out
        == "1099511627783 10000000007 8|  2.5 2.500000e+00 0.250000|a yes|1 -3 z 00ff 7%\n"
    )
