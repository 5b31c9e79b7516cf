"""Runs each scenario again and again. In each run one driver call fails, from a place where none has yet.

Prints the names of the calls that failed, and exits with 1 after any wrong exception or leak.
"""

import atexit
import gc
import os
import sys
import traceback

problems = []


@atexit.register  # before the library's own handler, so that backends have released their stocks
def report():
    for call, _ in driver.live.values():
        # These are kept for the process's life.
        if not any(file.endswith(("/gates.py", "/kernel_backend.py")) for file, _ in call.stack):
            problems.append(f"never released: {call}\n  made in the run that failed {made_during.get(call)}")
    print(*sorted({call.name for call, _ in failed}), flush=True)
    if problems:
        print(*problems, sep="\n\n", file=sys.stderr, flush=True)
        os._exit(1)


import scenarios  # noqa: E402
from driver_calls import CREATES, Driver  # noqa: E402

import gpuabstract as gpu  # noqa: E402
from gpuabstract.testing.conformance.support import MEMORIES, eventually  # noqa: E402

driver, failed, made_during = Driver(), set(), {}
device = gpu.device()
UNKNOWN, NO_MEMORY = (0x7FFFFFFE, 0x70000003) if device.backend == "level_zero" else (999, 2)
step = scenarios.Step(device)
gc.freeze()


def holds_nothing():
    gc.collect()
    device.pool.trim()
    held = [size for memory in MEMORIES for size in device.pool.stats(memory)[:2]]
    return not (any(held) or device.state.streams or device._pins.ranges)


def run_once(scenario):
    """Whether a call failed."""
    injected = []

    def fail(call):
        for status in () if injected else (UNKNOWN, NO_MEMORY) if CREATES.search(call.name) else (UNKNOWN,):
            if (call, status) not in failed:
                failed.add((call, status))
                injected.append((call, status))
                return status
        return 0

    def check(error):
        call, status = injected[0] if injected else (None, None)
        kind = gpu.OutOfMemoryError if status == NO_MEMORY else gpu.DeviceError
        is_right = type(error) is kind and error.code == status and error.call.endswith(call.name)
        if not (is_right and error.backend == device.backend and error.name):
            problems.append(f"after {call} failed:\n{''.join(traceback.format_exception(error))}")

    driver.fail = fail
    try:
        scenario(device, step)  # if it ends, the failure was made up for and the results are right
        device.pool.trim()
    except Exception as error:
        check(error)
    driver.fail = lambda call: 0
    try:
        device.synchronize()
    except Exception as error:  # that of a stream.call
        check(error)
    culprit = injected[0][0] if injected else None
    if not eventually(holds_nothing):
        problems.append(f"after {culprit} failed, a stream, a pin or pooled memory is left")
        sys.exit()
    for call, _ in driver.live.values():
        made_during.setdefault(call, culprit)
    return bool(injected)


for scenario in scenarios.supported(device):
    while run_once(scenario):
        pass
step.module.close()
