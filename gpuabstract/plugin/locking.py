"""A lock that Ctrl-C cannot leave held."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

T = TypeVar("T")


def locked(lock: "threading.RLock", function: Callable[..., T], *args: object) -> T:
    """An interrupt can land just inside or outside a `with` block, so all of this is in the `try`."""
    try:
        lock.acquire()
        result = function(*args)
        lock.release()
    except BaseException:
        with suppress(RuntimeError):  # this thread does not hold it
            lock.release()
        raise
    return result
