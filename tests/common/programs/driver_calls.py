"""Stands between the dispatcher and the driver: keeps a ledger of handles, and can make a call fail."""

import re
import sys
import threading
from typing import NamedTuple

from gpuabstract.plugin import Dispatcher

CREATES = re.compile(r"(?<!Gate)Create|Alloc(?!Properties)|Malloc|ModuleLoad|Instantiate|EndCapture")
RELEASES = re.compile(r"Destroy|Free|Unload|Unregister")
# These describe another call's failure, or choose the device for another call.
_AUXILIARY = re.compile(r"GetError|GetLastError|GetProcAddress|Ctx(Get|Push|Pop)Current|[GS]etDevice$")


class Call(NamedTuple):
    name: str
    stack: tuple[tuple[str, int], ...]  # innermost first

    def __str__(self):
        return f"{self.name} at " + " < ".join(f"{file.rpartition('/')[2]}:{n}" for file, n in self.stack)


class Driver:
    """`fail(call)` returns the status to answer in the driver's place, or 0."""

    def __init__(self):
        self.fail = lambda call: 0
        self.live = {}  # for each handle, the call that made it and that call's arguments
        self.on_call = lambda call, args: None
        self._lock = threading.RLock()
        unchecked = Dispatcher.unchecked

        def intercepted(dispatcher, name, convert=True):
            function = unchecked(dispatcher, name, convert)
            if _AUXILIARY.match(name) or "rtc" in dispatcher._prefix:
                return function
            return lambda *args: self._call(name, function, args)

        Dispatcher.unchecked = intercepted

    def _call(self, name, function, args):
        stack, frame = [], sys._getframe(2)
        while frame:
            stack.append((frame.f_code.co_filename, frame.f_lineno))
            frame = frame.f_back
        call = Call(name, tuple(stack))
        with self._lock:
            if RELEASES.search(name):  # one that the driver refuses is not the caller's leak
                handles = [getattr(arg, "value", arg) for arg in args]
                if name == "MemFree" and isinstance(handles[-1], int):  # Level Zero's takes a context first
                    handles = handles[-1:]
                self.live.pop(handles[0], None)
            is_nested = any(file == __file__ for file, _ in stack)  # the host's driver calls itself
            if not is_nested and (status := self.fail(call)):
                return status
        status = function(*args)
        if not status:
            self.on_call(call, args)
            if name.endswith("HostRegister"):
                self.live[next(arg for arg in args if isinstance(arg, int))] = call, args
            elif CREATES.search(name):
                results = [getattr(getattr(arg, "_obj", None), "value", None) for arg in args]
                self.live.update({handle: (call, args) for handle in results if handle})
        return status
