"""Reads single lines of LLVM: instructions, parameter lists and variables."""

import re
import struct
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from gpuabstract_level_zero.translator import layout
from gpuabstract_level_zero.translator.instructions import (
    INDIRECT,
    AssemblyError,
    Instruction,
    Operand,
    UntranslatableError,
)
from gpuabstract_level_zero.translator.layout import Type
from gpuabstract_level_zero.translator.program import NAME, Program, unquote

T = TypeVar("T")

_TOKEN = re.compile(r'[%@c]?"[^"]*"|[%@!#]?[-+\w$.]+|<\{|\}>|\S')
_REALS = {"half": 16, "float": 32, "double": 64}
_TYPE_START = re.compile(r"(i\d+|void|ptr|half|b?float|double|\w*fp\d+)$|[%[{<]")
_ZEROS = {"null", "false", "zeroinitializer", "undef", "poison"}
_HAVE_ARGUMENTS = ("addrspace", "dereferenceable", "inrange", "nofpclass", "range")
_CALL_SPACE = re.compile(r"call [^%@]*?(?<!ptr )addrspace\((\d+)\)")
_CLOSING = {"[": "]", "{": "}", "<{": "}>", "<": ">"}
_CASTS = {
    *("trunc", "zext", "sext", "fptrunc", "fpext", "fptoui", "fptosi", "uitofp", "sitofp"),
    *("ptrtoint", "ptrtoaddr", "inttoptr", "bitcast", "addrspacecast"),
}
_BINARY = {
    *("add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "and", "or", "xor"),
    *("fadd", "fsub", "fmul", "fdiv", "frem", "icmp", "fcmp"),
}
_VALUE_START = re.compile(
    rf"[-+\d%@[{{<]|f0x|c\"|({'|'.join([*_ZEROS, *_CASTS, *_BINARY, 'true', 'getelementptr', 'splat'])})$"
)


class Variable(NamedTuple):
    words: list[str]  # linkage, and "global" or "constant"
    space: int
    initial: Operand
    alignment: int


class Reader:
    def __init__(self, program: Program) -> None:
        self._definitions = dict(re.findall(f"^(%{NAME}) = type (.*)", program.rest, re.MULTILINE))
        self._types = {"void": layout.VOID} | {name: layout.real(bits) for name, bits in _REALS.items()}
        self._tokens: list[str] = []  # those left, the next one last
        self.scope = ""  # is added to the names of values and blocks

    def instruction(self, line: str) -> Instruction:
        self._start(line.partition(", !")[0])
        result = ""
        if self._tokens[-2] == "=":
            result = self._take() + self.scope
            self._take()
        if self._tokens[-1] in ("tail", "notail", "musttail"):
            self._take()
        made = Instruction(self._take(), result, line=line)
        try:
            self._read_instruction(made)
        except UntranslatableError as error:
            error.line = line
            raise
        made.alignment = self._alignment()
        if made.opcode in ("atomicrmw", "cmpxchg", "fence") or "atomic" in made.words:
            made.words += self._tokens  # the scope and the ordering
        return made

    def result(self, prefix: str) -> Type:
        self._start(prefix)
        self._words()
        return self._type()

    def parameters(self, suffix: str) -> list[Operand]:
        self._start(suffix)
        self._expect("(")
        return self._list(self._operand, ")")

    def variable(self, definition: str) -> Variable:
        self._start(definition)
        space = re.match(r"[\w ]*addrspace\((\d+)\)", definition)
        words = self._words()
        kind = self._type()
        initial = Operand(kind, 0 if "external" in words else self._value(kind))
        return Variable(words, int(space[1]) if space else 0, initial, self._alignment())

    def _read_instruction(self, made: Instruction) -> None:
        match made.opcode:
            case "br":
                while self._tokens[-1] and not self._tokens[-1].startswith("!"):
                    if self._skip("label"):
                        made.labels.append(self._take() + self.scope)
                    elif not self._skip(","):
                        made.operands.append(self._operand())
            case "phi":
                made.words, made.type = self._words(), self._type()
                while self._skip("["):
                    made.operands.append(Operand(made.type, self._value(made.type)))
                    self._expect(",")
                    made.labels.append(self._take() + self.scope)
                    self._expect("]")
                    self._skip(",")
            case "ret" if self._tokens[-1] != "void":
                made.operands = [self._operand()]
            case "extractvalue" | "insertvalue":
                made.operands = [self._operand()]
                self._read_more_operands(made)
                made.type = made.operands[0].type
                while self._skip(","):
                    made.words.append(self._take())
                    if made.opcode == "extractvalue":
                        made.type = made.type.member(int(made.words[-1]))[1]
            case "atomicrmw" | "cmpxchg":
                made.words, made.operands = self._words(), [self._operand()]
                self._read_more_operands(made)
                made.type = made.operands[1].type
                if made.opcode == "cmpxchg":
                    made.type = layout.struct([made.type, layout.BOOL], packed=False)
            case "call" | "callbr":
                self._read_call(made)
            case "alloca" | "load" | "getelementptr":
                made.words = self._words()
                self._skip("(")
                made.type = self._type()
                self._read_more_operands(made)
            case _ if made.opcode in {"store", "select", "freeze", "fneg", *_CASTS, *_BINARY}:
                made.words = self._words()
                is_constant = self._skip("(")
                made.operands = [first := self._operand()]
                if made.opcode in _BINARY and not is_constant:
                    self._expect(",")
                    made.operands.append(Operand(first.type, self._value(first.type)))
                self._read_more_operands(made)
                made.type = self._type() if self._skip("to") else made.operands[-1].type

    def _read_call(self, made: Instruction) -> None:
        made.words, made.type = self._words(), self._type()
        self._group()  # the parameters of a variadic function
        if self._skip("asm"):
            self._read_assembly(made)
            return
        space = layout.pointer(int(found[1]) if (found := _CALL_SPACE.search(made.line)) else layout.PRIVATE)
        target = pointer = Operand(space, self._value(space))
        while isinstance(target.value, Instruction) and target.value.opcode == "addrspacecast":
            target = target.value.operands[0]
        self._expect("(")
        made.operands = self._list(self._operand, ")")
        if isinstance(target.value, str) and target.value.startswith("@"):
            made.callee = target.value
        else:
            made.callee = INDIRECT
            made.operands.append(pointer)

    def _read_assembly(self, made: Instruction) -> None:
        """An empty statement only holds the optimiser back. Its outputs are the inputs tied to them."""
        while not (text := self._take()).startswith('"'):
            pass
        if unquote(text).strip():
            raise AssemblyError("inline assembly is not supported: put it under #if GPUABSTRACT_CUDA")
        self._expect(",")
        constraints = self._take().strip('"').split(",")
        self._expect("(")
        passed = [constraint for constraint in constraints if not re.match(r"~|=[^*]|$", constraint)]
        tied = dict(zip(passed, self._list(self._operand, ")"), strict=True))
        outputs = [
            tied.get(str(n), Operand(kind, 0)) for n, kind in enumerate(made.type.parts or [made.type])
        ]
        if not made.result:
            made.opcode, made.words = "fence", ['"singlethread"']
        else:
            made.opcode, made.operands = "bundle" if made.type.parts else "freeze", outputs

    def _read_more_operands(self, made: Instruction) -> None:
        while self._tokens[-1] == "," and _TYPE_START.match(self._tokens[-2]):
            self._take()
            made.operands.append(self._operand())

    def _operand(self) -> Operand:
        kind, alignment, by_value = self._type(), 1, None
        while not _VALUE_START.match(self._tokens[-1]):
            attribute = self._take()
            if attribute == "align":
                alignment = int(self._take())
            elif attribute == "byval":
                self._expect("(")
                (by_value,) = self._list(self._type, ")")
            else:
                self._group()
        return Operand(kind, self._value(kind), alignment, by_value)

    def _value(self, kind: Type) -> "str | int | bytes | list[Operand] | Instruction":
        token = self._take()
        if token[0] in "%@":
            return token + self.scope if token[0] == "%" else token
        if token in _ZEROS or token == "true":
            return int(token == "true")
        if token in _CLOSING:
            return self._list(self._operand, _CLOSING[token])
        if token.startswith('c"'):
            return unquote(token[1:])
        if kind.kind == "real":
            return _real_bits(token, kind.bits)
        if token.lstrip("-").isdecimal():
            return int(token) % (1 << kind.bits)
        expression = Instruction(token)
        self._read_instruction(expression)
        self._expect(")")
        return expression

    def _type(self) -> Type:
        token = self._take()
        if token in self._types:
            return self._types[token]
        if token == "ptr":
            return layout.pointer(int(self._group()[0]) if self._skip("addrspace") else layout.PRIVATE)
        if token in ("{", "<{"):
            return layout.struct(self._list(self._type, _CLOSING[token]), packed=token == "<{")
        if token in _CLOSING:
            count = int(self._take())
            self._expect("x")
            made = (layout.array if token == "[" else layout.vector)(self._type(), count)
            self._expect(_CLOSING[token])
            return made
        if token in self._definitions:
            self._tokens += reversed(_TOKEN.findall(self._definitions[token]))
            made = self._type()
            if made.misplaces_wide_integer:
                raise UntranslatableError("clang misaligns an __int128 that `using` names: write __int128_t")
            return self._types.setdefault(token, made)
        if re.fullmatch(r"i\d+", token):
            return self._types.setdefault(token, layout.integer(int(token[1:])))
        raise UntranslatableError(f"the type {token} is not supported")

    def _words(self) -> list[str]:
        """Takes the flags and attributes that come before a type."""
        words = []
        while not _TYPE_START.match(self._tokens[-1]) and self._tokens[-1] != "(":
            words.append(self._take())
            if words[-1].startswith(_HAVE_ARGUMENTS):
                self._group()
        return words

    def _alignment(self) -> int:
        rest = self._tokens
        return int(rest[rest.index("align") - 1]) if "align" in rest else 1

    def _list(self, read: Callable[[], T], closing: str) -> list[T]:
        items = []
        while not self._skip(closing):
            items.append(read())
            self._skip(",")
        return items

    def _group(self) -> list[str]:
        """Takes a pair of parentheses, if one is next, and returns what is in it."""
        inside: list[str] = []
        if self._skip("("):
            while not self._skip(")"):
                inside += self._group() or [self._take()]
        return inside

    def _start(self, line: str) -> None:
        self._tokens = ["", "", *reversed(_TOKEN.findall(line))]

    def _take(self) -> str:
        if not self._tokens[-1]:
            raise UntranslatableError("LLVM wrote this in a form that is not supported")
        return self._tokens.pop()

    def _skip(self, token: str) -> bool:
        return self._tokens[-1] == token and bool(self._take())

    def _expect(self, token: str) -> None:
        if not self._skip(token):
            raise UntranslatableError("LLVM wrote this in a form that is not supported")


def _real_bits(token: str, bits: int) -> int:
    """LLVM writes a float as the double of the same value, in decimal or as its bits."""
    if token.startswith("0xH"):
        return int(token[3:], 16)
    wide = int(token, 16) if token.startswith("0x") else int.from_bytes(struct.pack(">d", float(token)))
    if bits == 64:
        return wide
    if wide >> 52 & 0x7FF == 0x7FF:  # by hand, since converting a NaN can change its bits
        return wide >> 63 << 31 | 0xFF << 23 | wide >> 29 & 0x7FFFFF
    return int.from_bytes(struct.pack(">f", *struct.unpack(">d", wide.to_bytes(8))))
