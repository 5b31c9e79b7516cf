"""Collects the sections of a SPIR-V module, declaring each type and constant once."""

import struct

from gpuabstract_level_zero.spirv import grammar
from gpuabstract_level_zero.translator import layout
from gpuabstract_level_zero.translator.instructions import UntranslatableError
from gpuabstract_level_zero.translator.layout import Type

VERSION = 0x00010300
STORAGE = {
    layout.PRIVATE: grammar.FUNCTION,
    layout.GLOBAL: grammar.CROSS_WORKGROUP,
    layout.CONSTANT: grammar.UNIFORM_CONSTANT,
    layout.SHARED: grammar.WORKGROUP,
    layout.GENERIC: grammar.GENERIC,
}
_MAX_WORDS = 0xFFFF
_CHUNK = 1 << 14  # how many constants go into one instruction


class Section(list[int]):
    def add(self, name: str, *operands: int | str) -> None:
        words: list[int] = []
        for operand in operands:
            if isinstance(operand, str):
                text = operand.encode()
                words += memoryview(text + bytes(4 - len(text) % 4)).cast("I")
            else:
                words.append(operand)
        if len(words) >= _MAX_WORDS:
            raise UntranslatableError(f"this is too large for SPIR-V's Op{name}")
        self += [(len(words) + 1) << 16 | grammar.OPCODES[name], *words]


class Writer:
    def __init__(self) -> None:
        self.capabilities = {"Addresses", "Linkage", "Kernel", "GenericPointer", "Int8", "Int16", "Int64"}
        self.extensions: set[str] = set()
        self.entry_points, self.modes, self.strings, self.names = (Section() for _ in range(4))
        self.decorations, self.declarations, self.functions = (Section() for _ in range(3))
        self._declared: dict[tuple[str, tuple[int, ...]], int] = {}
        self._built_ins: dict[str, int] = {}
        self._last_id = 0
        self.opencl = self.new_id()

    def new_id(self) -> int:
        self._last_id += 1
        return self._last_id

    def declare(self, name: str, *operands: int) -> int:
        """A type, or a constant whose first operand is its type."""
        key = name, operands
        if key not in self._declared:
            result = self._declared[key] = self.new_id()
            before = 0 if name.startswith("Type") else 1
            self.declarations.add(name, *operands[:before], result, *operands[before:])
        return self._declared[key]

    def decorate(self, target: int, *decoration: int | str) -> None:
        self.decorations.add("Decorate", target, *decoration)

    def type(self, kind: Type) -> int:
        """The type of a value."""
        match kind.kind:
            case "integer" if kind.bits == 1:
                return self.declare("TypeBool")
            case "integer" if kind.bits <= 64:
                return self.declare("TypeInt", 8 * kind.size, 0)
            case "integer" if kind.bits > 128:
                raise UntranslatableError("an integer, or a run of packed bit fields, has more than 128 bits")
            case "real":
                if kind.bits != 32:
                    self.capabilities.add(f"Float{kind.bits}")
                return self.declare("TypeFloat", kind.bits)
            case "pointer":
                return self.pointer(kind.space, self.type(layout.BYTE))
            case "void":
                return self.declare("TypeVoid")
        return self.declare("TypeStruct", *(self.type(member) for _, member in kind.members()))

    def pointer(self, space: int, target: int) -> int:
        if space not in STORAGE:
            raise UntranslatableError(f"the address space {space} is not supported")
        return self.declare("TypePointer", STORAGE[space], target)

    def array(self, unit: Type, size: int) -> int:
        """The type of `size` bytes of memory."""
        count = self.constant(layout.LONG, max(size // unit.size, 1))
        return self.declare("TypeArray", self.type(unit), count)

    def constant(self, kind: Type, bits: int) -> int:
        if kind.kind not in ("integer", "real"):
            return self.declare("ConstantNull", self.type(kind))
        if kind.is_composite:
            halves = [self.constant(half, bits >> 8 * offset) for offset, half in kind.members()]
            return self.declare("ConstantComposite", self.type(kind), *halves)
        if kind.bits == 1:
            return self.declare("ConstantTrue" if bits else "ConstantFalse", self.type(kind))
        high, low = divmod(bits % (1 << kind.bits), 1 << 32)
        return self.declare("Constant", self.type(kind), low, *([high] if kind.size == 8 else []))

    def data(self, unit: Type, data: bytes) -> tuple[int, int]:
        """The type and the constant of memory with these contents."""
        step = _CHUNK * unit.size
        if len(data) > step:
            chunks = [self.data(unit, data[start : start + step]) for start in range(0, len(data), step)]
            whole = self.declare("TypeStruct", *(kind for kind, _ in chunks))
            return whole, self.declare("ConstantComposite", whole, *(value for _, value in chunks))
        whole = self.array(unit, len(data))
        if data.count(0) == len(data):
            return whole, self.declare("ConstantNull", whole)
        starts = range(0, len(data), unit.size)
        items = [self.constant(unit, int.from_bytes(data[at : at + unit.size], "little")) for at in starts]
        return whole, self.declare("ConstantComposite", whole, *items)

    def variable(self, storage: int, kind: int, *initial: int) -> int:
        pointer, result = self.declare("TypePointer", storage, kind), self.new_id()
        self.declarations.add("Variable", pointer, result, storage, *initial)
        return result

    def built_in(self, name: str, kind: int) -> int:
        if name not in self._built_ins:
            variable = self._built_ins[name] = self.variable(grammar.INPUT, kind)
            self.decorate(variable, grammar.BUILT_IN, grammar.BUILT_INS[name])
            self.decorate(variable, grammar.CONSTANT)
            self.decorate(variable, grammar.LINKAGE, f"__spirv_BuiltIn{name}", grammar.IMPORT)
        return self._built_ins[name]

    def to_bytes(self) -> bytes:
        words = Section([grammar.MAGIC, VERSION, 0, self._last_id + 1, 0])
        for capability in sorted(self.capabilities):
            words.add("Capability", grammar.CAPABILITIES[capability])
        for extension in sorted(self.extensions):
            words.add("Extension", extension)
        words.add("ExtInstImport", self.opencl, grammar.OPENCL_SET)
        words.add("MemoryModel", grammar.PHYSICAL_64, grammar.OPENCL_MEMORY)
        words += self.entry_points + self.modes + self.strings
        words.add("Source", grammar.OPENCL_CPP, 100000)
        words += self.names + self.decorations + self.declarations + self.functions
        return struct.pack(f"<{len(words)}I", *words)
