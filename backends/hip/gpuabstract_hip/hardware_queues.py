"""HIP spreads its streams over a few hardware queues, and a stream that waits holds up its whole queue.

So we ask for a queue for each stream. HIP makes one only when all that it has are in use.
"""

import ctypes
import functools
import math
import os

SETTING = "GPU_MAX_HW_QUEUES"
_WANTED, _HIP_DEFAULT = 128, 4


@functools.cache
def ask() -> float:
    """Call before HIP starts. Returns how many streams can wait without the user having chosen to share."""
    if os.environ.get(SETTING):
        return math.inf
    if _has_started():
        return _HIP_DEFAULT - 1  # the default stream has one too
    os.environ[SETTING] = str(_WANTED)
    return _WANTED - 1


def _has_started() -> bool:
    """HIP cannot be asked without starting it, but the layer under it can."""
    try:
        hsa = ctypes.CDLL("libhsa-runtime64.so.1", os.RTLD_NOLOAD)
    except OSError:
        return False
    timestamp = 2
    return not hsa.hsa_system_get_info(timestamp, ctypes.byref(ctypes.c_uint64()))
