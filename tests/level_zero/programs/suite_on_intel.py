"""Runs parts of the conformance suite on Intel's driver, and prints only the calls that the driver refused.

Nothing executes and every wait ends at once, so the tests' own verdicts mean nothing.
"""

import contextlib
import ctypes
import io
from pathlib import Path

import pytest

import gpuabstract as gpu
from gpuabstract.testing import conformance

TOPICS = ("streams", "copies", "graphs", "graph_nodes", "host_memory", "launch", "lifetimes", "load")
NEVER_ENDS = "starts_without_anyone_waiting"


class Watcher:
    def __init__(self):
        self.ran, self.refusals = 0, []

    def pytest_collection_finish(self):
        ctypes.CDLL(None).guard_heap()

    def pytest_runtest_makereport(self, item, call):
        self.ran += call.when == "call"
        error = call.excinfo and call.excinfo.value
        if isinstance(error, gpu.DeviceError) and error.call:
            self.refusals.append(f"{item.name}: {error}")


watcher = Watcher()
files = [str(Path(conformance.__file__).with_name(f"test_{topic}.py")) for topic in TOPICS]
gpu.device()
with contextlib.redirect_stdout(io.StringIO()):
    pytest.main(["--tb=no", "-p", "no:cacheprovider", "-k", f"not {NEVER_ENDS}", *files], [watcher])
assert watcher.ran > 100
print("refused:", *watcher.refusals, sep="\n")
