"""Waits in asyncio. They poll on the event loop: waking it from another thread takes ten times as long."""

import functools
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from gpuabstract.streams import waiting
from gpuabstract.streams.calls import Calls, observed_of
from gpuabstract.streams.device_state import DeviceState
from gpuabstract.streams.marks import Mark

if TYPE_CHECKING:
    import asyncio

_EAGER_SECONDS = 1e-3  # the loop's timers are no finer, so until then it is asked at every turn
_LONGEST_SLEEP = 10e-3
_LONGEST_REST = 50e-3  # between polls of so many waits that they take long


async def for_stream(calls: Calls) -> None:
    calls.refuse_in_capture("waiting")
    await for_mark(calls.device, calls.record(calls.marks))  # other tasks may keep the stream busy for ever


async def for_mark(device: DeviceState, mark: Mark | None) -> None:
    state = mark.state if mark else None
    if mark:
        observed = device.observer and observed_of(device, mark)
        await _until(functools.partial(waiting.is_reached, device, mark))
        if device.observer:
            device.observer.host_waited(observed)
    device.after_wait(state, is_bounded=True)


class _Turn:
    """Lets the loop's other tasks run once."""

    def __await__(self) -> Any:
        yield


async def _until(done: Callable[[], bool]) -> None:
    start = time.perf_counter()
    await _Turn()
    while not done():
        if time.perf_counter() - start > _EAGER_SECONDS:
            await _Poller.wait(done, start)
            return
        await _Turn()


class _Poller:
    """One timer for all the long waits on a loop, which fires less often the longer they have lasted."""

    _of_loop: "dict[asyncio.AbstractEventLoop, _Poller]" = {}  # noqa: RUF012

    def __init__(self, loop: "asyncio.AbstractEventLoop") -> None:
        self._loop = loop
        self._waiters: dict[asyncio.Future[None], Callable[[], bool]] = {}
        self._latest_start = 0.0
        self._timer = loop.call_later(_EAGER_SECONDS, self._poll)

    @classmethod
    async def wait(cls, done: Callable[[], bool], start: float) -> None:
        import asyncio

        loop = asyncio.get_running_loop()
        self = cls._of_loop.get(loop) or cls._of_loop.setdefault(loop, cls(loop))
        future = loop.create_future()
        self._waiters[future], self._latest_start = done, start
        if self._timer.when() > loop.time() + 2 * _EAGER_SECONDS:
            self._timer.cancel()
            self._timer = loop.call_later(_EAGER_SECONDS, self._poll)
        try:
            await future
        finally:
            del self._waiters[future]
            if not self._waiters:
                self._timer.cancel()
                del cls._of_loop[loop]

    def _poll(self) -> None:
        start = time.perf_counter()
        for future, done in self._waiters.items():
            try:
                if not future.done() and done():
                    future.set_result(None)
            except Exception as error:
                future.set_exception(error)
        now = time.perf_counter()
        patient = min((now - self._latest_start) / 16, _LONGEST_SLEEP)
        rest = min(25 * (now - start), _LONGEST_REST)
        self._timer = self._loop.call_later(max(patient, rest), self._poll)
