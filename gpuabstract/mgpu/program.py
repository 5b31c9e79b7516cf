"""A shared object that MLIR compiled, and calls of its functions."""

import ctypes
import functools
import json
import os
import tempfile
import threading
import weakref
from pathlib import Path
from typing import Any

from numpy.typing import DTypeLike

from gpuabstract import fork, shutdown
from gpuabstract.errors import Error, NotFoundError, NotSupportedError
from gpuabstract.mgpu import addresses, building, functions, generic, types
from gpuabstract.mgpu.arguments import Arguments
from gpuabstract.mgpu.internals import Closable, closed
from gpuabstract.mgpu.results import Results, free_on_host
from gpuabstract.mgpu.server import PARAMETERS, Server, Thing
from gpuabstract.mgpu.shared_object import SharedObject

_WRAPPER = "_mlir_ciface_"
_loaded: "dict[_Code, weakref.ref[Program]]" = {}
_libc = ctypes.CDLL(None)


def compile(source: building.Source) -> "Program":
    """Compile MLIR, given as text or a path, for the selected device, and load it."""
    device, source = functions.default_device(), building.text_or_path(source)
    with tempfile.TemporaryDirectory(prefix="gpuabstract-") as folder:
        library = Path(folder, "program.so")
        building.build(source, library, device.backend, device.properties.architecture)
        return Program(library, str(source) if isinstance(source, Path) else "the program")


def load(path: str | os.PathLike[str]) -> "Program":
    """Load a shared object that MLIR compiled, and serve its mgpu functions on the selected backend."""
    return Program(Path(path), os.fspath(path))


class Program(Closable):
    """What `compile` and `load` return. Each load has its own modules and global variables."""

    def __init__(self, path: Path, title: str) -> None:
        for code, program in _loaded.copy().items():
            if program() is None:
                code.close()
        self._title = title
        # Read now, since it may be edited for the next build.
        self._source_path = path.with_suffix(".mlir")
        self._source = self._source_path.read_bytes() if os.path.isfile(self._source_path) else b""
        self._code = _Code(path)
        _loaded[self._code] = weakref.ref(self)
        # Handlers run last first, and this one needs the device.
        if _close_all in shutdown.handlers:
            shutdown.handlers.remove(_close_all)
        shutdown.handlers.append(_close_all)

    def __repr__(self) -> str:
        return f"<Program {self._title}>"

    def call(
        self, name: str, *args: object, signature: str | None = None, returns: DTypeLike | None = None
    ) -> Any:
        """Call a function and wait for its work. Returns its results, or raises its first failure.

        `signature`, such as "(f32, memref<?xf32>) -> i64", tells the types that the file does not.
        `returns` is the result's dtype, for an integer that is to be read as unsigned.
        """
        fork.check()
        symbol = self._symbol(name)
        has_wrapper = symbol != name
        with self._code as code:
            function_type = self._type(name, signature)
            results = Results(name, function_type.results, returns, has_wrapper)
            arguments = Arguments(name, function_type, args, has_wrapper)
            function = code.file.library[symbol]
            function.restype = results.c_type
            return _run(code.server, function, arguments, results)

    def _symbol(self, name: str) -> str:
        exports = self._code.file.exports
        for symbol in (f"{_WRAPPER}{name}", name):
            if symbol in exports:
                return symbol
        names = ", ".join(sorted({symbol.removeprefix(_WRAPPER) for symbol in exports})) or "none"
        raise NotFoundError(f"{self._title} has no function {name!r}. It has: {names}")

    def _type(self, name: str, signature: str | None) -> types.FunctionType:
        if not isinstance(signature, str | None):
            raise TypeError(f"a signature is text, not {type(signature).__name__}")
        recorded = self._recorded_types.get(name)
        if signature is not None:
            if recorded and types.parse(recorded) != types.parse(signature):
                raise TypeError(f"{name} is {recorded}, and the signature says {signature}")
            return types.parse(signature)
        if found := recorded or self._source_types.get(name):
            return types.parse(found)
        raise TypeError(
            f"the types of {name} are unknown. Build the program with mgpu.build, put its MLIR beside it as "
            f'{self._source_path.name}, or pass them as signature="(f32, memref<?xf32>) -> ()"'
        )

    @functools.cached_property
    def _recorded_types(self) -> dict[str, str]:
        text = self._code.file.string(building.TYPES_SYMBOL)
        return dict(json.loads(text)) if text else {}

    @functools.cached_property
    def _source_types(self) -> dict[str, str]:
        if not self._source:
            return {}
        try:
            return generic.function_types(generic.parse(self._source, str(self._source_path)))
        except Error as error:
            error.add_note(
                f"It was to read the types from {self._source_path}. signature= can give them instead"
            )
            raise

    def close(self) -> None:
        """Run its destructors, release all that it holds and unload it, once no call is in progress."""
        self._code.close()


def _run(server: Server, function: Any, arguments: Arguments, results: Results) -> Any:
    extents, on_host = arguments.host_extents.copy(), set[int]()

    def ends(thing: Thing) -> bool:
        # MLIR never destroys a stream that another has joined, and an array may be freed after the call.
        release, number = thing
        if release == "mgpuMemHostUnregister":
            return any(0 <= number - start < size for start, size in extents)
        return release == "mgpuStreamDestroy"

    try:
        with server.running(ends) as run:
            results.receive(function(*results.leading_arguments, *arguments.converted))
            _libc.fflush(None)  # what it printed is not to come after what Python prints next
            on_host.update(
                at for at in results.allocations() - run.stand_ins.keys() if not addresses.allocated.find(at)
            )
            extents += results.spans(on_host)
        try:
            return results.values()
        finally:
            server.free_results(results.allocations(), run)
    finally:
        free_on_host(on_host)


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
