"""Loads a shared object, with chosen addresses for the functions that it imports.

What is loaded is a private copy, edited in three ways:

- Each import becomes a local symbol with an absolute address, so nothing is compiled, and nothing is added
  to the process's global symbols.
- Its own functions are protected, or else its calls of a `step` or an `advance` would go to the C library's.
- The list of destructors is hidden from the dynamic linker, which could run them after Python is gone.
"""

import ctypes
import os
import re
import struct
from collections.abc import Mapping
from pathlib import Path
from typing import cast

from gpuabstract.compiler import elf
from gpuabstract.errors import InvalidImageError
from gpuabstract.plugin.memfd import memfd_create
from gpuabstract.plugin.shield import on_this_thread

_SHARED_OBJECT, _DYNAMIC_SECTION, _ABSOLUTE = 3, 6, 0xFFF1
_FINI_ARRAY, _FINI_ARRAY_SIZE = 26, 28
_PROTECTED = 3
_SYMBOL_SIZE = 24
_DEFINITION = struct.Struct("<BBHQ")  # after a symbol's name: binding and type, visibility, section, value

_libc = ctypes.CDLL(None)
_Destructor = ctypes.CFUNCTYPE(None)


class SharedObject:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._data = bytearray(path.read_bytes())
        self._elf = elf.Elf(cast(bytes, self._data)) if self._data.startswith(elf.MAGIC) else None
        if not self._elf or self._elf.type != _SHARED_OBJECT or not self._section(_DYNAMIC_SECTION):
            raise InvalidImageError(f"{path} is not a shared object: link one with `cc -shared`")
        self._symbols = list(self._elf.symbols(elf.DYNSYM))
        self.imports = {symbol.name for symbol in self._symbols if not symbol.section}
        self.exports = {s.name for s in self._symbols if s.section and s.type == elf.FUNCTION}

    def open(self, addresses: Mapping[str, int]) -> None:
        """Load it, which runs its constructors."""
        table = self._section(elf.DYNSYM)
        for index, symbol in enumerate(self._symbols):
            if not symbol.section and symbol.name in addresses:
                definition = elf.FUNCTION, 0, _ABSOLUTE, addresses[symbol.name]
                _DEFINITION.pack_into(table, index * _SYMBOL_SIZE + 4, *definition)
            elif symbol.name in self.exports and not symbol.name.startswith("_Z"):  # C++ shares its own
                table[index * _SYMBOL_SIZE + 5] = _PROTECTED
        dynamic = self._section(_DYNAMIC_SECTION).cast("Q")
        places = {dynamic[index]: index + 1 for index in range(0, len(dynamic), 2)}
        self._destructors = range(0)
        if _FINI_ARRAY in places:
            start, size = dynamic[places[_FINI_ARRAY]], dynamic[places[_FINI_ARRAY_SIZE]]
            self._destructors, dynamic[places[_FINI_ARRAY_SIZE]] = range(start, start + size, 8), 0

        # The dynamic linker knows a library by its path, so the descriptor stays open while it is loaded.
        self._descriptor = memfd_create("mlir-program")
        self._copy = f"/proc/self/fd/{self._descriptor}"
        try:
            Path(self._copy).write_bytes(self._data)
            with on_this_thread():  # its constructors call us under the linker's lock
                self.library = ctypes.CDLL(self._copy)
        except OSError as error:
            os.close(self._descriptor)
            reason = str(error).removeprefix(f"{self._copy}: ")
            if re.search(r"undefined symbol: (_mlir_ciface_)?(print[A-Z]|memrefCopy|rtclock)", reason):
                reason += ". Link it with libmlir_runner_utils and libmlir_c_runner_utils, as mgpu.build does"
            raise InvalidImageError(f"{self._path} cannot be loaded: {reason}") from None

    def string(self, name: str) -> bytes | None:
        """The text in one of its variables, while it is loaded."""
        if not any(symbol.name == name and symbol.section for symbol in self._symbols):
            return None
        return ctypes.string_at(ctypes.addressof(ctypes.c_char.in_dll(self.library, name)))

    def close(self) -> None:
        """Run its destructors, and unload it."""
        handle = self.library._handle
        base = ctypes.c_size_t.from_address(handle).value  # a handle is a link_map, which starts with this
        for offset in reversed(self._destructors):
            _Destructor.from_address(base + offset)()
        _libc.dlclose(ctypes.c_void_p(handle))
        try:
            ctypes.CDLL(self._copy, os.RTLD_NOLOAD)  # some C++ libraries can never be unloaded
        except OSError:
            os.close(self._descriptor)

    def _section(self, kind: int) -> memoryview:
        assert self._elf
        return next((found.data for found in self._elf.sections if found.type == kind), memoryview(b""))
