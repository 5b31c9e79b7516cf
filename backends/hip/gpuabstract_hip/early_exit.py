"""ROCm 6.3 crashes in its last exit handler if another thread than the main one loaded it.

That handler uses a thread-local object of the exiting thread after its destructor has run. So the process
leaves just before it, with its own status. The handlers that this skips would not have run after the crash.
"""

import ctypes
import os
import threading
from pathlib import Path

AFFECTED = (6, 3)


def is_at_risk(library: Path) -> bool:
    """Whether loading it now would do that."""
    if threading.current_thread() is threading.main_thread():
        return False
    try:
        ctypes.CDLL(str(library), os.RTLD_NOLOAD)
    except OSError:
        return True
    return False


def arrange() -> None:
    """Call just after loading. Handlers run last first."""
    libc = ctypes.CDLL(None)
    libc.on_exit(libc["_exit"], None)
    libc["__cxa_atexit"](libc.fflush, None, None)
