"""Structs, and tables of pointers, as arguments."""

import ctypes
import dataclasses
import gc
from collections import namedtuple

import numpy as np
import pytest

import gpuabstract as gpu
from gpuabstract.testing.conformance.support import assert_holds, result_of

ENERGY = np.float32([1, 2, 3])
HITS = [(322, 7), (323, 8), (324, 9)]

Span = namedtuple("Span", "size data")


@dataclasses.dataclass
class State:
    hits: object
    energy: object
    origin: object
    n: int


@pytest.fixture(scope="module", params=["compiled", "loaded"])
def module(request, kernels, gpu_device):
    compiled = kernels("structs")
    return compiled if request.param == "compiled" else gpu_device.load(compiled.image)


@pytest.fixture
def state(module, gpu_stream):
    energy, hits = gpu_stream.to_device(ENERGY), gpu_stream.zeros(3, module.dtype("Hit"))
    return {"n": 7, "origin": (1, 2, 3), "energy": {"data": energy, "size": 3}, "hits": hits}


@pytest.fixture
def result(module, gpu_stream):
    return lambda name, argument: result_of(gpu_stream, module.kernel(name), argument)


def reuse_free_memory(stream):
    """Buffers that take the place of small ones which were released."""
    gc.collect()
    return [stream.to_device(np.full(3, 99, np.float32)) for _ in range(8)]


