"""Integers that stand for objects. None is given out twice, so a stale one is always recognised."""

import itertools
import operator
from typing import Generic, TypeVar

from gpuabstract.mgpu.internals import check_caller, closed

T = TypeVar("T")

_KINDS = ("stream", "event", "module", "function")
_KIND_SHIFT = 48


class Handles(Generic[T]):
    def __init__(self, kind: str) -> None:
        self._kind = kind
        self._first = _KINDS.index(kind) + 1 << _KIND_SHIFT
        self._next = itertools.count(self._first)
        self._latest = 0
        self.open: dict[int, T] = {}

    def add(self, thing: T) -> int:
        self._latest = handle = next(self._next)
        self.open[handle] = thing
        return handle

    def __getitem__(self, handle: int) -> T:
        return self._check(handle, self.open.get(self._number(handle)))

    def pop(self, handle: int) -> T:
        return self._check(handle, self.open.pop(self._number(handle), None))

    def _number(self, handle: int) -> int:
        check_caller()
        if not hasattr(handle, "__index__"):
            raise TypeError(f"the handle of the {self._kind} is an integer, not {type(handle).__name__}")
        return operator.index(handle)

    def _check(self, handle: int, thing: T | None) -> T:
        if thing is not None:
            return thing
        if self._first <= handle <= self._latest:
            raise closed(f"the {self._kind} {handle:#x}")
        kind = dict(enumerate(_KINDS, 1)).get(handle >> _KIND_SHIFT, self._kind)
        hint = f": it looks like that of some {kind}" if kind != self._kind else ""
        raise ValueError(f"{handle:#x} is not the handle of any {self._kind}{hint}")
