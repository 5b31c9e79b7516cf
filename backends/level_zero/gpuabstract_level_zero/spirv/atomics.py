"""Finds the arguments whose memory a kernel may use atomics on.

It follows addresses through instructions, calls and memory, in no order, until it learns nothing new. An
address that is read from an argument's memory counts as that argument's.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gpuabstract_level_zero.spirv import grammar
from gpuabstract_level_zero.spirv.module import Module
from gpuabstract_level_zero.spirv.parser import Instruction

ADDRESS_BYTES = 8

_CASTS = ("Bitcast", "CopyObject", "PtrCastToGeneric", "GenericCastToPtr", "GenericCastToPtrExplicit")


class Origin(NamedTuple):
    """Where an address is among a launch's arguments."""

    parameter: int
    offset: int | None  # in the argument's bytes, if that is known


Base = Origin | int  # or else the id of a variable, or of a struct that is passed by value
Place = tuple[Base, int | None]  # with the offset from it, if that is known


def atomic_targets(module: Module, kernel: int, parameters: Sequence[Instruction]) -> frozenset[Origin]:
    code = _reachable(module, kernel)
    pointers = [step.operands[0] for _, step in code if step.name.startswith("Atomic")]
    if not pointers:
        return frozenset()
    flow = _Flow(module, parameters)
    flow.settle(code)
    return frozenset(base for base, _ in flow.places(*pointers) if isinstance(base, Origin))


def _reachable(module: Module, kernel: int) -> list[tuple[int, Instruction]]:
    """Each instruction that the kernel can run, with its function."""
    functions, code = [kernel], []
    seen = {kernel}
    for function in functions:
        for block in module.functions[function].blocks:
            for step in block:
                code.append((function, step))
                if step.name == "FunctionCall" and step.operands[0] not in seen:
                    seen.add(step.operands[0])
                    functions.append(step.operands[0])
    return code


class _Flow:
    def __init__(self, module: Module, parameters: Sequence[Instruction]) -> None:
        self._module = module
        self._values: defaultdict[int, set[Place]] = defaultdict(set)  # a function's is its result
        # What was stored at each word of a base, and under None, at words that are not known.
        self._memory: defaultdict[Base, defaultdict[int | None, set[Place]]]
        self._memory = defaultdict(lambda: defaultdict(set))
        self._structs: dict[int, int] = {}  # the index of each parameter that points to its own bytes
        self._has_grown = True
        for index, parameter in enumerate(parameters):
            kind = module.types[parameter.type]
            if kind.storage == grammar.FUNCTION:
                self._structs[parameter.result] = index
                self._values[parameter.result].add((parameter.result, 0))
            elif kind.size >= ADDRESS_BYTES:
                self._values[parameter.result].add((Origin(index, None), None))

    def settle(self, code: Sequence[tuple[int, Instruction]]) -> None:
        while self._has_grown:
            self._has_grown = False
            for function, step in code:
                self._follow(function, step)

    def places(self, *values: int) -> set[Place]:
        found = set[Place]()
        for value in values:
            definition = self._module.definitions.get(value)
            is_variable = definition and definition.name == "Variable"
            found.update([(value, 0)] if is_variable else self._values.get(value, ()))
        return found

    def _follow(self, function: int, step: Instruction) -> None:
        operands = step.operands
        if step.name == "Store":
            self._store(operands[0], self.places(operands[1]), self._module.type_of(operands[1]).size)
        elif step.name.startswith("CopyMemory"):
            self._store(operands[0], self._load(operands[1], size=None, is_pointer=True), size=None)
        elif step.name == "ReturnValue":
            self._grow(self._values[function], _anywhere(self.places(operands[0])))
        elif step.name == "FunctionCall":
            callee = self._module.functions[operands[0]]
            for parameter, argument in zip(callee.parameters, operands[1:], strict=True):
                self._grow(self._values[parameter.result], _anywhere(self.places(argument)))
            self._grow(self._values[step.result], self.places(operands[0]))
        elif step.type and self._module.types[step.type].kind not in ("Float", "Bool"):
            self._grow(self._values[step.result], self._result(step))

    def _result(self, step: Instruction) -> set[Place]:
        operands, kind = step.operands, self._module.types[step.type]
        if step.name == "Load" or step.name.startswith("Atomic"):
            return self._load(operands[0], kind.size, kind.kind == "Pointer")
        if step.name in _CASTS:
            return self.places(operands[0])
        if step.name.endswith("AccessChain"):  # whose indices do not change what memory it is in
            shift = self._shift(step)
            return {
                (base, None if shift is None or offset is None else offset + shift)
                for base, offset in self.places(operands[0])
            }
        values = (operand for operand, letter in zip(operands, step.letters, strict=False) if letter != "n")
        return _anywhere(self.places(*values))

    def _shift(self, chain: Instruction) -> int | None:
        if "Ptr" not in chain.name or len(chain.operands) != 2:
            return None
        count = self._module.definitions[chain.operands[1]]
        if count.name != "Constant" or any(count.operands[1:]) or count.operands[0] >> 31:
            return None
        return count.operands[0] * self._module.types[self._module.types[chain.type].parts[0]].size

    def _load(self, pointer: int, size: int | None, is_pointer: bool) -> set[Place]:
        found = set[Place]()
        for base, offset in self.places(pointer):
            word, stored = _word(offset, size), self._memory[base]
            found.update(*(stored.values() if word is None else (stored[word], stored[None])))
            if isinstance(base, Origin):
                found.update([(base, None)] if is_pointer else [])
            elif base in self._structs and (size is None or size >= ADDRESS_BYTES):
                found.add((Origin(self._structs[base], None if word is None else offset), None))
        return found

    def _store(self, pointer: int, places: set[Place], size: int | None) -> None:
        for base, offset in self.places(pointer) if places else ():
            self._grow(self._memory[base][_word(offset, size)], _anywhere(places))

    def _grow(self, known: set[Place], places: set[Place]) -> None:
        self._has_grown |= not places <= known
        known |= places


def _word(offset: int | None, size: int | None) -> int | None:
    return None if offset is None or size is None or size > ADDRESS_BYTES else offset // ADDRESS_BYTES


def _anywhere(places: Iterable[Place]) -> set[Place]:
    """Without their offsets, which a loop would raise for ever."""
    return {(base, None) for base, _ in places}
