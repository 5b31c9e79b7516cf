"""What a launch refers to, and the cheap way of holding the other libraries' arrays among that.

An Allocation for each such array would cost more than the launch. So a stream has one open set of Loans,
which every launch adds to. When the stream and the launches in progress have all let go of it, its arrays go
to the Reclaimer together.
"""

from collections.abc import Set as AbstractSet
from typing import Any

from gpuabstract.plugin import Finalizer, poll
from gpuabstract.streams.calls import Calls
from gpuabstract.streams.leases import Lease
from gpuabstract.streams.reclaimer import collect
from gpuabstract.streams.stream_state import NO_LOANS, StreamState

_MOST_BYTES = 256 << 20  # in one set
_LEAST_WEIGHT = 1 << 20  # so that a set of small arrays ends too
_PATIENCE = 0.1  # seconds


class Loans(set[int]):
    """The addresses of the arrays. No other array can come to have one while this lives."""

    __slots__ = ("end", "kept", "room")

    def __init__(self, state: StreamState, room: int) -> None:
        self.kept: list[object] = []
        self.room = room
        self.end = Finalizer(state.device.reclaimer.repaid.append, (state, self.kept))


class Uses(list[tuple[Lease, Any, str]]):
    """The leases that need a closer look from `submit`, each with its holder and its argument's name."""

    __slots__ = ("asked", "calls", "kept", "loans")
    asked: object  # the latest Lender whose stream was compared with the launch's
    calls: Calls
    kept: object  # the other leases, in nested tuples
    loans: AbstractSet[int]

    def borrow(self, address: int, memory: object, size: int) -> None:
        """Hold `memory` until the launch is over."""
        loans, state = self.loans, self.calls.state
        if type(loans) is not Loans:
            loans = self.loans = _open_loans(state)
        loans.kept.append(memory)
        loans.add(address)
        # One that came before too is no temporary, so that holding it costs nothing.
        loans.room -= _LEAST_WEIGHT if size < _LEAST_WEIGHT or address in state.earlier_loans else size
        if loans.room < 0:
            state.loans, state.earlier_loans = NO_LOANS, frozenset(loans)


def _open_loans(state: StreamState) -> Loans:
    reclaimer = state.device.reclaimer
    if reclaimer.repaid:
        collect()
        # A loop that runs far ahead of the device would hold all its temporaries at once.
        if len(state.backlog) > 8 and not reclaimer.has_queued_calls():
            poll(lambda: collect() or len(state.backlog) <= 8, _PATIENCE)  # type: ignore[func-returns-value]
    loans = state.loans = Loans(state, min(_MOST_BYTES, state.device.backend.properties.total_memory >> 7))
    reclaimer.watched.add(state)
    return loans
