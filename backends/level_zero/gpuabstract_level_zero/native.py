"""Describes the kernels of a native binary. The driver would take an argument of any size without a word."""

import re
from collections.abc import Iterator

from gpuabstract.compiler import Parameter, elf
from gpuabstract.errors import InvalidImageError
from gpuabstract_level_zero import spirv

_KERNEL = re.compile(r"^  - name: +'?([^'\n]+)'?$", re.MULTILINE)
_ARGUMENT = re.compile(r"^      - ", re.MULTILINE)
_ATOMICS = re.compile(r"has_global_atomics: +true")
_SIZE = re.compile(r"^ {8}type_name: .*;(\d{1,5})'?$", re.MULTILINE)


def read(binary: bytes, trace_atomics: bool) -> spirv.Description:
    """It leaves out the kernels whose parameters the binary does not tell."""
    sections = {section.name: section.data for section in elf.Elf(binary).sections}
    if ".ze_info" not in sections:
        raise InvalidImageError("this looks like a damaged Intel GPU binary: it has no .ze_info section")
    if ".spv" in sections:  # its source, which the driver builds again if the device is another
        return spirv.read(bytes(sections[".spv"]), trace_atomics)
    needs, _, table = bytes(sections[".ze_info"]).decode(errors="replace").partition("\nkernels_misc_info:")
    with_atomics = {symbol for symbol, text in _by_kernel(needs) if trace_atomics and _ATOMICS.search(text)}
    kernels = {symbol: _kernel(text, symbol in with_atomics) for symbol, text in _by_kernel(table)}
    return spirv.Description({symbol: kernel for symbol, kernel in kernels.items() if kernel}, {}, False)


def _by_kernel(table: str) -> Iterator[tuple[str, str]]:
    _, *parts = _KERNEL.split(table)
    return zip(parts[::2], parts[1::2], strict=True)


def _kernel(text: str, has_atomics: bool) -> spirv.Kernel | None:
    _, *arguments = _ARGUMENT.split(text)
    hidden, shared = {}, None
    for name in reversed(spirv.HIDDEN_POINTERS):
        if arguments and name in arguments[-1]:
            arguments.pop()
            hidden[name] = len(arguments)
    if arguments and "address_qualifier: __local" in arguments[-1]:
        arguments.pop()
        shared = len(arguments)
    parameters = []
    for argument in arguments:
        size = _SIZE.search(argument)
        if "address_qualifier: __global" in argument:
            parameters.append(Parameter("void", 8, pointer=True))
        elif size and int(size[1]):
            parameters.append(Parameter("unknown", int(size[1])))
        else:
            return None
    # Machine code does not tell which arguments its atomics are for.
    targets = frozenset(spirv.Origin(index, None) for index in range(len(parameters)) if has_atomics)
    return spirv.Kernel(tuple(parameters), shared, hidden, 0, None, targets)
