"""A shared object that MLIR compiled, and calls of its functions."""

import ctypes
import os
import threading
import weakref
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from gpuabstract import Buffer, fork, shutdown
from gpuabstract.errors import NotFoundError, NotSupportedError
from gpuabstract.mgpu import functions, internals, memrefs
from gpuabstract.mgpu.internals import Closable, closed
from gpuabstract.mgpu.server import PARAMETERS, Server, Thing
from gpuabstract.mgpu.shared_object import SharedObject

_WRAPPER = "_mlir_ciface_"
_loaded: "dict[_Code, weakref.ref[Program]]" = {}


def load(path: str | os.PathLike[str]) -> "Program":
    """Load a shared object that MLIR compiled, and serve its mgpu functions on the selected backend."""
    for code, program in _loaded.copy().items():
        if program() is None:
            code.close()
    return Program(Path(path))


class Program(Closable):
    """What `load` returns. Each load has its own modules and global variables."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._code = _Code(path)
        _loaded[self._code] = weakref.ref(self)
        # Handlers run last first, and this one needs the device.
        if _close_all in shutdown.handlers:
            shutdown.handlers.remove(_close_all)
        shutdown.handlers.append(_close_all)

    def __repr__(self) -> str:
        return f"<Program {self._path}>"

    def call(self, name: str, *args: object, returns: DTypeLike | None = None) -> Any:
        """Call a function, wait for the streams that it made, and raise its first failure.

        Arrays and Buffers become memrefs. `returns` is the dtype of a scalar result. The file records
        no types, so the arguments must be the ones that the function declares.
        """
        fork.check()
        exports = self._code.file.exports
        symbol = next((symbol for symbol in (f"{_WRAPPER}{name}", name) if symbol in exports), None)
        if symbol is None:
            names = ", ".join(sorted({symbol.removeprefix(_WRAPPER) for symbol in exports})) or "none"
            raise NotFoundError(f"{self._path} has no function {name!r}. It has: {names}")
        result_type = None if returns is None else _scalar_type(np.dtype(returns))
        held = [(value, internals.hold(value)) for value in args if isinstance(value, Buffer)]
        converted = []
        for position, value in enumerate(args, 1):
            try:
                converted += _convert(value, symbol.startswith(_WRAPPER))
            except (TypeError, ValueError, OverflowError) as error:
                raise type(error)(f"{name}: argument {position}: {error}") from None
        for buffer, _ in held:
            internals.wait_for_work(buffer)
        arrays = [value for value in args if isinstance(value, np.ndarray)]

        def ends(thing: Thing) -> bool:
            # MLIR never destroys a stream that another has joined, and an array may be freed after the call.
            release, number = thing
            if release == "mgpuMemHostUnregister":
                return any(0 <= number - array.ctypes.data < array.nbytes for array in arrays)
            return release == "mgpuStreamDestroy"

        with self._code as code, code.server.running(ends):
            function = code.file.library[symbol]
            function.restype = result_type
            result = function(*converted)
        return result

    def close(self) -> None:
        """Run its destructors, release all that it holds and unload it, once no call is in progress."""
        self._code.close()


class _Code:
    """The loaded file. Entering it keeps it loaded."""

    def __init__(self, path: Path) -> None:
        self.file = SharedObject(path)
        needed = {name for name in self.file.imports if name.startswith("mgpu")}
        if missing := sorted(needed - PARAMETERS.keys()):
            raise NotSupportedError(f"{path} calls {', '.join(missing)}, which gpuabstract does not offer")
        functions.default_device()
        self.server = Server(needed)
        self._lock = threading.RLock()
        self._users = 0  # the calls in progress, and one more until it is closed
        self._is_open = False
        try:
            with self.server.running(lambda _: False):
                self.file.open(self.server.addresses)
                self._users, self._is_open = 1, True
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> "_Code":
        with self._lock:
            if not self._is_open:
                raise closed("the program")
            self._users += 1
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users or fork.inherited:
                return
        self.server.close(self.file.close)
        _loaded.pop(self, None)

    def close(self) -> None:
        with self._lock:
            was_open, self._is_open = self._is_open, False
        if was_open:
            self.__exit__()


def _close_all() -> None:
    for code in _loaded.copy():
        code.close()


def _convert(value: object, has_wrapper: bool) -> list[Any]:
    """The C arguments for one value. A wrapper takes a memref by address, and a bare function by field."""
    if isinstance(value, Buffer | np.ndarray):
        words = memrefs.describe(_address(value), value.shape)
        return [(ctypes.c_uint64 * len(words))(*words)] if has_wrapper else list(map(ctypes.c_uint64, words))
    if isinstance(value, np.generic):
        return [_scalar_type(value.dtype)(value.item())]
    if isinstance(value, int):
        if not -(1 << 63) <= value < 1 << 64:
            raise OverflowError(f"{value} does not fit in 64 bits")
        return [ctypes.c_int64(value)]  # narrower integers are passed in the same place
    if isinstance(value, float):
        raise TypeError("the file does not tell a float's width, so pass np.float32 or np.float64")
    if isinstance(value, ctypes._SimpleCData | ctypes._Pointer | ctypes.Array):
        return [value]
    raise TypeError(f"pass a numpy array, a Buffer, a number or a ctypes value, not {type(value).__name__}")


def _address(array: Buffer | np.ndarray[Any, Any]) -> int:
    if isinstance(array, Buffer):
        return internals.address_of(array)
    flags, dtype = array.flags, array.dtype
    if dtype.hasobject or not dtype.isnative:
        raise TypeError(f"a memref cannot hold {dtype}")
    if not (flags.c_contiguous and flags.aligned and flags.writeable):
        raise ValueError("an array must be C-contiguous, aligned and writable: pass array.copy()")
    return array.ctypes.data


def _scalar_type(dtype: np.dtype[Any]) -> Any:
    if dtype.kind not in "biu" and dtype not in (np.float32, np.float64):
        raise TypeError(f"a scalar is a bool, an integer, float32 or float64, not {dtype}")
    return np.ctypeslib.as_ctypes_type(dtype)
