"""The cheap way of holding the other libraries' arrays that launches use.

An Allocation for each such array would cost more than the launch. So a stream has one open set of Loans,
which every launch adds to. When the stream and the launches in progress have all let go of it, its arrays go
to the Reclaimer together.
"""

from gpuabstract.plugin import Finalizer, poll
from gpuabstract.streams.reclaimer import collect
from gpuabstract.streams.stream_state import NO_LOANS, Loans, StreamState

_MOST_BYTES = 256 << 20  # in one set
_LEAST_WEIGHT = 1 << 20  # so that a set of small arrays ends too
_PATIENCE = 0.1  # seconds


def borrow(state: StreamState, address: int, memory: object, size: int) -> Loans:
    """Hold `memory` for a launch, which keeps the result until it is queued."""
    loans = state.loans
    if loans is NO_LOANS:
        loans = _open_loans(state)
    loans.held[address] = memory
    # One that came before too is no temporary, so that holding it costs nothing.
    loans.room -= _LEAST_WEIGHT if size < _LEAST_WEIGHT or address in state.earlier_loans else size
    if loans.room < 0:
        state.loans, state.earlier_loans = NO_LOANS, frozenset(loans.held)
    return loans


def _open_loans(state: StreamState) -> Loans:
    reclaimer = state.device.reclaimer
    if reclaimer.repaid:
        collect()
        # A loop that runs far ahead of the device would hold all its temporaries at once.
        if len(state.backlog) > 8 and not reclaimer.has_queued_calls():
            poll(lambda: collect() or len(state.backlog) <= 8, _PATIENCE)  # type: ignore[func-returns-value]
    loans = Loans(min(_MOST_BYTES, state.device.backend.properties.total_memory >> 7))
    loans.end = Finalizer(reclaimer.repaid.append, (state, loans.held))
    state.loans = loans
    reclaimer.watched.add(state)
    return loans
