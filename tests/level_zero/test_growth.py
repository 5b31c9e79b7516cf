"""Ten times the objects cost about ten times the calls, which unlike time can be counted exactly."""

import itertools
import mmap
import sys
from contextlib import ExitStack

import numpy as np
import pytest


def streams(backend, stream, count, cleanup):
    """Each stands at a gate, so that its signals stay in use."""
    for _ in range(count):
        other = backend.stream_create(0)
        cleanup.callback(backend.stream_destroy, other)
        cleanup.callback(backend.stream_synchronize, other, 60)
        cleanup.callback(backend.gate_open, backend.gate_create(other))
        events(backend, other, 5, cleanup)


def events(backend, stream, count, cleanup):
    for _ in range(count):
        event = backend.event_create(False, False)
        cleanup.callback(backend.event_destroy, event)
        backend.event_record(event, stream)


def allocations(backend, stream, count, cleanup):
    for memory in count * ["device", "managed"]:
        pointer = backend.mem_alloc(256, memory)
        cleanup.callback(backend.mem_free, pointer, memory)
        assert backend.pointer_info(pointer).memory == memory


def pins(backend, stream, count, cleanup):
    pages = np.frombuffer(mmap.mmap(-1, count * mmap.PAGESIZE), np.uint8).reshape(count, -1)
    cleanup.callback(len, pages)  # which keeps them until the end
    for page in pages:
        cleanup.callback(backend.host_unregister, backend.host_register(page.ctypes.data, 100))
        assert backend.pointer_info(page.ctypes.data).memory == "pinned"


@pytest.mark.parametrize("make", [streams, events, allocations, pins])
def test_cost_grows_no_faster_than_the_number_of(backend, stream, make):
    def cost(count):
        calls = itertools.count()
        sys.setprofile(lambda *_: next(calls))
        try:
            with ExitStack() as cleanup:
                make(backend, stream, count, cleanup)
        finally:
            sys.setprofile(None)
        return next(calls)

    assert cost(30) * 12 > cost(300)
