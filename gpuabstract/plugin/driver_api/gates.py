"""Gates as two words that the host can reach: the stream writes one and waits for the other.

The host's side then needs no driver call. One could be stuck behind a thread that waits inside the
driver for this very stream.
"""

from collections.abc import Callable
from ctypes import c_uint, c_uint64

from gpuabstract.plugin.backend import Backend, poll
from gpuabstract.plugin.driver_api.bindings import Constant
from gpuabstract.plugin.driver_api.calls import Calls

_PAGE = 4096
_LAST_TICKET = 0x7FFFFFFF  # vendors differ in how they compare after a wrap


class Gates:
    """A gate is the address of the word that the stream waits for."""

    def __init__(
        self, backend: Backend, calls: Calls, mask: tuple[int, ...], new_word: Callable[[], int]
    ) -> None:
        self._backend, self._calls, self._mask, self._new_word = backend, calls, mask, new_word
        self._free: list[int] = []
        self._spare_words: list[int] = []
        self._arrivals: dict[int, int] = {}  # for each gate, the word that the stream writes
        self._tickets: dict[int, int] = {}  # of the gates that are shut

    def create(self, stream: int) -> int:
        gate = self._take()
        # Tickets only grow, so a gate can be used again before its last stream has seen it open.
        ticket = c_uint.from_address(gate).value + 1
        self._calls.StreamWriteValue32(stream, self._arrivals[gate], ticket, 0)
        self._calls.StreamWaitValue32(stream, gate, ticket, Constant.STREAM_WAIT_VALUE_GEQ, *self._mask)
        self._tickets[gate] = ticket
        return gate

    def reached(self, gate: int, timeout: float) -> bool:
        ticket, word = self._tickets[gate], c_uint.from_address(self._arrivals[gate])
        return poll(lambda: word.value == ticket, timeout)

    def open(self, gate: int) -> None:
        ticket = c_uint.from_address(gate).value = self._tickets.pop(gate)
        if ticket < _LAST_TICKET:
            self._free.append(gate)

    def pinned_word(self) -> int:
        try:
            return self._spare_words.pop()
        except IndexError:
            page = self._backend.mem_alloc(_PAGE, "pinned")
            self._spare_words.extend(range(page + 8, page + _PAGE, 8))
            return page

    def _take(self) -> int:
        try:
            return self._free.pop()
        except IndexError:
            gate, arrival = self._new_word(), self.pinned_word()
            c_uint64.from_address(gate).value = c_uint64.from_address(arrival).value = 0
            self._arrivals[gate] = arrival
            return gate
