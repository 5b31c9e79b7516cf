"""The C++ library, as std and as cuda::std. Much of it is checked as it compiles."""

import itertools

import numpy as np
import pytest

import gpuabstract as gpu

UNARY = "sqrt exp log log10 sin cos tan sinh cosh tanh arcsin arccos arctan arcsinh arccosh arctanh"
FUNCTIONS = {
    "product": lambda z, w: z * w,
    "quotient": lambda z, w: z / w,
    "mixed": lambda z, w: (z + w) * 2 - (1 - w.conj()),
    "abs": lambda z, w: abs(z),
    "arg": lambda z, w: np.angle(z),
    "norm": lambda z, w: abs(z) ** 2,
    "polar": lambda z, w: abs(w) * np.exp(1j * z.real),
    "pow": lambda z, w: z**w,
    "cube": lambda z, w: z**3,
    **{name: lambda z, w, name=name: getattr(np, name)(z) for name in UNARY.split()},
}

WITHOUT_INCLUDES = """
struct complex { int tuple, array; };
template <class Item> __device__ std::enable_if_t<std::is_integral<Item>::value, Item> pass(Item&& item) {
    return std::forward<Item>(item);
}
__global__ void implicit(int* out) {
    for (int item : {1, 2, 3}) out[0] += pass(std::move(item));
    out[1] = std::max(INT_MAX - out[0], 3) - std::numeric_limits<int>::max();
    out[2] = std::sqrt(out[0] + 3.f) + offsetof(complex, array);
    new (out + 3) complex{std::make_pair(4, 5).second, std::int32_t(6)};
}
"""


@pytest.fixture(params=["library_std", "library_cuda"])
def library(request, kernels):
    return kernels(request.param)


@pytest.fixture
def compile_source(gpu_device):
    if not gpu_device.supports("compile"):
        pytest.skip(f"this {gpu_device.backend} device does not support compile")
    return gpu_device.compile


def run(stream, kernel, *arguments, grid=1, block=1):
    """The arrays among the arguments, as the kernel leaves them."""
    sent = [stream.to_device(item) if isinstance(item, np.ndarray) else item for item in arguments]
    kernel.launch(stream, grid, block, *sent)
    return [stream.to_host(item) for item in sent if isinstance(item, gpu.Buffer)]


def failed_lines(stream, kernel):
    _, failed = run(stream, kernel, np.arange(10, dtype=np.int32), np.zeros(100, np.int32))
    return failed[1 : 1 + failed[0]].tolist()


def complex_functions(stream, library, z, w):
    pairs = np.stack([z, w], axis=1).astype(np.complex64)
    results = np.zeros((len(z), 2 * len(FUNCTIONS)), np.float32)
    kernel = library.kernel("complex_functions")
    _, results = run(stream, kernel, pairs.view(np.float32), results, block=len(z))
    return dict(zip(FUNCTIONS, results.view(np.complex64).T, strict=True)), *pairs.astype(np.complex128).T


def test_values(gpu_stream, library):
    assert failed_lines(gpu_stream, library.kernel("values")) == []


def test_complex_functions(gpu_stream, library):
    z, w = np.random.default_rng(1).uniform(-2, 2, (2, 128)).view(np.complex128)
    z[:4] = [complex(real, imag) for real in (2, -2) for imag in (0.0, -0.0)]  # both sides of the cuts
    found, z, w = complex_functions(gpu_stream, library, z, w)
    for name, function in FUNCTIONS.items():
        np.testing.assert_allclose(found[name], function(z, w), rtol=2e-5, err_msg=name)


def test_complex_functions_at_the_ends_of_the_range(gpu_stream, library):
    z = np.array([3e30 + 4e30j, 3e-30 - 4e-30j, complex(np.inf, np.inf), 1 + 1j, 1 + 1j])
    w = np.array([1e30 + 2e30j, 1e-30 + 2e-30j, 1, 0, complex(np.inf, np.inf)])
    found, z, w = complex_functions(gpu_stream, library, z, w)
    for name in ("quotient", "abs", "sqrt", "log"):
        np.testing.assert_allclose(found[name][:2], FUNCTIONS[name](z[:2], w[:2]), rtol=2e-5, err_msg=name)
    assert found["product"][2] == found["quotient"][2] == found["quotient"][3] == complex(np.inf, np.inf)
    assert found["quotient"][4] == 0


