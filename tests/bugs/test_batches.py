"""Blocks that are checked together and then run with no checks. Their bugs are found all the same."""

import platform
import re
import time
from pathlib import Path

import numpy as np
import pytest

import gpuabstract as gpu

SOURCE = Path(__file__).with_name("batches.cu")
BLOCKS, THREADS = 2000, 96
SIZE = BLOCKS * THREADS
MIDDLE = 1234 * THREADS + 56


@pytest.fixture(scope="module")
def module(device):
    return device.compile(SOURCE)


@pytest.fixture
def launch(module, stream):
    """It gives a function that tells whether a thread ran in a batch."""

    def launch(name, *arguments, grid=BLOCKS, block=THREADS):
        is_checked = stream.to_device(np.ones(np.prod(grid) * np.prod(block), np.uint8))
        stream.synchronize()
        module.kernel(name).launch(stream, grid, block, is_checked, *arguments)
        return lambda: stream.to_host(is_checked) == 0

    return launch


def assert_batched(in_batch, share=0.8):
    assert in_batch().mean() > share if platform.machine() == "x86_64" else not in_batch().any()


def report_of(device):
    with pytest.raises(gpu.DeviceFaultError) as caught:
        device.synchronize()
    return str(caught.value)


def assert_names(report, thread, action, comment=None):
    """With the line that ends in this comment."""
    who = re.escape(f"block ({thread // THREADS}, 0, 0), thread ({thread % THREADS}, 0, 0) {action}")
    assert re.search(who + f".*\n +batches.cu:.*// {comment}$" * bool(comment), report, re.MULTILINE), report


def numbers(dtype, size=SIZE):
    random = np.random.default_rng(0)
    return (random.random(size) if np.dtype(dtype).kind == "f" else random.integers(-999, 999, size)).astype(
        dtype
    )


def horner(x):
    total = np.zeros_like(x)
    for power in range(len(x) % 8, -1, -1):
        total = total * x + x[power]
    return total


