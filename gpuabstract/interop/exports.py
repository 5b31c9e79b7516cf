"""Shows a Region to other libraries, ordered after the work that we have queued on it."""

import operator
from typing import Any

import numpy as np

from gpuabstract.interop import dlpack
from gpuabstract.memory.host_views import as_array, note_export
from gpuabstract.memory.region import Region
from gpuabstract.streams import callback_guard, waiting


def dlpack_device(region: Region) -> tuple[int, int]:
    types = region.owner_device.backend.dlpack_types
    kind = types.get(region.kind, types["device"])
    return kind, 0 if kind == dlpack.CPU or region.kind == "pinned" else region.owner_device.index


def dlpack_capsule(
    region: Region,
    stream: Any,
    max_version: tuple[int, int] | None,
    dl_device: tuple[int, int] | None,
    copy: bool | None,
) -> object:
    region.open()
    on_host = dl_device == (dlpack.CPU, 0) and region.kind != "device"
    device = (dlpack.CPU, 0) if on_host else dlpack_device(region)
    if copy or dl_device not in (None, device):
        raise BufferError(
            "a Buffer is exported where it is, without a copy: use stream.copy or stream.to_host"
        )
    if stream is not None and device[0] in dlpack.DEFAULT_STREAMS:
        _check_stream(operator.index(stream), device[0])
    # numpy makes the capsule, since a deleter written in Python could be called when Python cannot run.
    array, is_bfloat = as_array(region, on_host), region.item.name == "bfloat16"
    capsule = (array.view(np.uint16) if is_bfloat else array).__dlpack__(max_version=max_version)
    tensor, _ = dlpack.open_capsule(capsule)
    tensor.device_type, tensor.device_id = device
    if is_bfloat:
        tensor.code = dlpack.BFLOAT

    note_export(region)
    if device[0] not in dlpack.DEFAULT_STREAMS or (stream is None and region.kind != "device"):
        wait_for_work(region)
    elif stream != -1:  # with which the consumer asks for no order
        _hand_over(region, dlpack.DEFAULT_STREAMS[device[0]] if stream is None else operator.index(stream))
    return capsule


def cuda_array_interface(region: Region) -> dict[str, Any]:
    if region.owner_device.backend.dlpack_types["device"] != dlpack.CUDA:
        raise AttributeError(f"memory of {region.owner_device} is not CUDA's")
    note_export(region)
    # The default stream also orders the consumers that ignore this entry, PyTorch among them.
    stream = dlpack.DEFAULT_STREAMS[dlpack.CUDA]
    return {
        "version": 3,
        "shape": region.dims,
        "typestr": region.item.str,
        "descr": region.item.descr,
        "data": (region.address if region.byte_count else 0, not region.writable),
        "strides": region.steps,
        "stream": stream if _hand_over(region, stream) else None,
    }


def wait_for_work(region: Region) -> None:
    """Wait for what is queued on the memory, on every stream."""
    for state in region.open().streams.copy():
        callback_guard.check()
        waiting.promised(state)


def _check_stream(stream: int, device_type: int) -> None:
    """The driver would take any other number for a pointer."""
    if not -1 <= stream < 1 << 64 or (device_type == dlpack.ROCM and stream in (1, 2)):
        raise ValueError(f"{stream} names no stream in DLPack, on a device of type {device_type}")


def _hand_over(region: Region, stream: int) -> bool:
    """Make the consumer's stream wait. Returns whether it had to."""
    is_busy = False
    for state in region.open().streams.copy():
        callback_guard.check()
        if not (_open := state.lease()):
            waiting.promised(state)
        elif (state.is_captured and state.is_captured()) or not state.is_idle(0):
            is_busy = True
            if state.handle != stream:
                mark = state.mark()
                region.owner_device.backend.stream_wait_event(stream, mark.event.handle)
    return is_busy
