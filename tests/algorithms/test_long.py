"""More than 2^32 items. They are bytes, and most tests need 24 GiB."""

import numpy as np
import pytest

from gpuabstract import algorithms

PERIOD = 251
N = (1 << 32) + 12_345
TAIL = np.arange(N - 1000, N)
COUNTS = (N - np.arange(PERIOD) + PERIOD - 1) // PERIOD
SOURCE = f"""
__global__ void number(size_t n, unsigned char* x) {{
    size_t start = (size_t(blockIdx.x) * blockDim.x + threadIdx.x) * 256;
    for (size_t i = start; i < min(n, start + 256); ++i) x[i] = i % {PERIOD};
}}"""


def require_memory(device, gibibytes):
    device.pool.trim()
    if device.memory_info().free < gibibytes << 30:
        pytest.skip("the device has too little memory")


@pytest.fixture
def x(form, gpu_device, gpu_stream):
    """Item i is i % PERIOD."""
    require_memory(gpu_device, 24)
    with gpu_stream.empty(N, np.uint8) as x:
        gpu_device.compile(SOURCE).kernel("number").launch(gpu_stream, N // 65536 + 1, 256, N, x)
        yield x


def sum_up_to(end):
    rest = end % PERIOD
    return end // PERIOD * (PERIOD * (PERIOD - 1) // 2) + rest * (rest - 1) // 2


def test_reduce(gpu_stream, x):
    assert gpu_stream.to_host(algorithms.reduce(gpu_stream, x)) == sum_up_to(N)


def test_scan(gpu_stream, x):
    algorithms.scan(gpu_stream, x, out=x)
    np.testing.assert_array_equal(gpu_stream.to_host(x[-1000:]), sum_up_to(TAIL + 1) % 256)


def test_select(gpu_stream, x):
    kept, count = algorithms.select(gpu_stream, x, "x < 255")
    assert gpu_stream.to_host(count) == N
    np.testing.assert_array_equal(gpu_stream.to_host(kept[-1000:]), TAIL % PERIOD)


def test_partition(gpu_stream, x):
    both, count = algorithms.partition(gpu_stream, x, "x == 250")
    assert gpu_stream.to_host(count) == COUNTS[250]
    rest = TAIL[TAIL % PERIOD != 250] % PERIOD
    np.testing.assert_array_equal(gpu_stream.to_host(both[-len(rest) :]), rest)


def test_sort_by_key(gpu_stream, x):
    keys, values = algorithms.sort_by_key(gpu_stream, x, x)
    for value, end in enumerate(np.cumsum(COUNTS)[:-1]):
        assert gpu_stream.to_host(keys[end - 1 : end + 1]).tolist() == [value, value + 1]
    assert gpu_stream.to_host(algorithms.reduce(gpu_stream, keys)) == sum_up_to(N)
    assert (gpu_stream.to_host(values[-20_000:]) == PERIOD - 1).all()


def test_argsort(gpu_stream, x):
    require_memory(gpu_stream.device, 40)
    order = algorithms.argsort(gpu_stream, x)
    for value, end in list(enumerate(np.cumsum(COUNTS)))[::25]:
        expected = value + PERIOD * np.arange(COUNTS[value] - 100, COUNTS[value])
        np.testing.assert_array_equal(gpu_stream.to_host(order[end - 100 : end]), expected)


def test_histogram(gpu_stream, x):
    np.testing.assert_array_equal(
        gpu_stream.to_host(algorithms.histogram(gpu_stream, x, 251, (0, 251))), COUNTS
    )
    assert gpu_stream.to_host(algorithms.histogram(gpu_stream, x, 1, (0, 251))) == [N]


def test_transform(gpu_stream, x):
    algorithms.transform(gpu_stream, "x + 1", out=x, x=x)
    np.testing.assert_array_equal(gpu_stream.to_host(x[-1000:]), TAIL % PERIOD + 1)
