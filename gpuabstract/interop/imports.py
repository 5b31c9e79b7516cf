"""Takes other libraries' arrays and streams."""

import math
import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gpuabstract.interop import dlpack, pytorch
from gpuabstract.plugin import Memory
from gpuabstract.runtime import lifetimes, values
from gpuabstract.runtime.buffer import Buffer
from gpuabstract.runtime.lifetimes import Resource, Usage
from gpuabstract.runtime.queue import Queue

if TYPE_CHECKING:
    from gpuabstract.runtime.context import Context

_ON_THE_HOST = "it is in the host's memory: copy it with stream.to_device"


class _Array(NamedTuple):
    address: int
    shape: tuple[int, ...]
    strides: Sequence[int] | None  # in bytes
    dtype: np.dtype[Any]
    read_only: bool
    keep: object


def stream_handle(stream: Any) -> int:
    if hasattr(stream, "__cuda_stream__"):
        stream = stream.__cuda_stream__()[1]
    # PyTorch and CuPy name it so, on ROCm too.
    handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    if not hasattr(handle, "__index__"):
        raise TypeError(f"{type(stream).__name__} is neither a stream nor its handle")
    if not 0 <= operator.index(handle) < 1 << 64:
        raise OverflowError(f"{handle} is not a handle")
    return operator.index(handle)


def is_device_array(context: "Context", thing: Any) -> bool:
    """Whether it is for `borrow` rather than for numpy."""
    if hasattr(thing, "__dlpack_device__"):
        is_on_host = thing.__dlpack_device__()[0] == dlpack.CPU
        return not is_on_host or (_is_host(context) and not hasattr(thing, "__array__"))
    return hasattr(thing, "__cuda_array_interface__")


def borrow(queue: Queue, thing: Any, only_address: bool = False) -> Buffer:
    context = queue.context
    if isinstance(thing, np.ndarray):
        from gpuabstract.runtime.pinning import as_buffer

        # Refused on the host backend too, so that what passes there passes on a GPU.
        if (buffer := as_buffer(context, thing)) is None:
            raise TypeError(_ON_THE_HOST)
        return buffer
    lifetimes.collect_if_many()
    if hasattr(thing, "__dlpack__"):
        array = _from_dlpack(queue, thing, only_address)
    elif hasattr(thing, "__cuda_array_interface__") and context.dlpack_type == dlpack.CUDA:
        array = _from_cuda_interface(queue, thing)
    else:
        raise TypeError(f"{type(thing).__name__} is not a Buffer, nor an array that {context} can use")

    nbytes = math.prod(array.shape) * array.dtype.itemsize
    if nbytes and not _is_contiguous(array):
        raise ValueError("it is strided, and only C-contiguous memory can be used")
    if array.address % array.dtype.alignment:
        raise ValueError(f"it is not aligned to {array.dtype.alignment} bytes")
    owner, kind = _locate(context, array.address) if nbytes else (context, "device")
    usage = Usage(owner, size=max(nbytes, 1), keep=(thing, array.keep))
    usage.home = queue.track
    buffer = Buffer(owner, kind, Resource(usage), array.address, array.shape, array.dtype, nbytes)
    if array.read_only:
        buffer._writes = None
    return buffer


def _is_host(context: "Context") -> bool:
    return context.dlpack_type == dlpack.CPU


def _from_dlpack(queue: Queue, thing: Any, only_address: bool) -> _Array:
    device_type = thing.__dlpack_device__()[0]
    if device_type not in queue.backend.dlpack_types.values():
        other = f"it is on another kind of device (DLPack type {int(device_type)}) than {queue.context}"
        raise TypeError(_ON_THE_HOST if device_type == dlpack.CPU else other)
    options = {}
    if device_type in dlpack.DEFAULT_STREAMS:
        options["stream"] = queue.handle or dlpack.DEFAULT_STREAMS[device_type]
    try:
        with pytorch.shareable(thing) as producer:
            try:
                capsule = producer.__dlpack__(max_version=dlpack.VERSION, **options)
            except TypeError:  # it predates versions
                capsule = producer.__dlpack__(**options)
    except BufferError as error:
        raise ValueError(f"its library will not share it: {error}") from None
    # The capsule stays unused, so its own destructor gives the tensor back.
    tensor, flags = dlpack.open_capsule(capsule)
    dtype = dlpack.dtype_of(tensor, only_address)
    strides = [dtype.itemsize * step for step in tensor.strides[: tensor.ndim]] if tensor.strides else None
    # JAX's arrays are immutable, and its capsules cannot say so.
    read_only = bool(flags & dlpack.READ_ONLY) or type(thing).__module__.startswith("jax")
    shape = tuple(tensor.shape[: tensor.ndim]) if tensor.ndim else ()
    return _Array((tensor.data or 0) + tensor.byte_offset, shape, strides, dtype, read_only, capsule)


def _from_cuda_interface(queue: Queue, thing: Any) -> _Array:
    interface = thing.__cuda_array_interface__
    if interface.get("mask") is not None:
        raise ValueError("it is masked")
    is_structured = interface["typestr"][1] == "V" and interface.get("descr")
    dtype = values.dtype_of(interface["descr"] if is_structured else interface["typestr"])
    (address, read_only), producer = interface["data"], interface.get("stream")
    if address and producer is not None:
        owner, _ = _locate(queue.context, address)  # a default stream is that device's
        if producer != queue.handle or owner is not queue.context:
            owner.order(producer, queue.handle, queue.context)
    return _Array(
        address or 0, values.shape_of(interface["shape"]), interface.get("strides"), dtype, read_only, None
    )


def _is_contiguous(array: _Array) -> bool:
    expected = array.dtype.itemsize
    for size, stride in zip(reversed(array.shape), reversed(array.strides or ()), strict=False):
        if size != 1 and stride != expected:
            return False
        expected *= size
    return True


def _locate(context: "Context", address: int) -> tuple["Context", Memory]:
    """The driver has the last word on whose memory it is."""
    from gpuabstract.runtime import selection

    memory, index = context.backend.pointer_info(address)
    if memory == "pageable":
        if _is_host(context):
            return context, "device"
        raise ValueError(f"the driver of {context} does not know its memory, which another context may own")
    if memory == "device" and index is not None:
        return selection.device(context.device.backend, index)._context, memory
    return context, memory
