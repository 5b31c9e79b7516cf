"""Who may not use a device: a forked child, and a function that stream.call is running.

While a stream waits for a call, a driver can hold a lock until that stream moves on: for a launch
into a full queue, a new stream, a module. A call that needed the driver would then never return.
"""

import os
from threading import get_ident

from gpuabstract import fork
from gpuabstract.errors import NotSupportedError

# The threads that are inside a call, and 0 in a forked child. Operations begin with `if barred: check()`.
barred: set[int] = set()

os.register_at_fork(after_in_child=lambda: barred.add(0) if fork.inherited else None)


def is_barred() -> bool:
    return fork.inherited or get_ident() in barred


def check() -> None:
    if fork.inherited or get_ident() in barred:
        fork.check()
        raise NotSupportedError(
            "a function given to stream.call cannot use a device, as the driver may be waiting for it to "
            "return: queue that work after the call, or hand it to another thread"
        )
