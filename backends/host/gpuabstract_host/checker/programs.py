"""What the checker needs to know of a loaded binary."""

import ctypes
import mmap
import re
from typing import NamedTuple

from gpuabstract.compiler import elf
from gpuabstract.compiler.symbols import demangle
from gpuabstract.errors import InvalidImageError
from gpuabstract_host import abi
from gpuabstract_host.checker import native
from gpuabstract_host.checker.lines import Lines
from gpuabstract_host.compiler import instrumenting, mlir_notes, objects, origins
from gpuabstract_host.modules import Module

_POINTER_FROM_VIEW = re.compile(r"(?:\.|->)\s*data\s*\(\s*\)|(?:[=(,]|\*\s*\)|return)\s*&\s*[\w.]+\s*\(")


class Variable(NamedTuple):
    name: str
    start: int  # for shared memory, from the origin of hooks.h's Share
    size: int
    is_dynamic: bool = False


class Program:
    def __init__(self, module: Module, binary: bytes, notes: instrumenting.Notes) -> None:
        symbols = {symbol.name: symbol for symbol in elf.Elf(binary).symbols() if symbol.section}
        self.base = module.address_of(abi.ENTRY_POINT) - symbols[abi.ENTRY_POINT].value
        self.size = symbols[instrumenting.IMAGE_END].value
        table = symbols.get(mlir_notes.TABLE)
        mlir = table and mlir_notes.read(ctypes.string_at(self.base + table.value, table.size), table.value)
        self.lines = Lines(binary, notes, mlir)
        self.memrefs = mlir.origins.memrefs if mlir else {}  # by the kernel's name in the binary
        self.compiled = notes.compiled
        # Else a View's own check of its indices keeps it out of the gaps of a strided array, at less cost.
        self.may_use_gaps = bool(_POINTER_FROM_VIEW.search(notes.compiled))
        found = (symbols[name] for name in notes.variables if name in symbols)
        self.variables = sorted(
            (Variable(_name(symbol.name), self.base + symbol.value, symbol.size) for symbol in found),
            key=lambda variable: variable.start,
        )
        locals_ = objects.thread_locals(symbols.values())
        dynamic = next(local for local in locals_ if local.symbol == objects.DYNAMIC_SHARED)
        self.shared = [
            Variable(_name(local.symbol), local.offset, local.size, local.offset == dynamic.offset)
            for local in locals_
            if local.is_shared and local is not dynamic
        ]
        static = [(local.start, local.size) for local in self.shared if not local.is_dynamic]
        indices = [(local.offset, local.size) for local in locals_ if not local.is_shared]
        start, end = locals_[0].offset, max(local.offset + local.size for local in locals_)
        program = native.Program(
            abi.Range(self.base, self.size),
            *_ranges([(variable.start, variable.size) for variable in self.variables]),
            *_ranges([*static, (dynamic.offset, dynamic.size)]),
            *_ranges(indices),
            abi.Range(start, end - start),
            *_derivations(self.base, symbols[origins.TABLE]),
        )
        self.native = ctypes.pointer(program)
        self._starts = {
            handle: self.base + symbols[name].value
            for name, handle in zip(module.kernels, module.handles(), strict=True)
        }
        self._sites: dict[int, tuple[mmap.mmap, int]] = {}

    def start_of(self, kernel: int) -> int:
        """The address of the kernel's own function."""
        return self._starts[kernel]

    def sites_of(self, kernel: int) -> int:
        """The address of the kernel's Operation::sites."""
        if kernel not in self._sites:
            size = ctypes.c_uint64()
            native.library().size_sites(self.size, size)
            memory = mmap.mmap(-1, size.value, mmap.MAP_PRIVATE)
            self._sites.setdefault(kernel, (memory, ctypes.addressof(ctypes.c_char.from_buffer(memory))))
        return self._sites[kernel][1]


def notes_of(binary: bytes) -> instrumenting.Notes:
    """Refuses a binary whose bugs would go unseen."""
    notes = instrumenting.read_notes(binary)
    if notes is None or notes.version != instrumenting.VERSION:
        how = "without checks" if notes is None else "for another release's checker"
        raise InvalidImageError(
            f"GPUABSTRACT_CHECK is set, and this image was compiled {how}: "
            "compile it again with GPUABSTRACT_CHECK=1, or run without that"
        )
    return notes


def _ranges(rows: list[tuple[int, int]]) -> tuple[object, int]:
    return native.array(abi.Range, rows), len(rows)


def _derivations(base: int, table: elf.Symbol) -> tuple[object, object, int]:
    accesses = list(origins.read(ctypes.string_at(base + table.value, table.size), table.value))
    numbers = (ctypes.c_uint32 * (max((access.place for access in accesses), default=0) // 4 * 2 + 2))()
    for number, access in enumerate(accesses, 1):
        for side, kind in enumerate((native.Kind.READS, native.Kind.WRITES)):
            if access.kinds & kind:
                numbers[access.place // 4 * 2 + side] = number
    rows = [
        (access.mark and base + access.mark, access.roots, access.rivals, access.is_data)
        for access in accesses
    ]
    return native.array(native.Derivation, rows), numbers, len(numbers)


def _name(symbol: str) -> str:
    """A function's own variable goes without the function."""
    name = demangle(re.sub(r"\.\d+$", "", symbol))
    return name.rpartition("::")[2] if symbol.startswith("_ZZ") else name
