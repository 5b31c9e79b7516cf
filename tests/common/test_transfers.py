"""A backend's strided copies, fills and graph updates, below the runtime."""

import ctypes
import math
import struct

import numpy as np
import pytest

from gpuabstract.compiler.cache import compile_cached
from gpuabstract.compiler.requests import make_request
from gpuabstract.errors import NotConfiguredError
from gpuabstract.plugin import GraphStep, KernelBackend, LaunchRecord, discovery, transfer_plans
from gpuabstract.plugin.launch_record import CONFIG
from gpuabstract.testing.conformance.support import PATIENCE, assert_same, random_values

SIZE = 1 << 18


class Bench:
    """Two blocks of memory, and what numpy says that the first should hold."""

    def __init__(self, backend, memory):
        self.backend = backend
        self.stream = backend.stream_create(0)
        self.dst, self.src = (backend.mem_alloc(SIZE, memory) for _ in range(2))
        self.host = backend.mem_alloc(SIZE, "pinned")
        self.shown = np.frombuffer((ctypes.c_char * SIZE).from_address(self.host), np.uint8)
        self.expected, self.source = random_values((2, SIZE), np.uint8)
        for pointer, values in ((self.dst, self.expected), (self.src, self.source)):
            self.shown[:] = values
            self.move(pointer, self.host)

    def move(self, dst, src):
        self.backend.memcpy(dst, src, SIZE, self.stream)
        assert self.backend.stream_synchronize(self.stream, PATIENCE)

    def check(self, case=None):
        self.move(self.host, self.dst)
        assert np.array_equal(self.shown, self.expected), case

    def copy(self, shape, itemsize, dst, src):
        (to, dst_strides), (source, src_strides) = dst, src
        ends = self.dst + to, dst_strides, self.src + source, src_strides
        self.backend.copy_strided(*ends, shape, itemsize, self.stream)
        items = np.ndarray(shape, f"V{itemsize}", self.source, *src)
        np.ndarray(shape, f"V{itemsize}", self.expected, *dst)[...] = items
        self.check((shape, itemsize, dst, src))

    def fill(self, shape, pattern, dst):
        self.backend.fill_strided(self.dst + dst[0], dst[1], shape, pattern, self.stream)
        np.ndarray(shape, f"V{len(pattern)}", self.expected, *dst)[...] = np.void(pattern)
        self.check((shape, len(pattern), dst))


@pytest.fixture(scope="module")
def backend(gpu_device):
    """One of its own, beside the device's."""
    backend = discovery.platform(gpu_device.backend).open(gpu_device.index)
    yield backend
    backend.close()


@pytest.fixture
def bench(backend, request):
    memory = getattr(request, "param", "device")
    bench = Bench(backend, memory)
    yield bench
    assert backend.stream_synchronize(bench.stream, PATIENCE)
    for pointer, kind in ((bench.dst, memory), (bench.src, memory), (bench.host, "pinned")):
        backend.mem_free(pointer, kind)
    backend.stream_destroy(bench.stream)


def scattered(random, shape, itemsize, may_repeat=False):
    """The offset and strides of a view with its axes in any order and direction, and gaps of any size."""
    grain = int(random.choice([1, math.gcd(itemsize, 16), 16]))
    offset, strides, extent = grain * int(random.integers(4)), [0] * len(shape), itemsize
    for axis in random.permutation(len(shape)) if random.random() < 0.5 else reversed(range(len(shape))):
        if may_repeat and random.random() < 0.1:
            continue
        strides[axis] = extent + grain * int(random.choice([0, 0, 1]))
        extent = strides[axis] * shape[axis]
        if random.random() < 0.2:
            offset += extent - strides[axis]
            strides[axis] *= -1
    return offset, tuple(strides)


def try_random_layouts(bench, rounds, longest):
    random = np.random.default_rng(0)
    for _ in range(rounds):
        rank = int(random.integers(7))
        shape = tuple(random.integers(1, int(longest ** (1 / max(rank, 1))) + 2, rank).tolist())
        itemsize = int(random.choice([1, 2, 3, 4, 8, 12, 16, 24]))
        bench.copy(
            shape, itemsize, scattered(random, shape, itemsize), scattered(random, shape, itemsize, True)
        )
        bench.fill(shape, random.bytes(itemsize), scattered(random, shape, itemsize))


