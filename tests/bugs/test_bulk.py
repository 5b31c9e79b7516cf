"""Accesses that the checker records in bulk must leave it as sure of their order as single ones do."""

from contextlib import nullcontext

import numpy as np
import pytest
from bugs.cases import module

import gpuabstract as gpu


@pytest.fixture
def run(stream):
    def run(name, grid, block, *arguments):
        module(stream.device, "bulk.cu", False).kernel(name).launch(stream, grid, block, *arguments)
        stream.synchronize()

    return run


def reported(words, is_bug=True):
    return pytest.raises(gpu.DeviceFaultError, match=words) if is_bug else nullcontext()


@pytest.mark.parametrize("rounds", [2, 400])
@pytest.mark.parametrize("waits", [0, 1])
def test_the_last_of_many_rounds_of_scattered_reads_races_with_a_write(run, stream, rounds, waits):
    indices = np.random.default_rng(0).integers(0, 64, (rounds, 256), np.int32)
    indices[-1, 10] = 5
    table, sums = stream.zeros(64, "i4"), stream.empty(256, "i4")
    with reported(r"race on table\[5\]", not waits):
        run("read_in_rounds", 1, 256, table, stream.to_device(indices), rounds, waits, sums)


@pytest.mark.parametrize("early_block", [-1, 2])
def test_blocks_that_take_turns_must_read_before_they_pass_theirs_on(run, stream, early_block):
    x, turn, seen = stream.zeros(1, "i4"), stream.zeros(1, "i4"), stream.empty(4 * 64, "i4")
    with reported(r"race on x\[0\]", early_block >= 0):
        run("take_turns", 4, 64, x, turn, early_block, seen)


def test_a_look_ahead_of_an_atomic_is_told_among_forecast_reads(run, stream):
    places, values = np.random.default_rng(0).integers(0, 64, 256, np.int32), np.zeros(256, np.int32)
    places[[100, 200]], values[200] = 200 % 16, 1
    x = stream.zeros(64, "i4")
    run("raise_maximum", 1, 256, x, stream.to_device(places), stream.to_device(values))
    assert np.flatnonzero(stream.to_host(x)).tolist() == [200 % 16]


def test_one_other_value_is_found_while_other_cores_write_the_usual_one(run, stream):
    values = np.ones(64 * 256, np.int32)
    values[35 * 256 + 40] = 2
    on_device = stream.to_device(values)
    for _ in range(100):
        with reported(r"block \(35, 0, 0\), thread \(40, 0, 0\) writes found"):
            run("store_values", 64, 256, stream.zeros(1, "i4"), on_device)


def test_memory_that_an_earlier_kernel_allocated_is_not_read_after_it_is_freed(run, stream):
    pointer, item = stream.zeros(1, "u8"), stream.empty(1, "i4")
    run("allocate", 1, 1, pointer)
    run("read_and_free", 1, 1, pointer, item)
    assert stream.to_host(item) == 7
    with reported("reads address .* may have been closed or freed"):
        run("read_and_free", 1, 1, pointer, item)
