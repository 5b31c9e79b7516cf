"""The most frequent calls, made with ready ctypes arguments and without making the context current."""

from collections.abc import Callable
from ctypes import byref, c_void_p
from typing import Any

from gpuabstract.plugin import Dispatcher, QuickCalls
from gpuabstract.plugin.driver_api import Calls
from gpuabstract.plugin.driver_api.calls import LAST_DEFAULT_STREAM
from gpuabstract_cuda.bindings import Error

_word = c_void_p.from_param


class QuickDriver:
    def __init__(self, api: Dispatcher, calls: Calls, context: int) -> None:
        self._api, self._calls, self._context = api, calls, context
        self._names: dict[int, str] = {}  # by the id of the function, which has no hash
        self._get_context = api.unchecked("CtxGetCurrent", convert=False)
        # Each pair is for a stream of its own, and for a default stream.
        self._copy, wait = self._bind("MemcpyAsync"), self._bind("StreamWaitEvent")
        self._record = record = self._bind("EventRecord")[0]  # the driver refuses an event of another context
        self._memsets = {size: self._bind(f"MemsetD{8 * size}Async") for size in (1, 2, 4)}
        self._tables = [QuickCalls(self._copy[n], self._memsets[4][n], record, wait[n]) for n in (0, 1)]

    def calls_on(self, stream: int) -> QuickCalls:
        return self._tables[stream <= LAST_DEFAULT_STREAM]

    def record(self, event: int, stream: int) -> None:
        if status := self._record(_word(event), _word(stream)):
            self.recover(status, self._record, _word(event), _word(stream))

    def upload(self, dst: int, data: bytes, stream: int) -> None:
        copy, words = (
            self._copy[stream <= LAST_DEFAULT_STREAM],
            (_word(dst), data, _word(len(data)), _word(stream)),
        )
        if status := copy(*words):
            self.recover(status, copy, *words)

    def memset(self, pointer: int, pattern: bytes, count: int, stream: int) -> None:
        memset = self._memsets[len(pattern)][stream <= LAST_DEFAULT_STREAM]
        words = _word(pointer), int.from_bytes(pattern, "little"), _word(count), _word(stream)
        if status := memset(*words):
            self.recover(status, memset, *words)

    def recover(self, status: int, function: Callable[..., Any], *words: object) -> None:
        self._calls.recover(self._calls.ready(self._names[id(function)], *words), status)

    def _bind(self, name: str) -> tuple[Callable[..., int], Callable[..., int]]:
        function = self._api.unchecked(name, convert=False)

        def if_current(*words: object) -> int:
            """A default stream is that of whichever context is current."""
            current = c_void_p()
            self._get_context(byref(current))
            return function(*words) if current.value == self._context else Error.INVALID_CONTEXT

        self._names |= {id(function): name, id(if_current): name}
        return function, if_current
