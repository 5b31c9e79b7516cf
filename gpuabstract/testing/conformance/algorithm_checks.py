"""Compares each algorithm with numpy, on any array. The suite and the longer sweep choose the arrays."""

import contextlib

import numpy as np

from gpuabstract import algorithms
from gpuabstract.algorithms import counting, folding, plans, selecting, sorting

FLOAT = np.dtype(np.float32)
UFUNCS = {"sum": np.add, "prod": np.multiply, "min": np.minimum, "max": np.maximum}
PATTERNS = ("random", "special", "few", "equal", "sorted", "reversed")


def is_real(dtype):
    return dtype.kind == "f" or dtype.name == "bfloat16"


def wide(array):
    """numpy's own routines do not all take bfloat16."""
    return array.astype(np.float32) if array.dtype.name == "bfloat16" else array


def sample(dtype, n, pattern="random", seed=0):
    dtype, chance = np.dtype(dtype), np.random.default_rng(seed)
    if dtype.kind == "c":
        parts = [sample(np.finfo(dtype).dtype, n, pattern, seed + part) for part in (0, 1)]
        return np.stack(parts, axis=1).view(dtype).reshape(n)
    if dtype.kind == "b":
        values = chance.random(n) < 0.5
    elif is_real(dtype):
        values = chance.normal(size=n).astype(dtype)
    else:
        values = np.frombuffer(chance.bytes(n * dtype.itemsize), dtype).copy()
    if pattern == "special" and dtype.kind in "iu":
        special = np.array([np.iinfo(dtype).min, np.iinfo(dtype).max, 0, 1], dtype)
    elif pattern == "special" and is_real(dtype):
        special = np.array([np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0, 1e-40], dtype)
    else:
        special = values[: {"few": 5, "equal": 1}.get(pattern, 0)]
    if n and len(special):
        share = chance.choice([0.001, 0.3]) if pattern == "special" else 1
        values = np.where(chance.random(n) < share, special[chance.integers(0, len(special), n)], values)
    if pattern in ("sorted", "reversed"):
        values = values[np.argsort(wide(values))][:: 1 if pattern == "sorted" else -1].copy()
    return values


def raw(dtype, n):
    """Random bytes, for items that are only moved."""
    return np.frombuffer(np.random.default_rng(n).bytes(n * np.dtype(dtype).itemsize), dtype)


def placed(stream, array, offset=0):
    """On the device, `offset` items into an allocation."""
    return stream.to_device(np.concatenate([np.zeros((offset, *array.shape[1:]), array.dtype), array]))[
        offset:
    ]


def assert_bits(stream, buffer, expected):
    actual = stream.to_host(buffer)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    if actual.tobytes() != expected.tobytes():
        np.testing.assert_array_equal(wide(actual), wide(expected))
        raise AssertionError("the values are equal, but their bits are not")


def _assert_folded(stream, buffer, x, op, fold):
    """Reals are compared with a fold in extended precision."""
    actual = stream.to_host(buffer)
    with np.errstate(all="ignore"):
        expected = np.asarray(fold(x))
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
        if x.dtype.kind in "biu" or op in ("min", "max"):
            return np.testing.assert_array_equal(wide(actual), wide(np.asarray(fold(wide(x)))))
        if x.dtype.kind == "c":  # one part may be infinite while the other is rounded
            _assert_near(actual.real, x.real, fold)
            _assert_near(actual.imag, x.imag, fold)
        else:
            _assert_near(actual, x, fold)


def _assert_near(actual, x, fold):
    exact = wide(x).astype(np.longdouble)
    expected, scale = fold(exact), np.nan_to_num(fold(np.abs(exact)), nan=np.inf, posinf=np.inf)
    actual, rounded = wide(actual), wide(np.asarray(expected).astype(wide(x).dtype).astype(x.dtype))
    error = 2.0**-7 if x.dtype.itemsize == 2 else 100 * np.finfo(x.dtype).eps
    is_finite = np.isfinite(rounded)
    assert (np.abs(actual - expected) <= error * scale + 1e-37)[is_finite].all()
    np.testing.assert_array_equal(actual[~is_finite], rounded[~is_finite])


def check_reduce(stream, x, op, offset=0):
    result = algorithms.reduce(stream, placed(stream, x, offset), op)
    _assert_folded(stream, result, x, op, UFUNCS[op].reduce)


def check_scan(stream, x, op, offset=0):
    on_device = placed(stream, x, offset)
    inclusive = algorithms.scan(stream, on_device, op)
    _assert_folded(stream, inclusive, x, op, UFUNCS[op].accumulate)
    exclusive = placed(stream, np.zeros(len(x), inclusive.dtype), offset)
    algorithms.scan(stream, on_device, op, exclusive=True, out=exclusive)
    if len(x):
        _assert_folded(stream, exclusive[1:], x[:-1], op, UFUNCS[op].accumulate)
        first = stream.to_host(exclusive[:1])
        np.testing.assert_array_equal(wide(UFUNCS[op](first, x[:1])), wide(stream.to_host(inclusive[:1])))


def check_latest(stream, n, share_of_zeros, offset=0):
    """The latest item that is not zero: an operation that does not commute."""
    x = (sample("u4", n) | 1) * (np.random.default_rng(n).random(n) >= share_of_zeros)
    latest, on_device = x[np.maximum.accumulate(np.arange(n) * (x != 0))], placed(stream, x, offset)
    assert_bits(stream, algorithms.scan(stream, on_device, "b ? b : a"), latest)
    assert_bits(stream, algorithms.reduce(stream, on_device, "b ? b : a"), latest[-1, ...])


