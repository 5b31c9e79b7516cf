"""gpuabstract.algorithms against numpy. Each new dtype or expression costs a compile, so they are few."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import gpuabstract as gpu
from gpuabstract import algorithms
from gpuabstract.testing.conformance import algorithm_checks as checks
from gpuabstract.testing.conformance.algorithm_checks import assert_bits, sample
from gpuabstract.testing.conformance.support import Foreign, held

pytestmark = pytest.mark.gpu_needs("compile", "warp_vote", "warp_shuffle", "atomics64")

RECORD = np.dtype("f4,i4,u4")


@pytest.mark.parametrize("check", checks.AROUND_TILES)
def test_lengths_around_a_tile(gpu_stream, check):
    check(gpu_stream)


def test_small_reals_are_added_up_as_floats(gpu_stream):
    total = algorithms.reduce(gpu_stream, gpu_stream.to_device(np.ones(5000, np.float16)))
    assert_bits(gpu_stream, total, np.array(5000, np.float16))


def test_an_operation_need_not_commute(gpu_stream):
    checks.check_latest(gpu_stream, 70_001, 0.999)


def test_a_sum_has_the_same_bits_each_time_and_at_any_alignment(gpu_stream):
    x = sample("f4", 70_001)
    for algorithm in (algorithms.reduce, algorithms.scan):
        first, *others = (algorithm(gpu_stream, checks.placed(gpu_stream, x, at)) for at in (0, 0, 1))
        for other in others:
            assert_bits(gpu_stream, other, gpu_stream.to_host(first))


def test_records_and_rows_are_moved_whole(gpu_stream):
    keys = sample("f4", 700, "few")
    for x in (checks.raw(RECORD, 700), checks.raw("i4", 700 * 5).reshape(700, 5)):
        checks.check_selection(gpu_stream, algorithms.partition, x, keys > 0)
        checks.check_sort_by_key(gpu_stream, keys, x, in_place=True)


def test_an_expression_takes_numbers_and_results_on_the_device(gpu_stream):
    x = np.arange(3001, dtype=np.float32)
    y, on_device = gpu_stream.to_device(x * 3), gpu_stream.to_device(x)
    total = algorithms.reduce(gpu_stream, on_device[:4])
    assert algorithms.transform(gpu_stream, "a * x + y - t", out=y, a=2.0, x=on_device, y=y, t=total) is y
    assert_bits(gpu_stream, y, 5 * x - 6)


@pytest.mark.gpu_needs("float64")
@pytest.mark.parametrize(
    ("expression", "x", "y"),
    [
        ("x + y", np.uint32([2, 1 << 31]), np.int32([-3, 1 << 30])),
        ("x > y", np.uint32([0, 5]), -1),
        ("x * y", np.uint32([3, 1 << 20]), 2654435761),
        ("x * y", np.int32([(1 << 24) + 1]), np.float32([1])),
        ("x * y", np.array([True, False]), 2),
        ("x * y", np.float64([3]), 10**20),
        ("y * x - 1", np.complex64([1 + 2j]), 2),
        ("x / y", np.complex64([1 + 2j]), np.float64([4])),
    ],
)
def test_operands_of_two_types_give_what_numpy_gives(gpu_stream, expression, x, y):
    on_device = gpu_stream.to_device(y) if isinstance(y, np.ndarray) else y
    result = algorithms.transform(gpu_stream, expression, x=gpu_stream.to_device(x), y=on_device)
    assert_bits(gpu_stream, result, eval(expression))


def test_an_integer_does_not_wrap_round_on_its_way_into_a_wider_result(gpu_stream):
    x = gpu_stream.to_device(np.uint8([200, 3]))
    assert_bits(gpu_stream, algorithms.reduce(gpu_stream, x, transform="x - 128"), np.array(-53))
    assert_bits(gpu_stream, algorithms.transform(gpu_stream, "x + a", x=x, a=1000), np.int32([1200, 1003]))


@pytest.mark.gpu_needs("graphs")
def test_the_sorts_of_a_graph_share_their_scratch_memory(gpu_device, gpu_stream):
    x = whole_numbers(3).repeat(20)
    keys, outs = gpu_stream.to_device(x), [gpu_stream.empty(x.size - n, np.int64) for n in range(12)]
    used = []
    with gpu_stream.capture() as graph:
        for out in outs:
            algorithms.argsort(gpu_stream, keys[: out.size], out=out)
            used.append(gpu_device.pool.stats().used_bytes)
    assert used[-1] - used[0] < x.nbytes
    graph.launch(gpu_stream)
    for out in outs[::11]:
        assert_bits(gpu_stream, out, checks.order_of(x[: out.size]))


def test_a_mistake_shows_the_expression_and_not_the_kernel(gpu_stream):
    with pytest.raises(gpu.CompileError, match=r"(?s)where='x > limit'.*x \(float32\).*limit") as caught:
        algorithms.select(gpu_stream, gpu_stream.zeros(4, "f4"), where="x > limit")
    assert ".cu" not in str(caught.value)


def run_all(stream, x):
    return (
        algorithms.reduce(stream, x),
        algorithms.scan(stream, x),
        algorithms.select(stream, x, where="x > 0")[1],
        algorithms.argsort(stream, x),
        algorithms.histogram(stream, x, 7, (-2, 2)),
    )


def check_all(stream, results, x):
    x32 = x.astype(np.float32)
    expected = x32.sum(), x32.cumsum(), (x > 0).sum(), checks.order_of(x), np.histogram(x32, 7, (-2, 2))[0]
    for result, wanted in zip(results, expected, strict=True):
        assert_bits(stream, result, np.asarray(wanted))


def whole_numbers(seed):
    """Whose sums are exact, in more than one tile of a GPU."""
    return np.random.default_rng(seed).integers(-3, 4, 17_000).astype(np.float32)


@pytest.mark.parametrize("index", [np.s_[::3], np.s_[::-1], np.s_[5:4:2]], ids=str)
def test_they_take_strided_views(gpu_stream, index):
    x = whole_numbers(0)[:3000]
    check_all(gpu_stream, run_all(gpu_stream, gpu_stream.to_device(x)[index]), x[index])


def test_they_write_only_the_items_of_a_strided_out(gpu_stream):
    x, expected = whole_numbers(0)[:500], np.full((500, 4), 9, np.float32)
    on_device, table = gpu_stream.to_device(x), gpu_stream.to_device(expected)
    algorithms.scan(gpu_stream, on_device, out=table[:, 0])
    algorithms.sort(gpu_stream, on_device, out=table[::-1, 1])
    algorithms.select(gpu_stream, table[:, 1], where="x > 0", out=table[:, 3])
    expected[:, 0], expected[::-1, 1] = x.cumsum(), np.sort(x)
    expected[: (x > 0).sum(), 3] = np.sort(x[x > 0])[::-1]
    assert_bits(gpu_stream, table, expected)


def test_they_take_another_librarys_arrays(gpu_stream):
    x = whole_numbers(0)[:3000]
    on_device, out = gpu_stream.to_device(x), gpu_stream.zeros(3000, "f4")
    check_all(gpu_stream, run_all(gpu_stream, Foreign(on_device)), x)
    algorithms.scan(gpu_stream, Foreign(on_device), out=Foreign(out))
    assert_bits(gpu_stream, out, x.cumsum())


@pytest.mark.gpu_needs("graphs")
def test_a_graph_runs_them_again_on_new_items(gpu_stream):
    x = gpu_stream.to_device(whole_numbers(0))
    with gpu_stream.capture() as graph:
        results = run_all(gpu_stream, x)
    for seed in (1, 2):
        gpu_stream.copy(x, whole_numbers(seed))
        graph.launch(gpu_stream)
        check_all(gpu_stream, results, whole_numbers(seed))


@pytest.mark.gpu_needs("host_calls")
def test_none_waits(gpu_stream):
    x = gpu_stream.to_device(whole_numbers(0))
    run_all(gpu_stream, x)
    with held(gpu_stream):
        results = run_all(gpu_stream, x)
    check_all(gpu_stream, results, whole_numbers(0))


def test_threads_run_them_at_once(gpu_device):
    def work(seed):
        with gpu_device.stream() as stream:
            check_all(stream, run_all(stream, stream.to_device(whole_numbers(seed))), whole_numbers(seed))

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(work, range(3)))
