"""Tells which kernels of a source need their warps kept in step (steps.h), from a build that keeps all so."""

import re
from collections.abc import Callable
from typing import NamedTuple

from gpuabstract.compiler.symbols import demangle
from gpuabstract.errors import CompileError
from gpuabstract_host.compiler.objects import ObjectFile

_TOGETHER = "_ZN11gpuabstract13meet_togetherEv"
_STEP = re.compile(rf"gpuabstract_host_(?:read|write)|_ZN11gpuabstract9meet_here|{_TOGETHER}")
_POINTER = "gpuabstract_host_function_pointer"

_FUNCTION = re.compile(r'^\s*\.type\s+"?([^\s",]+)"?,\s*[@%]function', re.MULTILINE)
_INSTRUCTION_OR_ADDRESS = re.compile(
    r"^(?:\t\.tlsdesccall.*\n.*|\t([a-z][\w.]*|\.quad|\.xword)[ \t]+(.*))", re.MULTILINE
)
_NAME = re.compile(r'(?<![%\w])[^\s"#,:()\[\]@%*+-]+')
_JUMP = re.compile(r"j\w+|b|blr?")


class Choice(NamedTuple):
    in_step: list[bool]  # by row
    are_pointers_in_step: bool


def choose(assembly: str, rows: int, assemble: Callable[[str], ObjectFile]) -> Choice:
    """A function's address is that of one copy, so all kernels that take or call one go the same way."""
    contents = assemble(_with_pointers_marked(assembly))

    def needs(symbol: str) -> tuple[bool, bool]:
        reached = contents.reached_from(symbol)
        _refuse_meetings_out_of_line(reached - {symbol}, contents)
        return any(map(_STEP.match, reached)), _POINTER in reached

    kernels = [needs(contents.kernel(row).symbol) for row in range(rows)]
    variables = [needs(symbol) for symbol, _ in contents.variables()]
    are_pointers_in_step = (True, True) in kernels + variables
    in_step = [steps or (has_pointers and are_pointers_in_step) for steps, has_pointers in kernels]
    return Choice(in_step, are_pointers_in_step)


def _refuse_meetings_out_of_line(reached: set[str], contents: ObjectFile) -> None:
    """For HIP's mask-less functions, which need to know exactly which lanes are behind."""
    if _TOGETHER in reached and (callers := reached & contents.callers_of(_TOGETHER)):
        raise CompileError(
            f"{demangle(min(callers), trusted=True)} calls one of HIP's mask-less warp functions, "
            "and is recursive, is called through a pointer or cannot be inlined: use the _sync function"
        )


def _with_pointers_marked(assembly: str) -> str:
    """Whatever has a function's address, or calls through one, then refers to _POINTER. It cannot run."""
    functions = set(_FUNCTION.findall(assembly))

    def mark(line: re.Match[str]) -> str:
        operation, operands = line.groups("")
        if operation.startswith("call"):  # this build has no jumps in place of calls
            is_marked = operands.startswith("*") and "@tlscall" not in operands.lower()
        elif _JUMP.fullmatch(operation):
            is_marked = operation == "blr"
        else:
            is_marked = not functions.isdisjoint(_NAME.findall(operands))
        return f"\t.quad {_POINTER}\n{line[0]}" if is_marked else line[0]

    return _INSTRUCTION_OR_ADDRESS.sub(mark, assembly)
