"""Which operations a program has put in order, whatever order they happen to run in.

Operations are numbered as they are queued. A clock gives, for each lane, the highest number that is known to
be over. A lane is a stream, or a branch of a graph that was launched on one.
"""

import itertools
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence

Clock = dict[int, int]  # never changed once made

# For a program that never waits. Older operations count as waited for.
MOST_OPERATIONS = 100_000
MOST_CLOSED_STREAMS = 256
# Seconds for which an operation lets an earlier one of another stream go first.
_RUNNING_PATIENCE, _BLOCKED_PATIENCE, _SLICE = 2.0, 0.05, 0.005
_LANE_SHIFT = 48


class Step:
    """An operation in a stream's queue."""

    serial: int
    stream: int
    lane: int
    follows: Clock  # by the order of streams, itself included
    host: Clock  # what the host had waited for when it was queued
    is_overtaken = False

    def is_advancing(self) -> bool:
        """Whether it runs, and waits for nothing."""
        return False

    def forget(self) -> None:
        """Called once it comes before all that runs from now on."""


def covers(clock: Clock, step: Step) -> bool:
    return clock.get(step.lane, 0) >= step.serial


class History:
    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._progress = threading.Condition(self._lock)
        self.latest_serial = 0
        self._host: Clock = {}
        self._clocks: dict[int, Clock] = {}  # by stream: what its next step follows
        self._closed: deque[Clock] = deque()
        self._unfinished: dict[int, deque[Step]] = {}  # by stream
        self._steps: dict[int, Step] = {}  # by serial: all that are not forgotten
        self._lanes: dict[int, deque[Step]] = {}  # the same by lane
        # By lane, and then by a hold's serial: what that turned out to have waited for.
        self._lessons: dict[int, dict[int, Clock]] = {}
        # What the host knew, and the latest step that was queued without that knowledge.
        self._forgettable: deque[tuple[int, Clock]] = deque()

    def step(self, serial: int) -> Step:
        """For one that may be unordered with a running one."""
        return self._steps[serial]

    def unfinished_beside(self, step: Step) -> list[Step]:
        """Those that were queued earlier, and that it does not wait for."""
        with self._lock:
            others = itertools.chain.from_iterable(self._unfinished.values())
            return [other for other in others if other.serial < step.serial and other.stream != step.stream]

    # As the program queues and waits

    def add(
        self, stream: int, steps: Sequence[tuple[Step, int, Sequence[int]]], enqueue: Callable[[], object]
    ) -> None:
        """Each step has a branch, and the positions of others that it waits for. `enqueue` must not block."""
        with self._lock:
            start = self._clocks.get(stream, {})
            branches: dict[int, Clock] = {}
            for step, branch, after in steps:
                earlier = branches.get(branch, start), *(steps[position][0].follows for position in after)
                branches[branch] = self._number(step, stream, branch, earlier)
                self._unfinished.setdefault(stream, deque()).append(step)
            self._clocks[stream] = self._merged(branches.values())
            enqueue()

    def add_hold(self, stream: int) -> Step:
        """The stream stops for something that is only known once it lets go: see `release`."""
        with self._lock:
            self._clocks[stream] = self._number(hold := Step(), stream, 0, [self._clocks.get(stream, {})])
            return hold

    def release(self, hold: Step, by_host: bool) -> None:
        """What follows it also follows what the host has waited for, or else all that has run."""
        with self._lock:
            lesson = self._host if by_host else self._finished()
            if hold.serial in self._steps:
                lessons = self._lessons.setdefault(hold.lane, {})
                lessons[hold.serial] = self._merged([lesson, next(reversed(lessons.values()), {})])

    def mark(self, stream: int | None) -> Clock:
        with self._lock:
            if stream is not None:
                return self._clocks.get(stream, {})
            return {lane: steps[-1].serial for lane, steps in self._lanes.items()}

    def stream_waits(self, stream: int, mark: Clock) -> None:
        with self._lock:
            self._clocks[stream] = self._merged([self._clocks.get(stream, {}), mark])

    def host_waited(self, mark: Clock) -> None:
        with self._lock:
            if any(serial > self._host.get(lane, 0) for lane, serial in mark.items() if lane in self._lanes):
                self._host = self._merged([self._host, mark, *self._lessons_in(mark)])
                self._forgettable.append((self.latest_serial, self._host))
                self._forget()

    def close(self, stream: int) -> None:
        """Its work is over, though the program may never have learned that."""
        with self._lock:
            self._unfinished.pop(stream, None)
            if clock := self._merged([self._clocks.pop(stream, {})]):
                self._closed.append(clock)
            if len(self._closed) > MOST_CLOSED_STREAMS:
                self.host_waited(self._closed.popleft())

    # On a stream's thread

    def begin(self, step: Step) -> list[tuple[int, int]]:
        """Waits for its turn. Gives, for other lanes in order, the highest serial that comes before it."""
        with self._lock:
            if len(self._unfinished) > 1:
                self._await_turn(step)
            if len(self._lanes) == 1:
                return []
            known = self._merged([step.follows, step.host, *self._lessons_in(step.follows)])
            others = sorted((lane, steps) for lane, steps in self._lanes.items() if lane != step.lane)
            return [(lane, max(known.get(lane, 0), steps[0].serial - 1)) for lane, steps in others]

    def end(self, step: Step) -> None:
        with self._lock:
            unfinished = self._unfinished.get(step.stream)
            while unfinished and unfinished[0].serial <= step.serial:  # Ctrl-C can leave some unqueued
                unfinished.popleft()
            if not unfinished:
                self._unfinished.pop(step.stream, None)
            if len(self._steps) > MOST_OPERATIONS and step.serial % 1024 == 0:
                horizon = self.latest_serial - MOST_OPERATIONS
                self.host_waited({lane: min(serial, horizon) for lane, serial in self._finished().items()})
            self._forget()
            self._progress.notify_all()

    def _await_turn(self, step: Step) -> None:
        """In the program's own order, a bug gets the same report every time. No program may count on it."""
        awaited, start, advanced = step, 0.0, 0.0
        while True:
            heads = (steps[0] for steps in self._unfinished.values() if not steps[0].is_overtaken)
            first, now = min(heads, key=lambda head: head.serial, default=step), time.monotonic()
            if first.serial >= step.serial or first.stream == step.stream:
                return
            if first is not awaited:
                awaited, start, advanced = first, now, now
            advanced = now if first.is_advancing() else advanced
            if now > start + _RUNNING_PATIENCE or now > advanced + _BLOCKED_PATIENCE:
                first.is_overtaken = True
            else:
                self._progress.wait(_SLICE)

    def _number(self, step: Step, stream: int, branch: int, earlier: Iterable[Clock]) -> Clock:
        self.latest_serial = step.serial = self.latest_serial + 1
        step.stream, step.lane, step.host = stream, branch << _LANE_SHIFT | stream, self._host
        step.follows = self._merged(earlier) | {step.lane: step.serial}
        self._steps[step.serial] = step
        self._lanes[step.lane] = steps = self._lanes.get(step.lane) or deque()
        steps.append(step)
        return step.follows

    def _merged(self, clocks: Iterable[Clock]) -> Clock:
        """Lanes that are wholly forgotten are left out."""
        merged: Clock = {}
        for clock in clocks:
            for lane, serial in clock.items():
                if serial > merged.get(lane, 0) and lane in self._lanes:
                    merged[lane] = serial
        return merged

    def _lessons_in(self, clock: Clock) -> list[Clock]:
        return [
            next((lessons[serial] for serial in reversed(lessons) if serial <= clock[lane]), {})
            for lane, lessons in self._lessons.items()
            if lane in clock
        ]

    def _finished(self) -> Clock:
        finished = self.mark(None)
        for lane, serial in finished.items():
            if unfinished := self._unfinished.get(lane % (1 << _LANE_SHIFT)):
                finished[lane] = min(serial, unfinished[0].serial - 1)
        return finished

    def _forget(self) -> None:
        while self._forgettable:
            serial, known = self._forgettable[0]
            if any(steps[0].serial <= serial for steps in self._unfinished.values()):
                return
            self._forgettable.popleft()
            for lane in known.keys() & self._lanes.keys():
                self._forget_lane(lane, known[lane])

    def _forget_lane(self, lane: int, serial: int) -> None:
        steps, lessons = self._lanes[lane], self._lessons.get(lane, {})
        try:
            while steps and steps[0].serial <= serial:
                step = steps.popleft()
                del self._steps[step.serial]
                lessons.pop(step.serial, None)
                step.forget()
        finally:
            if not steps:
                del self._lanes[lane]
            if not lessons:
                self._lessons.pop(lane, None)
