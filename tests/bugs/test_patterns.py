"""Random patterns of accesses, which the checker takes in bulk, beside a list of each one that they make."""

import re
from typing import NamedTuple

import numpy as np
import pytest

import gpuabstract as gpu

SOURCE = """
struct Pattern {
    int start, by_x, by_y, by_block, by_turn, turns, holes, odd_thread, odd_index, shortfall, tile, scramble;
};

#define EACH(p, ...)                                                                               \\
    for (int turn = 0; turn < p.turns - id * id % (p.shortfall + 1); ++turn) {                     \\
        int column = p.tile ? x % p.tile : x, row = p.tile ? x / p.tile : y;                       \\
        if (p.scramble) column = column * column * column % (p.tile ? p.tile : blockDim.x);        \\
        int i = p.start + column * p.by_x + row * p.by_y + block * p.by_block + turn * p.by_turn;  \\
        if (id == p.odd_thread) i = p.odd_index;                                                   \\
        if (!p.holes || (id + turn) % p.holes) __VA_ARGS__;                                        \\
    }

// After a barrier, the blocks cannot be checked in batches.
template <class T, bool waits>
__global__ void touch(T* data, Pattern read, Pattern write, int value, int* sums) {
    int x = threadIdx.x, y = threadIdx.y, block = blockIdx.x, sum = 0;
    int id = x + blockDim.x * (y + blockDim.y * block);
    if (waits) __syncthreads();
    EACH(read, sum += data[i])
    EACH(write, data[i] = value + id % 100)
    sums[id] = sum;
}

// All threads read data[0] before each barrier, and two do after the last.
__global__ void in_rounds(int* data, int rounds, int reader, int writer, int* sums) {
    int sum = 0;
    for (int round = 0; round < rounds; ++round) {
        sum += data[0];
        __syncthreads();
    }
    if (threadIdx.x == reader || threadIdx.x == writer) sum += data[0];
    if (threadIdx.x == writer) data[0] = sum + 1;
    sums[threadIdx.x] = sum;
}

__global__ void in_tile(int unwritten, Pattern read, int wait, Pattern write, int* sums) {
    __shared__ short data[4096];
    int x = threadIdx.x, y = threadIdx.y, block = 0, sum = 0, id = x + blockDim.x * y;
    for (int i = id; i < 4096; i += blockDim.x * blockDim.y) {
        if (i != unwritten) data[i] = 0;
    }
    __syncthreads();
    EACH(read, sum += data[i])
    if (wait == 1) __syncwarp();
    if (wait == 2) __syncthreads();
    EACH(write, data[i] = id)
    sums[id + blockIdx.x * blockDim.x * blockDim.y] = sum;
}
"""
TYPES = {"unsigned char": np.uint8, "short": np.int16, "int": np.int32}
KERNELS = {
    f"touch<{name}, {waits}>": np.dtype(item) for waits in ("false", "true") for name, item in TYPES.items()
}
CHUNK = 1 << 20  # the checker's unit of memory, whose end the patterns are put across
ROOM = 1 << 16  # items
SIDE = re.compile(r"block \((\d+), 0, 0\), thread \((\d+), (\d+), 0\) (read|write)s data\[(-?\d+)\]")


class Pattern(NamedTuple):
    start: int
    by_x: int
    by_y: int
    by_block: int
    by_turn: int
    turns: int
    holes: int = 0
    odd_thread: int = -1
    odd_index: int = 0
    shortfall: int = 0  # the most turns by which a thread falls short
    tile: int = 0  # the width of the rows that a flat block is taken as
    scramble: int = 0  # so that no forecast fits

    def accesses(self, blocks, width, height):
        """The thread and the index of each."""
        turn, block, y, x = np.indices((self.turns, blocks, height, width)).reshape(4, -1)
        thread = x + width * (y + height * block)
        if self.tile:
            x, y = x % self.tile, x // self.tile
        if self.scramble:
            x = x**3 % (self.tile or width)
        index = self.start + x * self.by_x + y * self.by_y + block * self.by_block + turn * self.by_turn
        index[thread == self.odd_thread] = self.odd_index
        is_made = turn < self.turns - thread * thread % (self.shortfall + 1)
        if self.holes:
            is_made &= (thread + turn) % self.holes != 0
        return thread[is_made], index[is_made]