@pytest.mark.parametrize("count", [9, 41])
def test_algorithms(gpu_stream, kernels, count):
    items = np.random.default_rng(count).integers(0, 8, count).tolist()
    odd, even = [x for x in items if x % 2], [x for x in items if x % 2 == 0]
    unique = [x for x, _ in itertools.groupby(items)]
    later = [order for order in itertools.permutations(items[:5]) if order > tuple(items[:5])]
    expected = [
        (sorted(items), sorted(items).index(items[0])),
        (sorted(items, key=lambda x: -(x % 4)), 0),
        (items[3:] + items[:3], count - 3),
        (even + [-1] * len(odd), len(even)),
        (unique + [-1] * (count - len(unique)), len(unique)),
        (itertools.accumulate(items), 0),
        (sorted(odd) + sorted(even), len(odd)),
        (items, count - 1 - items[::-1].index(max(items))),
        ([*min(later), *items[5:]], 1),
        (items, list(itertools.pairwise(items)).index(tuple(items[4:6]))),
        ([2 * x for x in items], items.count(items[0])),
    ]
    out = np.zeros((len(expected), count + 1), np.int32)
    kernel = kernels("library_std").kernel("algorithms")
    _, out = run(gpu_stream, kernel, np.array(items, np.int32), out, count, block=len(expected))
    assert out.tolist() == [[*row, place] for row, place in expected]


def test_names_after_using_namespace_std(gpu_stream, kernels):
    assert failed_lines(gpu_stream, kernels("library_std").kernel("unqualified::names")) == []


def test_the_limits_of_small_floats(gpu_stream, kernels):
    (bits,) = run(gpu_stream, kernels("library_cuda").kernel("small_limits"), np.zeros(16, np.uint16))
    half = np.finfo(np.float16)
    expected = [half.tiny, half.max, half.min, half.eps, 0.5, np.inf, np.nan, half.smallest_subnormal]
    np.testing.assert_array_equal(bits[:8].view(np.float16), expected)
    greatest = 255 * 2.0**120
    expected = [2.0**-126, greatest, -greatest, 2.0**-7, 0.5, np.inf, np.nan, 2.0**-133]
    np.testing.assert_array_equal((bits[8:].astype(np.uint32) << 16).view(np.float32), expected)


def test_atomics(gpu_stream, kernels):
    arrays = [np.zeros(n, kind) for n, kind in ((5, "i4"), (2, "f4"), (4, "u1"), (192, "i8"))]
    kernel = kernels("library_cuda").kernel("atomics")
    words, reals, small, tickets = run(gpu_stream, kernel, *arrays, grid=3, block=64)
    assert words.tolist() == [192, -sum(range(192)), 7 - 191, 2**20 - 1, 3 * 192]
    assert reals.tolist() == [96, 190.5]
    assert small.tolist() == [64 * 7 % 256] * 3 + [0]
    assert sorted(tickets) == list(range(192))


def test_what_nvcc_has_with_no_include(gpu_stream, compile_source):
    (out,) = run(gpu_stream, compile_source(WITHOUT_INCLUDES).kernel("implicit"), np.zeros(5, np.int32))
    assert out.tolist() == [6, -6, 7, 5, 6]


def test_macros_leave_the_library_alone(gpu_stream, compile_source):
    headers = ("cstring", "cstdlib", "new", "complex", "functional", "numeric", "optional", "span", "bit")
    source = "".join(f"#include <{header}>\n" for header in headers)
    source += "__global__ void k(T* out) { *out = std::get<1>(std::array<T, N>{size, value}) + width; }"
    defines = {"T": "float", "N": 2, "size": 3, "value": 4, "width": 5, **dict.fromkeys("nxai", 1)}
    (out,) = run(gpu_stream, compile_source(source, defines=defines).kernel("k"), np.zeros(1, np.float32))
    assert out[0] == 9


def test_a_program_may_write_its_own_std(gpu_stream, compile_source):
    source = """
    namespace std { template <class T> __device__ T max(T a, T b) { return a + b; } }
    __global__ void k(int* out) { *out = std::max(2, 3); }
    """
    (out,) = run(gpu_stream, compile_source(source).kernel("k"), np.zeros(1, np.int32))
    assert out[0] == 5
