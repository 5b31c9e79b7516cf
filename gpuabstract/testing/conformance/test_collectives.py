"""Matches, reductions, counting barriers, scoped atomics and the clock, which need no #include."""

import numpy as np
import pytest

import gpuabstract as gpu
from gpuabstract.testing.conformance.rows import assert_rows, bits, by_group, words
from gpuabstract.testing.conformance.support import assert_holds, result_of


@pytest.fixture
def check(gpu_stream, kernels):
    return lambda name, *rest: assert_rows(gpu_stream, kernels("collectives").kernel(name), *rest)


def lanes_alike(labels):
    """For each thread, the mask of the lanes of its warp that have its label."""
    return by_group(np.arange(len(labels)) // 32, lambda v: [bits(x == y for y in v) for x in v], labels)


@pytest.mark.parametrize("parts_in_a_warp", [1, 3])
def test_matches_and_reductions(check, parts_in_a_warp):
    values = words(64)
    signed, parts = values.astype(np.int32), np.arange(64) // 32 * 3 + (values >> 16) % parts_in_a_warp
    mask = lanes_alike(parts)
    expected = {
        "match_any": mask & lanes_alike(values % 3),
        "match_any of 64 bits": mask & lanes_alike(values & 3),
        "match_any of the two zeros": mask & lanes_alike(values & 4),
        "match_all that holds": [mask, np.ones_like(mask)],
        "match_all that fails": [[0], [0]],
        "add": [by_group(parts, sum, values).astype(dtype) for dtype in (np.uint32, np.int32)],
        "min": [by_group(parts, min, values), by_group(parts, min, signed)],
        "max": [by_group(parts, max, values), by_group(parts, max, signed)],
        "and": by_group(parts, np.bitwise_and.reduce, values | 0xFF00),
        "or": by_group(parts, np.bitwise_or.reduce, values & 0xFF00),
        "xor": by_group(parts, np.bitwise_xor.reduce, values),
    }
    check("over_lanes", 64, np.append(values, mask), expected)


def test_the_active_lanes(check):
    values = words(40)
    expected = {"all": lanes_alike(values * 0), "by branch": lanes_alike(values % 2) * (values % 2 * 2 - 1)}
    check("active", 40, values, expected)


def test_barriers_that_count(check):
    values = words(75)
    expected = {
        "count": np.count_nonzero(values & 6),
        "memory": values[::-1],
        "and": [[1], [0]],
        "or": [[0], [1]],
    }
    check("counting_barriers", (25, 3), values, expected)


@pytest.mark.parametrize("scope", ["block", "system"])
def test_scoped_atomics(check, scope):
    values = words(64)
    expected = {
        "Sub": -values.sum() % 2**32,
        "Max": values.max(),
        "And": 0xFF0,
        "Or": 0xFF0,
        "Xor": np.bitwise_xor.reduce(values),
        "Inc": 64 % 10,
        "Dec": -64 % 10,
        "CAS": 7,
        "Exch": 5,
        "Min": int(values.astype(np.int32).min()) * 4096,
        "Add": (values % 64).sum(),
    }
    check(f"atomics_{scope}", 64, values, expected)


def test_compare_and_swap_of_16_bits_leaves_its_neighbours(gpu_stream, kernels):
    cells = gpu_stream.to_device(np.uint16([0, 1, 2, 3]))
    kernels("collectives").kernel("swap_shorts").launch(gpu_stream, 4, 60, cells)
    assert_holds(gpu_stream, cells, [*((start + 80 * 1001) % 2**16 for start in range(3)), 3])


def test_the_clock_goes_forward(gpu_stream, kernels):
    assert result_of(gpu_stream, kernels("collectives").kernel("elapsed"), dtype=np.int64) > 0


@pytest.mark.gpu_needs("compile")
@pytest.mark.parametrize("call", ["__syncthreads(1)", "atomicCAS_block(cell, *cell, *cell)"])
def test_a_call_that_cuda_lacks_is_refused(gpu_device, call):
    with pytest.raises(gpu.CompileError, match=r"\berror\b"):
        gpu_device.compile(f"__global__ void kernel(unsigned short* cell) {{ {call}; }}")
