"""Turns calls of CUDA's printf into OpenCL's, whose formats and strings are known when the module is built.

A string that is not known is printed character by character, while the other threads wait their turn.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gpuabstract_level_zero.spirv import grammar
from gpuabstract_level_zero.translator import layout
from gpuabstract_level_zero.translator.code import Code
from gpuabstract_level_zero.translator.instructions import Instruction, Operand, UntranslatableError
from gpuabstract_level_zero.translator.layout import BOOL, VOID, WORD
from gpuabstract_level_zero.translator.routines import FAULT, WIDE_FIELD, number, origins

PRINTF = "@_Z18gpuabstract_printf"
WIDEST = 40  # the largest width or precision of a number that can be chosen at run time

_PART = re.compile(rb"%%|[^%]+|%([-+ #0]*)(\*|\d*)(?:\.(\*|\d*))?(hh|h|ll|l|z|j|t|)(.?)", re.DOTALL)
_KINDS = {"integer": b"diouxXc", "real": b"fFeEgGaA", "pointer": b"sp"}
_NO_PRECISION = number(0xFFFFFFFF)


class _Conversion(NamedTuple):
    flags: bytes
    width: Operand
    precision: Operand  # negative for none
    ending: bytes  # the length and the letter
    value: Operand


_Part = bytes | _Conversion


def printf(code: Code, call: Instruction) -> int:
    if code.prints_in_pieces is None:
        calls = [found for found in code.definitions.values() if found.callee.startswith(PRINTF)]
        code.prints_in_pieces = not all(_is_whole(code, found) for found in calls)
    if not code.prints_in_pieces:
        _print(code, call)
        return code.writer.constant(WORD, len(call.operands) - 1)

    def one_lane(waiting: int) -> tuple[int, int]:
        lanes = code.operand(WORD, waiting)
        with code.only_if(
            code.value(code.compute("call", BOOL, lanes, callee="@gpuabstract_start_printing"))
        ):
            _print(code, call)
        left = code.compute("call", WORD, lanes, callee="@gpuabstract_end_printing")
        return code.value(left), code.value(code.compute("icmp", WORD, left, number(0), words="ne"))

    code.repeat(WORD, code.value(code.compute("call", WORD, callee="@gpuabstract_active_lanes")), one_lane)
    return code.writer.constant(WORD, len(call.operands) - 1)


def _formats(code: Code, call: Instruction) -> dict[str, bytes] | None:
    """The literals that the format can be, by name."""
    sources = origins(code.definitions, call.operands[0], ("addrspacecast",))
    found = {str(source.value): text for source in sources if (text := _literal(code, source)) is not None}
    return found if all(str(source.value) in found for source in sources) else None


def _is_whole(code: Code, call: Instruction) -> bool:
    """Whether one call of OpenCL's printf will do."""
    formats = _formats(code, call)
    return formats is not None and all(
        _is_known(code, part) for text in formats.values() for part in _parts(text, call)
    )


def _is_known(code: Code, part: _Part) -> bool:
    if isinstance(part, bytes):
        return True
    has_sizes = isinstance(part.width.value, int) and isinstance(part.precision.value, int)
    return has_sizes and (part.ending != b"s" or _literal(code, part.value) is not None)


def _print(code: Code, call: Instruction) -> None:
    given, formats = call.operands[0], _formats(code, call)
    if formats is None:
        if len(call.operands) > 1:
            raise UntranslatableError("a format of printf that has arguments must be a string literal")
        code.compute("call", VOID, given, callee="@gpuabstract_print_format")
    elif len(formats) == 1:
        _print_parts(code, list(_parts(next(iter(formats.values())), call)))
    else:
        for name, text in formats.items():
            literal = code.compute("addrspacecast", given.type, Operand(layout.pointer(layout.GLOBAL), name))
            with code.only_if(code.value(code.compute("icmp", given.type, given, literal, words="eq"))):
                _print_parts(code, list(_parts(text, call)))