@pytest.mark.parametrize(
    ("name", "dtype", "expected"),
    [
        ("invert", np.uint8, lambda x: 255 - x),
        ("scale", np.float32, lambda x: np.minimum(255, x * 300).astype(np.uint8)[::-1]),
        ("wave", np.float32, lambda x: np.sin(x) + np.cos(x) * np.exp(x)),
        ("horner", np.float32, horner),
        ("divide", np.uint32, lambda x: x // THREADS + np.roll(x, -1) % BLOCKS + np.repeat(x, 7)[: len(x)]),
        ("filter", np.int16, lambda x: np.pad(x[:-2] - 2 * x[1:-1] + 3 * x[2:], 1)),
    ],
)
def test_a_sound_kernel_runs_in_batches(launch, stream, name, dtype, expected):
    x = numbers(dtype, SIZE - 3)
    y = stream.zeros(len(x), expected(x).dtype)
    assert_batched(launch(name, len(x), stream.to_device(x), y))
    np.testing.assert_allclose(stream.to_host(y), expected(x), rtol=1e-5 * (x.dtype.kind == "f"))


def test_a_batch_rounds_as_a_single_block_does(launch, stream):
    x, y = np.tile(numbers(np.float32, THREADS), BLOCKS)[:-1], stream.empty(SIZE - 1, np.float32)
    assert_batched(launch("horner", len(x), stream.to_device(x), y))
    np.testing.assert_array_equal(stream.to_host(y), np.resize(stream.to_host(y)[:THREADS], len(x)))


def test_a_batch_uses_the_variables_that_the_host_does(launch, module, stream):
    x, y, weights = numbers(np.int16), stream.empty(SIZE, np.int16), module.variable("weights", np.int16)
    before = stream.to_host(weights)
    stream.copy(weights, np.array([0, 5, 0], np.int16))
    assert_batched(launch("filter", SIZE, stream.to_device(x), y))
    stream.copy(weights, before)
    np.testing.assert_array_equal(stream.to_host(y)[1:-1], 5 * x[1:-1])


def test_a_plane_across_chunks_runs_in_batches_and_only_its_items_get_values(launch, stream):
    x = numbers(np.uint8, (600, 3000))
    y, copy = stream.empty((600, 3100), np.uint8), stream.empty((600, 3001), np.uint8)
    shape = {"grid": (94, 86), "block": (32, 7)}
    assert_batched(launch("in_plane", stream.to_device(x), y[:, :3000], **shape))
    np.testing.assert_array_equal(stream.to_host(y)[:, :3000], x + 1)
    launch("in_plane", y[:, :3000], copy[:, :3000], **shape)
    stream.synchronize()
    launch("in_plane", y[:, :3001], copy, **shape)
    assert "thread (24, 0, 0)" in report_of(stream.device)


@pytest.mark.parametrize("length", [MIDDLE, MIDDLE // THREADS * THREADS, SIZE - 1])
def test_a_guard_that_is_off_by_one(launch, stream, length):
    whole = stream.zeros(SIZE, np.uint8)
    assert_batched(launch("off_by_one", length - 1, whole[:length]))
    launch("off_by_one", length, whole[:length])
    assert_names(report_of(stream.device), length, f"writes y[{length}], and y has {length} items", "guard")
    assert not stream.to_host(whole)[length:].any()


def test_a_pointer_that_goes_on_into_the_next_argument(launch, stream):
    whole, length = stream.zeros(SIZE, np.uint8), MIDDLE // THREADS * THREADS
    assert_batched(launch("through_pointer", length, whole[:length], whole[length:]))
    launch("through_pointer", length + THREADS, whole[:length], whole[length:])
    assert_names(report_of(stream.device), length, f"writes y[{length}]", "pointer")
    assert not stream.to_host(whole)[length:].any()


def test_one_thread_in_the_middle_that_goes_astray(launch, stream):
    whole = stream.zeros(SIZE + 1, np.uint8)
    assert_batched(launch("one_astray", MIDDLE, MIDDLE, whole[:SIZE]))
    launch("one_astray", MIDDLE, SIZE, whole[:SIZE])
    assert_names(report_of(stream.device), MIDDLE, f"writes y[{SIZE}]", "astray")
    assert stream.to_host(whole)[SIZE] == 0


@pytest.mark.parametrize("victim", [MIDDLE - 5 * THREADS - 1, MIDDLE + 1, SIZE - 3 * THREADS])
def test_one_thread_that_writes_the_item_of_another(launch, stream, victim):
    launch("one_astray", MIDDLE, victim, stream.empty(SIZE, np.uint8))
    report = report_of(stream.device)
    for thread in (MIDDLE, victim):
        assert_names(report, thread, f"writes y[{victim}]", "astray")


def test_an_index_and_a_shift_that_come_from_data(launch, stream):
    indices, x = np.arange(SIZE, dtype=np.int32), stream.zeros(SIZE, np.uint8)
    indices[MIDDLE] = -1
    launch("look_up", stream.to_device(indices), x, stream.empty(SIZE, np.uint8))
    assert_names(report_of(stream.device), MIDDLE, "reads x[-1]", "look-up")
    stream.fill(x[MIDDLE : MIDDLE + 1], 32)
    launch("shift_by", x, stream.empty(SIZE, np.int32))
    assert_names(report_of(stream.device), MIDDLE, "shifts", "shift")


@pytest.mark.parametrize("distance", [1, THREADS - 1, THREADS, 3 * THREADS + 5])
def test_a_race_between_threads_that_are_evenly_spaced(launch, stream, distance):
    y, first = stream.zeros(2 * SIZE, np.int16), BLOCKS - 10
    assert_batched(launch("read_ahead", first, SIZE, y))
    launch("read_ahead", first, distance, y)
    report = report_of(stream.device)
    index = int(report.partition("race on y[")[2].partition("]")[0])
    assert_names(report, index - distance, f"reads y[{index}]", "ahead")
    assert_names(report, index, f"writes y[{index}]", "behind")


def test_one_item_that_nothing_wrote(launch, stream):
    x, y = stream.empty(SIZE, np.uint8), stream.empty(SIZE, np.uint8)
    for part in (x[:MIDDLE], x[MIDDLE + 1 :]):
        assert_batched(launch("off_by_one", len(part) - 1, part))
    launch("invert", SIZE, x, y)
    assert_names(report_of(stream.device), MIDDLE, f"reads x[{MIDDLE}], which nothing has written")


def test_a_pointer_that_leaves_a_local_array_in_the_last_block(launch, stream):
    x, y = stream.zeros(SIZE, np.uint8), stream.empty(SIZE, np.uint8)
    assert_batched(launch("in_window", BLOCKS, x, y))
    launch("in_window", BLOCKS - 1, x, y)
    assert_names(report_of(stream.device), SIZE - THREADS, "writes window[4]", "window")


def shuffled():
    return np.random.default_rng(0).permutation(SIZE).astype(np.int32)


def test_a_scatter_is_sound_until_two_places_are_the_same(launch, stream):
    places, y = 2 * shuffled(), stream.zeros(2 * SIZE, np.int32)
    assert_batched(launch("scatter", stream.to_device(places), y))
    np.testing.assert_array_equal(stream.to_host(y)[places], np.arange(SIZE) + 1)
    for other in (MIDDLE + 1, MIDDLE + 2 * THREADS, 5):
        twice = places.copy()
        twice[other] = twice[MIDDLE]
        launch("scatter", stream.to_device(twice), y)
        report = report_of(stream.device)
        assert f"race on y[{places[MIDDLE]}]" in report
        for thread in (MIDDLE, other):
            assert_names(report, thread, "", "scatter")


@pytest.mark.parametrize("victim", [MIDDLE - 1, MIDDLE + THREADS, SIZE - 1])
def test_a_gather_from_the_array_that_is_written(launch, stream, victim):
    places, y = shuffled() + SIZE, stream.zeros(2 * SIZE, np.int32)
    assert_batched(launch("follow", stream.to_device(places), y))
    places[MIDDLE] = victim
    launch("follow", stream.to_device(places), y)
    report = report_of(stream.device)
    assert_names(report, MIDDLE, f"reads y[{victim}]", "follow")
    assert_names(report, victim, f"writes y[{victim}]", "follow")


def test_neighbours_race_only_if_both_are_chosen(launch, stream):
    is_chosen, y = np.arange(SIZE) % 2 == 0, numbers(np.int32, SIZE + 1)
    on_device = stream.to_device(y)
    assert_batched(launch("add_pairs", stream.to_device(is_chosen.view("u1")), on_device))
    np.testing.assert_array_equal(stream.to_host(on_device)[:-1], y[:-1] + is_chosen * y[1:])
    is_chosen[MIDDLE + 1 : MIDDLE + 3] = True, False
    launch("add_pairs", stream.to_device(is_chosen.view("u1")), on_device)
    assert_names(report_of(stream.device), MIDDLE, f"reads y[{MIDDLE + 1}]", "pairs")


def test_a_gather_minds_only_the_unwritten_items_that_it_reads(launch, stream):
    indices, x, y = 2 * shuffled(), stream.empty(2 * SIZE, np.uint8), stream.empty(SIZE, np.uint8)
    launch("fill_rows", stream.to_device(np.int32([1])), 2, 1, x)
    assert_batched(launch("look_up", stream.to_device(indices), x, y))
    indices[MIDDLE] = 7
    launch("look_up", stream.to_device(indices), x, y)
    assert_names(report_of(stream.device), MIDDLE, "reads x[7], which nothing has written")


def test_loops_whose_lengths_are_data(launch, stream):
    lengths = np.random.default_rng(0).integers(1, 6, SIZE)
    lengths[-THREADS - 1] = 3000
    starts = np.pad(lengths.cumsum(), (1, 0)).astype(np.int32)
    x, y = numbers(np.int32, starts[-1]), stream.empty(SIZE, np.int32)
    assert_batched(launch("sum_ragged", stream.to_device(starts), stream.to_device(x), y))
    np.testing.assert_array_equal(stream.to_host(y), np.add.reduceat(x, starts[:-1]))
    for thread in (MIDDLE, SIZE - THREADS - 1):
        short = stream.to_device(x)[: starts[thread + 1] - 1]
        launch("sum_ragged", stream.to_device(np.minimum(starts, starts[thread + 1])), short, y)
        assert_names(report_of(stream.device), thread, f"reads x[{len(short)}]", "ragged")


@pytest.mark.parametrize(
    "name", ["copy_ragged", "copy_ragged_down", "copy_ragged_by_pointers", "copy_strings"]
)
def test_long_rows_of_uneven_lengths(launch, probe, stream, name):
    blocks, odd = 20, 1234
    lengths = np.random.default_rng(0).integers(0, 2000, blocks * THREADS, np.int32)
    lengths[::7] %= 5
    ends = (lengths + 1).cumsum(dtype=np.int32) - 1  # with a spare item after each row
    starts, x = ends - lengths, stream.to_device(np.ones(ends[-1] + 1, np.uint8))

    def copy(ends, x, y):
        return launch(name, stream.to_device(starts), stream.to_device(ends), x, y, grid=blocks)

    y = stream.zeros(len(x), np.uint8)
    in_batch = copy(ends, x, y)
    probe(y, ends)
    stream.device.synchronize()
    assert_batched(in_batch)
    np.testing.assert_array_equal(np.flatnonzero(stream.to_host(y) == 0), ends)
    for index in (*starts[odd] + np.arange(4), *ends[odd] - np.arange(1, 5)):
        copy(ends, x, y)
        probe(y, [index])
        assert_names(report_of(stream.device), odd, f"writes y[{index}]")
    copy(ends, x[: ends[-1] - 1], y)
    assert_names(report_of(stream.device), len(ends) - 1, f"reads x[{ends[-1] - 1}]")


def test_an_unwritten_item_in_the_middle_of_a_long_row(launch, stream):
    starts = np.pad(np.random.default_rng(0).integers(100, 200, THREADS).cumsum(), (1, 0)).astype(np.int32)
    x, middle = stream.empty(starts[-1], np.int32), starts[56] + 50
    stream.fill(x[:middle], 0), stream.fill(x[middle + 1 :], 0)
    launch("sum_ragged", stream.to_device(starts), x, stream.empty(THREADS, np.int32), grid=1)
    assert_names(report_of(stream.device), 56, f"reads x[{middle}], which nothing has written", "ragged")


def test_reads_of_a_row_and_a_column_of_the_matrix_that_is_written(launch, stream):
    y = numbers(np.int32, (BLOCKS + 1, THREADS + 1))
    on_device = stream.to_device(y)
    assert_batched(launch("eliminate", 0, on_device))
    np.testing.assert_array_equal(stream.to_host(on_device)[1:, 1:], y[1:, 1:] - y[1:, :1] * y[:1, 1:])
    launch("eliminate", 5, on_device)
    report = report_of(stream.device)
    assert "race on y[" in report and "// pivot" in report and "// eliminate" in report


def test_a_loop_whose_index_wraps_after_many_turns(launch, stream):
    starts, x, y = np.zeros(SIZE, np.int32), stream.zeros(1000, np.int32), stream.empty(SIZE, np.int32)
    starts[MIDDLE] = 28
    assert_batched(launch("sum_round", stream.to_device(starts), 100, x, y))
    launch("sum_round", stream.to_device(starts), 101, x, y)
    assert_names(report_of(stream.device), MIDDLE, "reads x[-1]", "round")


@pytest.mark.parametrize(("pitch", "step"), [(3001, 1), (1, 8 * THREADS), (6002, 2)])
def test_long_loops_that_are_one_turn_too_long(launch, stream, pitch, step):
    y = stream.empty(8 * THREADS * 6002 + 9, np.uint8)
    assert_batched(launch("fill_rows", stream.to_device(np.int32([3001])), pitch, step, y, grid=8))
    end = (8 * THREADS - 1) * pitch + 3000 * step
    launch("fill_rows", stream.to_device(np.int32([3001])), pitch, step, y[:end], grid=8)
    assert_names(report_of(stream.device), 8 * THREADS - 1, f"writes y[{end}]", "rows")
    launch("fill_rows", stream.to_device(np.int32([3002])), pitch, min(step, THREADS - 1), y, grid=1)
    assert "race on y[" in report_of(stream.device)


@pytest.mark.parametrize(("pitch", "step"), [(700, 1), (701, 1), (1400, 2), (1403, 2)])
def test_nested_loops_of_one_thread_give_values_to_just_their_items(launch, probe, stream, pitch, step):
    planes, rows, columns = 9, 50, 700
    is_written = np.zeros((planes, rows + 1, pitch), bool)
    is_written[:, :rows, : columns * step : step] = True
    written, left = np.flatnonzero(is_written), np.flatnonzero(~is_written)
    y = stream.zeros(is_written.size, np.int16)
    arguments, shape = (planes, rows, columns, pitch, step), {"grid": 1, "block": 1}
    in_batch = launch("fill_boxes", *arguments, y, **shape)
    probe(y, left[:: len(left) // 2000])
    stream.device.synchronize()
    assert_batched(in_batch)
    for index in (written[0], written[len(written) // 2], written[-1]):
        launch("fill_boxes", *arguments, y, **shape)
        probe(y, [index])
        assert_names(report_of(stream.device), 0, f"writes y[{index}]", "boxes")
    launch("fill_boxes", *arguments, y[: written[-1]], **shape)
    assert_names(report_of(stream.device), 0, f"writes y[{written[-1]}]", "boxes")


def test_a_loop_that_changes_its_step_after_many_turns(launch, stream):
    x, y = stream.zeros(THREADS + 999, np.uint8), stream.empty(THREADS, np.int32)
    assert_batched(launch("wander", 1000, 0, x, y, grid=1))
    launch("wander", 1000, 1, x, y, grid=1)
    assert_names(report_of(stream.device), 0, f"reads x[{len(x)}]", "wander")


def test_a_loop_that_overwrites_its_own_bound(launch, stream):
    y = stream.to_device(np.full(1000, 900, np.int32))
    assert_batched(launch("overwrite_bound", 950, 2000, y, grid=1, block=1))
    stream.fill(y, 900)
    launch("overwrite_bound", 850, 2000, y, grid=1, block=1)
    assert_names(report_of(stream.device), 0, "writes y[1000]", "bound")


def test_a_loop_that_reads_what_only_a_later_turn_writes(launch, stream):
    sums = stream.empty(THREADS, np.int32)
    assert_batched(launch("write_then_read", 500, 0, stream.empty(500 * THREADS, np.int32), sums, grid=1))
    launch("write_then_read", 500, -1, stream.empty(500 * THREADS, np.int32), sums, grid=1)
    assert_names(report_of(stream.device), 0, "reads y[10], which nothing has written", "lag")


def test_an_index_that_a_loop_has_added_up(launch, stream):
    x, y = stream.to_device(np.ones(40, np.int32)), stream.empty(SIZE + 39, np.int32)
    assert_batched(launch("count_then_index", 39, x, y))
    launch("count_then_index", 40, x, y)
    assert_names(report_of(stream.device), SIZE - 1, f"writes y[{SIZE + 39}]", "counted")


def test_a_thread_may_read_what_only_it_has_written(launch, stream):
    y = stream.empty(SIZE, np.int32)
    assert_batched(launch("start_and_add", 5, stream.to_device(np.arange(5, dtype=np.int32)), y))
    assert (stream.to_host(y) == 10).all()


def test_an_assertion_and_a_write_that_few_threads_come_to(launch, stream):
    x, found = stream.zeros(SIZE, np.int32), stream.zeros(1, np.int32)
    stream.fill(x[MIDDLE : MIDDLE + 1], 1)
    assert_batched(launch("insist", x, found))
    assert stream.to_host(found) == MIDDLE
    stream.fill(x[MIDDLE + 1 : MIDDLE + 2], 1)
    launch("insist", x, found)
    assert_names(report_of(stream.device), MIDDLE + 1, "writes found[0]", "found")
    stream.fill(x[MIDDLE : MIDDLE + 1], -1)
    launch("insist", x, found)
    assert "x[i] >= 0" in report_of(stream.device)


def test_no_batch_has_an_address_that_the_optimiser_may_work_out_otherwise(launch, stream):
    x, y = np.ones(SIZE + 1, np.int32), stream.empty(SIZE, np.int32)
    x[255], x[-THREADS - 9], x[-1] = 7, 1 << 30, 0
    in_batch = launch("by_quotient", stream.to_device(x), 6, y)
    assert_batched(in_batch)
    assert not in_batch()[-THREADS - 8]
    assert stream.to_host(y)[-1] == 7


def hashes(mask):
    products = np.arange(SIZE, dtype=np.uint32) * np.uint32(2654435761)
    bits = np.unpackbits((products << 13 | products >> 19).view("u1"))
    return np.packbits(bits[::-1]).view("u4")[::-1] & mask


def test_an_index_from_arithmetic_that_wraps(launch, probe, stream):
    indices, x, y = hashes((1 << 20) - 1), numbers(np.int32, 1 << 20), stream.empty(SIZE, np.int32)
    on_device = stream.to_device(x)
    launch("by_hash", len(x) - 1, on_device, y)
    np.testing.assert_array_equal(stream.to_host(y), x[indices])
    launch("by_hash", len(x) - 1, on_device[: indices.max()], y)
    assert_names(report_of(stream.device), indices.argmax(), f"reads x[{indices.max()}]", "hash")
    launch("by_hash", len(x) - 1, on_device, y)
    probe(y, [MIDDLE])
    assert_names(report_of(stream.device), MIDDLE, f"writes y[{MIDDLE}]", "hash")


def test_an_index_that_a_function_of_the_library_gives(launch, stream):
    launch("by_power", stream.zeros(SIZE, np.float32), stream.empty(SIZE, np.int32))
    assert_names(report_of(stream.device), SIZE - 1, f"writes y[{SIZE}]", "power")


def test_one_other_value_among_many_that_are_the_same(launch, stream):
    x, found = stream.to_device(np.ones(SIZE, np.int32)), stream.zeros(1, np.int32)
    launch("raise_flag", x, found)
    assert stream.to_host(found) == 1
    stream.fill(x[56:57], 2)
    launch("raise_flag", x, found, grid=1)
    assert_names(report_of(stream.device), 56, "writes found[0]", "flag")


def test_no_batch_rests_on_reals_that_the_optimiser_may_round_otherwise(device, stream):
    source = """__global__ void k(unsigned char* is_checked, const float* x) {
        is_checked[int(x[threadIdx.x] * 3)] = GPUABSTRACT_HOST_CHECKED;
    }"""
    is_checked = stream.zeros(300, np.uint8)
    x = stream.to_device(np.arange(100, dtype=np.float32))
    device.compile(source, options=["-ffast-math"]).kernel("k").launch(stream, 1, 100, is_checked, x)
    assert stream.to_host(is_checked).sum() == 100


@pytest.fixture
def probe(module, device, stream):
    """Reads the first bytes of items on another stream, which only happens to come later."""
    with device.stream() as other:

        def probe(y, indices):
            flag = stream.empty(1, np.uint8, memory="pinned")
            has_ended = np.asarray(flag)
            has_ended[0] = 0
            stream.fill(flag, 1)
            while not has_ended[0]:
                time.sleep(0.001)
            offsets = other.to_device(np.asarray(indices, np.int32) * y.dtype.itemsize)
            found = other.empty(len(indices), np.uint8)
            module.kernel("probe").launch(other, len(indices), 1, offsets, y.view("u1"), found)

        yield probe


CHOICES = {
    "above": (np.uint8(200), lambda x, limit: x > limit),
    "between": (np.int16(300), lambda x, limit: (x > -limit) & (x <= limit)),
    "every_third": (np.int32(-7), lambda x, limit: (np.arange(len(x)) % 3 == 1) | (x >> 4 == limit)),
    "by_bit": (np.int32(0), lambda x, limit: x >> np.arange(len(x)) % 8 & 1 == 1),
    "near_half": (np.float32(0.25), lambda x, limit: ~(abs(x * 2 - 1) >= limit)),
    "rounded": (np.float64(0.8), lambda x, limit: (x * 100 % 2 >= 1) & (np.sqrt(x) < limit)),
}


@pytest.mark.parametrize("name", CHOICES)
def test_another_stream_races_only_with_the_threads_that_chose_to_write(launch, probe, stream, name):
    limit, chooses = CHOICES[name]
    x = numbers(limit.dtype)
    x[::7] = np.nan if limit.dtype.kind == "f" else limit
    is_chosen, on_device = chooses(x, limit), stream.to_device(x)
    y = stream.zeros(SIZE, limit.dtype)
    in_batch = launch(name, limit, on_device, y)
    probe(y, np.flatnonzero(~is_chosen))
    stream.device.synchronize()
    assert_batched(in_batch)
    np.testing.assert_array_equal(stream.to_host(y), is_chosen)
    for thread in np.random.default_rng(0).choice(np.flatnonzero(is_chosen), 3):
        launch(name, limit, on_device, y)
        probe(y, [thread])
        assert_names(report_of(stream.device), thread, f"writes y[{thread}]")


def test_another_stream_races_only_with_the_places_of_a_scatter(launch, probe, stream):
    places, y = 2 * shuffled(), stream.zeros(2 * SIZE, np.int32)
    on_device = stream.to_device(places)
    in_batch = launch("scatter", on_device, y)
    probe(y, places[::50] + 1)
    assert_batched(in_batch)
    stream.device.synchronize()
    launch("scatter", on_device, y)
    probe(y, [places[MIDDLE]])
    assert_names(report_of(stream.device), MIDDLE, f"writes y[{places[MIDDLE]}]", "scatter")


def test_the_one_reader_of_a_tables_item_is_remembered_among_many(launch, module, stream):
    indices, table = np.arange(SIZE, dtype=np.int32) % 255, stream.zeros(256, np.uint8)
    indices[MIDDLE] = 255
    launch("look_up", stream.to_device(indices), table, stream.empty(SIZE, np.uint8))
    with stream.device.stream() as other:
        other.fill(table[255:], 1)
        assert_names(report_of(stream.device), MIDDLE, "reads x[255]", "look-up")


@pytest.mark.parametrize(("value", "comment"), [(150, "mirror"), (250, "clear"), (-250, "clear")])
def test_a_race_names_the_line_that_the_data_chose(launch, probe, stream, value, comment):
    values = numbers(np.int16)
    values[MIDDLE] = value
    y = stream.to_device(values)
    in_batch = launch("clip", 100, y)
    probe(y, [MIDDLE])
    assert_names(report_of(stream.device), MIDDLE, f"writes y[{MIDDLE}]", comment)
    assert_batched(in_batch)
