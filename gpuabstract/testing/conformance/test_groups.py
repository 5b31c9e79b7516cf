"""cooperative_groups.h and its three companions."""

import functools
import operator

import numpy as np
import pytest

from gpuabstract.testing.conformance.rows import assert_rows, bits, by_group, compose, inexact, scanned, words
from gpuabstract.testing.conformance.support import assert_holds


@pytest.fixture
def check(gpu_stream, kernels):
    return lambda name, *rest: assert_rows(gpu_stream, kernels("groups").kernel(name), *rest)


def xor(values):
    return functools.reduce(operator.xor, values)


def ranks(values):
    return range(len(values))


def butterfly_sum(values):
    """The bits of the float sum, in NVIDIA's order: within each warp, and then between them."""
    sums = inexact(values).reshape(-1, min(len(values), 32))
    for _ in range(2):
        while sums.shape[1] > 1:
            sums = np.add(*np.split(sums, 2, axis=1))
        sums = sums.T
    return sums.view(np.int32).item()


COMBINED = {
    "thread_rank": ranks,
    "size": len,
    "shfl": lambda v: v[-1],
    "any": lambda v: any(x % 16 == 0 for x in v),
    "all": lambda v: all(x % 16 for x in v),
    "less": lambda v: np.int64(v).astype(np.int32).min(),
    "plus": lambda v: 3 * sum(v),
    "inclusive_scan, which passes the later value first": lambda v: scanned(v, lambda a, b: compose(b, a)),
    "exclusive_scan": lambda v: np.cumsum([0] + [x >> 12 for x in v[:-1]]),
    "invoke_one_broadcast": lambda v: len(v) + 5,
}
WITHIN_WARP = COMBINED | {
    "shfl_up": lambda v: v[:2] + v[:-2],
    "shfl_down of a struct": lambda v: [x + x % 64 for x in v[1:] + v[-1:]],
    "ballot": lambda v: bits(x & 1 for x in v),
    "match_any": lambda v: [bits(x % 3 == y % 3 for y in v) for x in v],
    "match_all": lambda v: 2 ** len(v) - 1,
    "its predicate": lambda v: 1,
}
TILE_REDUCTIONS = {"plus of floats": butterfly_sum, "greater": max, "bit_xor": xor}


def results(functions, labels, values):
    return {name: by_group(labels, function, values) for name, function in functions.items()}


def test_ranks_sizes_and_indices(gpu_stream, kernels):
    grid, block, digits = np.array([2, 3, 2]), np.array([4, 2, 3]), [1, 100, 10000]
    out = gpu_stream.empty((12, 24, 15), np.int64)
    kernels("groups").kernel("places").launch(gpu_stream, (2, 3, 2), (4, 2, 3), out)

    def expected(b, t):
        outer, inner = np.unravel_index(b, grid, "F"), np.unravel_index(t, block, "F")
        shapes = [inner, outer, block, outer, grid, outer * block + inner, grid * block]
        return [t, 24, b, 12, 288, 24 * b + t, 288, False, *np.dot(shapes, digits)]

    assert_holds(gpu_stream, out, [[expected(b, t) for t in range(24)] for b in range(12)])


@pytest.mark.parametrize(("size", "parent"), [(32, 96), (4, 16)])
def test_tiles(check, size, parent):
    values, rank = words(96), np.arange(96)
    expected = results(WITHIN_WARP, rank // size, values)
    expected |= {"meta_group_rank": rank % parent // size, "meta_group_size": parent // size}
    expected |= results(TILE_REDUCTIONS, rank // size, values) | {"shfl_xor": values[rank ^ 3]}
    check(f"tiles_{size}", (8, 4, 3), values, expected)


def test_tiles_of_several_warps(check):
    values, rank = words(256), np.arange(256)
    values[:128] |= 1  # so that the two tiles vote differently
    expected = results(COMBINED, rank // 128, values) | {"meta_group_rank": rank // 128, "meta_group_size": 2}
    expected |= results(TILE_REDUCTIONS, rank // 128, values) | {"half": by_group(rank // 64, xor, values)}
    check("wide_tiles", 256, values, expected)


def test_partitions_by_label(check):
    values, warp = words(64), np.arange(64) // 32
    values[32:] &= 0x3FFF_FFFE  # the second warp stays whole
    labels, sides = values >> 30, 2 * warp + values % 2
    side_rank = by_group(sides, ranks, values)
    expected = results(WITHIN_WARP, 4 * warp + labels, values) | {
        "meta_group_rank": by_group(warp, lambda v: [list(dict.fromkeys(v)).index(x) for x in v], labels),
        "meta_group_size": by_group(warp, lambda v: len(set(v)), labels),
        "binary_partition's meta_group_rank": values % 2,
        "its thread_rank": side_rank,
        "tiled_partition's meta_group_rank": side_rank // 4,
        "its size": by_group(8 * sides + side_rank // 4, len, values),
    }
    check("labeled", 64, values, expected)


def test_each_branch_has_its_own_coalesced_threads(check):
    values = words(64)
    sides = np.arange(64) // 32 * 2 + values % 2
    even = 100 * by_group(sides, len, values) + by_group(sides, ranks, values)
    check("branches", 64, values, {"result": np.where(values % 2, by_group(sides, xor, values), even)})


def test_a_thread_group_can_be_of_any_kind(check):
    values, rank = words(44), np.arange(44)
    check(
        "generic", 44, values, {size: values[np.minimum(rank | size - 1, 43)] for size in (64, 16, 2, 4, 1)}
    )


def test_copies_and_calls_by_one_thread(check):
    values = words(128)
    expected = {
        "memcpy_async of items": [0] * 28 + list(values[99:63:-1]),
        "memcpy_async of bytes": [0] * 3 + list(values.astype(np.uint32).view(np.uint8)[61:0:-1]),
        "invoke_one": 8,
        "reduce_store_async": by_group(np.arange(64) // 32, xor, values[:64]),
    }
    check("copies", 64, values, expected)


def test_reductions_and_scans_into_atomics(check):
    values, warp = words(64), np.arange(64) // 32
    small = values >> 8
    expected = {
        "exclusive_scan_update": 7 + by_group(warp, np.cumsum, small) - small,
        "inclusive_scan_update": 8 + by_group(warp, sum, small) + np.arange(64) % 32,
        "reduce_update_async": 7 + small.sum(),
        "reduce_store_async": by_group(warp, max, small),
    }
    check("updates", 64, values, expected)


def test_a_grid_synchronizes_in_a_cooperative_launch(gpu_device, gpu_stream, kernels):
    rotate = kernels("grid").kernel("rotate")
    blocks = min(rotate.occupancy(64) * gpu_device.properties.compute_units, 5)
    values = np.arange(64 * blocks, dtype=np.int32)
    buffer = gpu_stream.to_device(values)
    rotate.launch_cooperative(gpu_stream, blocks, 64, 7, buffer)
    assert_holds(gpu_stream, buffer, np.roll(values, -7 * 64) + 7)


@pytest.mark.gpu_needs("compile", "cooperative_launch", "fault_errors")
def test_synchronizing_any_other_grid_is_a_fault(run_program):
    assert "faulted" in run_program("uncooperative").stdout
