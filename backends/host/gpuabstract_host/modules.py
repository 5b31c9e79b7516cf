"""Loads binaries into the process."""

import _ctypes
import ctypes
import itertools
import mmap

from gpuabstract.errors import InvalidImageError, NotFoundError
from gpuabstract.plugin.memfd import memfd_create
from gpuabstract_host import abi, binary, libc

_loads = itertools.count(1)


class Module:
    def __init__(self, data: bytes) -> None:
        binary.verify(data)
        self._library = open_library(data)
        table = abi.Module.in_dll(self._library, abi.ENTRY_POINT)
        self.engine: abi.Engine = table.engine.contents
        self.kernels: dict[str, abi.Kernel] = {
            row.symbol.decode(): row for row in table.kernels[: table.kernel_count]
        }
        self._variables: dict[str, tuple[int, int]] = {
            row.symbol.decode(): (row.address, row.size) for row in table.variables[: table.variable_count]
        }

    def kernel(self, symbol: str) -> abi.Kernel:
        if symbol not in self.kernels:
            raise NotFoundError(f"the module has no kernel {symbol!r}")
        return self.kernels[symbol]

    def variable(self, symbol: str) -> tuple[int, int]:
        if symbol not in self._variables:
            raise NotFoundError(f"the module has no variable {symbol!r}")
        address, size = self._variables[symbol]
        # A copy to a const variable must not crash the process. No code shares its pages.
        slack = address % mmap.PAGESIZE
        libc.mprotect(address - slack, size + slack, mmap.PROT_READ | mmap.PROT_WRITE)
        return address, size

    def handles(self) -> list[int]:
        return [ctypes.addressof(kernel) for kernel in self.kernels.values()]

    def address_of(self, export: str) -> int:
        return ctypes.addressof(ctypes.c_char.in_dll(self._library, export))

    def pointer_at(self, export: str) -> int:
        return ctypes.c_uint64.in_dll(self._library, export).value

    def holds(self, pointer: int) -> bool:
        return any(0 <= pointer - address < size for address, size in self._variables.values())

    def unload(self) -> None:
        _ctypes.dlclose(self._library._handle)


def open_library(data: bytes) -> ctypes.CDLL:
    with open(memfd_create("gpuabstract kernels"), "wb") as file:
        file.write(data)
        file.flush()
        # The loader takes a path that it has seen for the same library, and descriptors are reused. So
        # each load spells the path in its own way.
        spelling = f"{next(_loads):b}".replace("0", "/").replace("1", "./")
        try:
            return ctypes.CDLL(f"/proc/self/fd/{spelling}{file.fileno()}")
        except OSError as error:
            raise InvalidImageError(f"the system could not load this binary: {error}") from None
