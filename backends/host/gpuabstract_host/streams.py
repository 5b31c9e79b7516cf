"""A stream is a queue of operations and the thread that runs them.

A stream has no lock, which Ctrl-C could leave held. What must happen together is one line with its only
call at the end: CPython switches threads, raises KeyboardInterrupt and runs finalizers only after that.
"""

import itertools
import queue
import threading
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from gpuabstract.errors import NotSupportedError, OutOfMemoryError
from gpuabstract.plugin import GraphStep
from gpuabstract_host import libc
from gpuabstract_host.engine import Engine

_BATCH = 256  # launches that reach the engine together, and so give up the GIL only once
_DEPTH = 4096  # operations
_SLICE = 0.05  # seconds for which a wait goes on without looking for a fault


class Awaited(Protocol):
    def wait(self, timeout: float, /) -> bool: ...


class Barrier(NamedTuple):
    """Holds a stream up."""

    until: Awaited


# Packed launches, a barrier, a graph's operations, or a copy, a fill or the like.
Operation = bytes | Barrier | list["Operation"] | Callable[[], object]

_BREAK: list[Operation] = []  # ends a batch, and does not count as an operation


class Queue(Protocol):
    def submit(self, operation: Operation, /) -> object: ...


class Recording:
    """A graph. It stands in for a stream while it is made."""

    def __init__(self) -> None:
        self._operations: list[Operation] = []
        self._starts: list[int] = []  # of each step, among those
        self._joined: list[list[Operation]] = []  # never changed once made, since queued launches hold it

    def submit(self, operation: Operation) -> None:
        self._operations.append(operation)

    def start_step(self, step: GraphStep) -> None:
        self._starts.append(len(self._operations))

    def replace_step(self, position: int, launch: bytes) -> None:
        self._operations[self._starts[position]], self._joined = launch, []

    def operations(self) -> list[Operation]:
        """With launches in a row joined."""
        memo = self._joined  # a replacement meanwhile starts another
        if not memo:
            joined: list[Operation] = []
            for kind, group in itertools.groupby(self._operations, type):
                run: list[Any] = list(group)
                joined += [b"".join(run)] if kind is bytes else run
            memo.append(joined)
        return memo[0]


class Stream:
    def __init__(self, engine: Engine, priority: int) -> None:
        self._engine = engine
        self.priority = priority
        self._device = engine.device(priority, engine.fault)
        self._operations: queue.SimpleQueue[Operation | None] = queue.SimpleQueue()
        self._submitted = self._completed = self._marked = 0
        self._waiters: dict[threading.Lock, int] = {}
        self._running: Operation | None = None
        self._thread = threading.Thread(target=self._work, name="gpuabstract stream", daemon=True)
        try:
            self._thread.start()
        except RuntimeError as error:
            raise OutOfMemoryError(f"the system has no thread for another stream: {error}") from None

    def submit(self, operation: Operation) -> int:
        """Returns the position just before the operation."""
        if self._submitted - self._completed >= _DEPTH:
            self.make_room()
        return self.append(operation)

    def append(self, operation: Operation) -> int:
        """`submit` that never waits for room."""
        put = self._operations.put
        self._submitted = end = self._submitted + 1; put(operation)  # fmt: skip  # noqa: E702
        return end - 1

    def mark(self) -> "Mark":
        """The point after all that has been submitted."""
        position, put = self._submitted, self._operations.put
        if position > self._completed and position > self._marked:
            self._marked = position = self._submitted; put(_BREAK)  # fmt: skip  # noqa: E702
        return Mark(self, position)

    def has_reached(self, position: int) -> bool:
        return self._completed >= position

    def wait(self, position: int, timeout: float) -> bool:
        if self._completed >= position:
            return True
        if timeout <= 0:
            libc.sched_yield()  # a caller that polls would keep the GIL from the stream's thread
            return self._completed >= position
        if self._is_own_thread():
            raise NotSupportedError("a finalizer that runs on a stream's thread cannot wait for that stream")
        signal = threading.Lock()
        signal.acquire()
        try:
            self._waiters[signal] = position
            return self._completed >= position or signal.acquire(timeout=timeout)
        finally:
            self._waiters.pop(signal, None)

    def settle(self) -> None:
        """After a fault, let the operation in progress end, so that its memory can be released.

        A kernel gets only a moment: it may be waiting for the one that faulted.
        """
        position = self._completed + 1
        while self._running is not None and not self.wait(position, 10 * _SLICE) and callable(self._running):
            pass

    def close(self) -> None:
        self._operations.put(None)
        if self._completed == self._submitted and not self._is_own_thread():
            self._thread.join()

    def _is_own_thread(self) -> bool:
        return threading.get_ident() == self._thread.ident and self._thread.is_alive()

    def make_room(self) -> None:
        # At a barrier, the stream may be waiting for the very thread that is asking for room.
        while self._submitted - self._completed >= _DEPTH:
            if isinstance(self._running, Barrier) or self._engine.fault.state or self._is_own_thread():
                return
            self.wait(self._completed + _DEPTH // 2, _SLICE)

    def _work(self) -> None:
        operations = self._operations
        while True:
            operation, launches = operations.get(), []
            while type(operation) is bytes:
                launches.append(operation)
                operation = _BREAK if len(launches) == _BATCH or operations.empty() else operations.get()
            if launches:
                self._complete(b"".join(launches), len(launches))
            if operation is None:
                return
            if operation is not _BREAK:
                self._complete(operation, 1)
            operation = None  # an idle stream keeps nothing alive

    def _complete(self, operation: Operation, count: int) -> None:
        try:
            self._run(operation)
        except Exception as error:
            self._engine.fail(f"a stream failed with {error!r}")
        self._running = None
        self._completed += count
        for signal, position in self._waiters.copy().items():
            if position <= self._completed and self._waiters.pop(signal, None) is not None:
                signal.release()

    def _run(self, operation: Operation) -> None:
        self._running = operation
        if self._engine.fault.state:
            return
        if callable(operation):
            operation()
        elif isinstance(operation, Barrier):
            while not operation.until.wait(_SLICE) and not self._engine.fault.state:
                pass
        elif isinstance(operation, list):
            for step in operation:
                self._run(step)
        else:
            self._engine.run(self._device, operation)


class Mark(NamedTuple):
    stream: Stream
    position: int

    def is_reached(self) -> bool:
        return self.stream.has_reached(self.position)

    def wait(self, timeout: float, /) -> bool:
        return self.stream.wait(self.position, timeout)
