"""DLPack and __cuda_array_interface__, with numpy and with a stand-in for another library."""

import ctypes
import gc
import weakref

import numpy as np
import pytest

from gpuabstract.testing.conformance.support import (
    assert_holds,
    assert_same,
    eventually,
    launch_over,
    pause,
)

DEVICE_TYPES_THAT_NUMPY_READS = {1, 3, 11, 13}
READ_ONLY = 1


class ManagedTensor(ctypes.Structure):
    """DLManagedTensorVersioned."""

    _fields_ = (
        ("version", ctypes.c_uint32 * 2),
        ("context_and_deleter", ctypes.c_void_p * 2),
        ("flags", ctypes.c_uint64),
        ("data", ctypes.c_void_p),
        ("device", ctypes.c_int32 * 2),
        ("ndim", ctypes.c_int32),
        ("dtype", ctypes.c_uint32),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    )


capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Foreign:
    """Shows a buffer through DLPack alone. `fields` overwrite those of the exported tensor."""

    def __init__(self, buffer, **fields):
        self.buffer = buffer
        self.fields = fields

    def __dlpack_device__(self):
        return self.buffer.__dlpack_device__()

    def __dlpack__(self, **options):
        capsule = self.buffer.__dlpack__(**options)
        tensor = ManagedTensor.from_address(capsule_pointer(capsule, b"dltensor_versioned"))
        for name, value in self.fields.items():
            setattr(tensor, name, value)
        return capsule


class Unversioned(Foreign):
    def __dlpack__(self, stream=None):
        return self.buffer.__dlpack__(stream=stream)


class ArrayInterface:
    def __init__(self, buffer):
        self.buffer = buffer

    @property
    def __cuda_array_interface__(self):
        return self.buffer.__cuda_array_interface__


def int64s(*values):
    return (ctypes.c_int64 * len(values))(*values)


@pytest.fixture
def protocols(gpu_stream):
    """The ways in which this device's buffers can be shown to another library."""
    has_interface = hasattr(gpu_stream.empty(1, np.int32), "__cuda_array_interface__")
    return [Foreign, Unversioned, *([ArrayInterface] if has_interface else [])]


def test_numpy_imports_what_the_host_can_read(gpu_stream, memory):
    values = np.arange(12, dtype=np.float32).reshape(3, 4)
    buffer = gpu_stream.to_device(values, memory=memory)[1:]
    gpu_stream.synchronize()
    if buffer.__dlpack_device__()[0] not in DEVICE_TYPES_THAT_NUMPY_READS:
        with pytest.raises((BufferError, RuntimeError)):
            np.from_dlpack(buffer)
        return
    array = np.from_dlpack(buffer)
    assert array.ctypes.data == buffer.ptr
    del buffer
    gpu_stream.zeros((3, 4), np.float32, memory=memory)
    gpu_stream.synchronize()
    assert_same(array, values[1:])


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint64", "float16", "float64", "complex64"])
def test_borrowing_is_zero_copy(gpu_stream, protocols, dtype):
    buffer = gpu_stream.empty((5, 3), dtype)[1:]
    for protocol in protocols:
        borrowed = gpu_stream.borrow(protocol(buffer))
        assert (borrowed.ptr, borrowed.shape, borrowed.dtype) == (buffer.ptr, (4, 3), dtype)


def test_a_foreign_array_goes_straight_into_a_launch_and_a_copy(gpu_stream, protocols, step):
    for protocol in protocols:
        buffer, copy = gpu_stream.zeros(10, np.uint32), gpu_stream.empty(10, np.uint32)
        launch_over(step, gpu_stream, 10, 4, protocol(buffer))
        gpu_stream.copy(copy, protocol(buffer))
        assert_holds(gpu_stream, copy, 4)


@pytest.mark.gpu_needs("host_calls")
def test_a_consumer_is_ordered_after_the_producer(gpu_stream, other_stream, protocols):
    for protocol in protocols:
        buffer = gpu_stream.zeros(10, np.int32)
        gpu_stream.call(pause)
        gpu_stream.fill(buffer, 8)
        assert_holds(other_stream, other_stream.borrow(protocol(buffer)), 8)


@pytest.mark.gpu_needs("host_calls")
def test_a_foreign_array_lives_as_long_as_its_work(gpu_stream, other_stream, protocols):
    for protocol in protocols:
        foreign = protocol(gpu_stream.to_device(np.full(1000, 7)))
        reference = weakref.ref(foreign)
        borrowed, copy = other_stream.borrow(foreign), other_stream.empty(1000, int)
        other_stream.call(pause)
        other_stream.copy(copy, borrowed)
        del foreign, borrowed
        gpu_stream.zeros(1000, int)
        assert_holds(other_stream, copy, 7)
        assert eventually(lambda reference=reference: reference() is None)


