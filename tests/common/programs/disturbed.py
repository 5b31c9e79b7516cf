"""Runs each scenario again and again, disturbed at a new place in each run, and prints how many there were.

The first argument names the disturbance, and the second says how many frames tell two places apart.
Any others choose scenarios.
"""

import faulthandler
import gc
import inspect
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import scenarios

import gpuabstract as gpu
from gpuabstract.streams.closable import Closable
from gpuabstract.testing.conformance.support import PATIENCE, assert_holds, eventually


def ctrl_c(_):
    signal.raise_signal(signal.SIGINT)


def ctrl_c_at_lines(_):
    """A debugger can raise it before any line, which is more places than a signal has."""
    raise KeyboardInterrupt


def finalizer(_):
    """The collector runs a user's __del__, which uses and closes objects of its own."""
    with device.stream() as stream, stream.zeros(100, np.uint32) as buffer:
        stream.record().close()
        assert_holds(stream, buffer, 0)


def close(things):
    """Another thread closes all that the scenario holds. It is given a moment, as it may have to wait."""
    closers.append(threading.Thread(target=lambda: [thing.close() for thing in things]))
    closers[-1].start()
    closers[-1].join(0.05)


disturb, depth = globals()[sys.argv[1]], int(sys.argv[2])
EXPECTED = {finalizer: (), close: gpu.ClosedError}.get(disturb, KeyboardInterrupt)
install, EVENTS = (
    (sys.settrace, ["line"]) if disturb is ctrl_c_at_lines else (sys.setprofile, ["call", "c_return"])
)
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job ignores it
device, seen, closers = gpu.device(), set(), []
step = scenarios.Step(device)
lasting = device.stream()
counter = lasting.zeros(1, np.uint32)


def is_all_released():
    device.pool.trim()
    return device.state.reclaimer.live <= before and device.state.streams == {lasting.calls.state}


def run_once(scenario):
    places = []

    def watch(frame, event, function):
        """Python turns to signals, garbage and other threads as a function starts, and after one in C."""
        if event == "call" and "line" in EVENTS:
            return watch if frame.f_globals.get("__name__", "gpuabstract").startswith("gpuabstract") else None
        if not places and event in EVENTS:
            consider(frame, event, function)
        return watch

    def consider(frame, event, function):
        # Not between a lock's __enter__ and its block, although Python 3.14 does, and then loses the lock.
        if event == "c_return" and function.__name__ == "__enter__":
            return
        # Nor as it closes a generator, which a tracer cannot tell from resuming one.
        if event == "call" and frame.f_code.co_flags & inspect.CO_GENERATOR:
            return
        if not frame.f_globals.get("__name__", "gpuabstract").startswith("gpuabstract"):
            return
        stack = []
        while frame.f_code is not scenario.__code__:
            stack.append((frame.f_code.co_filename, frame.f_lineno, frame.f_code.co_name, frame.f_lasti))
            if not (frame := frame.f_back):
                return
        if (place := (*stack[:depth], "line" in EVENTS and (scenario, frame.f_lineno))) not in seen:
            seen.add(place)
            places.append(stack)
            disturb([thing for thing in frame.f_locals.values() if isinstance(thing, Closable)])

    faulthandler.dump_traceback_later(2 * PATIENCE, exit=True)
    try:
        try:
            install(watch)
            # A line of an `except` clause may leave its exception current. A generator takes that with it.
            list(scenario(device, step) for _ in "1")  # noqa: C400
            assert not (places and EXPECTED is KeyboardInterrupt), "the interrupt was lost"
        except EXPECTED:
            pass
        finally:
            install(None)
        while closers:
            closers.pop().join()
        gc.collect()
        device.synchronize()
        assert eventually(lambda: not device.state.reclaimer.has_queued_calls()), (
            "nothing would ever be freed again"
        )
        assert eventually(is_all_released), (
            f"left: {[each.name for each in device.state.reclaimer.live - before]}"
        )
        lasting.fill(counter, len(seen))
        with ThreadPoolExecutor(1) as other_thread:
            other_thread.submit(assert_holds, lasting, counter, len(seen)).result()
    except BaseException as error:
        error.add_note(f"disturbed at {places}")
        raise
    return bool(places)


def on_a_lasting_stream(device, step):
    """It is still of use after each run."""
    stream, values = lasting, lasting.zeros(100, np.uint32)
    with stream.capture() as graph:
        stream.fill(values, 1)
    graph.launch(lasting)
    step.kernel.launch(lasting, 2, 64, 100, 2, values)
    stream.wait(stream.record())
    stream.call(len, "")
    assert_holds(stream, values, 5)


chosen = [*scenarios.supported(device), *[on_a_lasting_stream] * (disturb is not close)]
for scenario in [each for each in chosen if each.__name__ in sys.argv[3:]] or chosen:
    scenario(device, step)
    device.pool.trim()
    before = device.state.reclaimer.live.copy()
    gc.freeze()
    while run_once(scenario):
        pass
print(len(seen))
