"""Ctrl-C at each point in turn of the calls that queue work or wait. The rig fails the run after a leak."""

import ctypes
import dis
import functools
import gc
import itertools
import linecache
import queue
import sys
import threading
from contextlib import ExitStack

import pytest

import gpuabstract as gpu
from gpuabstract.compiler import Image
from gpuabstract.plugin import GraphStep, LaunchRecord
from gpuabstract.plugin.launch_record import CONFIG
from gpuabstract.testing.conformance.support import PATIENCE

SOURCE = """#include <cooperative_groups.h>
extern "C" __global__ void meet() { cooperative_groups::this_grid().sync(); }"""


def interrupted(operation, point):
    """Raises KeyboardInterrupt at that line, or that return from a call. False if there are not so many."""
    points, entered, after_call = itertools.count(), set(), set()

    def trace(frame, event, _):
        frame.f_trace_opcodes = True
        place = frame, frame.f_lineno
        is_point = event == "call" or (event == "opcode" and frame in after_call)
        if event == "opcode":
            is_call = dis.opname[frame.f_code.co_code[frame.f_lasti]] in (
                "CALL",
                "CALL_KW",
                "CALL_FUNCTION_EX",
            )
            (after_call.add if is_call else after_call.discard)(frame)
        elif event == "line":
            # A `with` line comes again for the exit, before which Python looks for no signal.
            is_with = linecache.getline(frame.f_code.co_filename, frame.f_lineno).lstrip().startswith("with ")
            is_point = not (is_with and place in entered)
            entered.add(place)
        if is_point and next(points) == point:
            raise KeyboardInterrupt
        return trace

    gc.disable()  # Hypothesis has a callback in the collector, from which no exception gets out
    sys.settrace(trace)
    try:
        operation()
    except KeyboardInterrupt:
        return True
    finally:
        sys.settrace(None)
        gc.enable()
        entered.clear()
        after_call.clear()
    assert next(points) <= point, "the interrupt was swallowed"
    return False


@pytest.fixture
def operations(backend, stream, new_file):
    """What to interrupt, by name."""
    with ExitStack() as cleanup:

        def owned(handle, release, *args):
            cleanup.callback(release, handle, *args)
            return handle

        binary = Image.from_bytes(gpu.compile(SOURCE, "level_zero", "spirv64")).binary
        function = backend.module_get_function(
            owned(backend.module_load(binary)[0], backend.module_unload), "meet"
        )
        record = LaunchRecord([], cooperative=True)
        memory = owned(backend.mem_alloc(64, "device"), backend.mem_free, "device")
        plain, timed, shared = (
            owned(backend.event_create(*kind), backend.event_destroy)
            for kind in [(False, False), (True, False), (False, True)]
        )
        opened = owned(backend.ipc_open_event(backend.ipc_export_event(shared)), backend.event_destroy)
        semaphore = owned(backend.semaphore_open(new_file(8), True), backend.semaphore_close)
        fill = functools.partial(backend.memset, memory, b"ab", 8)
        graph = owned(backend.graph_create([GraphStep(fill, 0, ())]), backend.graph_destroy)
        block = (ctypes.c_char * (record.config_offset + CONFIG.size)).from_address(record.address)
        CONFIG.pack_into(block, record.config_offset, *[1] * 6, 0, stream)

        def record_and_wait(event, waited):
            fill(stream)
            backend.event_record(event, stream)
            backend.stream_wait_event(stream, waited)
            backend.event_synchronize(event, PATIENCE)

        yield {
            "copy": lambda: (
                backend.memcpy(memory, memory + 8, 8, stream),
                backend.stream_synchronize(stream, 1),
            ),
            "launch": backend.launcher(function, record),
            "event": lambda: record_and_wait(plain, plain),
            "timing": lambda: record_and_wait(timed, timed),
            "ipc": lambda: record_and_wait(shared, opened),
            "graph": lambda: [backend.graph_launch(graph, stream) for _ in range(2)],
            "semaphore": lambda: [
                call(semaphore, 1, stream) for call in (backend.semaphore_signal, backend.semaphore_wait)
            ],
        }


@pytest.mark.parametrize("name", ["copy", "launch", "event", "timing", "ipc", "graph", "semaphore"])
def test_another_thread_can_go_on(backend, stream, operations, name):
    def go_on():
        operations[name]()
        outcomes.put(backend.stream_synchronize(stream, 10))

    point, outcomes = 0, queue.SimpleQueue()
    while interrupted(operations[name], point):
        threading.Thread(target=go_on, daemon=True).start()
        assert outcomes.get(timeout=20), point
        point += 1
    assert backend.stream_synchronize(stream, PATIENCE)
    assert point > 20


def test_a_gate_that_was_not_handed_out_does_not_stay_shut(backend, stream):
    gates = []
    for point in itertools.count():
        # Through no frame of Python's, which would be the caller's to protect.
        if not interrupted(functools.partial(gates.extend, map(backend.gate_create, [stream])), point):
            break
        assert backend.stream_synchronize(stream, 10), point
    backend.gate_open(*gates)
    assert point > 20


def test_the_first_signal_of_a_context_can_be_interrupted_anywhere(backend, stream):
    event, point = backend.event_create(False, False), 0
    while interrupted(lambda: backend.event_record(event, stream), point):
        point += 1
    assert backend.event_synchronize(event, PATIENCE)
    backend.event_destroy(event)
    assert point > 20