def test_an_export_that_nobody_takes_releases_its_memory(gpu_device, gpu_stream):
    def used_bytes():
        gc.collect()
        gpu_device.synchronize()
        return gpu_device.pool.stats().used_bytes

    before = used_bytes()
    with gpu_stream.empty(1000, np.int32) as buffer:
        capsules = [buffer.__dlpack__(), buffer.__dlpack__(max_version=(1, 0))]
    assert used_bytes() > before
    capsules.clear()
    assert used_bytes() == before


def test_a_byte_offset_counts(gpu_stream):
    buffer = gpu_stream.to_device(np.arange(10, dtype=np.int32))
    assert_holds(gpu_stream, gpu_stream.borrow(Foreign(buffer, byte_offset=8, shape=int64s(3))), [2, 3, 4])


def test_a_foreign_array_is_checked_like_a_buffer(gpu_stream, axpy):
    x, y = gpu_stream.to_device(np.ones(8, np.float32)), gpu_stream.zeros(8, np.float32)
    for error, words, foreign in [
        (TypeError, "int32", Foreign(y.view(np.int32))),
        (ValueError, "strided|contiguous", Foreign(y, shape=int64s(4), strides=int64s(2))),
        (ValueError, "read-only", Foreign(y, flags=READ_ONLY)),
    ]:
        with pytest.raises(error, match=f"axpy.*({words})"):
            axpy.launch(gpu_stream, 1, 4, 4, 1.0, x, foreign)
    axpy.launch(gpu_stream, 1, 8, 8, 2.0, Foreign(x, flags=READ_ONLY), y)
    assert_holds(gpu_stream, y, 2)


def test_read_only_memory_cannot_be_written_through_a_view(gpu_stream):
    buffer = gpu_stream.zeros(8, np.int32)
    view = gpu_stream.borrow(Foreign(buffer, flags=READ_ONLY))[4:]
    with pytest.raises(ValueError, match="read-only"):
        gpu_stream.fill(view, 1)
    with pytest.raises(ValueError, match="read-only"):
        gpu_stream.copy(view, buffer[:4])


def test_what_is_no_array_cannot_be_borrowed(gpu_stream):
    with pytest.raises(TypeError):
        gpu_stream.borrow([1, 2, 3])


def test_borrowed_arrays_do_not_pile_up_in_a_program_that_never_waits(gpu_stream):
    references = []
    for _ in range(100):
        foreign = Foreign(gpu_stream.empty(4, np.int32))
        references.append(weakref.ref(foreign))
        gpu_stream.fill(foreign, 1)
        assert eventually(gpu_stream.done)
    assert sum(reference() is not None for reference in references) < 50


def test_closing_a_borrowed_buffer_leaves_the_lenders_open(gpu_stream):
    buffer = gpu_stream.zeros(4, np.int32)
    gpu_stream.borrow(buffer).close()
    assert_holds(gpu_stream, buffer, 0)


class PinnedTensor:
    """As PyTorch shows pinned memory on every vendor's GPU: with DLPack's device type 3, and no stream."""

    def __init__(self, array):
        self.array = array

    def __dlpack_device__(self):
        return 3, 0

    def __dlpack__(self, *, stream=None, **options):
        assert stream is None
        return self.array.__dlpack__(**options)


def test_a_pinned_tensor_is_copied_whoever_pinned_it(gpu_stream):
    ours = gpu_stream.to_device(np.arange(6, dtype=np.float32), memory="pinned")
    gpu_stream.synchronize()
    for array in (np.asarray(ours), np.arange(6, dtype=np.float32)):
        assert_holds(gpu_stream, gpu_stream.to_device(PinnedTensor(array)), np.arange(6))
        assert_holds(gpu_stream, gpu_stream.to_device(PinnedTensor(array[::2])), [0, 2, 4])


def test_the_streams_that_a_dlpack_consumer_may_name(gpu_stream, hold):
    buffer = gpu_stream.zeros(4, np.int32)
    numbers = {2: ([1, 2], [-2, 1 << 64]), 10: ([0], [1, 2, -2, 1 << 64])}  # by type: CUDA and ROCm
    if (device_type := buffer.__dlpack_device__()[0]) not in numbers:
        gpu_stream.fill(buffer, 1)
        buffer.__dlpack__(stream=None)
        assert gpu_stream.done(), "with no stream to order, an export waits"
        return
    allowed, refused = numbers[device_type]
    with hold(gpu_stream):
        for stream in (None, -1, gpu_stream.handle, *allowed):
            buffer.__dlpack__(stream=stream)
        for stream in refused:
            with pytest.raises(ValueError, match="names no stream"):
                buffer.__dlpack__(stream=stream)