@pytest.mark.parametrize("bench", ["device", "pinned"], indirect=True)
def test_random_layouts(bench):
    try_random_layouts(bench, 40, 1500)


@pytest.mark.parametrize("start", range(16))
def test_a_backward_fill_stores_only_aligned_units(start):
    """Only a real GPU would fault."""
    (launch,) = transfer_plans.plan_fill(start, (-3,), (8,), 3, 3)
    unit = int.from_bytes(launch.walk[-4:], "little")
    assert (start + launch.dst_offset) % unit == 0


@pytest.mark.parametrize("itemsize", [1, 2, 4, 8, 16])
def test_transposes_with_ragged_tiles(bench, itemsize):
    def strides(*items):
        return tuple(itemsize * count for count in items)

    bench.copy((70, 33), itemsize, (itemsize, strides(35, 1)), (0, strides(1, 71)))
    backward = 39 * itemsize, strides(-1, 40, 120)
    bench.copy((40, 3, 17), itemsize, (0, strides(51, 17, 1)), backward)


def test_more_axes_than_a_kernel_takes(bench, monkeypatch):
    split = transfer_plans._split

    def split_early(axes):
        own, _ = split(axes)
        return own[:9], own[9:]

    monkeypatch.setattr(transfer_plans, "_split", split_early)  # a real case has 2^25 items
    strides = tuple(3 << bit for bit in range(11))
    bench.copy((2,) * 11, 3, (0, strides), (0, strides[::-1]))
    bench.fill((2,) * 10, b"abc", (1, tuple(4 * 3**axis for axis in range(10))))


@pytest.mark.parametrize("itemsize", [3, 6, 8, 12, 16, 40, 63, 100, 1024, 1031, 2600])
def test_fills_with_any_item_at_any_alignment(bench, itemsize):
    for offset, count in ((0, 16), (4, 7), (1, 5)):
        pattern = random_values(itemsize, np.uint8, offset).tobytes()
        bench.backend.fill(bench.dst + offset, pattern, count, bench.stream)
        bench.expected[offset : offset + count * itemsize] = list(pattern * count)
        bench.check(offset)


@pytest.mark.parametrize("bench", ["pinned"], indirect=True)
@pytest.mark.parametrize(("to", "source", "size"), [(0, 0, 1), (3, 19, 70001), (16, 0, 1 << 16), (1, 2, 999)])
def test_a_copy_within_pinned_memory_queues_behind_a_gate(bench, to, source, size):
    backend, before = bench.backend, bench.expected.copy()
    gate = backend.gate_create(bench.stream)
    try:
        backend.copy_pinned(bench.dst + to, bench.src + source, size, bench.stream)
        assert backend.gate_reached(gate, PATIENCE)
        assert ctypes.string_at(bench.dst, SIZE) == before.tobytes()
    finally:
        backend.gate_open(gate)
    bench.expected[to : to + size] = bench.source[source : source + size]
    bench.check()


def test_without_a_compiler_the_defaults_give_the_same(bench, monkeypatch):
    if not isinstance(bench.backend, KernelBackend):
        pytest.skip("this backend needs no compiler for them")

    def no_compiler():
        raise NotConfiguredError("no compiler")

    monkeypatch.setattr(bench.backend, "compiler", no_compiler)
    bench.backend.unload_transfers()
    try:
        try_random_layouts(bench, 25, 60)
        assert not bench.backend.load_transfers()
    finally:
        bench.backend._can_compile = True


