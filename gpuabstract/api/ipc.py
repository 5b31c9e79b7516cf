"""Memory and events that another process on the same machine can open."""

import math
import os
import threading
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gpuabstract.api.buffer import Buffer
from gpuabstract.api.device import Device
from gpuabstract.api.event import Event, new_event
from gpuabstract.api.selection import devices
from gpuabstract.errors import NotConfiguredError
from gpuabstract.interop.exports import wait_for_work
from gpuabstract.memory.host_views import note_export
from gpuabstract.memory.pool import Block
from gpuabstract.memory.region import lease_of
from gpuabstract.memory.values import dtype_of
from gpuabstract.plugin.shield import shielded
from gpuabstract.streams.device_state import DeviceState

_THIS_PROCESS = os.urandom(8)  # a pid can repeat between containers

_lock = threading.RLock()  # taken only out of Ctrl-C's reach
# A driver opens a handle once at a time, so each has an address and a count of its buffers.
_opened: dict[tuple[DeviceState, bytes], list[int]] = {}


@dataclass(frozen=True)
class _Handle:
    _backend: str
    _index: int
    _uuid: str
    _data: bytes = field(repr=False)
    _process: tuple[bytes, int] = field(repr=False)

    def _state(self, device: "Device | None", feature: str) -> DeviceState:
        if self._process == (_THIS_PROCESS, os.getpid()):
            raise ValueError("an IPC handle cannot be opened by the process that made it")
        if device is None:
            # Processes can number the same devices differently.
            seen = sorted(devices(self._backend), key=lambda other: other.index != self._index)
            device = next((other for other in seen if other.properties.uuid == self._uuid), None)
            if device is None:
                raise NotConfiguredError(f"this process does not see the {self._backend} device {self._uuid}")
        if not isinstance(device, Device):
            raise TypeError(f"open takes a Device, not {type(device).__name__}")
        if device.backend != self._backend:
            raise ValueError(f"the handle is from the {self._backend} backend, not from {device.backend}")
        device.state.require(feature)
        return device.state


@dataclass(frozen=True)
class IpcMemory(_Handle):
    """What `buffer.ipc_handle()` returns."""

    _offset: int
    _shape: tuple[int, ...]
    _strides: tuple[int, ...] | None
    _dtype: np.dtype[Any]

    def open(self, device: "Device | None" = None) -> Buffer:
        """The buffer, in another process than its owner, which must keep it open meanwhile."""
        state = self._state(device, "ipc_memory")
        state.reclaimer.make_room()
        return shielded(lambda: self._map(state))

    def _map(self, device: DeviceState) -> Buffer:
        key = device, self._data

        def release() -> None:
            with _lock:
                if _opened[key][1] == 1:
                    device.backend.ipc_close_memory(_opened[key][0])
                    del _opened[key]
                else:
                    _opened[key][1] -= 1

        with _lock:
            if key not in _opened:
                _opened[key] = [device.backend.ipc_open_memory(self._data), 0]
            _opened[key][1] += 1
            address = _opened[key][0] + self._offset
        item = dtype_of(self._dtype)
        buffer = Buffer().describe(
            device, "device", address, self._shape, item, math.prod(self._shape) * item.itemsize
        )
        low, high = buffer.restrict(self._strides).bounds()
        buffer.lease = lease_of(
            device, "device", low, high - low, item.itemsize, release=release, release_may_stall=True
        )
        return buffer


@dataclass(frozen=True)
class IpcEvent(_Handle):
    """What `event.ipc_handle()` returns."""

    def open(self, device: "Device | None" = None) -> Event:
        """The event, in another process than its owner, which must keep it open meanwhile."""
        state = self._state(device, "ipc_events")
        state.reclaimer.make_room()
        return new_event(state, shared=state.marks.adopt(lambda: state.backend.ipc_open_event(self._data)))


def share_memory(buffer: Buffer) -> IpcMemory:
    device, lease = buffer.owner_device, buffer.open()
    device.require("ipc_memory")
    block = lease.allocation
    if buffer.kind != "device" or not isinstance(block, Block):
        raise ValueError("only device memory that a stream of this process allocated can be shared")
    wait_for_work(buffer)
    note_export(buffer)
    block.is_mapped_elsewhere = True
    data = shielded(lambda: device.backend.ipc_export_memory(block.address))
    return IpcMemory(
        *_origin(device, data), buffer.address - block.address, buffer.dims, buffer.steps, buffer.item
    )


def share_event(event: Event) -> IpcEvent:
    event.check()
    if not event.is_ipc:
        raise ValueError("only an event made with device.event(ipc=True) can be shared")
    device, mark = event.owner_device, event.fix()
    return IpcEvent(*_origin(device, shielded(lambda: device.backend.ipc_export_event(mark.event.handle))))


def _origin(device: DeviceState, data: bytes) -> tuple[str, int, str, bytes, tuple[bytes, int]]:
    return (
        device.backend_name,
        device.index,
        device.backend.properties.uuid,
        data,
        (_THIS_PROCESS, os.getpid()),
    )
