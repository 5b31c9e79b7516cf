"""Keeps Ctrl-C out of steps that must not be cut short, such as making a handle and giving it an owner.

Python raises KeyboardInterrupt only on the main thread, so that thread hands such a step to another and
waits. If the wait is interrupted, the step still ends, and its result is dropped like any other object.
"""

import _thread
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from queue import SimpleQueue
from types import FrameType
from typing import Any, TypeVar

from gpuabstract import shutdown

T = TypeVar("T")

_jobs: SimpleQueue[tuple[Callable[[], object], list[Any], _thread.LockType]] = SimpleQueue()
_idle: set[int] = set()
busy: set[int] = set()
_staying: list[None] = []
_BACKEND_MODULES = ("gpuabstract_", "gpuabstract.plugin")


def shielded(step: Callable[[], T]) -> T:
    if not _is_main() or shutdown.started or _staying or _is_inside_backend():
        return step()
    if not _idle:
        try:
            _thread.start_new_thread(_serve, ())
        except RuntimeError:  # the system has no thread to spare
            return step()
    outcome: list[Any] = []
    done = _thread.allocate_lock()
    done.acquire()
    _jobs.put((step, outcome, done))
    done.acquire()
    if outcome.pop():
        raise outcome.pop()
    return outcome.pop()  # type: ignore[no-any-return]


def settle() -> None:
    """Without the GIL, an object that a step made is not finalized until the step's thread runs again."""
    if _idle and "t" in sys.abiflags:
        shielded(int)


@contextmanager
def on_this_thread() -> Iterator[None]:
    """For a caller that holds a lock which a step may need, such as the dynamic linker's."""
    depth = len(_staying)
    try:
        _staying.extend([None] * _is_main())
        yield
    finally:
        if _is_main():
            del _staying[depth:]


def _is_main() -> bool:
    return threading.get_ident() == threading.main_thread().ident


def _is_inside_backend() -> bool:
    """A finalizer or a signal's handler can call us from there, under a lock that the step needs."""
    frame: FrameType | None = sys._getframe(2)
    while frame and _is_backend(frame):  # one that calls us itself holds no lock
        frame = frame.f_back
    while frame and not _is_backend(frame):
        frame = frame.f_back
    return frame is not None


def _is_backend(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).startswith(_BACKEND_MODULES)


def _serve() -> None:
    me = threading.get_ident()
    while True:
        step, outcome, done = _jobs.get()
        busy.add(me)
        _idle.discard(me)
        try:
            outcome += step(), False
        except BaseException as error:
            outcome += error, True
        del step, outcome
        busy.discard(me)
        _idle.add(me)
        done.release()
