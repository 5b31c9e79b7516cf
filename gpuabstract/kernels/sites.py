"""What a converter is told: where its value goes, for messages, and what the launch has used so far."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from gpuabstract.errors import ClosedError
from gpuabstract.streams.calls import Calls
from gpuabstract.streams.leases import Lease

MISTAKES = (TypeError, OverflowError, ClosedError, ValueError)


class Uses(list[tuple[Lease, Any, str]]):
    """The leases that need a closer look from `submit`, each with its holder and its argument's name."""

    __slots__ = ("calls", "kept")
    calls: Calls
    kept: object  # the other leases, in nested tuples


# Given an argument, the stream's key and the launch's Uses, it returns the value to pack.
Converter = Callable[[Any, Any, Uses], Any]


class Site(NamedTuple):
    kernel: str
    position: int  # of the argument, from 1
    path: str  # such as "state.energy.data"
    takes: str
    is_field: bool = False

    def inside(self, step: str, takes: str) -> "Site":
        return self._replace(path=self.path + step, takes=takes, is_field=True)

    def mistake(self, error: Exception, value: object) -> Exception:
        where = f"{self.path}, in argument {self.position}," if self.is_field else f"argument {self.position}"
        message = f"{self.kernel}: {where} takes {self.takes}, and got {_describe(value)}"
        return same_kind(error)(f"{message}: {error}" if str(error) else message)

    def explained(self, convert: Callable[..., Any]) -> Callable[..., Any]:
        def convert_or_explain(value: object, *others: object) -> Any:
            try:
                return convert(value, *others)
            except MISTAKES as error:
                raise self.mistake(error, value) from None

        return convert_or_explain


def same_kind(error: Exception) -> type[Exception]:
    return next(kind for kind in MISTAKES if isinstance(error, kind))


def _describe(value: object) -> str:
    if value is None:
        return "None"
    if hasattr(value, "dtype") and not isinstance(value, np.generic):
        return f"{type(value).__name__} of {value.dtype}"
    text = repr(value)
    return f"{type(value).__name__} {text if len(text) < 60 else ''}".rstrip()