def random_pattern(random, blocks, width, height, lengths=(1, 1, 3, 40, 1500)):
    """No two of its threads meet. It starts at 0."""
    turns = min(int(random.choice(lengths)), ROOM // 16 // (blocks * width * height))
    tile = int(random.choice([0, 4, 16])) * (height == 1 and width % 16 == 0)
    counts = {"by_x": tile or width, "by_y": width // tile if tile else height, "by_block": blocks}
    counts = {"by_turn": turns} | counts if turns > 3 else counts | {"by_turn": turns}
    steps, step, start = {}, int(random.choice([1, 1, 1, 2, 3])), 0
    for axis in random.permutation(list(counts)) if random.random() < 0.5 else counts:
        steps[axis] = step if random.random() < 0.8 else -step
        start -= min(steps[axis] * (counts[axis] - 1), 0)
        step = step * counts[axis] + int(random.choice([0, 0, 1, 5]))
    holes, shortfall = random.choice([0, 0, 0, 2, 7]), random.choice([0, 0, turns - 1])
    pattern = Pattern(start, **steps, turns=turns, holes=int(holes), shortfall=int(shortfall), tile=tile)
    return pattern if step < ROOM // 2 else random_pattern(random, blocks, width, height, lengths)


def random_launch(random):
    """Its shape and its two patterns. They are sound, or close to it."""
    shape = int(random.choice([1, 3, 8])), *[(64, 1), (8, 8), (20, 3), (1, 9), (2, 1)][random.integers(5)]
    write = random_pattern(random, *shape)
    read = write if random.random() < 0.5 else random_pattern(random, *shape)
    if read is not write or random.random() < 0.2:
        read = read._replace(start=read.start + int(random.choice([ROOM // 2, ROOM // 2, 1])))
    if random.random() < 0.15:
        read = read._replace(**{random.choice(["by_x", "by_y", "by_block", "by_turn"]): 0})
    read = read._replace(scramble=int(random.random() < 0.25))
    patterns = [read, write._replace(turns=write.turns * (random.random() < 0.8))]
    if random.random() < 0.4:
        index = int(random.choice(patterns[random.integers(2)].accesses(*shape)[1].tolist() or [0]))
        which = random.integers(2)
        patterns[which] = patterns[which]._replace(
            odd_thread=random.integers(np.prod(shape)), odd_index=index
        )
    return shape, patterns


def clashes(first, second):
    """Whether two threads have an index in common, one in each."""
    owners = {}
    for thread, index in zip(*first, strict=True):
        owners.setdefault(index, set()).add(thread)
    return any(owners.get(index, {thread}) != {thread} for thread, index in zip(*second, strict=True))


@pytest.fixture(scope="module")
def module(device):
    return device.compile(SOURCE, names=list(KERNELS))


class Run:
    """Launches on one array, which lies across the end of a chunk."""

    def __init__(self, module, stream, random, name, is_written=True):
        self.kernel, self.random, self.made = module.kernel(name), random, []
        item = KERNELS[name]
        whole = stream.empty(2 * CHUNK // item.itemsize + ROOM, item)
        start = (CHUNK - whole.ptr % CHUNK + CHUNK) // item.itemsize - int(random.integers(600))
        self.data = whole[start : start + ROOM]
        if is_written:
            stream.fill(self.data, 0)
        stream.synchronize()

    def launch(self, stream, shape, patterns, length=ROOM):
        sums = stream.empty(np.prod(shape), np.int32)
        value = 1 + 100 * len(self.made)
        self.kernel.launch(
            stream, shape[0], shape[1:], self.data[:length], *map(tuple, patterns), value, sums
        )
        reads, writes = (pattern.accesses(*shape) for pattern in patterns)
        self.made.append((shape, {"read": reads, "write": writes}))
        return reads, writes

    def report(self, device):
        """Or "". It must tell only of accesses that were made."""
        try:
            device.synchronize()
        except gpu.DeviceFaultError as error:
            sides = SIDE.findall(str(error))
            assert len(sides) == 1 + ("race" in str(error))
            for block, x, y, verb, index in sides:
                assert any(
                    (int(x) + width * (int(y) + height * int(block)), int(index))
                    in zip(*made[verb], strict=True)
                    for (_, width, height), made in self.made
                )
            return str(error)
        return ""


@pytest.fixture(params=KERNELS)
def runs(request, module, stream):
    random = np.random.default_rng(len(request.param))
    return lambda count, **options: (
        Run(module, stream, random, request.param, **options) for _ in range(count)
    )


def test_a_race_within_a_launch_is_reported_if_and_only_if_there_is_one(runs, stream):
    for run in runs(60):
        launch = random_launch(run.random)
        reads, writes = run.launch(stream, *launch)
        report = run.report(stream.device)
        is_race = clashes(reads, writes) or clashes(writes, writes)
        # Threads that write the same value are let off.
        if not clashes(writes, writes) or clashes(*[(writes[0] % 100, writes[1])] * 2):
            assert ("race on" in report) == is_race == bool(report), launch


def sound_launch(random):
    while True:
        shape, patterns = random_launch(random)
        reads, writes = (pattern.accesses(*shape) for pattern in patterns)
        if len(reads[1]) and not clashes(reads, writes) and not clashes(writes, writes):
            return shape, patterns


def test_only_an_index_past_the_end_is_outside(runs, stream):
    for run in runs(10):
        shape, patterns = sound_launch(run.random)
        last = max(pattern.accesses(*shape)[1].max(initial=0) for pattern in patterns)
        run.launch(stream, shape, patterns, last + 1)
        assert run.report(stream.device) == ""
        run.launch(stream, shape, patterns, last)
        assert f"data[{last}], and data has {last} item" in run.report(stream.device)


def test_only_what_a_launch_really_wrote_has_a_value(runs, stream):
    for run in runs(20, is_written=False):
        shape, (_, write) = sound_launch(run.random)
        nothing, read = write._replace(turns=0), write._replace(holes=int(run.random.choice([0, 2, 7])))
        _, writes = run.launch(stream, shape, [nothing, write])
        reads, _ = run.launch(stream, shape, [read, nothing])
        assert ("nothing has written" in run.report(stream.device)) == bool(set(reads[1]) - set(writes[1]))


def test_a_stream_races_with_any_of_the_launches_that_it_does_not_follow(runs, stream):
    with stream.device.stream() as other:
        for run in runs(20):
            earlier = [
                run.launch(stream, *sound_launch(run.random)) for _ in range(run.random.choice([1, 2, 11]))
            ]
            shape, (read, write) = (1, 1, 1), [Pattern(0, 0, 0, 0, 0, 0)] * 2
            indices = np.concatenate([index for launch in earlier for _, index in launch])
            index = int(run.random.choice(indices) + run.random.integers(2))
            probe = Pattern(index, 0, 0, 0, 0, 1)
            is_write = run.random.random() < 0.5 and all(index not in writes[1] for _, writes in earlier)
            run.launch(other, shape, [read, probe] if is_write else [probe, write])
            is_race = any(index in (reads if is_write else writes)[1] for reads, writes in earlier)
            assert ("race on" in run.report(stream.device)) == is_race


@pytest.mark.parametrize(("wait", "threads_in_order"), [(0, 1), (1, 32), (2, 1024)])
def test_reads_of_shared_memory_race_with_a_write_that_does_not_wait(module, stream, wait, threads_in_order):
    random = np.random.default_rng(wait)
    for _ in range(60):
        shape = 1, *[(128, 1), (16, 8)][random.integers(2)]
        read = random_pattern(random, *shape, (1, 1, 3))
        read = read._replace(**{random.choice(["by_x", "by_y", "by_block"]): 0})
        threads, indices = read.accesses(*shape)
        # All threads but one write beyond what is read.
        writer, index = int(random.integers(128)), int(random.choice(indices) + random.integers(2))
        write = Pattern(3900, 1, 16, 0, 0, 1, odd_thread=writer, odd_index=index)
        unwritten = int(random.choice(indices) + random.integers(2)) if random.random() < 0.2 else -1
        arguments = unwritten, tuple(read), wait, tuple(write), stream.empty(3 * 128, np.int32)
        module.kernel("in_tile").launch(stream, 3, shape[1:], *arguments)
        is_race = any(threads[indices == index] // threads_in_order != writer // threads_in_order)
        if unwritten in indices or is_race:
            words = [f"race on data.{index}."] * is_race + [f"data.{unwritten}., which nothing"]
            with pytest.raises(gpu.DeviceFaultError, match="|".join(words)):
                stream.synchronize()
        stream.synchronize()


@pytest.mark.parametrize("rounds", [1, 5])
@pytest.mark.parametrize(
    ("reader", "writer"), [(0, 63), (63, 0), (30, 31), (31, 30), (0, 0), (31, 31), (63, 63)]
)
def test_only_a_read_since_the_last_barrier_races_with_a_write(module, stream, rounds, reader, writer):
    data, sums = stream.zeros(1, np.int32), stream.empty(64, np.int32)
    module.kernel("in_rounds").launch(stream, 1, 64, data, rounds, reader, writer, sums)
    if reader != writer:
        with pytest.raises(gpu.DeviceFaultError, match=rf"thread \({reader}, 0, 0\) reads data"):
            stream.synchronize()
    stream.synchronize()


@pytest.mark.parametrize("victim", [0, 100, 255, 256 * 20 + 7])
def test_a_read_that_no_forecast_fits_is_checked_like_any_other(module, stream, victim):
    run = Run(module, stream, np.random.default_rng(0), "touch<int, true>", is_written=False)
    shape, nothing = (40, 256, 1), Pattern(0, 0, 0, 0, 0, 0)
    read = Pattern(1, 1, 0, 256, 0, 1, odd_thread=256 * 20 + 200, odd_index=0, scramble=1)
    stream.fill(run.data[1:], 0)
    run.launch(stream, shape, [read, nothing])
    assert "thread (200, 0, 0) reads data[0], which nothing has written" in run.report(stream.device)
    stream.fill(run.data, 0)
    run.launch(stream, shape, [read, nothing])
    assert run.report(stream.device) == ""
    run.launch(stream, shape, [read, Pattern(ROOM // 2, 1, 0, 256, 0, 1, odd_thread=victim, odd_index=0)])
    assert "race on data[0]" in run.report(stream.device)
