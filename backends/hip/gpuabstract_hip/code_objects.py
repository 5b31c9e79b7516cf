"""What an AMD code object tells about its kernels, in its metadata note.

hipModuleLoadData takes no length and believes what it reads, so a binary is checked here first.
"""

import struct
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeVar

import msgpack  # type: ignore[import-untyped]

from gpuabstract.compiler import Parameter, elf, formats
from gpuabstract.compiler.image import MAX_PARAMETER_BYTES
from gpuabstract.compiler.signature import POINTER_SIZE
from gpuabstract.errors import InvalidImageError

MAX_NOTES = 4096
MAX_NOTE_BYTES = 16 << 20  # of all together

_SHARED_OBJECT = 3
_METADATA = b"AMDGPU\0", 32  # the note's owner and type
_NOTE = struct.Struct("<III")
_SECTION_TABLE = struct.Struct("<40xQ")  # e_shoff
_SECTION_START = struct.Struct("<24xQ32x")  # sh_offset

T = TypeVar("T")


class CodeObject(NamedTuple):
    binary: bytes
    target: str  # "gfx90a:xnack-"
    kernels: dict[str, list[Parameter]]
    wavefronts: dict[str, int]  # the lanes that each kernel was built for


def read(binary: bytes) -> CodeObject:
    if (kind := formats.identify(binary)) != formats.CODE_OBJECT:
        raise InvalidImageError(f"this looks like {kind}, not {formats.CODE_OBJECT}")
    file = elf.Elf(binary)
    _check_layout(file, binary)
    defined = {symbol.name for symbol in file.symbols(elf.DYNSYM) if symbol.section}
    try:
        # The linker keeps a note for each file that it was given.
        notes = [msgpack.unpackb(note) for note in _metadata_notes(file)]
        if not notes:
            raise ValueError("there is none, as in code objects before version 3")
        kernels = [kernel for note in notes for kernel in _field(note, "amdhsa.kernels", list)]
        target = _field(notes[0], "amdhsa.target", str, "an unnamed target").rpartition("--")[2]
        parameters = dict(_kernel(kernel, defined) for kernel in kernels)
        wavefronts = {kernel[".name"]: _field(kernel, ".wavefront_size", int, 0) for kernel in kernels}
        return CodeObject(binary, target, parameters, wavefronts)
    except ValueError as error:
        reason = str(error) or "it is not MessagePack, or is nested too deeply"
        raise InvalidImageError(f"the metadata of this AMD code object cannot be used: {reason}") from None


def _check_layout(file: elf.Elf, binary: bytes) -> None:
    if file.type != _SHARED_OBJECT:
        raise InvalidImageError("this AMD code object is not linked: build it without -c and -fgpu-rdc")
    if not any(section.name == ".strtab" for section in file.sections):  # ROCm 6 crashes, and 7 refuses
        raise InvalidImageError("this AMD code object is stripped, and HIP needs its symbol table")
    # HIP takes the file's length from where its sections start, even the empty ones.
    [table] = _SECTION_TABLE.unpack_from(binary)
    starts = _SECTION_START.iter_unpack(binary[table : table + len(file.sections) * _SECTION_START.size])
    if any(start > len(binary) for [start] in starts):
        raise InvalidImageError("this AMD code object is damaged: a section starts after its end")


def _metadata_notes(file: elf.Elf) -> Iterator[bytes]:
    count = total = 0
    for data in (section.data for section in file.sections if section.type == elf.NOTE):
        while len(data) >= _NOTE.size:
            owner_size, size, kind = _NOTE.unpack_from(data)
            start = _NOTE.size + owner_size + -owner_size % 4
            count, total = count + 1, total + start + size
            if start + size > len(data):
                raise ValueError("a note is longer than its section")
            if count > MAX_NOTES or total > MAX_NOTE_BYTES:
                raise ValueError(f"it is more than {MAX_NOTES} notes or {MAX_NOTE_BYTES} bytes")
            if (bytes(data[_NOTE.size : _NOTE.size + owner_size]), kind) == _METADATA:
                yield bytes(data[start : start + size])
            data = data[start + size + -size % 4 :]


def _kernel(kernel: object, defined: set[str]) -> tuple[str, list[Parameter]]:
    name = _field(kernel, ".name", str)
    if _field(kernel, ".symbol", str) not in defined:
        raise ValueError(f"the kernel {name!r} has no code")
    block_size = _field(kernel, ".kernarg_segment_size", int)
    parameters, end = [], 0
    for argument in _field(kernel, ".args", list, []):
        offset, size = _field(argument, ".offset", int), _field(argument, ".size", int)
        if not end <= offset < offset + size <= block_size <= MAX_PARAMETER_BYTES:
            raise ValueError(f"the arguments of {name!r} overlap, or lie outside their block")
        end = offset + size
        kind, label = _field(argument, ".value_kind", str), _field(argument, ".name", str, "")
        if kind == "global_buffer" and size == POINTER_SIZE:
            const = argument.get(".is_const") is True or argument.get(".actual_access") == "read_only"
            parameters.append(Parameter("void", size, pointer=True, const=const, name=label))
        elif kind == "by_value":
            parameters.append(Parameter("unknown", size, name=label))
        elif not kind.startswith("hidden_"):  # those HIP fills in itself
            raise ValueError(f"{name!r} takes a {kind} of {size} bytes, which HIP cannot pass")
    return name, parameters


def _field(mapping: Any, key: str, kind: type[T], default: T | None = None) -> T:
    value = mapping.get(key, default) if isinstance(mapping, dict) else None
    if not isinstance(value, kind):
        raise ValueError(f"{key} is missing, or is not of type {kind.__name__}")
    return value
