"""Faulty kernels and their corrected twins: how to run each, and what the checker must say of it."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

import gpuabstract as gpu
from gpuabstract.testing.conformance.support import Foreign

HERE = Path(__file__).parent
N = 100


@functools.cache
def module(device, file, faulty):
    return device.compile(HERE / file, defines={"FAULTY": faulty})


class Run:
    """One run of a case. `x` counts from 0 to 99, and `y` is 100 zeros."""

    def __init__(self, device, case, faulty):
        self.device, self.name, self.faulty = device, case.name, faulty
        self.module = module(device, case.file, faulty)
        self.stream, self.other = device.stream(), device.stream()
        self.x = self.stream.to_device(np.arange(N, dtype=np.int32))
        self.y = self.stream.zeros(N, np.int32)
        device.synchronize()

    def launch(self, grid=2, stream=None, x=None, y=None, name=None, shared=0):
        arguments = self.x if x is None else x, self.y if y is None else y, N
        kernel = self.module.kernel(name or self.name)
        kernel.launch(stream or self.stream, grid, 64, *arguments, shared=shared)

    def wait_unless_faulty(self, waiter, other):
        if not self.faulty:
            waiter.wait(other)


def one_block(run):
    run.launch(1)


def two_blocks(run):
    run.launch()


def on_a_slice(run):
    run.launch(x=run.stream.zeros(3 * N, np.int32)[N : 2 * N])


def on_new_memory(run):
    run.launch(1, x=run.stream.empty(N, np.int32))


def on_a_view(run):
    run.launch(1, x=run.stream.zeros((10, 10), np.int32)[::2])


def with_32_shared_integers(run):
    run.launch(1, shared=128)


def on_a_foreign_array(run):
    if run.device.backend == "host":
        return run.launch(x=Foreign(np.zeros(3 * N, np.int32)[N : 2 * N]))
    import cupy

    return run.launch(x=cupy.zeros(3 * N, np.int32)[N : 2 * N])


def read_without_wait(run):
    run.launch(name="produce")
    run.wait_unless_faulty(run.other, run.stream)
    run.launch(stream=run.other)


def overwrite_without_wait(run):
    run.launch()
    run.wait_unless_faulty(run.other, run.stream)
    run.launch(stream=run.other, name="produce")


def upload_without_wait(run):
    run.stream.copy(run.x, np.ones(N, np.int32))
    run.wait_unless_faulty(run.other, run.stream)
    run.launch(stream=run.other)


def download_without_wait(run):
    run.launch()
    run.wait_unless_faulty(run.other, run.stream)
    run.other.to_host(run.y)


def event_recorded_too_soon(run):
    early = run.stream.record()
    run.launch(name="produce")
    run.other.wait(early if run.faulty else run.stream.record())
    run.launch(stream=run.other)


def wait_for_one_reader_of_two(run):
    third = run.device.stream()
    run.launch()
    run.launch(stream=run.other, y=run.other.empty(N, np.int32))
    third.wait(run.other)
    run.wait_unless_faulty(third, run.stream)
    third.fill(run.x, -1)


class Case(NamedTuple):
    file: str
    name: str  # also its kernel's
    bug: str
    queue: Callable[[Run], None]
    words: str  # of the report

    def run(self, device: gpu.Device, faulty: bool) -> None:
        run = Run(device, self, faulty)
        self.queue(run)
        device.synchronize()


_ACCESSES = [
    ("missing_guard", "no `if (i < n)`", two_blocks, "writes y[100], and y has 100 items"),
    ("read_one_past", "reads `x[n]`", two_blocks, "block (1, 0, 0), thread (35, 0, 0) reads x[100]"),
    ("read_minus_one", "reads `x[-1]`", two_blocks, "reads x[-1], and x has 100 items"),
    ("far_write", "writes 4 MB past a buffer", two_blocks, "thread (5, 0, 0) writes y[1000000]"),
    ("null_pointer", "writes through a null pointer", two_blocks, "null pointer"),
    ("atomic_past_end", "an atomic past a buffer", two_blocks, "updates y[100]"),
    ("memset_past_end", "`memset` of one byte too many", two_blocks, "writes y[100]"),
    ("vector_past_end", "an `int4` past a buffer", two_blocks, "writes y[100]"),
    ("past_slice", "writes past a slice", on_a_slice, "writes x[100], and x has 100 items"),
    ("before_slice", "reads `x[-1]` of a slice", on_a_slice, "reads x[-1]"),
    ("past_foreign_array", "writes past another library's slice", on_a_foreign_array, "writes x[100]"),
    ("before_foreign_array", "reads `x[-1]` of another library's slice", on_a_foreign_array, "reads x[-1]"),
    ("past_local_array", "reads past a local array", one_block, "uses index 4 of weights, which has 4 items"),
    (
        "past_local_array_by_pointer",
        "a local array, through a pointer",
        one_block,
        "weights[4], and the local array weights has 4",
    ),
    (
        "past_module_variable",
        "an atomic past a `__device__` array",
        one_block,
        "counts[60], and counts has 60",
    ),
    (
        "past_local_array_in_a_call",
        "a function that is not inlined overruns one",
        one_block,
        "writes sums[4]",
    ),
    ("before_local_array", "reads `p[-1]` of a local array", one_block, "reads window[-1]"),
    ("past_view_row", "reads past a row of a `View`", on_a_view, "10 on axis 1 of x, which has length 10"),
    (
        "past_constant",
        "reads past a `__constant__` array",
        one_block,
        "uses index 3 of taps, which has 3 items",
    ),
    ("past_shared", "writes past a `__shared__` array", one_block, "tile[64], and tile has 64 items"),
    (
        "past_shared_row",
        "reads past a row of a shared tile",
        one_block,
        "uses index 8 of tile, on an axis of length 8",
    ),
    ("past_dynamic_shared", "too small a `shared=`", with_32_shared_integers, "spare[32], and spare has 32"),
    ("past_malloc", "writes past a kernel's `malloc`", one_block, "has 100 items"),
    ("use_after_free", "uses what the kernel has freed", one_block, "closed or freed"),
    ("misaligned_copy", "a misaligned `float4` copy", one_block, "at x[2], which is not aligned to 16"),
    ("misaligned_store", "a misaligned `int4` store", one_block, "at y[3], which is not aligned to 16"),
    ("misaligned_load", "a misaligned `int2` load", one_block, "at x[1], which is not aligned to 8"),
    ("misaligned_shared", "a misaligned `int4` in shared memory", one_block, "not aligned to 16"),
    ("shift_by_width", "`1u << 32`", one_block, "thread (32, 0, 0) shifts a value of 32 bits by 32"),
    ("shift_of_narrow_one", "`1 << t` for a 64-bit mask", one_block, "of 32 bits by 32"),
    ("shift_by_negative", "a shift by -1", one_block, "by -1"),
    ("unwritten_input", "reads a buffer that nothing wrote", on_new_memory, "reads x[0], which nothing has"),
    (
        "unwritten_sum",
        "`atomicAdd` to a sum that was not cleared",
        on_new_memory,
        "updates x[0], which nothing",
    ),
    ("unwritten_tail", "reads the one item that was not written", on_new_memory, "x[63], which nothing"),
    ("unwritten_shared", "reads unwritten shared memory", one_block, "tile[63], which nothing"),
    ("unwritten_shared_bins", "shared bins that were not cleared", one_block, "bins[0], which nothing"),
    ("shared_of_another_block", "shared memory that only block 0 wrote", two_blocks, "scale, which nothing"),
]
_RACES = [
    ("missing_barrier", "no `__syncthreads` after a write", one_block, "race on tile[0]"),
    ("missing_barrier_reversed", "the same, reading a later thread's item", one_block, "race on tile["),
    ("missing_second_barrier", "no `__syncthreads` before a tile is reused", one_block, "race on tile["),
    ("reduction_without_barriers", "a tree reduction with no barriers", one_block, "race on sums[1]"),
    ("scan_in_place", "a scan that reads and writes in one step", one_block, "race on sums[0]"),
    ("broadcast_without_barrier", "reads thread 0's value too soon", one_block, "race on scale"),
    ("shared_lost_update", "`+=` on one shared integer", one_block, "race on total"),
    ("bins_read_too_soon", "reads shared bins during others' atomics", one_block, "race on bins[0]"),
    ("bins_cleared_too_late", "clears shared bins during others' atomics", one_block, "race on bins[0]"),
    ("missing_syncwarp", "no `__syncwarp`", one_block, "race on tile[0]"),
    ("syncwarp_between_warps", "`__syncwarp` where two warps share data", one_block, "race on tile[0]"),
    ("syncwarp_of_half_the_lanes", "`__syncwarp` with too small a mask", one_block, "race on tile[16]"),
    ("bytes_overlap", "two threads write one shared byte", one_block, "race on bytes[1]"),
    ("lost_update", "`+=` on one global integer", one_block, "race on y[0]"),
    ("different_values", "threads write different values to `y[0]`", one_block, "race on y[0]"),
    ("stencil_in_place", "a stencil that works in place", two_blocks, "race on x[1]"),
    ("global_without_barrier", "no `__syncthreads` for global memory", one_block, "race on x[0]"),
    ("blocks_share_an_output", "blocks write the same output", two_blocks, "race on y[0]"),
    ("barrier_between_blocks", "`__syncthreads` where blocks share data", two_blocks, "race on x[1]"),
    ("cleared_by_the_first_block", "block 0 clears what all add to", two_blocks, "race on y[0]"),
    ("block_atomic_between_blocks", "`atomicAdd_block` from two blocks", two_blocks, "race on y[0]"),
    ("module_variable_race", "blocks write one `__device__` variable", two_blocks, "race on latest"),
    ("last_block_without_fence", "no `__threadfence` before a counter", two_blocks, "race on x[0]"),
    ("fence_of_the_block_only", "`__threadfence_block` between blocks", two_blocks, "race on x[0]"),
    ("lock_without_fence", "a lock with no fences", two_blocks, "race on y[0]"),
    (
        "barrier_in_each_branch",
        "a `__syncthreads` in each branch",
        one_block,
        "and others at the one on line",
    ),
    ("lane_outside_its_mask", "a lane is not in its own mask", one_block, "is not in the mask"),
]
_STREAMS = [
    (read_without_wait, "reads another stream's output", "race on x[0]"),
    (overwrite_without_wait, "overwrites another stream's input", "race on x[0]"),
    (upload_without_wait, "reads another stream's upload", "a copy writes"),
    (download_without_wait, "downloads another stream's output", "a copy reads"),
    (event_recorded_too_soon, "waits for an event before the producer", "race on x[0]"),
    (wait_for_one_reader_of_two, "waits for one reader of two, then fills", "a fill writes"),
]
CASES = [
    *(Case("accesses.cu", *row) for row in _ACCESSES),
    *(Case("races.cu", *row) for row in _RACES),
    *(Case("streams.cu", queue.__name__, bug, queue, words) for queue, bug, words in _STREAMS),
]
