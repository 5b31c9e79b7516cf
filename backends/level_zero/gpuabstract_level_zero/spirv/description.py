"""Describes the kernels and variables of a SPIR-V module, and refuses one that is malformed.

Intel's driver ends the process on malformed SPIR-V, so nothing reaches it without passing `read`.
"""

from typing import NamedTuple

from gpuabstract.compiler import Parameter
from gpuabstract_level_zero.spirv import grammar
from gpuabstract_level_zero.spirv.atomics import Origin, atomic_targets
from gpuabstract_level_zero.spirv.checks import check
from gpuabstract_level_zero.spirv.module import Module
from gpuabstract_level_zero.spirv.parser import Instruction, malformed, unsupported

# What the compiler records in a module. Stored images hold these, so they can never change.
SHARED_ARGUMENT = "gpuabstract.shared"  # the name of the parameter that points to dynamic shared memory
# The names of the parameters that may follow it, which point to global memory.
FAULT_ARGUMENT = "gpuabstract.fault"  # a word that a trap makes non-zero
GRID_ARGUMENT = "gpuabstract.grid"  # a word for the grid's barrier, or null unless the launch is cooperative
HEAP_ARGUMENT = "gpuabstract.heap"  # the memory of malloc
HIDDEN_POINTERS = (FAULT_ARGUMENT, GRID_ARGUMENT, HEAP_ARGUMENT)
LAUNCH_BOUND = "gpuabstract.launch_bound"  # starts a string that goes on with the bound and the symbol


class Kernel(NamedTuple):
    parameters: tuple[Parameter, ...]  # the caller's; the hidden arguments follow them
    shared_argument: int | None  # the index of the pointer to dynamic shared memory
    hidden_pointers: dict[str, int]  # the index of each of HIDDEN_POINTERS that it takes
    launch_bound: int  # the most threads in a block, or 0
    required_block: tuple[int, int, int] | None
    atomic_targets: frozenset[Origin] = frozenset()  # if they were traced


class Description(NamedTuple):
    kernels: dict[str, Kernel]  # by symbol
    variables: dict[str, int]  # the size of each that the host can find
    needs_float64: bool


def read(binary: bytes, trace_atomics: bool = False) -> Description:
    """Raises InvalidImageError for anything but a well-formed module of OpenCL-style kernels."""
    module = Module(binary)
    check(module)
    description = Description(
        _kernels(module, trace_atomics),
        _variables(module),
        any(kind.kind == "Float" and kind.size == 8 for kind in module.types.values()),
    )
    if not description.kernels and not description.variables:
        raise malformed("it has neither kernels nor variables")
    return description


def _kernels(module: Module, trace_atomics: bool) -> dict[str, Kernel]:
    names = {name.operands[0]: name.text for name in module.find("Name")}
    notes = [string.text.split(" ", 2) for string in module.find("String")]
    bounds = {note[-1]: note[1] for note in notes if len(note) == 3 and note[0] == LAUNCH_BOUND}
    blocks = {
        mode.operands[0]: (mode.operands[2], mode.operands[3], mode.operands[4])
        for mode in module.find("ExecutionMode")
        if mode.operands[1] == grammar.LOCAL_SIZE
    }
    entries = module.find("EntryPoint")
    if len({entry.operands[1] for entry in entries}) < len(entries):
        raise unsupported("one of its functions is several kernels")
    kernels = {}
    for entry in entries:
        symbol, function = entry.text, entry.operands[1]
        bound = bounds.get(symbol, "0")
        if not symbol or symbol in kernels or not (bound.isdecimal() and len(bound) < 10):
            raise entry.error("has no name of its own, or a malformed launch bound")
        parameters = list(module.functions[function].parameters)
        hidden, shared = {}, None
        while parameters and (name := names.get(parameters[-1].result, "")) in HIDDEN_POINTERS:
            parameters.pop()
            hidden[name] = len(parameters)
        if parameters and module.types[parameters[-1].type].storage == grammar.WORKGROUP:
            parameters.pop()
            shared = len(parameters)
        described = tuple(
            _parameter(module, symbol, found, names.get(found.result, "")) for found in parameters
        )
        targets = atomic_targets(module, function, parameters) if trace_atomics else frozenset()
        kernels[symbol] = Kernel(described, shared, hidden, int(bound), blocks.get(function), targets)
    return kernels


def _parameter(module: Module, symbol: str, parameter: Instruction, name: str) -> Parameter:
    declared = module.types[parameter.type]
    attributes = [
        found.operands[2] for found in module.decorated(parameter.result, grammar.PARAMETER_ATTRIBUTE)
    ]
    if declared.kind in ("Int", "Float", "Vector", "Struct") and declared.size:
        kinds = {"Int": "integer", "Float": f"float{8 * declared.size}"}
        return Parameter(kinds.get(declared.kind, "struct"), declared.size, name=name)
    if declared.kind == "Pointer":
        target = module.types[declared.parts[0]]
        if declared.storage == grammar.FUNCTION and grammar.BY_VALUE in attributes and target.size:
            return Parameter("struct", target.size, name=name)
        if declared.storage in (grammar.CROSS_WORKGROUP, grammar.UNIFORM_CONSTANT):
            while target.kind == "Array":
                target = module.types[target.parts[0]]
            # Compilers write bytes or integers where they do not know the target, so only reals are believed.
            kind = f"float{8 * target.size}" if target.kind == "Float" else "void"
            const = grammar.NO_WRITE in attributes or declared.storage == grammar.UNIFORM_CONSTANT
            return Parameter(kind, declared.size, pointer=True, const=const, name=name)
    raise unsupported(
        f"the kernel {symbol!r} has a parameter that is not a number, a struct, a pointer to global memory "
        "or, as the last one, a pointer to local memory"
    )


def _variables(module: Module) -> dict[str, int]:
    sizes = {}
    for variable in module.find("Variable"):
        pointer = module.types[variable.type]
        if pointer.storage in (grammar.CROSS_WORKGROUP, grammar.UNIFORM_CONSTANT):
            for linkage in module.decorated(variable.result, grammar.LINKAGE):
                if linkage.operands[-1] != grammar.IMPORT:
                    sizes[linkage.text] = module.types[pointer.parts[0]].size
    return sizes
