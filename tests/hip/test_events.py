"""Where the backend makes up for HIP's events."""

import pickle
from pathlib import Path

import numpy as np
import pytest

import gpuabstract as gpu
from gpuabstract.plugin import GraphStep
from gpuabstract.testing.conformance.support import held, pause
from gpuabstract_hip.backend import HipBackend


def test_an_event_outlives_its_stream_while_another_captures(gpu_device):
    backend = HipBackend(gpu_device.index)
    pointer, waiter, events = backend.mem_alloc(4, "device"), backend.stream_create(0), []
    streams = [backend.stream_create(0) for _ in range(8)]
    for stream in streams:
        events.append(backend.event_create(timing=False, ipc=False))
        backend.event_record(events[-1], stream)
        assert backend.stream_synchronize(stream, 60)
    for stream in streams:
        backend.stream_destroy(stream)

    def step(stream):
        assert stream not in streams  # HIP would take those events for part of the capture
        assert all(backend.event_synchronize(event, 0) for event in events)
        for event in events:
            backend.stream_wait_event(waiter, event)
        backend.memset(pointer, b"\0", 4, stream)

    backend.graph_destroy(backend.graph_create([GraphStep(step, lane, ()) for lane in range(8)]))
    for event in events:
        backend.event_destroy(event)
    backend.stream_destroy(waiter)
    backend.mem_free(pointer, "device")
    backend.close()


@pytest.mark.parametrize("index", [0, 1])
def test_a_wait_for_a_shared_event_is_for_the_latest_record_before_it(gpu_device, gpu_stream, index):
    with gpu.device("hip", index).stream() as waiter, gpu_device.stream() as idle:
        with gpu_device.event(ipc=True) as event:
            assert event.done()
            with held(gpu_stream):
                gpu_stream.record(event)
                waiter.wait(event)
                assert not event.done()
                idle.record(event)
                event.synchronize(timeout=60)
                event.close()
                pause()
                assert not waiter.done()
        waiter.synchronize(timeout=60)


def test_a_shared_event_can_be_recorded_thousands_of_times_ahead(gpu_device, gpu_stream):
    with gpu_device.event(ipc=True) as event:
        for _ in range(1500):
            gpu_stream.record(event)
        with held(gpu_stream):
            gpu_stream.record(event)
            pause()
            assert not event.done()
        event.synchronize(timeout=60)


OTHER_PROCESS = """
    import pickle
    import sys
    import gpuabstract as gpu

    event, buffer, closed = (pickle.loads(bytes.fromhex(argument)) for argument in sys.argv[1:])
    try:
        closed.open()
    except gpu.DeviceError as error:
        print(error.message)
    with gpu.device().stream() as stream, event.open() as event, buffer.open() as buffer:
        stream.fill(buffer, 7)
        stream.record(event)
        stream.synchronize()
"""


def test_another_process_records_an_open_event_and_cannot_open_a_closed_one(python, gpu_device, gpu_stream):
    with gpu_device.event(ipc=True) as closed:
        stale = closed.ipc_handle()
    buffer = gpu_stream.zeros(4, np.int32)
    with gpu_device.event(ipc=True) as event, gpu_device.stream() as stuck:
        handles = event.ipc_handle(), buffer.ipc_handle(), stale
        with held(stuck):
            stuck.record(event)
            assert not event.done()
            assert "it is closed" in python(OTHER_PROCESS, *(pickle.dumps(item).hex() for item in handles))
            assert event.done()
    assert list(gpu_stream.to_host(buffer)) == [7] * 4


def test_closed_shared_events_leave_no_files_and_bounded_memory(gpu_device, gpu_stream):
    names = set()
    for _ in range(600):
        with gpu_device.event(ipc=True) as event:
            gpu_stream.record(event)
            mapped = [line for line in Path("/proc/self/maps").read_text().splitlines() if "-event-" in line]
            names |= {line.split()[5] for line in mapped}
        assert len(mapped) < 300
    assert len(names) >= 600
    assert [name for name in names if Path(name).exists()] == []
