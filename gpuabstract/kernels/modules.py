"""A binary that the driver has loaded, and how the names that users give are found in it."""

import functools
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from gpuabstract.compiler import Image, KernelEntry, Refusal, Signature, symbols
from gpuabstract.compiler.cache import Compilation
from gpuabstract.compiler.declarations import parse_signature, reconcile
from gpuabstract.errors import CompileError, NotFoundError
from gpuabstract.kernels.launcher import Launcher
from gpuabstract.plugin.shield import shielded
from gpuabstract.streams.device_state import DeviceState
from gpuabstract.streams.leases import Lease


class LoadedModule:
    """Its callers hold the lease, so that a closed module is unloaded even while this lives."""

    def __init__(
        self,
        device: DeviceState,
        make_launcher: Callable[..., Launcher],
        handle: int,
        log: str,
        origin: Compilation | bytes,
        source: Image | bytes,
    ) -> None:
        self.device = device
        self._backend, self._make_launcher, self._handle = device.backend, make_launcher, handle
        self._source = source
        self._saved = origin if isinstance(origin, bytes) else source
        self._image = source if isinstance(source, Image) else None
        self._types = origin if isinstance(origin, Compilation) else self._image
        self.log = "\n".join(filter(None, (self._image and self._image.log, log)))
        self.has_state = not isinstance(origin, Compilation) or self._backend.module_has_state(handle)
        self.launchers: dict[object, Launcher] = {}  # by name, or by name and signature
        self._functions: dict[str, int] = {}
        self._lock = threading.RLock()  # taken only out of Ctrl-C's reach

    def to_bytes(self) -> bytes:
        return self._saved if isinstance(self._saved, bytes) else self._saved.to_bytes()

    def dtype(self, name: str) -> np.dtype[Any]:
        if not self._types:
            raise NotFoundError(f"a vendor's binary does not describe {name!r}", self.device.backend_name)
        return self._types.dtype(name)

    def variable(self, name: str) -> tuple[int, int]:
        if not isinstance(name, str):
            raise TypeError("a variable's name is text")
        binary = self._source if isinstance(self._source, bytes) else self._source.binary
        for symbol in symbols.variable_symbols(name, binary) if name.isprintable() else ():
            with suppress(NotFoundError):
                return shielded(functools.partial(self._backend.module_get_global, self._handle, symbol))
        raise NotFoundError(f"the module has no variable {name!r}", self.device.backend_name)

    def new_launcher(self, name: str, signature: str | None, lease: Lease) -> Launcher:
        if not isinstance(name, str) or not isinstance(signature, str | None):
            raise TypeError("a kernel's name and its signature are text")

        def make(_: Lease) -> Launcher:
            with self._lock, self._backend.beside_captures():
                symbol, parameters = self._choose(name, signature)
                warp_size = self._image.warp_size if self._image else 0
                launcher = self._make_launcher(self._function(symbol), name, parameters, warp_size)
                return self.launchers.setdefault(name if signature is None else (name, signature), launcher)

        return shielded(functools.partial(make, lease))

    def _function(self, symbol: str) -> int:
        if symbol not in self._functions:
            self._functions[symbol] = self._backend.module_get_function(self._handle, symbol)
        return self._functions[symbol]

    def _choose(self, name: str, signature: str | None) -> tuple[str, Signature]:
        candidates = self._candidates(name)
        declared = None if signature is None else parse_signature(signature)
        fitting = {
            symbol: found
            for symbol, known in candidates.items()
            if (found := known if declared is None else reconcile(declared, known)) is not None
        }
        if len(fitting) > 1 and declared is not None:  # a vague match gives way to an exact one
            exact = [parameter[:4] for parameter in declared]
            fitting = {
                s: p for s, p in fitting.items() if [k[:4] for k in candidates[s] or ()] == exact
            } or fitting
        if len(fitting) == 1:
            return fitting.popitem()
        known = " and ".join(f"{name}({'?' if found is None else found})" for found in candidates.values())
        if fitting or declared is None:
            raise ValueError(
                f'the module has {known}: say which types it takes, as signature="int n, float* x"'
            )
        raise ValueError(f"the signature ({signature}) does not fit {known}")

    def _candidates(self, name: str) -> dict[str, Signature | None]:
        """The symbols that the name can mean, with what is known of their parameters."""
        wanted = symbols.plain(name)
        if self._image:
            meant = self._entries.get(symbols.canonical(name)) or self._entries.get(wanted, [])
            found: dict[str, Signature | None] = {
                entry.symbol: entry.signature for entry in meant if isinstance(entry, KernelEntry)
            }
            if not found and meant and isinstance(meant[0], Refusal):
                raise CompileError(meant[0].message, meant[0].log)
        else:
            listed = self._symbols.get(wanted, [])
            if not self._symbols and name.isprintable():  # an old driver cannot list them
                with suppress(NotFoundError):
                    self._function(name)
                    listed = [name]
            found = {symbol: self._parameters(symbol) for symbol in listed}
        if not found:
            names = {entry.name for entry in self._image.kernels} if self._image else set()
            names |= {_spelled(symbol) for listed in self._symbols.values() for symbol in listed}
            advice = ". Instances of templates come from compile(names=[...])" if "<" in name else ""
            message = (
                f"the module has no kernel {name!r}. It has: {', '.join(sorted(names)) or 'none'}{advice}"
            )
            raise NotFoundError(message, self.device.backend_name)
        return found

    @functools.cached_property
    def _symbols(self) -> dict[str, list[str]]:
        """The kernels of a vendor's binary, by each name that may mean them."""
        found: dict[str, list[str]] = {}
        for symbol in () if self._image else self._backend.module_kernels(self._handle):
            for name in {symbol, symbols.plain(_spelled(symbol))}:
                found.setdefault(name, []).append(symbol)
        return found

    @functools.cached_property
    def _entries(self) -> dict[str, list[KernelEntry | Refusal]]:
        """The image's kernels, by each name that may mean them."""
        assert self._image
        entries: dict[str, list[KernelEntry | Refusal]] = {}
        rows: tuple[KernelEntry | Refusal, ...] = (*self._image.kernels, *self._image.refused)
        for entry in rows:
            spellings = {entry.name, entry.symbol, _spelled(entry.symbol)}
            for name in spellings | set(map(symbols.plain, spellings)):
                entries.setdefault(name, []).append(entry)
        return entries

    def _parameters(self, symbol: str) -> Signature | None:
        """From a vendor's binary, and from the symbol itself where that is mangled."""
        listed = self._backend.module_parameters(self._handle, symbol)
        known = None if listed is None else Signature(listed)
        if (declaration := symbols.split_function(symbol)[1]) is not None:
            with suppress(ValueError):
                if (both := reconcile(parse_signature(declaration), known)) is not None:
                    return both
        return known


def _spelled(symbol: str) -> str:
    return symbols.canonical(symbols.split_function(symbol)[0])
