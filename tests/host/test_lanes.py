"""Lanes take turns on one core, and must still seem to run together."""

from pathlib import Path

import numpy as np
import pytest


@pytest.fixture(scope="module")
def lanes(device):
    return device.compile(Path(__file__).with_name("kernels") / "lanes.cu")


def test_the_active_mask_follows_branches_and_joins(stream, lanes):
    out = stream.zeros((32, 4), np.uint32)
    lanes.kernel("masks").launch(stream, 1, 32, out)
    branch, _, joined, loop = stream.to_host(out).T.tolist()
    assert branch == [0xFF] * 8 + [0xFFFFFF01] * 24
    assert joined == [0xFFFFFFFF] * 32
    assert loop == np.repeat([0xFFFFFFFF, 0xFF, 0xFFFF, 0xFFFFFF], 8).tolist()


def test_lanes_that_skip_a_volatile_store_see_it(stream, lanes):
    out = stream.zeros(32, np.int32)
    lanes.kernel("broadcast_from_last").launch(stream, 1, 32, out)
    assert stream.to_host(out).tolist() == [sum(range(201))] * 32


def test_lanes_that_leave_a_loop_early_wait_after_it(stream, lanes):
    values = stream.to_device(np.arange(32, dtype=np.int32))
    lanes.kernel("guarded_scan").launch(stream, 1, 32, values)
    assert stream.to_host(values).tolist() == np.arange(32).cumsum()[::-1].tolist()


def test_a_shuffle_from_an_absent_lane_gives_zero(stream, lanes):
    values = stream.to_device(np.arange(1, 21, dtype=np.int32))
    lanes.kernel("sum_partial_warp").launch(stream, 1, 20, values)
    assert stream.to_host(values)[0] == 210


def test_lanes_of_one_warp_share_a_lock(stream, lanes):
    lock, count = stream.zeros(1, np.int32), stream.zeros(1, np.int32)
    lanes.kernel("count_under_lock").launch(stream, 2, 40, lock, count)
    assert stream.to_host(count).tolist() == [80]


@pytest.mark.parametrize("way", range(5))
def test_a_spinning_lane_lets_the_others_run(stream, lanes, way):
    flag = stream.zeros(2, np.int32)
    lanes.kernel("spin").launch(stream, 1, 32, way, flag)
    assert stream.to_host(flag).tolist() == [1, 2]


@pytest.mark.parametrize(
    "load", ["__ldcg(flag)", "cuda::atomic_ref<int>(*flag).load(cuda::memory_order_relaxed)"]
)
def test_a_lane_may_spin_in_a_source_with_no_volatile(device, stream, load):
    source = f"""#include <cuda/atomic>
    __global__ void spin(int* flag) {{
        if (threadIdx.x == 31) atomicExch(flag, 1);
        for (int turn = 0; threadIdx.x == 0 && turn < 1 << 26 && !flag[1]; ++turn) flag[1] = {load};
    }}"""
    flag = stream.zeros(2, np.int32)
    device.compile(source).kernel("spin").launch(stream, 1, 32, flag)
    assert stream.to_host(flag).tolist() == [1, 1]


def test_blocks_wait_for_more_blocks_than_there_are_cores(device, stream, lanes):
    columns = device.properties.compute_units + 7
    arrived, runs = stream.zeros(1, np.uint32), stream.zeros(3 * columns, np.uint32)
    lanes.kernel("meet_by_hand").launch(stream, (columns, 3), 40, arrived, runs)
    assert stream.to_host(runs).tolist() == [40] * 3 * columns
