"""The module's variables, declared when first used."""

from typing import NamedTuple

from gpuabstract.compiler.symbols import demangle
from gpuabstract_level_zero.spirv import grammar
from gpuabstract_level_zero.translator import layout
from gpuabstract_level_zero.translator.instructions import Instruction, Operand, UntranslatableError
from gpuabstract_level_zero.translator.program import Program, symbol
from gpuabstract_level_zero.translator.syntax import Reader
from gpuabstract_level_zero.translator.writer import STORAGE, Writer


class Declared(NamedTuple):
    id: int
    type: int


class Address(NamedTuple):
    place: int  # in the variable that holds it
    type: layout.Type
    target: str
    offset: int


class Variables:
    def __init__(self, program: Program, reader: Reader, writer: Writer) -> None:
        self.program = program
        self._reader = reader
        self._writer = writer
        self._declared: dict[str, Declared] = {}
        self._unfinished: set[str] = set()
        # No initial value can name a later variable, so kernels store the addresses that close a circle.
        self.circular: list[tuple[str, Address]] = []

    def find(self, name: str) -> Declared:
        if name not in self._declared:
            self._unfinished.add(name)
            try:
                self._declared[name] = self._declare(name)
            except UntranslatableError:
                self.circular = [found for found in self.circular if found[1].target != name]
                raise
            finally:
                self._unfinished.remove(name)
        return self._declared[name]

    def text(self, name: str) -> bytes | None:
        """The string that a constant holds, if it is one."""
        if name not in self.program.globals:
            return None
        variable = self._reader.variable(self.program.globals[name])
        value = variable.initial.value or b""
        return (
            value.partition(b"\0")[0] if "constant" in variable.words and isinstance(value, bytes) else None
        )

    def _declare(self, name: str) -> Declared:
        writer, title = self._writer, demangle(symbol(name))
        words, space, initial, alignment = self._reader.variable(self.program.globals[name])
        if "external" in words:
            raise UntranslatableError(f"{title} has no definition")
        if space == layout.PRIVATE or initial.type.size >= 1 << 32:
            raise UntranslatableError(f"{title} is thread-local, or has 4 GiB or more")
        unit, addresses = initial.type.unit, list[Address]()
        circular = list[Address]()
        if initial.value:
            data = bytearray(initial.type.size)
            self._lay_out(initial, 0, data, addresses)
            circular = [address for address in addresses if address.target in self._unfinished]
            if circular and "constant" not in words:
                raise UntranslatableError(f"{title} holds an address that leads back to it: make it const")
            addresses = [address for address in addresses if address not in circular]
            kind, value = (
                self._with_addresses(data, addresses) if addresses else writer.data(unit, bytes(data))
            )
        else:
            kind = writer.array(unit, initial.type.size)
            value = writer.declare("ConstantNull", kind)
        variable = writer.variable(STORAGE[space], kind, *([] if space == layout.SHARED else [value]))
        writer.decorate(variable, grammar.ALIGNMENT, max(alignment, unit.size))
        writer.names.add("Name", variable, symbol(name))
        if is_exported(words):
            writer.decorate(variable, grammar.LINKAGE, symbol(name), grammar.EXPORT)
        elif "constant" in words and not circular:
            writer.decorate(variable, grammar.CONSTANT)
        self.circular += [(name, address) for address in circular]
        return Declared(variable, kind)

    def _lay_out(self, constant: Operand, place: int, data: bytearray, addresses: list[Address]) -> None:
        match constant.value:
            case 0:
                pass
            case int(bits):
                data[place : place + constant.type.size] = bits.to_bytes(constant.type.size, "little")
            case bytes(text):
                data[place : place + len(text)] = text
            case list(members):
                for index, member in enumerate(members):
                    self._lay_out(member, place + constant.type.member(index)[0], data, addresses)
            case _:
                target, offset = _resolve(constant)
                if target in self.program.globals:
                    addresses.append(Address(place, constant.type, target, offset))
                else:
                    number = (self.program.function_addresses.get(target, 0) + offset) % (
                        1 << 8 * constant.type.size
                    )
                    self._lay_out(Operand(constant.type, number), place, data, addresses)

    def _with_addresses(self, data: bytearray, addresses: list[Address]) -> tuple[int, int]:
        """Like Writer.data. The driver fills the addresses in when it loads the module."""
        writer, parts, end = self._writer, [], 0
        for address in addresses:
            if address.place > end:
                parts.append(writer.data(layout.BYTE, bytes(data[end : address.place])))
            parts.append(self._address(address))
            end = address.place + 8
        if end < len(data):
            parts.append(writer.data(layout.BYTE, bytes(data[end:])))
        whole, value = writer.new_id(), writer.new_id()
        writer.declarations.add("TypeStruct", whole, *(kind for kind, _ in parts))
        writer.decorate(whole, grammar.PACKED)
        writer.declarations.add("SpecConstantComposite", whole, value, *(part for _, part in parts))
        return whole, value

    def _address(self, address: Address) -> tuple[int, int]:
        """A generic pointer to global memory has the same bits as this global one."""
        writer, kind = self._writer, self._writer.type(layout.pointer(layout.GLOBAL))
        if (
            address.type.size != 8
            or "addrspace(1)" not in self.program.globals[address.target].partition(" global ")[0]
        ):
            raise UntranslatableError(
                "a variable is initialised with an address that is known only at run time"
            )
        value = writer.declare(
            "SpecConstantOp", kind, grammar.OPCODES["Bitcast"], self.find(address.target).id
        )
        if address.offset:
            offset = writer.constant(layout.LONG, address.offset)
            value = writer.declare("SpecConstantOp", kind, grammar.OPCODES["PtrAccessChain"], value, offset)
        return kind, value


def is_exported(words: list[str]) -> bool:
    return not {"internal", "private", "external"}.intersection(words)


def _resolve(constant: Operand) -> tuple[str, int]:
    """A constant address as the name of a variable or a function, or as none, and an offset."""
    match constant.value:
        case str(name):
            return name[1:], 0
        case int(number):
            return "", number
        case Instruction(opcode="addrspacecast" | "bitcast" | "inttoptr" | "ptrtoint", operands=[source]):
            return _resolve(source)
        case Instruction(opcode="getelementptr", type=kind, operands=[start, *indices]):
            (name, offset), kind = _resolve(start), layout.array(kind, 1)
            for index in indices:
                sign = 1 << index.type.bits - 1
                step, kind = kind.member((_resolve(index)[1] ^ sign) - sign)
                offset += step
            return name, offset
    raise UntranslatableError("a variable is initialised with arithmetic on addresses")
