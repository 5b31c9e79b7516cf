"""Reads the types in the DWARF, of version 2 to 4, that a compiler has just written to ELF or to PTX."""

import re
import struct
from typing import NamedTuple

from gpuabstract.compiler import elf
from gpuabstract.compiler.layouts.nodes import NOTE, RECORDS, Node, own_name

_TAGS = {
    **{0x01: "array_type", 0x02: "class_type", 0x04: "enumeration_type", 0x0D: "member"},
    **{0x0F: "pointer_type", 0x10: "reference_type", 0x13: "structure_type", 0x15: "subroutine_type"},
    **{0x16: "typedef", 0x17: "union_type", 0x1C: "inheritance", 0x1F: "ptr_to_member_type"},
    **{0x21: "subrange_type", 0x24: "base_type", 0x26: "const_type", 0x35: "volatile_type"},
    **{0x37: "restrict_type", 0x3B: "unspecified_type", 0x42: "rvalue_reference_type"},
}
_ENCODINGS = {
    2: "boolean",
    4: "float",
    5: "signed",
    6: "signed_char",
    7: "unsigned",
    8: "unsigned_char",
    16: "UTF",
}
# Attributes
_NAME, _BYTE_SIZE, _BIT_SIZE, _UPPER_BOUND, _COUNT, _LOCATION = 0x03, 0x0B, 0x0D, 0x2F, 0x37, 0x38
_DECLARATION, _ENCODING, _SPECIFICATION, _TYPE, _VIRTUALITY = 0x3C, 0x3E, 0x47, 0x49, 0x4C
# Forms
_STRING, _STRING_OFFSET, _PRESENT = 0x08, 0x0E, 0x19
_LEB128 = (0x0D, 0x0F, 0x15)
_FIXED = {1: 8, 5: 2, 6: 4, 7: 8, 0x0B: 1, 0x0C: 1, 0x0E: 4, 0x11: 1, 0x12: 2, 0x13: 4, 0x14: 8, 0x17: 4}
_BLOCKS = {0x03: 2, 0x04: 4, 0x0A: 1, 0x09: 0, 0x18: 0}  # the bytes of the length, or 0 for LEB128
_PLUS_CONSTANT = b"\x23"

_UNIT = struct.Struct("<IHIB")
_RELOCATION = struct.Struct("<QQq")
_PTX_SECTION = re.compile(r"^\s*\.section\s+(\.debug_\w+)\s*\{([^}]*)\}", re.MULTILINE)
_PTX_DATA = re.compile(r"^\s*\.b(\d+) +([^/\n]*)", re.MULTILINE)


class _Abbreviation(NamedTuple):
    tag: str  # empty for what is no part of a type
    has_children: bool
    attributes: list[tuple[int, int]]  # with their forms


def notes_in_elf(data: bytes) -> list[Node]:
    sections = {section.name: section.data for section in elf.Elf(data).sections}
    info = bytearray(sections[".debug_info"])
    for place, _, addend in _RELOCATION.iter_unpack(sections.get(".rela.debug_info", b"")):
        struct.pack_into("<i", info, place, addend)  # those that matter are offsets into a section
    return _notes(bytes(info), bytes(sections[".debug_abbrev"]), bytes(sections.get(".debug_str", b"")))


def notes_in_ptx(text: str) -> list[Node]:
    sections = dict(_PTX_SECTION.findall(text))
    return _notes(_assembled(sections[".debug_info"]), _assembled(sections[".debug_abbrev"]), b"")


def _assembled(text: str) -> bytes:
    """Labels become 0: they are about code."""
    data = bytearray()
    for bits, values in _PTX_DATA.findall(text):
        for value in values.split(","):
            number = int(value) if value.strip(" -\t").isdecimal() else 0
            data += (number % (1 << int(bits))).to_bytes(int(bits) // 8, "little")
    return bytes(data)


class _Reader:
    def __init__(self, data: bytes, position: int = 0) -> None:
        self.data = data
        self.position = position

    def take(self, size: int) -> bytes:
        self.position += size
        return self.data[self.position - size : self.position]

    def leb128(self) -> int:
        """As unsigned."""
        value = shift = 0
        while True:
            byte = self.data[self.position]
            self.position += 1
            value |= (byte & 127) << shift
            shift += 7
            if byte < 128:
                return value

    def text(self) -> str:
        return self.take(self.data.index(0, self.position) + 1 - self.position)[:-1].decode(errors="replace")

    def number(self, form: int) -> int:
        """A block is read as the offset of a member."""
        if form in _FIXED:
            return int.from_bytes(self.take(_FIXED[form]), "little")
        if form in _LEB128:
            return self.leb128()
        if form == _PRESENT:
            return 1
        width = _BLOCKS[form]
        block = self.take(int.from_bytes(self.take(width), "little") if width else self.leb128())
        return _Reader(block, 1).leb128() if block.startswith(_PLUS_CONSTANT) else 0


def _abbreviations(reader: _Reader) -> dict[int, _Abbreviation]:
    table = {}
    while code := reader.leb128():
        tag, has_children = _TAGS.get(reader.leb128(), ""), any(reader.take(1))
        pairs = iter(lambda: (reader.leb128(), reader.leb128()), (0, 0))
        table[code] = _Abbreviation(tag, has_children, list(pairs))
    return table


def _notes(info: bytes, abbreviations: bytes, strings: bytes) -> list[Node]:
    length, _, start, _ = _UNIT.unpack_from(info)  # one source gives one unit
    table, reader = _abbreviations(_Reader(abbreviations, start)), _Reader(info, _UNIT.size)
    entries: dict[int, tuple[Node, dict[int, int]]] = {}
    parents = [Node("")]
    while (place := reader.position) < length + 4:
        if not (code := reader.leb128()):
            del parents[-1:]
            continue
        tag, has_children, attributes = table[code]
        node, values = Node(tag), {}
        for attribute, form in attributes:
            if form == _STRING:
                text = reader.text()
                node.name = text if attribute == _NAME else node.name
            else:
                values[attribute] = reader.number(form)
                if tag and (attribute, form) == (_NAME, _STRING_OFFSET):
                    node.name = _Reader(strings, values[_NAME]).text()
        if tag:
            entries[place] = node, values
            parents[-1].children.append(node)
        if has_children:
            parents.append(node)
    for node, values in entries.values():
        _complete(node, values, entries)
    return [node for node, _ in entries.values() if node.tag in RECORDS and node.name.startswith(NOTE)]


def _complete(node: Node, values: dict[int, int], entries: dict[int, tuple[Node, dict[int, int]]]) -> None:
    node.type = entries.get(values[_TYPE], (Node(""),))[0] if _TYPE in values else None
    if node.tag in RECORDS and node.name.startswith("_Z"):  # as NVRTC 12 has it
        node.name = own_name(node.name[2:])
    node.size = values.get(_BYTE_SIZE, node.size)
    node.offset = values.get(_LOCATION, 0)
    node.count = values.get(_COUNT, values.get(_UPPER_BOUND, -1) + 1) % (1 << 64)
    node.encoding = _ENCODINGS.get(values.get(_ENCODING, 0), "")
    node.is_bit_field = _BIT_SIZE in values
    node.is_static = _DECLARATION in values
    node.is_virtual = bool(values.get(_VIRTUALITY))
    if values.get(_SPECIFICATION) in entries:  # the definition of a class that was declared elsewhere
        declared = entries[values[_SPECIFICATION]][0]
        declared.size, declared.children = node.size, node.children
        node.tag, node.type = "typedef", declared
