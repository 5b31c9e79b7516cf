"""The ways of calling the driver: with the device made current, or quickly without."""

import ctypes
import functools
from collections.abc import Callable, Collection, Mapping
from typing import Any

from gpuabstract.plugin.backend import EAGER, ReadyCall, poll
from gpuabstract.plugin.dispatcher import Dispatcher, Scope
from gpuabstract.plugin.driver_api.bindings import Constant

# Handles up to this name a default stream, which means the current device's.
LAST_DEFAULT_STREAM = 2

_NOT_READY = Constant.NOT_READY
_FEW_TRIES = range(64)


def refuse_per_thread_stream(stream: int) -> None:
    if stream == LAST_DEFAULT_STREAM:
        raise ValueError("the per-thread default stream cannot be wrapped: it is another on each thread")


def out(kind: Any, function: Callable[..., object], *args: Any) -> Any:
    """Call a function that returns its result through its first parameter."""
    result = kind()
    function(ctypes.byref(result), *args)
    return result.value


def _poll(done: Callable[[], bool], timeout: float) -> bool:
    """A sleep ends a wait a tenth of a millisecond late. Each question lets go of the GIL."""
    return poll(done, timeout, EAGER) if timeout <= EAGER else poll(done, timeout)


class Calls:
    """`calls.MemAlloc(...)` is the dispatcher's checked call, under the common name.

    A call on an explicit stream finds its device from the stream, so the other methods leave out
    making it current, which costs as much as the call. Should the driver disagree, with one of
    `wrong_device`, they try again with it current.
    """

    def __init__(
        self,
        api: Dispatcher,
        renamed: Mapping[str, str],
        scope: Scope,
        wrong_device: Collection[int],
    ) -> None:
        self._api = api
        self._renamed = renamed
        self._scope = scope
        self._wrong_device = wrong_device
        self._unconverted = functools.cache(functools.partial(api.unchecked, convert=False))

    def __getattr__(self, name: str) -> Callable[..., None]:
        function: Callable[..., None] = getattr(self._api, self._renamed.get(name, name))
        setattr(self, name, function)
        return function

    def on_stream(self, name: str, position: int = -1) -> Callable[..., None]:
        """A quick form of a function whose argument at `position` is a stream."""
        quick, checked = self._api.unchecked(name), getattr(self._api, name)

        def call(*args: Any) -> None:
            if args[position] <= LAST_DEFAULT_STREAM:
                checked(*args)
            elif status := quick(*args):
                if status not in self._wrong_device:
                    raise self._api.error(name, status)
                checked(*args)

        return call

    def waiter(self, name: str) -> Callable[[int, float], bool]:
        """Waits by asking StreamQuery or EventQuery, since Ctrl-C cannot end the driver's own wait."""
        query, as_argument = self._unconverted(name), ctypes.c_void_p.from_param

        def wait(handle: int, timeout: float) -> bool:
            argument = as_argument(handle)
            if handle <= LAST_DEFAULT_STREAM:
                return _poll(lambda: self._ask_in_scope(name, argument), timeout)
            status = query(argument)
            return not status or self._keep_asking(name, argument, status, timeout)

        return wait

    def ready_waiter(self, name: str, handle: int) -> Callable[[float], bool]:
        query, argument = self._unconverted(name), ctypes.c_void_p.from_param(handle)

        def wait(timeout: float) -> bool:
            status = query(argument)
            return not status or self._keep_asking(name, argument, status, timeout)

        return wait

    def _keep_asking(self, name: str, argument: object, status: int, timeout: float) -> bool:
        if status == _NOT_READY and timeout:
            query = self._unconverted(name)
            # Most waits end within these few tries, and notice it sooner without a clock.
            for _ in _FEW_TRIES:
                if (status := query(argument)) != _NOT_READY:
                    break
            else:
                return _poll(
                    lambda: not (now := query(argument)) or self._keep_asking(name, argument, now, 0), timeout
                )
        if not status or status == _NOT_READY:
            return not status
        if status not in self._wrong_device:
            raise self._api.error(name, status)
        return _poll(lambda: self._ask_in_scope(name, argument), timeout)

    def capture_watcher(self, stream: int) -> Callable[[], bool]:
        ask, argument = self._unconverted("StreamIsCapturing"), ctypes.c_void_p.from_param(stream)
        status = ctypes.c_int()  # threads that ask at once get the same answer
        answer = ctypes.byref(status)
        return lambda: not ask(argument, answer) and status.value != 0

    def ready(self, name: str, *args: Any) -> ReadyCall:
        """A call with its ctypes arguments made ahead, which runs no Python."""
        call = functools.partial(self._unconverted(name), *args)
        call.__dict__["name"] = name
        return call

    def recover(self, call: ReadyCall, status: int | None) -> None:
        if status in self._wrong_device:
            status = self._scope(call)
        if status:
            raise self._api.error(call.__dict__["name"], status)

    def _ask_in_scope(self, name: str, argument: object) -> bool:
        status = self._scope(self._unconverted(name), argument)
        if status and status != _NOT_READY:
            raise self._api.error(name, status)
        return not status
