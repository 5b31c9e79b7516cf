"""Translates atomic updates and fences."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from gpuabstract_level_zero.translator import layout
from gpuabstract_level_zero.translator.code import Code, Translation
from gpuabstract_level_zero.translator.composites import composed
from gpuabstract_level_zero.translator.instructions import Instruction, Operand, UntranslatableError
from gpuabstract_level_zero.translator.layout import BOOL, BYTE, LONG, WORD

SYSTEM, DEVICE, BLOCK, WARP = range(4)  # SPIR-V's scopes
ACQUIRE, RELEASE, CONSISTENT, GLOBAL_MEMORY, ALL_MEMORY = 0x2, 0x4, 0x10, 0x200, 0x300

_SCOPES = {'"device"': DEVICE, '"workgroup"': BLOCK, '"subgroup"': WARP, '"singlethread"': WARP}
_DIRECT = {
    **{"add": "IAdd", "sub": "ISub", "and": "And", "or": "Or", "xor": "Xor", "xchg": "Exchange"},
    **{"min": "SMin", "max": "SMax", "umin": "UMin", "umax": "UMax", "fadd": "FAddEXT"},
}
_CHOICES = {"min": "slt", "max": "sgt", "umin": "ult", "umax": "ugt"}


def scope(instruction: Instruction) -> int:
    return next((_SCOPES[word] for word in instruction.words if word in _SCOPES), SYSTEM)


def fence(code: Code, within: int, semantics: int) -> None:
    code.out.add("MemoryBarrier", code.writer.constant(WORD, within), code.writer.constant(WORD, semantics))


@contextmanager
def ordered(code: Code, instruction: Instruction) -> Iterator[None]:
    """Gives a relaxed access the instruction's ordering."""
    words = set(instruction.words)
    if words & {"release", "acq_rel", "seq_cst"}:
        fence(code, scope(instruction), CONSISTENT | ALL_MEMORY)
    yield
    if words & {"acquire", "acq_rel", "seq_cst"}:
        fence(code, scope(instruction), CONSISTENT | ALL_MEMORY)


def _update(code: Code, instruction: Instruction) -> int:
    (pointer, value), kind = instruction.operands, instruction.type
    operation = next(word for word in instruction.words if word != "volatile")
    with ordered(code, instruction):
        if (
            operation in _DIRECT
            and kind.bits in (32, 64)
            and (kind.kind == "integer") != (operation == "fadd")
        ):
            return _atomic(code, instruction, _DIRECT[operation], pointer, value)
        return code.value(_change(code, instruction, lambda old: _combine(code, operation, old, value)))


def _combine(code: Code, operation: str, old: Operand, value: Operand) -> Operand:
    kind = value.type
    if operation == "xchg":
        return value
    if operation == "nand":
        return code.compute(
            "xor", kind, code.compute("and", kind, old, value), Operand(kind, (1 << kind.bits) - 1)
        )
    if operation in ("fmin", "fmax"):
        return code.compute("call", kind, old, value, callee=f"@llvm.{operation}")
    if operation in _CHOICES:
        return code.compute(
            "select", kind, code.compute("icmp", kind, old, value, words=_CHOICES[operation]), old, value
        )
    return code.compute(operation, kind, old, value)


def _swap(code: Code, instruction: Instruction) -> int:
    pointer, expected, value = instruction.operands
    kind = value.type

    def is_expected(found: Operand) -> Operand:
        return code.compute("icmp", kind, found, expected, words="eq")

    with ordered(code, instruction):
        if kind.kind == "integer" and kind.bits in (32, 64):
            found = code.operand(
                kind, _atomic(code, instruction, "CompareExchange", pointer, value, expected)
            )
        else:
            found = _change(
                code, instruction, lambda old: code.compute("select", kind, is_expected(old), value, old)
            )
    return code.value(composed(code, instruction.type, found, is_expected(found)))


def _change(code: Code, instruction: Instruction, change: Callable[[Operand], Operand]) -> Operand:
    """By compare-and-swap on a whole word, since few devices have atomics for less. Returns the old value."""
    pointer, kind = code.uncast(instruction.operands[0]), instruction.operands[1].type
    if kind.size > 8:
        raise UntranslatableError("an atomic operation has more than 64 bits")
    word, bits = LONG if kind.size == 8 else WORD, layout.integer(8 * kind.size)
    to_bits, from_bits = ("ptrtoint", "inttoptr") if kind.kind == "pointer" else ("bitcast", "bitcast")
    shift = Operand(word, 0)
    if bits != word:
        offset = code.compute("and", WORD, code.compute("ptrtoint", WORD, pointer), Operand(WORD, 3))
        pointer = code.compute("getelementptr", BYTE, pointer, code.compute("sub", WORD, shift, offset))
        shift = code.compute("mul", WORD, offset, Operand(WORD, 8))

    def part(whole: Operand) -> Operand:
        return code.compute("trunc", bits, code.compute("lshr", word, whole, shift))

    def attempt(guess: int) -> tuple[int, int]:
        expected = code.operand(word, guess)
        old = part(expected)
        new = code.compute(to_bits, bits, change(code.compute(from_bits, kind, old)))
        flipped = code.compute(
            "shl", word, code.compute("zext", word, code.compute("xor", bits, old, new)), shift
        )
        found = _atomic(
            code,
            instruction,
            "CompareExchange",
            pointer,
            code.compute("xor", word, expected, flipped),
            expected,
        )
        return found, code.emit("INotEqual", BOOL, found, guess)

    last = code.repeat(word, code.writer.constant(word, 0), attempt)
    return code.compute(from_bits, kind, part(code.operand(word, last)))


def _atomic(code: Code, instruction: Instruction, name: str, pointer: Operand, *values: Operand) -> int:
    writer, kind = code.writer, values[0].type
    if kind.kind == "real":
        writer.capabilities.add(f"AtomicFloat{kind.bits}AddEXT")
        writer.extensions.add("SPV_EXT_shader_atomic_float_add")
    elif kind.bits == 64:
        writer.capabilities.add("Int64Atomics")
    # An atomic on a generic pointer tests at run time which memory it is in.
    pointer = code.uncast(pointer)
    address = code.typed(code.value(pointer), pointer.type.space, writer.type(kind))
    within, relaxed = writer.constant(WORD, scope(instruction)), writer.constant(WORD, 0)
    return code.emit(
        f"Atomic{name}", kind, address, within, *[relaxed] * len(values), *map(code.value, values)
    )


TRANSLATIONS: dict[str, Translation] = {
    "atomicrmw": _update,
    "cmpxchg": _swap,
    "fence": lambda code, instruction: fence(code, scope(instruction), CONSISTENT | ALL_MEMORY),
}
