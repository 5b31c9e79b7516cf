"""Opens an IPC event and obeys orders, one on a line. Its records stay queued until it is told to release."""

import pickle
import sys
from contextlib import ExitStack

import gpuabstract as gpu
from gpuabstract.testing.conformance.support import PATIENCE, held, pause

event = pickle.loads(bytes.fromhex(sys.argv[1])).open()
with gpu.device().stream() as stream, ExitStack() as holds:
    for order in map(str.strip, sys.stdin):
        if order == "record":
            holds.enter_context(held(stream))
            stream.record(event)
        elif order == "wait":
            stream.wait(event)
            pause()
        elif order == "release":
            holds.close()
            stream.synchronize(timeout=PATIENCE)
        print("idle" if stream.done() else "busy", flush=True)
