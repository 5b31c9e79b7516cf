"""Device code, loaded on one device."""

import weakref
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike

from gpuabstract.api.buffer import Buffer, close_all
from gpuabstract.api.kernel import Kernel
from gpuabstract.kernels.launcher import ModuleUse
from gpuabstract.kernels.modules import LoadedModule
from gpuabstract.memory import values
from gpuabstract.streams.callback_guard import barred, check
from gpuabstract.streams.calls import check_open
from gpuabstract.streams.closable import Closable
from gpuabstract.streams.leases import Lease, closed_lease

if TYPE_CHECKING:
    from gpuabstract.api.device import Device

_CLOSED = closed_lease("the module")


class Module(Closable):
    """Kernels and variables. Each load has its own variables."""

    __slots__ = ("__weakref__", "_kernels", "_loaded", "_use", "_variables")

    def __init__(self, loaded: LoadedModule, lease: Lease) -> None:
        self._loaded = loaded
        self._use = use = ModuleUse()
        use.lease = lease
        self._kernels: dict[object, Kernel] = {}
        self._variables: set[Any] | None = None

    @property
    def image(self) -> bytes:
        """What `device.load` takes to make this module again, in this or any later release."""
        return self._loaded.to_bytes()

    @property
    def log(self) -> str:
        """The compiler's and the driver's messages."""
        return self._loaded.log

    @property
    def device(self) -> "Device":
        """The Device that it belongs to."""
        return self._loaded.device.owner  # type: ignore[no-any-return]

    @property
    def closed(self) -> bool:
        """Whether it was closed, by `close` or by a reset of its device."""
        return self._use.lease.allocation.closed

    def kernel(self, name: str, signature: str | None = None) -> Kernel:
        """The kernel that the source calls `name`.

        `signature`, such as "int n, const float* x", chooses among overloads, and tells the types
        that a vendor's binary does not.
        """
        lease, key = self._use.lease, name if signature is None else (name, signature)
        if barred or lease.allocation.closed:
            check()
            check_open(lease)
        try:
            launcher = self._loaded.launchers[key]
        except (KeyError, TypeError):
            launcher = None
        launcher = launcher or self._loaded.new_launcher(name, signature, lease)
        return self._kernels.get(key) or self._kernels.setdefault(key, Kernel(launcher, self._use))

    def dtype(self, name: str) -> np.dtype[Any]:
        """The struct that the source calls `name`, with the compiler's names, offsets and padding."""
        return self._loaded.dtype(name)

    def variable(self, name: str, dtype: DTypeLike) -> Buffer:
        """A one-dimensional Buffer over a `__device__` or `__constant__` variable."""
        check()
        buffer, dtype = Buffer(), values.dtype_of(dtype)
        check_open(lease := self._use.lease)
        address, size = self._loaded.variable(name)
        if size % dtype.itemsize or address % dtype.alignment:
            raise ValueError(f"the variable {name} has {size} bytes, which do not make items of {dtype}")
        buffer.lease = lease
        buffer.describe(self._loaded.device, "device", address, (size // dtype.itemsize,), dtype, size)
        if self._variables is None:
            self._variables = set()
        buffer.views = self._variables
        buffer.views.add(weakref.ref(buffer, buffer.views.discard))
        return buffer

    def close(self) -> None:
        """Close its kernels and variables, and unload it once their queued work is over."""
        self._use.lease = _CLOSED
        close_all(self._variables or set())
        self._loaded.device.reclaimer.tidy()
