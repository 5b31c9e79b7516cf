"""A pointer is held to the array that it was computed from, though it lands in another."""

import ctypes
from itertools import pairwise

import pytest
from bugs.cases import module

import gpuabstract as gpu

PAST_X = "x[100], and x has 100 items"
BUGS = {
    "row_pointer": f"writes {PAST_X}",
    "sum_of_pointer_and_index": "writes y[-1], and y has 100 items",
    "walking_pointer": f"reads {PAST_X}",
    "cast_to_vectors": "and x has 100 items",
    "function_for_both_arrays": f"reads {PAST_X}",
    "atomic_after_a_barrier": f"updates {PAST_X}",
    "volatile_pointer": f"writes {PAST_X}",
    "copy_of_bytes": f"reads {PAST_X}",
    "library_function": f"reads {PAST_X}",
    "after_a_test_for_the_same_array": f"reads {PAST_X}",
    "large_frame_and_switch": f"reads {PAST_X}",
    "struct_of_spans": "reads spans.in.data[100], and spans.in.data has 100 items",
    "far_from_a_local_array": "reads small[200], and the local array small has 4 items",
    "member_array": "reads body.place[3], and the local array body.place has 3 items",
    "far_from_a_module_variable": "4000], and ",
    "array_with_constructors": "reads hits[4], and the local array hits has 4 items",
    "volatile_array": "reads counts[4], and the local array counts has 4 items",
    "array_of_a_loop": "reads steps[4], and the local array steps has 4 items",
    "array_by_its_alias": "reads row[4], and the local array row has 4 items",
    "data_of_a_standard_array": "reads items[4], and the local variable items has 4 items",
    "members_as_an_array": "reads place[3], and the local variable place has 3 items",
    "single_variable": "reads one[1], and the local variable one has 1 item of 4 bytes",
    "vector_as_an_array": "reads four[4], and the local variable four has 4 items of 4 bytes",
    "constant_table": "reads primes[4], and primes has 4 items of 4 bytes",
    "table_that_ends_in_zeros": "reads sparse[64], and sparse has 64 items of 4 bytes",
    "static_table": "reads squares[4], and squares has 4 items of 4 bytes",
    "shared_structs": "writes bodies[8], and bodies has 8 items of 24 bytes",
    "item_by_reference": "uses index 4 of best, which has 4 items",
    "own_subscript_operator": "uses index 3 of items, which has 3 items",
    "standard_array": "uses index 3 of a std::array, which has 3 items",
    "struct_copied_whole": "uses index 2 of bodies, on an axis of length 2",
}
SOUND = (
    *("arrays_that_take_turns", "arrays_as_the_ends_of_a_range", "pointer_in_memory"),
    "locals_that_keep_their_meaning",
)


@pytest.fixture
def whole(stream):
    return stream.zeros(200, "i4")


@pytest.fixture
def run(stream, whole):
    def launch(name, n, x=None, y=None):
        x, y = whole[:100] if x is None else x, whole[100:] if y is None else y
        arrays = [x, y]
        if name == "struct_of_spans":
            arrays = [{"unused": [0] * 40, "in": (x, 100), "out": (y, 100)}]
        module(stream.device, "pointers.cu", False).kernel(name).launch(stream, 2, 64, *arrays, n)
        stream.synchronize()

    return launch


@pytest.mark.parametrize("name", BUGS)
def test_one_item_too_far_is_reported(run, name):
    run(name, 0)
    with pytest.raises(gpu.DeviceFaultError, match=r"pointers.cu:\d+: \S") as caught:
        run(name, 1)
    assert BUGS[name] in str(caught.value)


@pytest.mark.parametrize("name", SOUND)
def test_a_pointer_may_change_its_array(run, name):
    run(name, 0)
    run(name, 1)


def test_a_bare_address_is_not_held_to_an_array_that_starts_there(run, whole):
    run("walking_pointer", 1, ctypes.c_void_p(whole.ptr), whole[:100])


def test_a_pointer_into_another_buffer_is_reported(run, stream):
    buffers = sorted((stream.zeros(100, "i4") for _ in range(16)), key=lambda buffer: buffer.ptr)
    x, y = min(pairwise(buffers), key=lambda pair: pair[1].ptr - pair[0].ptr)  # within reach of an int
    with pytest.raises(gpu.DeviceFaultError, match=r"writes y\[-\d+\], and y has 100 items"):
        run("sum_of_pointer_and_index", (y.ptr - x.ptr) // 4, x, y)