FORMS = {
    "dict": lambda energy, hits: {
        "hits": hits,
        "origin": {"z": 3, "y": 2, "x": 1},
        "n": 7,
        "energy": {"size": 3, "data": energy},
    },
    "dataclass": lambda energy, hits: State(hits, Span(3, energy), np.float64([1, 2, 3]), 7),
    "tuple": lambda energy, hits: (7, (1, 2, 3), (energy, 3), hits),
    "list": lambda energy, hits: [np.int8(7), [1.0, 2, 3], [energy, 3], hits],
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_a_struct(module, gpu_stream, state, form):
    deposit, hits = module.kernel("deposit"), state["hits"]
    for _ in range(2):  # the second launch finds its buffers known
        gpu_stream.fill(hits.view(np.uint8), 0)
        deposit.launch(gpu_stream, 1, 4, FORMS[form](state["energy"]["data"], hits))
        assert gpu_stream.to_host(hits).tolist() == HITS


def test_a_struct_is_read_at_each_launch(module, gpu_stream, state):
    deposit = module.kernel("deposit")
    deposit.launch(gpu_stream, 1, 4, state)
    state["n"], state["energy"]["size"] = 20, 2
    deposit.launch(gpu_stream, 1, 4, state)
    assert gpu_stream.to_host(state["hits"])["cell"].tolist() == [20, 21, 9]


def test_bases_arrays_enums_and_bools(module, gpu_stream):
    echo, out = module.kernel("echo_cell"), gpu_stream.zeros(1, module.dtype("Cell"))
    cell = {
        "name": b"ab",
        "open": True,
        "side": -1,
        "corners": [[1, 2], [3, 4]],
        "last": [(0.5, 5), {"cell": 6, "energy": 1.5}],
    }
    echo.launch(gpu_stream, 1, 1, cell, out)
    (found,) = gpu_stream.to_host(out)
    assert (found["name"].tobytes(), found["open"], found["side"]) == (b"ab\0\0", True, -1)
    assert (found["corners"].tolist(), found["last"].tolist()) == ([[1, 2], [3, 4]], [(0.5, 5), (1.5, 6)])
    with pytest.raises(OverflowError, match=r"cell\.corners\[1\]\[0\].*int16.*40000"):
        echo.launch(gpu_stream, 1, 1, cell | {"corners": [[1, 2], [40_000, 4]]}, out)
    with pytest.raises(TypeError, match=r"cell\.last\[1\]\.cell"):
        echo.launch(gpu_stream, 1, 1, cell | {"last": [(0.5, 5), (1.5, 6.5)]}, out)


@pytest.mark.gpu_needs("compile")
def test_a_wrapper_of_an_array_takes_the_items(gpu_device, gpu_stream):
    source = """#include <cuda/std/array>
    __global__ void last(cuda::std::array<int, 3> values, int* out) { *out = values[2]; }"""
    last = gpu_device.compile(source).kernel("last")
    assert [result_of(gpu_stream, last, given) for given in ([1, 2, 3], [[4, 5, 6]])] == [3, 6]
    with pytest.raises(TypeError, match="has 2 values"):
        result_of(gpu_stream, last, [1, 2])


def test_a_union_takes_one_member(result):
    assert result("bits_of", {"real": 1.0}) == 0x3F800000
    assert result("bits_of", {"bits": 5}) == 5
    for wrong in ({}, {"real": 1.0, "bits": 5}, (1.0, 5)):
        with pytest.raises(TypeError, match="word"):
            result("bits_of", wrong)


def test_bit_fields_come_only_from_a_value_with_a_layout(result):
    class Flags(ctypes.Structure):
        _fields_ = [("low", ctypes.c_uint, 3), ("high", ctypes.c_uint, 9)]

    assert result("high_of", Flags(5, 300)) == 300
    with pytest.raises(TypeError, match="bit fields"):
        result("high_of", {"low": 5, "high": 300})


def test_a_mistake_names_its_path_with_what_is_taken_and_what_was_given(module, gpu_stream, state):
    deposit, energy = module.kernel("deposit"), state["energy"]["data"]
    deposit.launch(gpu_stream, 1, 4, state)
    with gpu_stream.empty(3, np.float32) as closed:
        pass
    for error, change, words in [
        (TypeError, {"n": 1.5}, ["state.n", "int32", "float"]),
        (OverflowError, {"n": 1 << 31}, ["state.n", "int32", str(1 << 31)]),
        (TypeError, {"origin": (1, 2)}, ["state.origin", "float3", "2 values"]),
        (TypeError, {"origin": (1, "2", 3)}, ["state.origin.y", "float32", "str"]),
        (TypeError, {"energy": energy}, ["state.energy", "Span<const float>", "Buffer"]),
        (TypeError, {"energy": {"data": energy}}, ["state.energy", "size is missing"]),
        (TypeError, {"energy": (energy.view("i4"), 3)}, ["state.energy.data", "float32", "int32"]),
        (TypeError, {"energy": (ENERGY, 3)}, ["state.energy.data"]),
        (TypeError, {"energy": (energy.ptr, 3)}, ["state.energy.data", "c_void_p"]),
        (ValueError, {"energy": (energy[::2], 2)}, ["state.energy.data", "strided"]),
        (OverflowError, {"energy": (energy, -1)}, ["state.energy.size", "uint64", "-1"]),
        (gpu.ClosedError, {"energy": (closed, 3)}, ["state.energy.data", "closed"]),
        (TypeError, {"hits": energy}, ["state.hits", "Hit", "float32"]),
        (TypeError, {"extra": 1}, ["state", "'extra'", "origin"]),
    ]:
        with pytest.raises(error) as caught:
            deposit.launch(gpu_stream, 1, 4, state | {"n": 0} | change)
        assert all(word in str(caught.value) for word in ["deposit", *words]), caught.value
    assert gpu_stream.to_host(state["hits"]).tolist() == HITS


def test_a_record_must_agree_in_offsets_and_types_but_not_in_names(result):
    def structure(*fields):
        return type("Hit", (ctypes.Structure,), {"_fields_": fields})

    assert result("cell_of", np.array((0.5, 4), [("e", "f4"), ("c", "i4")])[()]) == 4
    assert result("cell_of", structure(("e", ctypes.c_float), ("c", ctypes.c_int))(0.5, 4)) == 4
    for wrong in (
        np.array((4, 0.5), [("cell", "i4"), ("energy", "f4")])[()],
        np.array((0.5, 4), [("energy", "f4"), ("cell", "f4")])[()],
        np.array((0.5,), [("energy", "f8")])[()],
        structure(("cell", ctypes.c_int), ("energy", ctypes.c_float))(4, 0.5),
    ):
        with pytest.raises(TypeError, match=r"hit\.(energy|cell)"):
            result("cell_of", wrong)


def test_a_pointer_to_a_struct_takes_its_records_or_bytes(result, gpu_stream):
    hits = gpu_stream.to_device(np.array([(0.5, 4), (1.5, 6)], "f4,i4"))
    assert result("second_cell", hits) == result("second_cell", hits.view("u1")) == 6
    for wrong in ("i4,f4", "f8,i8", "f4", "i4", "i1"):
        with pytest.raises(TypeError, match="hits"):
            result("second_cell", hits.view(wrong))


def test_a_pointer_to_a_vector_takes_its_one_kind_of_number_if_aligned(result, gpu_stream):
    x = gpu_stream.to_device(np.arange(12, dtype=np.float32))
    assert (result("last_of_4", x), result("last_of_4", x[4:])) == (3, 7)
    assert result("last_of_2", x[2:].view(np.complex64)) == 3
    with pytest.raises(TypeError, match="float64"):
        result("last_of_4", x.view(np.float64))
    for name, misaligned in [("last_of_4", x[2:]), ("last_of_2", x[1:]), ("second_cell", x.view("u1")[2:])]:
        with pytest.raises(ValueError, match="aligned"):
            result(name, misaligned)


def test_a_buffer_in_a_field_lives_as_long_as_its_work(module, gpu_stream, other_stream, state, hold):
    deposit = module.kernel("deposit")
    gpu_stream.synchronize()
    with hold(other_stream):
        deposit.launch(other_stream, 1, 4, state)
        state.pop("energy")["data"].close()
        bystanders = [gpu_stream.zeros(3, np.float32) for _ in range(8)]
    assert other_stream.to_host(state["hits"]).tolist() == HITS
    assert_holds(gpu_stream, bystanders[0], 0)


@pytest.mark.gpu_needs("graphs")
def test_a_graph_and_a_bound_launch_keep_the_buffers_in_fields(module, gpu_stream, state):
    deposit = module.kernel("deposit")
    bound = deposit.bind(gpu_stream, 1, 4, state | {"energy": (gpu_stream.to_device(ENERGY), 3)})
    with gpu_stream.capture() as graph:
        deposit.launch(gpu_stream, 1, 4, state)
    del state["energy"]
    _bystanders = reuse_free_memory(gpu_stream)
    for launch in (bound, lambda: graph.launch(gpu_stream)):
        gpu_stream.fill(state["hits"].view(np.uint8), 0)
        launch()
        assert gpu_stream.to_host(state["hits"]).tolist() == HITS


def test_a_table_holds_addresses_and_keeps_its_rows(module, gpu_stream, memory):
    rows = [gpu_stream.to_device(ENERGY * n, memory=memory) for n in (1, 10)]
    table, out = gpu_stream.pointers([rows[0], None, rows[1][2:]]), gpu_stream.zeros(3, np.float32)
    assert_holds(gpu_stream, table, [rows[0].ptr, 0, rows[1].ptr + 8])
    rows[0].close()
    del rows
    _bystanders = reuse_free_memory(gpu_stream)
    module.kernel("firsts").launch(gpu_stream, 1, 3, table, out)
    assert_holds(gpu_stream, out, [1, -1, 30])


def test_the_rows_of_a_table_live_as_long_as_its_work(module, gpu_stream, other_stream, hold):
    firsts, out = module.kernel("firsts"), gpu_stream.zeros(2, np.float32)
    table = gpu_stream.pointers(gpu_stream.to_device(ENERGY * n) for n in (1, 10))
    gpu_stream.synchronize()
    with hold(other_stream):
        firsts.launch(other_stream, 1, 2, table, out)
        table.close()
        _bystanders = [gpu_stream.zeros(3, np.float32) for _ in range(8)]
    assert_holds(other_stream, out, [1, 10])


def test_the_rows_of_a_table_are_checked(module, gpu_stream):
    firsts, x = module.kernel("firsts"), gpu_stream.to_device(ENERGY)
    mixed, out = gpu_stream.pointers([x, x.view(np.int32)]), gpu_stream.zeros(2, np.float32)
    firsts.launch(gpu_stream, 1, 1, mixed[:1], out)
    with pytest.raises(TypeError, match=r"rows\[1\].*int32"):
        firsts.launch(gpu_stream, 1, 2, mixed, out)
    with pytest.raises(TypeError, match="rows"):
        firsts.launch(gpu_stream, 1, 1, x, out)
    with pytest.raises(ValueError, match="array 1 is strided"):
        gpu_stream.pointers([x, x[::2]])
    with pytest.raises(TypeError):
        gpu_stream.pointers([x.ptr])
    with pytest.raises(TypeError, match=r"array 2 .*to_device"):
        gpu_stream.pointers([x, None, ENERGY])
    assert_holds(gpu_stream, out, [1, 0])
    assert gpu_stream.pointers([]).shape == (0,)


@pytest.mark.gpu_needs("graphs")
def test_a_table_may_be_made_in_a_capture(module, gpu_stream):
    number_rows, x = module.kernel("number_rows"), gpu_stream.zeros((3, 2), np.float32)
    with gpu_stream.capture() as graph:
        number_rows.launch(gpu_stream, 1, 3, gpu_stream.pointers([x[2], x[0], x[1]]))
    _bystanders = reuse_free_memory(gpu_stream)
    graph.launch(gpu_stream)
    assert_holds(gpu_stream, x, [[2, 0], [3, 0], [1, 0]])
