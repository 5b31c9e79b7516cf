"""Living beside another library's stream capture."""

import ctypes
import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import byref, c_int, c_int64, c_ulonglong, c_void_p

from gpuabstract.plugin import Dispatcher
from gpuabstract.plugin.driver_api import Constant, out

_NO_DESTRUCTOR_SYNC = 1


class TheirGraphs:
    def __init__(self, api: Dispatcher) -> None:
        self._api = api
        self._ends: dict[int, c_int64] = {}  # by capture: when its graph ended, or 0

    def lifetime(self, stream: int) -> Callable[[], bool]:
        capture, graph = c_ulonglong(), c_void_p()
        self._api.StreamGetCaptureInfo(stream, c_int(), capture, graph, None, None)
        if (end := self._ends.get(capture.value)) is None:
            end = self._ends[capture.value] = c_int64()
            # The driver calls the destructor on a thread of its own, even at exit, so it cannot be Python's.
            destructor = ctypes.cast(ctypes.CDLL(None).time, c_void_p)
            owned = out(c_void_p, self._api.UserObjectCreate, byref(end), destructor, 1, _NO_DESTRUCTOR_SYNC)
            try:
                self._api.GraphRetainUserObject(graph, owned, 1, 0)
            finally:
                self._api.UserObjectRelease(owned, 1)
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(end))  # the driver may outlive every object of ours
        return functools.partial(self._is_over, capture.value, end)

    def _is_over(self, capture: int, end: c_int64) -> bool:
        if end.value and self._ends.pop(capture, None) is not None:
            ctypes.pythonapi.Py_DecRef(ctypes.py_object(end))
        return bool(end.value)

    @contextmanager
    def relaxed(self) -> Iterator[None]:
        mode = c_int(Constant.STREAM_CAPTURE_MODE_RELAXED)
        self._api.ThreadExchangeStreamCaptureMode(mode)
        try:
            yield
        finally:
            self._api.ThreadExchangeStreamCaptureMode(mode)
