"""Runs each scenario again and again, disturbed at a new place in each run, and prints how many there were.

The first argument names the disturbance, and the second says how many frames tell two places apart.
"""

import faulthandler
import gc
import signal
import sys
import threading

import numpy as np
import scenarios

import gpuabstract as gpu
from gpuabstract.streams.closable import Closable
from gpuabstract.testing.conformance.support import PATIENCE, assert_holds, eventually


def ctrl_c(_):
    """Something may leak, but nothing may hang or spoil a later run."""
    signal.raise_signal(signal.SIGINT)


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
EXPECTED = {ctrl_c: KeyboardInterrupt, finalizer: (), close: gpu.ClosedError}[disturb]
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job ignores it
device, seen, closers = gpu.device(), set(), []
step = scenarios.Step(device)


def run_once(scenario):
    places = []

    def watch(frame, event, function):
        """Python turns to signals, garbage and other threads as a function starts, and after one in C."""
        if places or event not in ("call", "c_return") or frame.f_code.co_name == "__del__":
            return
        # Not between a lock's __enter__ and its block, although Python 3.14 does, and then loses the lock.
        if event == "c_return" and function.__name__ == "__enter__":
            return
        if not frame.f_globals.get("__name__", "gpuabstract").startswith("gpuabstract"):
            return
        stack = []
        while frame.f_code is not scenario.__code__:
            stack.append((frame.f_code.co_filename, frame.f_lineno, frame.f_code.co_name, frame.f_lasti))
            if not (frame := frame.f_back):
                return
        if (place := tuple(stack[:depth])) not in seen:
            seen.add(place)
            places.append(stack)
            disturb([thing for thing in frame.f_locals.values() if isinstance(thing, Closable)])

    faulthandler.dump_traceback_later(PATIENCE, exit=True)
    try:
        try:
            sys.setprofile(watch)
            scenario(device, step)
        except EXPECTED:
            pass
        finally:
            sys.setprofile(None)
        while closers:
            closers.pop().join()
        gc.collect()
        device.synchronize()
        assert eventually(lambda: not device.state.reclaimer.has_queued_calls()), (
            "nothing would ever be freed again"
        )
        assert eventually(lambda: device.pool.trim() or not device.state.streams), "a stream is left"
    except BaseException as error:
        error.add_note(f"disturbed at {places}")
        raise
    return bool(places)


for scenario in scenarios.supported(device):
    scenario(device, step)
    gc.freeze()
    while run_once(scenario):
        pass
print(len(seen))
