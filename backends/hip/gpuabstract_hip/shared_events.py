"""Events between processes, as counters in shared memory that streams write.

HIP's own cannot be used: in ROCm 6.3 one is done as soon as it is recorded and a wait for it does nothing,
and in ROCm 7 destroying one waits for the device.
"""

import ctypes
import mmap
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from gpuabstract.errors import DeviceError
from gpuabstract.plugin.driver_api import DriverBackend

_FOLDER = Path("/dev/shm")
_PREFIX = "gpuabstract-event-"

# Word 0 counts the records. Each record has its stream write its number to one of the other words, in
# turn, because records on different streams can be reached in any order.
_WORD_COUNT = 1024
_Words = ctypes.c_uint64 * _WORD_COUNT


class SharedEvent:
    def __init__(self, backend: DriverBackend, handle: bytes | None = None) -> None:
        """A new event, or the one that another process has the handle of."""
        self._backend = backend
        self._is_owner = handle is None
        try:
            if handle is None:
                descriptor, path = tempfile.mkstemp(prefix=_PREFIX, dir=_FOLDER)
            else:
                path = str(_FOLDER / Path(_PREFIX + os.fsdecode(handle)).name)
                descriptor = os.open(path, os.O_RDWR)
        except OSError as error:
            cause = "it could not be made" if handle is None else "it is closed, or on another machine"
            raise DeviceError(f"no shared event: {cause} ({error})", "hip") from None
        self._path = Path(path)
        self.handle = os.fsencode(self._path.name.removeprefix(_PREFIX))
        try:
            os.posix_fallocate(descriptor, 0, ctypes.sizeof(_Words))
            self._words = _Words.from_buffer(mmap.mmap(descriptor, ctypes.sizeof(_Words)))
            self._on_device = backend.host_register(ctypes.addressof(self._words), ctypes.sizeof(_Words))
        except BaseException:
            self.withdraw()
            raise
        finally:
            os.close(descriptor)

    def record(self, stream: int) -> None:
        number = self._words[0] + 1
        self._backend.api.StreamWriteValue64(stream, self._address(number), number, 0)
        self._words[0] = number

    def latest_record(self) -> Callable[[], bool]:
        """Tells whether the record that is now the latest has been reached."""
        words, number = self._words, self._words[0]
        return lambda: bool(words[_word(number)] >= number)

    def withdraw(self) -> None:
        """No more processes may open it. Those that have are not disturbed."""
        if self._is_owner:
            self._path.unlink(missing_ok=True)

    def release(self) -> None:
        """Waits for the device, which may still write to the memory."""
        self._backend.synchronize()
        self._backend.host_unregister(ctypes.addressof(self._words))

    def _address(self, number: int) -> int:
        return self._on_device + 8 * _word(number)


def _word(number: int) -> int:
    return 1 + number % (_WORD_COUNT - 1)
