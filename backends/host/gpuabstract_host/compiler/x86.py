"""How assembly for x86-64 writes its operands."""

import re
from typing import NamedTuple


class Register(NamedTuple):
    name: str  # of all its 8 bytes
    size: int
    number: int  # the processor's own
    is_high: bool = False  # as %ah is


_NAMES = (
    *((f"r{x}x", f"e{x}x", f"{x}x", f"{x}l", f"{x}h") for x in "acdb"),
    *((f"r{x}", f"e{x}", x, f"{x}l") for x in ("sp", "bp", "si", "di")),
    *((f"r{n}", f"r{n}d", f"r{n}w", f"r{n}b") for n in range(8, 16)),
)
REGISTERS = {
    f"%{name}": Register(names[0], size, number, name.endswith("h"))
    for number, names in enumerate(_NAMES)
    for name, size in zip(names, (8, 4, 2, 1, 1), strict=False)
}

OPERAND = re.compile(r"(?:\([^)]*\)|[^,(\s])+")
# Any segment, the displacement, the base, the index and its scale.
ADDRESS = re.compile(r"(%\w+:)?([^%(]*)(?:\((%\w+)?(?:,(%\w+)(?:,(\d))?)?\))?")
