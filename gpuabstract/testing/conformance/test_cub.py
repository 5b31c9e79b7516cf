"""CUB's warp and block level."""

import functools

import numpy as np
import pytest

from gpuabstract.testing.conformance.rows import ANY, assert_rows, by_group, compose, inexact, scanned, words

INITIAL = 0x00030007
BLOCK, THREADS = (5, 7, 3), 105


@pytest.fixture
def check(gpu_stream, kernels):
    return lambda name, *rest: assert_rows(gpu_stream, kernels("cub").kernel(name), *rest)


def composed(values):
    return scanned(values)[-1]


def for_first(function):
    """Only the first of the threads gets a result."""
    return lambda values: [function(values)] + [ANY] * (len(values) - 1)


def blocked(values, items):
    return np.reshape(values, (-1, items)).T


def striped(values, items):
    return np.reshape(values, (items, -1))


def float_sum(values):
    """The bits of the sum in CUB's order: neighbours within each warp, and then warp after warp."""
    sums = np.pad(inexact(values), (0, -len(values) % 32))
    for _ in range(5):
        sums = sums[::2] + sums[1::2]
    return functools.reduce(np.add, sums).view(np.int32)


@pytest.mark.parametrize(("width", "threads"), [(8, 64), (7, 7)])
def test_warp_reduce_and_scan(check, width, threads):
    values, rank = words(threads), np.arange(threads)
    small, flags, is_first = values >> 8, values % 4 == 0, rank % width == 0
    each = functools.partial(by_group, rank // width)
    from_initial = functools.partial(scanned, initial=INITIAL)
    expected = {
        "Sum": each(for_first(sum), small),
        "Reduce": each(for_first(composed), values),
        "Reduce of the valid": each(for_first(lambda v: composed(v[:-3])), values),
        "HeadSegmentedReduce": by_group(np.cumsum(flags | is_first), for_first(composed), values),
        "TailSegmentedSum": by_group(np.cumsum(np.roll(flags, 1) | is_first), for_first(sum), small),
        "InclusiveSum": each(np.cumsum, small),
        "ExclusiveSum": [each(np.cumsum, small) - small, each(sum, small)],
        "InclusiveScan": [each(scanned, values), each(composed, values)],
        "ExclusiveScan": each(lambda v: [ANY, *scanned(v[:-1])], values),
        "ExclusiveScan from a value": [each(lambda v: from_initial(v)[:-1], values), each(composed, values)],
        "Scan": [each(lambda v: from_initial(v)[1:], values), each(lambda v: from_initial(v)[:-1], values)],
        "Broadcast": each(lambda v: v[2], values),
    }
    check(f"warps_{width}", threads, values, expected)


def test_block_reduce(check):
    items = words(2 * THREADS)
    values = items[:THREADS]
    expected = {
        "Reduce": composed(values),
        "Reduce of the valid": composed(values[:37]),
        "Reduce of arrays": composed(items),
        "Sum of arrays": items.sum() % 2**32,
        "Sum of the valid": values[:64].sum() % 2**32,
        "Max": values.max(),
        "Min": values.min(),
        "ArgMax": np.argmax(values % 9),
        "ArgMin": np.argmin(values % 9),
        "Sum of floats": float_sum(values),
    }
    others = [ANY] * (THREADS - 1)
    check("block_reduce", BLOCK, items, {name: [first, *others] for name, first in expected.items()})


def test_block_scan(check):
    items = words(2 * THREADS)
    values, sums = items[:THREADS], np.cumsum([0, *items])
    carried = compose(INITIAL, composed(values))
    expected = {
        "InclusiveSum": sums[1 : THREADS + 1] % 2**32,
        "ExclusiveSum": sums[:THREADS] % 2**32,
        "its total": sums[THREADS] % 2**32,
        "InclusiveScan": scanned(values),
        "its aggregate": composed(values),
        "ExclusiveScan": scanned(values[:-1], initial=INITIAL),
        "its aggregate, without the initial value": composed(values),
        "InclusiveScan of arrays": blocked(scanned(items), 2),
        "ExclusiveScan of arrays": blocked(scanned(items[:-1], initial=INITIAL), 2),
        "ExclusiveScan with a callback": scanned(values[:-1], initial=INITIAL),
        "InclusiveScan with the same callback": blocked(scanned(items, initial=carried)[1:], 2),
        "ExclusiveSum in place": blocked((sums[:-1] + 5) % 2**32, 2),
        "its callback": [(sums[-1] + 5) % 2**32] + [ANY] * (THREADS - 1),
    }
    check("block_scan", BLOCK, items, expected)


ROUTES = ["DIRECT", "STRIPED", "VECTORIZE", "TRANSPOSE", "WARP_TRANSPOSE", "WARP_TRANSPOSE_TIMESLICED"]


@pytest.mark.parametrize("name", [*(f"block_{route}" for route in ROUTES), "warp_TRANSPOSE"])
def test_load_and_store(check, name):
    count = 8 if name == "block_TRANSPOSE" else 2
    values, is_valid = words(64 * count), np.arange(64 * count) <= 40 * count
    arranged = striped if name == "block_STRIPED" else blocked
    expected = {
        "Load": arranged(np.where(is_valid, values, 9), count),
        "Store": striped(values * is_valid, count),
    }
    check(name, 64, values, expected)


def test_exchanges_and_discontinuities(check):
    values = words(128)
    changes = np.diff(values % 2, prepend=1) != 0
    expected = {
        "LoadDirectWarpStriped": np.hstack([striped(warp, 2) for warp in np.split(values, 2)]),
        "WarpStripedToBlocked": blocked(values, 2),
        "BlockedToStriped": striped(values, 2),
        "ScatterToBlocked": blocked(values[::-1], 2),
        "heads": blocked([True, *changes[1:]], 2),
        "tails": blocked([*changes[1:], True], 2),
        "heads after an item, by place": blocked(changes & (np.arange(128) % 3 != 1), 2),
    }
    check("exchange", 64, values, expected)


def test_radix_sort_is_stable(check):
    values = words(192)
    keys = values.astype(np.int32)
    reals = np.fmod(keys, 8) * np.where(keys & 8, 0.5, -0.5)
    expected = {
        "floats, with both zeros": striped(np.argsort(-reals, kind="stable"), 3),
        "some bits": blocked(keys[np.argsort(keys >> 4 & 31, kind="stable")], 3),
        "all bits": blocked(np.sort(keys), 3),
    }
    check("sort", 64, values, expected)
