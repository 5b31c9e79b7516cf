"""Events with CUDA's meaning. Each record takes a new signal, so it disturbs no wait for an earlier one."""

import time
from ctypes import c_uint64
from typing import NamedTuple

from gpuabstract_level_zero.driver import api
from gpuabstract_level_zero.hardware import Clock
from gpuabstract_level_zero.lists import Stream
from gpuabstract_level_zero.signals import Signal


class Event:
    _latest: tuple[Signal, Stream] | None = None

    def record(self, stream: Stream) -> None:
        self._latest = stream.mark(), stream

    def synchronize(self, timeout: float) -> bool:
        latest = self._latest
        return not latest or self._wait(*latest, timeout)

    def hold_up(self, stream: Stream) -> None:
        """Make the stream wait for the latest record."""
        if latest := self._latest:
            stream.wait_for(latest[0])

    @staticmethod
    def _wait(signal: Signal, stream: Stream, timeout: float) -> bool:
        done = signal.wait(timeout)
        if done and timeout:
            stream.settle(signal)
        return done


class Timing(NamedTuple):
    signal: Signal
    stream: Stream
    queued: float  # on the host's clock


class TimingEvent(Event):
    timing: Timing

    def record(self, stream: Stream) -> None:
        signal = stream.signals.take()
        with stream.lock:  # so that `queued` grows in the order of the stream's commands
            stream.submit(signal, api().CommandListAppendWriteGlobalTimestamp, signal.timestamp)
            self.timing, self._latest = Timing(signal, stream, time.perf_counter()), (signal, stream)

    def seconds_since(self, start: "TimingEvent", clock: Clock) -> float:
        first, last = start.timing, self.timing
        ticks = _timestamp(last.signal) - _timestamp(first.signal)
        return unwrap(ticks, clock, last.queued - first.queued, ordered=first.stream is last.stream)


def unwrap(ticks: int, clock: Clock, expected: float, ordered: bool) -> float:
    """Seconds for a difference of a counter that wraps, in as little as 223 s.

    Of all that it can stand for, this is the closest to `expected`, and has its sign if `ordered`.
    """
    period = 1 << clock.bits
    expected_ticks = round(expected * clock.frequency)
    ticks = expected_ticks + (ticks - expected_ticks + period // 2) % period - period // 2
    if ordered and ticks * expected < 0:
        ticks += period if expected > 0 else -period
    return ticks / clock.frequency


def _timestamp(signal: Signal) -> int:
    return c_uint64.from_address(signal.timestamp).value