def check_selection(stream, algorithm, x, mask, offset=0, **test):
    """`test` is `where=`, or else the mask serves as flags. What lies past the results must not change."""
    before = np.frombuffer(b"\xa5" * (x.nbytes + x[:1].nbytes), x.dtype).reshape(-1, *x.shape[1:])
    room = placed(stream, before, offset)
    test = test or {"flags": placed(stream, mask, offset)}
    _, count = algorithm(stream, placed(stream, x, offset), out=room[: len(x)], **test)
    mask = mask.astype(bool)
    results = [x[mask], x[~mask]] if algorithm is algorithms.partition else [x[mask]]
    assert_bits(stream, count, np.array(mask.sum(), np.int64))
    assert_bits(stream, room, np.concatenate([*results, before[sum(map(len, results)) :]]))


def order_of(keys, descending=False):
    keys = wide(keys)
    if descending:
        return len(keys) - 1 - np.argsort(keys[::-1], kind="stable")[::-1]
    return np.argsort(keys, kind="stable")


def check_sort(stream, keys, descending=False, offset=0, in_place=False):
    on_device = placed(stream, keys, offset)
    result = algorithms.sort(stream, on_device, descending=descending, out=on_device if in_place else None)
    assert_bits(stream, result, keys[order_of(keys, descending)])
    assert in_place or stream.to_host(on_device).tobytes() == keys.tobytes()


def check_argsort(stream, keys, descending=False, offset=0):
    result = algorithms.argsort(stream, placed(stream, keys, offset), descending=descending)
    assert_bits(stream, result, order_of(keys, descending))


def check_sort_by_key(stream, keys, values, descending=False, offset=0, in_place=False):
    pair, order = (placed(stream, keys, offset), placed(stream, values, offset)), order_of(keys, descending)
    results = algorithms.sort_by_key(stream, *pair, descending=descending, out=pair if in_place else None)
    assert_bits(stream, results[0], keys[order])
    assert_bits(stream, results[1], values[order])


def check_histogram(stream, x, bins, range=None, offset=0):
    """The edges and their neighbours are added to `x`, since those are the hard cases."""
    like = x.view(np.uint8) if x.dtype.kind == "b" else wide(x)
    edges = np.histogram_bin_edges(like[:0], bins, range)
    if is_real(x.dtype):
        near = edges[:: len(edges) // 300 + 1].astype(like.dtype)
        like = np.concatenate([like, near, *(np.nextafter(near, end) for end in (-np.inf, np.inf))])
        like = wide(x := like.astype(x.dtype))
    counts = algorithms.histogram(stream, placed(stream, x, offset), bins, range)
    assert_bits(stream, counts, np.histogram(like[~np.isnan(like)], edges)[0])


def around_tiles(stream, many, *plan):
    """Float32 arrays whose lengths lie around a plan's tile, each with an offset. `many` is in tiles."""
    tile = plans.plan_for(plan[0], stream.device, FLOAT, *plan[1:]).tile
    cases = [(0, "random"), (1, "random"), (tile - 1, "special"), (tile, "equal"), (tile + 1, "sorted")]
    for seed, (n, pattern) in enumerate([*cases, (many * tile + 33, "random")]):
        yield sample(FLOAT, n, pattern, seed), seed % 2


def reduce_around_tiles(stream, many=5):
    for x, offset in around_tiles(stream, many, folding.Reduce, "sum", None, None):
        check_reduce(stream, x, "sum", offset)


def scan_around_tiles(stream, many=3):
    for x, offset in around_tiles(stream, many, folding.Scan, "sum", None, None):
        check_scan(stream, x, "sum", offset)


def select_around_tiles(stream, many=3):
    for x, offset in around_tiles(stream, many, selecting.Select, "x > 0", 4, False):
        check_selection(stream, algorithms.select, x, x > 0, offset, where="x > 0")


def partition_around_tiles(stream, many=3):
    for x, offset in around_tiles(stream, many, selecting.Select, "x > 0", 4, True):
        check_selection(stream, algorithms.partition, x, x > 0, offset, where="x > 0")


def argsort_around_tiles(stream, many=2):
    for x, offset in around_tiles(stream, many, sorting.Sort, "indices", 4, False):
        check_argsort(stream, x, descending=bool(offset), offset=offset)


def sort_around_tiles(stream, many=2):
    for x, offset in around_tiles(stream, many, sorting.Sort, "none", 1, False):
        check_sort(stream, x, descending=not offset, offset=offset, in_place=bool(offset))


def histogram_around_tiles(stream, many=9):
    for x, offset in around_tiles(stream, many, counting.Histogram, FLOAT, True, True):
        check_histogram(stream, x, 100, (-1.1, 0.7), offset)
    check_histogram(stream, sample(FLOAT, 40_000, "special"), 100, (-1.1, 0.7))


AROUND_TILES = (
    *(reduce_around_tiles, scan_around_tiles, select_around_tiles, partition_around_tiles),
    *(argsort_around_tiles, sort_around_tiles, histogram_around_tiles),
)


@contextlib.contextmanager
def tuned(device, tuning):
    before = plans.tuning_of(device)
    plans.retune(device, tuning)
    try:
        yield
    finally:
        plans.retune(device, before)
