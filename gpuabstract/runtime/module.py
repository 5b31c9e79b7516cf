"""Device code, loaded on one device."""

import functools
import threading
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from weakref import WeakSet

import numpy as np
from numpy.typing import DTypeLike

from gpuabstract.compiler import Image, KernelEntry, Refusal, Signature, symbols
from gpuabstract.compiler.cache import Compilation
from gpuabstract.compiler.declarations import parse_signature, reconcile
from gpuabstract.compiler.image import MAGIC, entries_for
from gpuabstract.errors import CompileError, InvalidImageError, NotFoundError
from gpuabstract.runtime import access, values
from gpuabstract.runtime.buffer import Buffer, close_all
from gpuabstract.runtime.closable import Closable
from gpuabstract.runtime.kernel import Kernel
from gpuabstract.runtime.launcher import Code, Launcher

if TYPE_CHECKING:
    from gpuabstract.runtime.context import Context
    from gpuabstract.runtime.device import Device


class Module(Closable):
    """Kernels and variables. Each load has its own variables."""

    def __init__(self, context: "Context", origin: Compilation | bytes) -> None:
        access.check()
        self._context = context
        self._compilation = origin if isinstance(origin, Compilation) else None
        source = self._source = origin.image if isinstance(origin, Compilation) else origin
        if isinstance(source, bytes) and (source.startswith(MAGIC) or (source and MAGIC.startswith(source))):
            device, rank = context.device, context.backend.rank_architecture
            source = entries_for(source, device.backend, device.properties.architecture, rank)[0]
        self._image = source if isinstance(source, Image) else None
        binary = self._binary = source.binary if isinstance(source, Image) else source
        self._check_format(binary)
        context.tidy()
        handle, load_log = context.backend.module_load(binary)
        self._code = Code(context, handle, self._image.warp_size if self._image else 0)
        self._lock = threading.RLock()
        self._log = "\n".join(filter(None, (self._image and self._image.log, load_log)))
        self._functions: dict[str, int] = {}
        self._kernels: dict[tuple[str, str | None], Kernel] = {}
        self._variables: WeakSet[Buffer] = WeakSet()

    @property
    def image(self) -> bytes:
        """What `device.load` takes to make this module again, in this or any later release."""
        return self._source if isinstance(self._source, bytes) else self._source.to_bytes()

    @property
    def log(self) -> str:
        """The compiler's and the driver's messages."""
        return self._log

    @property
    def device(self) -> "Device":
        """The Device that it belongs to."""
        return self._context.device

    def kernel(self, name: str, signature: str | None = None) -> Kernel:
        """The kernel that the source calls `name`.

        `signature`, such as "int n, const float* x", chooses among overloads, and tells the types
        that a vendor's binary does not.
        """
        access.check()
        if not isinstance(name, str) or not isinstance(signature, str | None):
            raise TypeError("a kernel's name and its signature are text")
        _held = self._code.open()
        if (name, signature) not in self._kernels:
            with self._lock:
                symbol, parameters = self._choose(name, signature)
                launcher = Launcher(self._code, self._function(symbol), name, parameters)
            self._kernels.setdefault((name, signature), Kernel(launcher))
        return self._kernels[name, signature]

    def dtype(self, name: str) -> np.dtype[Any]:
        """The struct that the source calls `name`, with the compiler's names, offsets and padding."""
        if not (known := self._compilation or self._image):
            raise NotFoundError(f"a vendor's binary does not describe {name!r}", self.device.backend)
        return known.dtype(name)

    def variable(self, name: str, dtype: DTypeLike) -> Buffer:
        """A one-dimensional Buffer over a `__device__` or `__constant__` variable."""
        access.check()
        if not isinstance(name, str):
            raise TypeError("a variable's name is text")
        resource, dtype = self._code.open(), values.dtype_of(dtype)
        for symbol in symbols.variable_symbols(name, self._binary) if name.isprintable() else ():
            with suppress(NotFoundError):
                address, size = self._context.backend.module_get_global(self._code.handle, symbol)
                break
        else:
            raise NotFoundError(f"the module has no variable {name!r}", self.device.backend)
        if size % dtype.itemsize or address % dtype.alignment:
            raise ValueError(f"the variable {name} has {size} bytes, which do not make items of {dtype}")
        buffer = Buffer(self._context, "device", resource, address, (size // dtype.itemsize,), dtype, size)
        buffer._join(self._variables)
        return buffer

    def close(self) -> None:
        """Close its kernels and variables, and unload it once their queued work is over."""
        self._code.resource = None
        close_all(self._variables)
        self._context.tidy()

    def _check_format(self, binary: bytes) -> None:
        backend, accepted = self.device.backend, self._context.backend.formats
        kind = self._context.backend.identify(binary)
        if kind not in accepted:
            takes = f"loads {' or '.join(accepted)}" if accepted else "loads no binaries"
            raise InvalidImageError(f"this looks like {kind}, and {self._context} {takes}", backend)

    def _function(self, symbol: str) -> int:
        if symbol not in self._functions:
            self._functions[symbol] = self._context.backend.module_get_function(self._code.handle, symbol)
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
        backend, handle, wanted = self._context.backend, self._code.handle, symbols.plain(name)
        if self._image:
            names = {entry.name for entry in self._image.kernels}
            meant = self._entries.get(symbols.canonical(name)) or self._entries.get(wanted, [])
            found: dict[str, Signature | None] = {
                entry.symbol: entry.signature for entry in meant if isinstance(entry, KernelEntry)
            }
            if not found and meant and isinstance(meant[0], Refusal):
                raise CompileError(meant[0].message, meant[0].log)
        else:
            listed = backend.module_kernels(handle)
            names = set(map(_spelled, listed))
            if not listed and name.isprintable():  # an old driver cannot list them
                with suppress(NotFoundError):
                    self._function(name)
                    listed = [name]
            found = {s: self._parameters(s) for s in listed if wanted in (s, symbols.plain(_spelled(s)))}
        if not found:
            advice = ". Instances of templates come from compile(names=[...])" if "<" in name else ""
            message = (
                f"the module has no kernel {name!r}. It has: {', '.join(sorted(names)) or 'none'}{advice}"
            )
            raise NotFoundError(message, self.device.backend)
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
        listed = self._context.backend.module_parameters(self._code.handle, symbol)
        known = None if listed is None else Signature(listed)
        if (declaration := symbols.split_function(symbol)[1]) is not None:
            with suppress(ValueError):
                if (both := reconcile(parse_signature(declaration), known)) is not None:
                    return both
        return known


def _spelled(symbol: str) -> str:
    return symbols.canonical(symbols.split_function(symbol)[0])
