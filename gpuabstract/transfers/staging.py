"""Moves pageable memory: directly, or through pinned buffers so that host and device copy at once."""

import ctypes
import functools
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gpuabstract import settings
from gpuabstract.errors import DeviceError, NotSupportedError
from gpuabstract.memory.pins import Pins
from gpuabstract.memory.region import Region
from gpuabstract.plugin.control_groups import usable_cores
from gpuabstract.plugin.shield import shielded
from gpuabstract.streams import waiting
from gpuabstract.streams.calls import Calls
from gpuabstract.streams.device_state import DeviceState
from gpuabstract.transfers.staging_buffers import StagingBuffer, StagingBuffers

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor

MAX_PINNED = 128 << 20
SMALL = 64 << 10
_SMALL_COUNT = 64
_ONE_PIECE = 1 << 20
# Between one piece and these, the driver's own copy is as fast.
STAGE_FROM = 16 << 20
_STAGE_DOWNLOADS_FROM = 128 << 20
_PIN_FROM = 2 << 20
# Waking a thread, or handing it the GIL, can take as long as copying a megabyte.
_SHORTEST_PIECE = 2 << 20


class Staging:
    """`upload` returns when the array may be reused, and `download` when it is filled."""

    def __init__(self, device: DeviceState, pins: Pins) -> None:
        size, count = settings.STAGING_SIZE.get(), settings.STAGING_COUNT.get()
        self._device, self._pins = device, pins
        self.small = StagingBuffers(device, SMALL, _SMALL_COUNT if count else 0)
        self.large = StagingBuffers(device, size, min(count, (MAX_PINNED - SMALL * _SMALL_COUNT) // size))
        self._is_wanted = device.backend.wants_staging
        # The largest copy that goes through one buffer, on the calling thread.
        self._one_piece = min(size, _ONE_PIECE) if self._is_wanted else SMALL
        self._pins_in_place = settings.STAGING_PIN.get() and "pin_in_place" in device.backend.features

    def upload(self, calls: Calls, region: Region, array: NDArray[Any], _: int) -> None:
        size = region.byte_count
        buffers = self.small if size <= SMALL else self.large
        if size > self._one_piece or region.kind != "device" or not (buffer := buffers.take(calls)):
            self._move(calls, region, np.ascontiguousarray(array, region.item), True)
            return
        if buffer.mark:
            waiting.for_mark(self._device, buffer.mark)
        buffer.shaped(array.shape, region.item)[...] = array
        buffer.copy(calls, region.address, size, True)
        buffer.mark_busy(calls)
        buffers.put(buffer)

    def read(self, calls: Calls, region: Region) -> NDArray[Any] | None:
        """A new array with a few values, such as a solver's residual. None if that needs a closer look."""
        state, _held = calls.state, region.lease
        if not (
            state in _held.streams
            and region.reads is not None
            and region.byte_count <= SMALL
            and region.kind == "device"
            and region.owner_device is self._device
            and (region.word or region.ready())
            and (buffer := self.small.take(calls))
        ):
            return None
        if state not in buffer.lease.streams:
            calls.use(buffer.lease)
        if status := calls.copy(buffer.word, region.word, region.count_word, calls.word):
            calls.recover(status, calls.copy, buffer.word, region.word, region.count_word, calls.word)
        shaped = buffer.shaped(region.dims, region.item)
        waiting.for_stream(state)
        array, buffer.mark = shaped.copy(), None
        self.small.put(buffer)
        self._device.after_wait(state)
        return array

    def download(self, calls: Calls, region: Region, array: NDArray[Any], _: int) -> None:
        size = region.byte_count
        buffers = self.small if size <= SMALL else self.large
        if size <= self._one_piece and region.kind == "device" and (buffer := buffers.take(calls)):
            buffer.copy(calls, region.address, size, False)
            waiting.for_stream(calls.state)
            array[...], buffer.mark = buffer.shaped(array.shape, region.item), None
            buffers.put(buffer)
        # In a view of some of an array's fields, the gaps are the other fields.
        elif (
            array.flags.c_contiguous
            and array.dtype.isnative
            and (array.base is None or not array.dtype.names)
        ):
            self._move(calls, region, array, False)
        else:
            self._move(calls, region, plain := np.empty(array.shape, region.item), False)
            array[...] = plain

    def _move(self, calls: Calls, region: Region, array: NDArray[Any], to_device: bool) -> None:
        state, size, host = calls.state, array.nbytes, array.ctypes.data
        if self._pins_in_place and size >= _PIN_FROM and self._move_pinned(calls, region, array, to_device):
            return
        least_size, least_threads = (STAGE_FROM, 2) if to_device else (_STAGE_DOWNLOADS_FROM, 4)
        is_faster = size >= least_size and self._is_wanted and region.kind != "pinned"
        if (
            (is_faster and self._threads() >= least_threads)
            or self._pins.overlapping(host, host + size)  # a driver refuses a range that is partly pinned
            or (to_device and not state.is_idle(0))  # an upload should not wait for a busy stream
        ) and self._stage(calls, region, array, to_device):
            return
        waiting.for_stream(state)  # or the driver would, beyond the reach of Ctrl-C
        try:
            calls.backend.memcpy(
                *((region.address, host) if to_device else (host, region.address)), size, calls.handle
            )
            waiting.for_stream(state)
        except BaseException:
            self._device.reclaimer.hold(state, array)
            raise

    def _move_pinned(self, calls: Calls, region: Region, array: NDArray[Any], to_device: bool) -> bool:
        # Nothing is unpinned while a call is queued, and an upload should not wait for a busy stream.
        if self._device.reclaimer.has_queued_calls() or (to_device and not calls.state.is_idle(0)):
            return False
        try:
            pinned = self._pins.pin(array)
        except (ValueError, DeviceError, NotSupportedError):  # read-only, pinned already, or too much
            return False
        calls.use(pinned.lease)
        ends = (region.address, pinned.address) if to_device else (pinned.address, region.address)
        copy = calls.backend.memcpy if region.kind == "device" else calls.backend.copy_pinned
        copy(*ends, array.nbytes, calls.handle)
        waiting.for_stream(calls.state)
        del pinned
        self._device.reclaimer.tidy(stall=True)
        return True

    def _threads(self) -> int:
        return min(usable_cores(), self.large.limit // 2)

    def _stage(self, calls: Calls, region: Region, array: NDArray[Any], to_device: bool) -> bool:
        """False if no buffer was to be had."""
        size = array.nbytes
        buffers = self.small if size <= SMALL else self.large
        threads = max(1, min(self._threads(), size // (2 * _SHORTEST_PIECE)))
        piece = min(buffers.size, max(_SHORTEST_PIECE, size // (4 * threads) // 4096 * 4096))
        taken: list[StagingBuffer] = []
        while len(taken) < min(2 * threads, -(-size // piece)) and (buffer := buffers.take(calls)):
            taken.append(buffer)
        if not taken:
            return False
        transfer = _Transfer(calls, region, array, piece)
        work = transfer.upload if to_device else transfer.download
        jobs = [functools.partial(work, taken[n : n + 2]) for n in range(0, len(taken), 2)]
        try:
            shielded(functools.partial(transfer.run, jobs))
        except BaseException:
            transfer.stop()
            raise
        for buffer in taken:
            buffers.put(buffer)
        return True


class _Stopped(Exception):
    pass


class _Transfer:
    """One copy, whose pieces the threads take in turn. Each thread alternates between two buffers."""

    def __init__(self, calls: Calls, region: Region, array: NDArray[Any], piece: int) -> None:
        self._calls, self._region, self._array, self._piece = calls, region, array, piece
        self._lease, self._host = region.open(), array.ctypes.data
        self._offsets = deque(range(0, array.nbytes, piece))
        self._stopped = False
        self._running = threading.Lock()
        self._is_flowing = calls.state.is_idle(0)  # whether the work before the copy is over
        self._used: set[StagingBuffer] = set()

    def run(self, jobs: Sequence[Callable[[], None]]) -> None:
        from concurrent.futures import Future

        # Not the executor's futures: a submit that fails to start a thread has still queued its job.
        helpers: list[Future[None]] = [Future() for _ in jobs[1:]]
        with self._running:
            try:
                with suppress(RuntimeError):  # at the system's limit of threads, or when Python is exiting
                    for job, helper in zip(jobs[1:], helpers, strict=True):
                        _helpers().submit(_run_unless_cancelled, job, helper)
                jobs[0]()
                for helper in helpers:
                    if not helper.cancel():
                        helper.result()
            finally:
                self._stopped = True
                for helper in helpers:
                    if not helper.cancel():
                        helper.exception()

    def stop(self) -> None:
        """After this, no thread touches the array."""
        self._stopped = True
        with self._running:
            pass

    def upload(self, buffers: list[StagingBuffer]) -> None:
        for offset, size in self._pieces():
            buffers.reverse()
            self._wait(buffers[0])
            ctypes.memmove(buffers[0].address, self._host + offset, size)
            self._start(buffers[0], offset, size, True)

    def download(self, buffers: list[StagingBuffer]) -> None:
        free = deque(buffers)
        arriving: deque[tuple[StagingBuffer, int, int]] = deque()

        def unload() -> None:
            buffer, offset, size = arriving.popleft()
            self._wait(buffer)
            ctypes.memmove(self._host + offset, buffer.address, size)
            free.append(buffer)

        for offset, size in self._pieces():
            arriving.append((free.popleft(), offset, size))
            self._start(*arriving[-1], False)
            if not free:
                unload()
        while arriving:
            unload()

    def _start(self, buffer: StagingBuffer, offset: int, size: int, to_device: bool) -> None:
        calls, device = self._calls, self._region.address + offset
        if self._region.kind == "device":
            buffer.copy(calls, device, size, to_device)
        else:
            calls.use(buffer.lease)
            ends = (device, buffer.address) if to_device else (buffer.address, device)
            calls.backend.copy_pinned(*ends, size, calls.handle)
        buffer.mark_busy(calls)
        self._used.add(buffer)

    def _pieces(self) -> Iterator[tuple[int, int]]:
        while not self._stopped:
            try:
                offset = self._offsets.popleft()
            except IndexError:
                return
            yield offset, min(self._piece, self._array.nbytes - offset)

    def _wait(self, buffer: StagingBuffer) -> None:
        device, mark = self._calls.device, buffer.mark
        if mark and self._is_flowing and not device.reclaimer.has_queued_calls():
            device.backend.event_wait(mark.event.handle)  # polling would fight the other threads for the GIL
        elif mark:
            while not waiting.is_reached(device, mark, waiting.SLICE):
                if self._stopped:
                    raise _Stopped
            self._is_flowing |= buffer in self._used
        buffer.mark = None


def _run_unless_cancelled(job: Callable[[], None], outcome: "Future[None]") -> None:
    if outcome.set_running_or_notify_cancel():
        try:
            job()
        except BaseException as error:
            outcome.set_exception(error)
        else:
            outcome.set_result(None)


@functools.cache
def _helpers() -> "ThreadPoolExecutor":
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(usable_cores(), "gpuabstract-staging")