def _parts(text: bytes, call: Instruction) -> Iterator[_Part]:
    arguments = iter(call.operands[1:])

    def take(found: re.Match[bytes], letter: bytes) -> Operand:
        argument = next(arguments, None)
        if (
            not letter
            or argument is None
            or letter not in _KINDS.get(argument.type.kind, b"")
            or argument.type.bits > 64
        ):
            conversion = found[0].decode(errors="replace")
            error = UntranslatableError(f"printf's {conversion} is unknown, or has no argument of its type")
            error.line = call.line
            raise error
        return argument

    for found in _PART.finditer(text):
        flags, width, precision, length, letter = found.groups()
        if flags is None:
            yield found[0]
            continue
        sizes = [
            take(found, b"d") if size == b"*" else _NO_PRECISION if size is None else number(int(size or 0))
            for size in (width, precision)
        ]
        value = take(found, letter)
        # OpenCL spells every 64-bit integer with one "l".
        if value.type.kind != "integer" or letter == b"c":
            length = b""
        yield _Conversion(
            flags, sizes[0], sizes[1], (length if length in (b"", b"h", b"hh") else b"l") + letter, value
        )


def _print_parts(code: Code, parts: list[_Part]) -> None:
    start = 0
    for index, part in enumerate(parts):
        if isinstance(part, _Conversion) and not _is_known(code, part):
            _print_known(code, parts[start:index])
            _print_unknown(code, part)
            start = index + 1
    _print_known(code, parts[start:])


def _print_known(code: Code, parts: list[_Part]) -> None:
    text, values = b"", []
    for part in parts:
        if isinstance(part, bytes):
            text += part
            continue
        width, precision, literal = _signed(part.width), _signed(part.precision), _literal(code, part.value)
        if part.ending == b"s" and literal is not None:
            shown = literal[:precision] if precision >= 0 else literal
            pad = shown.ljust if width < 0 or b"-" in part.flags else shown.rjust
            text += pad(abs(width)).replace(b"%", b"%%")
            continue
        text += b"%" + part.flags + (b"%d" % width if width else b"")
        text += (b".%d" % precision if precision >= 0 else b"") + part.ending
        if part.value.type.kind == "integer":  # OpenCL reads exactly what the format says
            kind = layout.LONG if part.ending.startswith(b"l") else WORD
            values.append(code.resized(part.value, kind, part.ending[-1:] in b"di"))
        else:
            values.append(code.value(part.value))
    if text:
        code.opencl("printf", WORD, _constant(code, text), *values)


def _print_unknown(code: Code, part: _Conversion) -> None:
    width, precision = (code.compute("sext", WORD, size) for size in (part.width, part.precision))
    if part.ending == b"s":
        is_left = Operand(BOOL, int(b"-" in part.flags))
        code.compute("call", VOID, part.value, width, precision, is_left, callee="@gpuabstract_print_string")
        return
    if isinstance(part.precision.value, int):
        size, cases = width, {n: part._replace(width=number(n)) for n in range(-WIDEST, WIDEST + 1)}
    elif isinstance(part.width.value, int):
        size = code.compute("call", WORD, precision, _NO_PRECISION, callee="@llvm.smax")
        cases = {n: part._replace(precision=number(n)) for n in range(-1, WIDEST + 1)}
    else:
        raise UntranslatableError(
            "printf cannot take both the width and the precision of a number at run time"
        )
    for n, known in cases.items():
        with code.only_if(code.value(code.compute("icmp", WORD, size, number(n), words="eq"))):
            _print_known(code, [known])
    size = code.compute("call", WORD, size, callee="@llvm.abs")
    with code.only_if(code.value(code.compute("icmp", WORD, size, number(WIDEST), words="ugt"))):
        code.compute("call", VOID, number(WIDE_FIELD), callee=FAULT)


def _signed(size: Operand) -> int:
    return (size.value + (1 << 31)) % (1 << 32) - (1 << 31) if isinstance(size.value, int) else 0


def _literal(code: Code, operand: Operand) -> bytes | None:
    name = code.uncast(operand).value
    return code.variables.text(name[1:]) if isinstance(name, str) and name.startswith("@") else None


def _constant(code: Code, text: bytes) -> int:
    kind, value = code.writer.data(layout.BYTE, text + b"\0")
    variable = code.writer.variable(grammar.UNIFORM_CONSTANT, kind, value)
    code.writer.decorate(variable, grammar.CONSTANT)
    zero = code.writer.constant(layout.LONG, 0)
    return code.emit("InBoundsPtrAccessChain", layout.pointer(layout.CONSTANT), variable, zero, zero)
