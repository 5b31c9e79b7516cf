"""Copies large arrays both ways on several threads at once, and prints what that took of the machine."""

import json
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import gpuabstract as gpu
from gpuabstract.plugin import control_groups
from gpuabstract.testing.conformance.support import MIB, random_values

cores, users = map(int, sys.argv[1:3])
device = gpu.device()
backend = device._backend
device._copier.staging._is_wanted = True
os.sched_getaffinity = lambda _: range(cores)  # the same on every machine
control_groups._ROOT = Path(sys.argv[3])
control_groups._quotas.cache_clear()
pinned, registered = [], []


def mem_alloc(size, memory, real=backend.mem_alloc):
    pinned.extend([size] * (memory == "pinned"))
    return real(size, memory)


def host_register(address, size, real=backend.host_register):
    registered.append(size)
    return real(address, size)


def round_trip(seed):
    values = random_values(128 * MIB + 3, np.uint8, seed)
    with device.stream() as stream:
        assert np.array_equal(stream.to_host(stream.to_device(values)), values)


backend.mem_alloc, backend.host_register = mem_alloc, host_register
with ThreadPoolExecutor(users) as pool:
    list(pool.map(round_trip, range(users)))
helpers = sum(thread.name.startswith("gpuabstract-staging") for thread in threading.enumerate())
used = {"pinned": pinned, "registered": registered, "helpers": helpers}
print(json.dumps({**used, "still_registered": len(device._pins.ranges)}))
