"""Named ranges of Python code, for the timeline and for vendors' profilers."""

import inspect
from collections.abc import Callable
from contextlib import ContextDecorator, ExitStack
from typing import Any, TypeVar

from gpuabstract.api.selection import open_platforms
from gpuabstract.streams.timeline import timeline

F = TypeVar("F", bound=Callable[..., Any])


def annotate(name: str) -> "Range":
    """Mark a `with` block or a function in GPUABSTRACT_PROFILE's timeline, and in NVTX or ROCTX."""
    if not isinstance(name, str):
        raise TypeError(f'annotate takes a name, as in @annotate("solve"), not {type(name).__name__}')
    return Range(name)


class Range(ContextDecorator):
    def __init__(self, name: str) -> None:
        self._name = name
        self._entered: list[ExitStack] = []

    def __enter__(self) -> None:
        with ExitStack() as ranges:
            if file := timeline():
                ranges.enter_context(file.range(self._name))
            for platform in open_platforms():
                ranges.enter_context(platform.annotate(self._name))
            self._entered.append(ranges.pop_all())

    def __exit__(self, *_: object) -> None:
        self._entered.pop().close()

    def __call__(self, function: F) -> F:
        kinds = inspect.iscoroutinefunction, inspect.isgeneratorfunction, inspect.isasyncgenfunction
        if any(is_kind(function) for is_kind in kinds):
            raise TypeError(
                f"{function.__name__} returns before its body runs: use `with annotate(...)` in it"
            )
        return super().__call__(function)

    def _recreate_cm(self) -> "Range":
        return Range(self._name)  # threads may be in one function at once
