"""A kernel that is right on NVIDIA's GPUs gives the same result everywhere."""

import numpy as np
import pytest

from gpuabstract.testing.conformance.support import assert_holds

VALUES = np.arange(384, dtype=np.int32) * 37 % 101


@pytest.fixture
def meaning(kernels):
    return kernels("meaning")


def test_a_warp_has_32_lanes(gpu_stream, meaning):
    warps = VALUES[:128].reshape(4, 32)
    sums, odd_before = gpu_stream.empty((4, 32), np.int32), gpu_stream.empty((4, 32), np.int32)
    meaning.kernel("sums_of_32").launch(gpu_stream, 1, 128, gpu_stream.to_device(warps), sums, odd_before)
    assert_holds(gpu_stream, sums, np.broadcast_to(warps.sum(1, keepdims=True), (4, 32)))
    assert_holds(gpu_stream, odd_before, (warps & 1).cumsum(1) - (warps & 1))


def test_lanes_meet_in_a_shuffle_from_two_branches(gpu_stream, meaning):
    out = gpu_stream.empty((16, 2), np.int32)
    meaning.kernel("swap_from_two_branches").launch(gpu_stream, 1, 32, gpu_stream.to_device(VALUES), out)
    assert_holds(gpu_stream, out, np.stack([1000 + VALUES[1:32:2], 6 * VALUES[0:32:2]], axis=1))


@pytest.mark.parametrize("n", [1, 74])
def test_a_thread_that_has_returned_counts_as_arrived(gpu_stream, meaning, n):
    out = gpu_stream.empty(n, np.int32)
    meaning.kernel("reverse_first").launch(gpu_stream, 1, 128, n, gpu_stream.to_device(VALUES), out)
    assert_holds(gpu_stream, out, VALUES[:n][::-1])


def test_a_lane_that_has_returned_is_in_no_mask(gpu_stream, meaning):
    active, ballots = gpu_stream.empty(42, np.uint32), gpu_stream.empty(42, np.uint32)
    meaning.kernel("vote_among_first").launch(gpu_stream, 1, 64, 42, active, ballots)
    assert_holds(gpu_stream, active, np.repeat([0xFFFFFFFF, 0x3FF], [32, 10]))
    assert_holds(gpu_stream, ballots, np.repeat([0x49249249, 0x92], [32, 10]))


def test_no_integer_division_faults(gpu_stream, meaning):
    a, b = np.int32([[7, -7, 7, 5, 0, -(2**31)], [2, 2, -1, 0, 0, -1]])
    out, wide = gpu_stream.empty((6, 3), np.int32), gpu_stream.empty(6, np.int64)
    meaning.kernel("divide").launch(gpu_stream, 1, 6, *map(gpu_stream.to_device, (a, b)), out, wide)
    expected = [[3, 1, 3], [-3, -1, 2**31 - 4], [-7, 0, 0], [77] * 3, [77] * 3, [-(2**31), 0, 0]]
    assert_holds(gpu_stream, out, expected)
    assert_holds(gpu_stream, wide, [7 << 31, -7 << 31, -7 << 32, 77, 77, -(2**63)])


def test_a_conversion_saturates_however_it_is_written(gpu_stream, meaning):
    values = gpu_stream.to_device(np.float32([np.nan, -5, 7.9, 3e9, 5e9, 1e30]))
    out = gpu_stream.empty((6, 12), np.uint32)
    meaning.kernel("convert_every_way").launch(gpu_stream, 1, 6, values, out)
    assert_holds(gpu_stream, out, [[word] * 12 for word in (0, 0, 7, 3 * 10**9, 2**32 - 1, 2**32 - 1)])


def test_recursion_through_a_pointer_chosen_at_run_time(gpu_stream, meaning):
    choice, out = gpu_stream.to_device(np.int32([0, 0, 1] * 4)), gpu_stream.empty(12, np.int32)
    meaning.kernel("call_chosen").launch(gpu_stream, 1, 12, choice, out)
    assert_holds(gpu_stream, out, [0, 1, 4, 2, 3, 10, 8, 13, 16, 34, 55, 22])


def test_the_last_warp_of_a_sum_needs_only_volatile(gpu_stream, meaning):
    out = gpu_stream.empty(3, np.int32)
    meaning.kernel("volatile_sum").launch(gpu_stream, 3, 128, gpu_stream.to_device(VALUES), out)
    assert_holds(gpu_stream, out, VALUES.reshape(3, 128).sum(1))


def test_a_scan_within_a_warp_needs_only_volatile(gpu_stream, meaning):
    out = gpu_stream.empty((2, 32), np.int32)
    meaning.kernel("volatile_scan").launch(gpu_stream, 1, 64, gpu_stream.to_device(VALUES), out)
    assert_holds(gpu_stream, out, VALUES[:64].reshape(2, 32).cumsum(1))


def test_a_thread_that_spins_on_a_volatile_flag_makes_progress(gpu_stream, meaning):
    out = gpu_stream.zeros(1, np.int32)
    meaning.kernel("await_flag").launch(gpu_stream, 1, 64, gpu_stream.to_device(np.int32([84])), out)
    assert_holds(gpu_stream, out, 84)
