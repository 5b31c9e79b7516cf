"""Translates a module's kernels, and sets aside those that SPIR-V cannot express."""

from collections.abc import Callable
from contextlib import suppress

from gpuabstract.compiler.symbols import demangle
from gpuabstract.errors import CompileError
from gpuabstract_level_zero.spirv import LAUNCH_BOUND, grammar
from gpuabstract_level_zero.translator import layout, waits
from gpuabstract_level_zero.translator.call_graph import CallGraph
from gpuabstract_level_zero.translator.code import Code, Translated
from gpuabstract_level_zero.translator.functions import translate_instruction, translate_routine
from gpuabstract_level_zero.translator.instructions import AssemblyError, UntranslatableError
from gpuabstract_level_zero.translator.machine import Machine
from gpuabstract_level_zero.translator.program import Program, symbol
from gpuabstract_level_zero.translator.routines import read_routine
from gpuabstract_level_zero.translator.syntax import Reader
from gpuabstract_level_zero.translator.variables import Variables, is_exported
from gpuabstract_level_zero.translator.writer import Writer

WARP_SIZE = 32


def translate(
    program: Program, launch_bounds: dict[str, int], support: Callable[[], Program]
) -> tuple[bytes, dict[str, CompileError]]:
    """Returns the binary, and by symbol why each of the other kernels is not in it.

    `support` compiles include/level_zero/support/, which few kernels need.
    """
    kernels = [name for name, function in program.functions.items() if function.is_kernel]
    module, refused = _Module(program, support), {}
    for name in kernels:
        try:
            module.add_kernel(name)
        except (UntranslatableError, RecursionError) as error:
            refused[symbol(name)] = _refusal(program, name, error)
            if isinstance(error, AssemblyError):
                raise refused[symbol(name)] from None
    if refused:  # again, so that they leave nothing behind, such as a need for doubles
        module = _Module(program, support)
        for name in kernels:
            if symbol(name) not in refused:
                module.add_kernel(name)
    return module.finish(launch_bounds), refused


def _refusal(program: Program, name: str, error: Exception) -> CompileError:
    line, reason = (
        (error.line, str(error))
        if isinstance(error, UntranslatableError)
        else ("", "a type is nested too deeply")
    )
    return CompileError(
        f"{demangle(symbol(name))} cannot be compiled for Level Zero",
        f"{program.place(line, program.functions[name].suffix)}: error: {reason}",
    )


class _Module:
    def __init__(self, program: Program, support: Callable[[], Program]) -> None:
        self._program = program
        self._reader = Reader(program)
        self._writer = Writer()
        self._variables = Variables(program, self._reader, self._writer)
        self._compile_support = support
        self._support_variables: Variables | None = None
        self._support_functions: dict[str, Translated] = {}

    def add_kernel(self, name: str) -> None:
        writer, graph = self._writer, CallGraph(self._program, self._reader, name)
        kernel = graph.routines[f"@{name}"]
        polling = graph.callees() if any(map(waits.is_poll, graph.instructions())) else set()
        for routine in graph.routines.values():
            waits.add_implied_waits(routine, polling)
        if graph.callees() or waits.needs_scheduling(kernel):
            kernel = Machine(self._program, graph).build()
        function = translate_routine(self._code(self._variables), kernel, is_kernel=True)
        writer.entry_points.add(
            "EntryPoint", grammar.KERNEL_MODEL, function.id, symbol(name), *sorted(function.built_ins)
        )
        if function.uses_warps:
            writer.capabilities.add("SubgroupDispatch")
            writer.modes.add("ExecutionMode", function.id, grammar.SUBGROUP_SIZE, WARP_SIZE)

    def finish(self, launch_bounds: dict[str, int]) -> bytes:
        writer = self._writer
        for name, definition in self._program.globals.items():
            if is_exported(definition.split(" ", 2)):
                with suppress(UntranslatableError, RecursionError):  # the kernels that use it say why
                    self._variables.find(name)
        if not writer.entry_points:  # an empty module could not be told from a truncated one
            marker = writer.variable(grammar.CROSS_WORKGROUP, writer.type(layout.WORD))
            writer.decorate(marker, grammar.LINKAGE, "gpuabstract.empty", grammar.EXPORT)
        # Drivers accept no execution mode for a launch bound.
        for name, threads in launch_bounds.items():
            writer.strings.add("String", writer.new_id(), f"{LAUNCH_BOUND} {threads} {name}")
        return writer.to_bytes()

    def _code(self, variables: Variables) -> Code:
        return Code(self._writer, variables, translate_instruction, self._support_function)

    def _support_function(self, name: str) -> Translated | None:
        program = self._compile_support()
        if name in program.functions and name not in self._support_functions:
            reader = Reader(program)
            self._support_variables = self._support_variables or Variables(program, reader, self._writer)
            routine = read_routine(reader, program.functions[name])
            self._support_functions[name] = translate_routine(
                self._code(self._support_variables), routine, is_kernel=False
            )
        return self._support_functions.get(name)
