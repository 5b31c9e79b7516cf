"""Releases that must wait: for the device to pass a fence, or for a moment when stalling does no harm."""

import functools
from collections import deque
from collections.abc import Callable
from typing import Generic, TypeVar

Fence = TypeVar("Fence")


class Finalizer(functools.partial[object]):
    """Makes its call when it is collected. That can be anywhere, so give it only a built-in method."""

    __del__ = functools.partial.__call__  # a method in Python would swallow a KeyboardInterrupt


class Backlog(deque[tuple[Fence, object]], Generic[Fence]):
    """What one stream's queued work needs: fences, each with the objects to hold until it, oldest first."""

    def retire(self, has_passed: Callable[[Fence], bool]) -> None:
        """Let go of everything behind the fences that have passed. One thread at a time may call it."""
        while self and has_passed((oldest := self[0])[0]):
            if self and self[0] is oldest:  # a finalizer may have come in
                self.popleft()


class Reclaimer:
    """A device's deferred releases."""

    def __init__(self) -> None:
        self.waiting: deque[Callable[[], object]] = deque()
        # Takes a release that may wait for the whole device. It is made once no `stream.call` is queued,
        # and before `Backend.close`. Any thread may call this, and so may a Finalizer.
        self.put_off = self.waiting.append
