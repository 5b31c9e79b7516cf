"""Reads a function's assembly for x86-64 as blocks of instructions."""

import functools
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from gpuabstract_host.compiler.x86 import ADDRESS, OPERAND, REGISTERS, Register


class Memory(NamedTuple):
    displacement: int | None
    base: str
    added: str
    is_scaled: bool
    symbol: str = ""  # if it is that and no more


class Vector(NamedTuple):
    number: int
    size: int


Operand = Memory | Register | Vector | int | None


class Instruction(NamedTuple):
    line: int
    name: str
    operands: list[Operand]
    target: str  # of a call or a jump


class Code(NamedTuple):
    blocks: list[list[Instruction]]  # nothing jumps into one
    successors: list[list[int]]


_LINE = re.compile(r"(?P<label>\.L\w+):|\t(?:notrack )?(?P<name>(?:rep\W+)?[a-z]\w*)\s*(?P<operands>[^#]*)")
_NEVER_RETURNS = re.compile(r"__assert_fail|__ubsan_handle_builtin_unreachable|_ZN11gpuabstract\d+fail.*")


def read(lines: list[str], cases: Collection[str]) -> Code:
    """`cases` are the labels in jump tables."""
    parsed = [(line, found) for line, text in enumerate(lines) if (found := _LINE.match(text))]
    targets = {found["operands"].strip() for _, found in parsed if (found["name"] or "").startswith("j")}
    blocks: list[list[Instruction]] = [[]]
    starts: dict[str, int] = {}
    for line, (label, name, operands) in ((line, found.groups()) for line, found in parsed):
        if label in targets or label in cases:
            starts[label] = len(blocks)
            blocks.append([])
        elif name:
            target = operands.strip().removesuffix("@PLT") if name.startswith(("j", "call")) else ""
            texts = () if target else OPERAND.findall(operands)
            blocks[-1].append(Instruction(line, name, list(map(_operand, texts)), target))
            if name.startswith(("j", "ret", "ud2")) or _NEVER_RETURNS.fullmatch(target):
                blocks.append([])

    def after(block: int) -> Iterator[int]:
        _, name, _, target = blocks[block][-1] if blocks[block] else (0, "", 0, "")
        if name.startswith("j"):
            labels = starts.keys() & cases if target.startswith("*") else starts.keys() & {target}
            yield from sorted(starts[label] for label in labels)
        is_end = name.startswith(("jmp", "ret", "ud2")) or _NEVER_RETURNS.fullmatch(target)
        if not is_end and block + 1 < len(blocks):
            yield block + 1

    return Code(blocks, [list(after(block)) for block in range(len(blocks))])


@functools.lru_cache(1 << 14)
def _operand(text: str) -> Operand:
    if text in REGISTERS:
        return REGISTERS[text]
    if vector := re.match(r"%([xyz])mm(\d+)", text):
        return Vector(int(vector[2]), 16 << "xyz".index(vector[1]))
    if re.fullmatch(r"\$-?\d+", text):
        return int(text[1:])
    address = ADDRESS.fullmatch(text.partition("{")[0])
    if not address or address[1] or "(" not in text:
        return None
    _, offset, base, index, scale = address.groups()
    displacement = int(offset or 0) if re.fullmatch(r"-?\d*", offset) else None
    names = [REGISTERS[name].name if name in REGISTERS else "" for name in (base, index)]
    return Memory(displacement, names[0], names[1], scale not in (None, "1"), offset * (base == "%rip"))