def test_a_graph_holds_them(bench):
    backend, dst, src = bench.backend, bench.dst, bench.src
    steps = [
        lambda stream: backend.fill(dst, b"twelve bytes", 100, stream),
        lambda stream: backend.fill_strided(dst, (5,), (50,), b"ab", stream),
        lambda stream: backend.copy_strided(dst + 2000, (1, 40), src, (32, 1), (40, 32), 1, stream),
    ]
    graph = backend.graph_create([GraphStep(step, 0, ()) for step in steps])
    bench.check()
    backend.graph_launch(graph, bench.stream)
    bench.expected[:1200] = list(b"twelve bytes" * 100)
    bench.expected[:250].reshape(50, 5)[:, :2] = list(b"ab")
    bench.expected[2000:3280] = bench.source[:1280].reshape(40, 32).T.ravel()
    bench.check()
    backend.graph_destroy(graph)


def test_an_update_changes_one_launch_of_later_runs_only(gpu_device, bench):
    backend = bench.backend
    source = (
        'extern "C" __global__ void add(int* x, int y) { x[blockIdx.x * blockDim.x + threadIdx.x] += y; }'
    )
    request = make_request(source, gpu_device.backend, backend.properties.architecture)
    module, _ = backend.module_load(
        compile_cached(discovery.platform(gpu_device.backend).compiler(), request).binary
    )
    add = backend.module_get_function(module, "add")

    def record(offset, term, grid, block, stream=0):
        record = LaunchRecord([8, 4])
        struct.pack_into("=Qi", record.memory, 0, bench.dst + 4 * offset, term)
        CONFIG.pack_into(record.memory, record.config_offset, grid, 1, 1, block, 1, 1, 0, stream)
        return record

    def step(lane, after, *launch):
        return GraphStep(lambda stream: backend.launcher(add, record(*launch, stream))(), lane, after)

    strided = GraphStep(
        lambda stream: backend.fill(bench.dst + 64, bytes(range(250)) * 9 + b"!", 1, stream), 0, ()
    )
    backend.fill(bench.dst, b"\0", 64, bench.stream)
    steps = [strided, step(0, (), 0, 1, 1, 2), step(1, (1,), 0, 10, 1, 4), step(0, (2,), 0, 100, 1, 1)]
    graphs = [backend.graph_create(steps)]
    gate = backend.gate_create(bench.stream)
    backend.graph_launch(graphs[0], bench.stream)
    is_updated = backend.graph_update(graphs[0], 2, add, record(2, 1000, 2, 3))
    backend.gate_open(gate)
    assert is_updated == (gpu_device.backend != "level_zero")
    if not is_updated:
        graphs.append(backend.graph_create([*steps[:2], step(1, (1,), 2, 1000, 2, 3), steps[3]]))
    backend.graph_launch(graphs[-1], bench.stream)
    bench.move(bench.host, bench.dst)
    assert_same(bench.shown[:36].view(np.int32), np.int32([212, 12, 1010, 1010, 1000, 1000, 1000, 1000, 0]))
    for graph in graphs:
        backend.graph_destroy(graph)
    backend.module_unload(module)


def test_any_fill_queues_at_most_two_operations(run_script):
    counts = [len(line.split()) for line in run_script("fill_calls").stdout.splitlines()]
    assert len(counts) == 15 and set(counts) <= {1, 2}


@pytest.mark.parametrize("kind", ["copy", "fill", "strided copy"])
def test_a_drivers_graph_is_updated_in_place(gpu_device, gpu_stream, monkeypatch, kind):
    source, built = gpu_stream.to_device(np.full(64, 5, "u4")), []
    targets = [gpu_stream.zeros(128, "u4")[np.s_[::2] if "strided" in kind else np.s_[:64]] for _ in "ab"]
    backend, create = gpu_device.state.backend, gpu_device.state.backend.graph_create
    monkeypatch.setattr(backend, "graph_create", lambda steps: built.append(steps) or create(steps))
    graph, value = gpu_device.graph(), 5 if kind == "fill" else source
    node = (graph.add_fill if kind == "fill" else graph.add_copy)(targets[0], value)
    graph.launch(gpu_stream)
    node.update(targets[1], value)
    graph.launch(gpu_stream)
    assert [gpu_stream.to_host(target).tolist() for target in targets] == [[5] * 64] * 2
    assert len(built) == (1 if gpu_device.backend in ("cuda", "hip") else 2)
