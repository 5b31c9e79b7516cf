"""What every way of reading another library's array comes to."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np


class Foreign(NamedTuple):
    address: int
    shape: tuple[int, ...]
    strides: Sequence[int] | None  # in bytes
    dtype: np.dtype[Any]
    keep: object  # what keeps the memory alive
    device_type: int  # DLPack's
    read_only: bool = False
    device_index: int | None = None  # if it is known to be plain device memory
    stream: int | None = None  # the one that its work is on, where the array itself tells


class Reader(Protocol):
    """A module that knows one library's arrays, whose DLPack export would cost several launches."""

    def describe(self, array: Any, only_address: bool) -> Foreign | None:
        """None leaves it to DLPack."""

    def current_stream(self, index: int) -> Callable[[], int]:
        """What gives the stream of the library's next operation on a device."""

    def device_type(self) -> int:
        """DLPack's, for the library's GPUs."""

    def launch_test(self, is_real: bool) -> str:
        """Python that is true if `{a}` is an ordinary array on the device `{index}`, and then holds it.

        It sets `{v}` to the address and `{l}` to the Loans that have it. `is_real` is for an array that
        cannot be of complex numbers. It may raise RuntimeError for an odd array.
        """
