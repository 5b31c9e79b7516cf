"""Moves pageable memory through a few pinned slots, so that the host's copy and the device's overlap."""

import ctypes
import functools
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from gpuabstract import settings
from gpuabstract.plugin.control_groups import usable_cores
from gpuabstract.runtime import lifetimes, trash, waiting
from gpuabstract.runtime.queue import Queue
from gpuabstract.runtime.slots import Slot, Slots

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor

    from gpuabstract.runtime.context import Context

MAX_PINNED = 128 << 20
SMALL = 64 << 10
_SMALL_COUNT = 64
_ONE_PIECE = 1 << 20
# Between one piece and these, the driver's own copy is as fast.
STAGE_FROM = 16 << 20
_STAGE_DOWNLOADS_FROM = 128 << 20
# Waking a thread, or handing it the GIL, can take as long as copying a megabyte.
_SHORTEST_PIECE = 2 << 20


def copy_directly(queue: Queue, device: int, array: NDArray[Any], host: int, to_device: bool) -> None:
    """Leave a contiguous array, whose address is `host`, to the driver, on an idle stream."""
    dst, src = (device, host) if to_device else (host, device)
    try:
        queue.backend.memcpy(dst, src, array.nbytes, queue.handle)
        queue.wait()
    except BaseException:
        lifetimes.held.append((queue.track, array))
        raise


class Staging:
    def __init__(self, context: "Context") -> None:
        size, count = settings.STAGING_SIZE.get(), settings.STAGING_COUNT.get()
        self.small = Slots(context, SMALL, _SMALL_COUNT if count else 0)
        self.large = Slots(context, size, min(count, (MAX_PINNED - SMALL * _SMALL_COUNT) // size))
        # The largest copy that goes through one slot, on the calling thread.
        self.one_piece = min(size, _ONE_PIECE) if context.backend.wants_staging else SMALL
        self._is_wanted = context.backend.wants_staging
        self.pins_in_place = settings.STAGING_PIN.get() and "pin_in_place" in context.backend.features

    def release(self) -> None:
        self.small.release()
        self.large.release()

    def is_faster(self, size: int, to_device: bool) -> bool:
        """Than the driver's own copy, which is harder to beat on the way to the host."""
        least_size, least_threads = (STAGE_FROM, 2) if to_device else (_STAGE_DOWNLOADS_FROM, 4)
        return self._is_wanted and size >= least_size and self._threads() >= least_threads

    def _threads(self) -> int:
        return min(usable_cores(), self.large.limit // 2)

    def upload_piece(self, queue: Queue, device: int, array: NDArray[Any]) -> bool:
        size = array.nbytes
        slots = self.small if size <= SMALL else self.large
        if (slot := slots.take(queue)) is None:
            return False
        try:
            if slot.track:
                slot.wait(queue)
            slot.shaped_like(array)[...] = array
            slot.start_copy(queue, device, slot.pointer, size)
            slot.mark_busy(queue)
        finally:
            slots.put(slot)
        return True

    def download_piece(self, queue: Queue, device: int, array: NDArray[Any]) -> bool:
        size = array.nbytes
        slots = self.small if size <= SMALL else self.large
        if (slot := slots.take(queue)) is None:
            return False
        try:
            slot.start_copy(queue, slot.pointer, device, size)
            queue.wait()
            slot.track = None
            array[...] = slot.shaped_like(array)
        finally:
            slots.put(slot)
        return True

    def copy(self, queue: Queue, device: int, host: int, size: int, to_device: bool) -> bool:
        """Returns when `host` may be reused, or is filled. False if no slot was to be had."""
        slots = self.small if size <= SMALL else self.large
        threads = max(1, min(self._threads(), size // (2 * _SHORTEST_PIECE)))
        piece = min(slots.size, max(_SHORTEST_PIECE, size // (4 * threads) // 4096 * 4096))
        taken: list[Slot] = []
        try:
            while len(taken) < min(2 * threads, -(-size // piece)) and (slot := slots.take(queue)):
                taken.append(slot)
            if not taken:
                return False
            transfer = _Transfer(queue, device, host, size, piece)
            work = transfer.upload if to_device else transfer.download
            transfer.run([functools.partial(work, taken[n : n + 2]) for n in range(0, len(taken), 2)])
            return True
        finally:
            for slot in taken:
                slots.put(slot)


class _Stopped(Exception):
    pass


class _Transfer:
    """One copy, whose pieces the threads take in turn. Each thread alternates between two slots."""

    def __init__(self, queue: Queue, device: int, host: int, size: int, piece: int) -> None:
        self._queue = queue
        self._device, self._host, self._size, self._piece = device, host, size, piece
        self._offsets = deque(range(0, size, piece))
        self._stopped = False
        self._is_flowing = queue.is_idle()  # whether the work before the copy is over
        self._used: set[Slot] = set()

    def run(self, jobs: list[Callable[[], None]]) -> None:
        from concurrent.futures import Future

        # Not the executor's futures: a submit that fails to start a thread has still queued its job.
        helpers: list[Future[None]] = [Future() for _ in jobs[1:]]
        try:
            with suppress(RuntimeError):  # at the system's limit of threads, or when Python is exiting
                for job, helper in zip(jobs[1:], helpers, strict=True):
                    _helpers().submit(_run_unless_cancelled, job, helper)
            jobs[0]()
            for helper in helpers:
                if not helper.cancel():
                    helper.result()
        finally:
            # After Ctrl-C too, no helper may touch the array once this returns.
            self._stopped = True
            for helper in helpers:
                if not helper.cancel():
                    helper.exception()

    def upload(self, slots: list[Slot]) -> None:
        for offset, size in self._pieces():
            slots.reverse()
            self._wait(slots[0])
            ctypes.memmove(slots[0].pointer, self._host + offset, size)
            slots[0].start_copy(self._queue, self._device + offset, slots[0].pointer, size)
            slots[0].mark_busy(self._queue)
            self._used.add(slots[0])

    def download(self, slots: list[Slot]) -> None:
        free = deque(slots)
        arriving: deque[tuple[Slot, int, int]] = deque()

        def unload() -> None:
            slot, offset, size = arriving.popleft()
            self._wait(slot)
            ctypes.memmove(self._host + offset, slot.pointer, size)
            free.append(slot)

        for offset, size in self._pieces():
            slot = free.popleft()
            slot.start_copy(self._queue, slot.pointer, self._device + offset, size)
            slot.mark_busy(self._queue)
            self._used.add(slot)
            arriving.append((slot, offset, size))
            if not free:
                unload()
        while arriving:
            unload()

    def _pieces(self) -> Iterator[tuple[int, int]]:
        while not self._stopped:
            try:
                offset = self._offsets.popleft()
            except IndexError:
                return
            yield offset, min(self._piece, self._size - offset)

    def _wait(self, slot: Slot) -> None:
        def done(seconds: float) -> bool:
            if self._stopped:
                raise _Stopped
            return self._queue.backend.event_synchronize(slot.event, seconds)

        if slot.track and self._is_flowing and not trash.queued_calls:
            # Polling would fight the other threads for the GIL.
            self._queue.backend.event_wait(slot.event)
        elif slot.track:
            waiting.until(done)
            self._is_flowing |= slot in self._used
        slot.track = None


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
