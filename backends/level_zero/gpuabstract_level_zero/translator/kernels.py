"""Translates whole kernels: their parameters and their control flow."""

import re

from gpuabstract.compiler.symbols import demangle
from gpuabstract.errors import CompileError
from gpuabstract_level_zero.spirv import HIDDEN_POINTERS, LAUNCH_BOUND, SHARED_ARGUMENT, grammar
from gpuabstract_level_zero.spirv.flow import reverse_postorder
from gpuabstract_level_zero.translator import arithmetic, calls, layout, memory
from gpuabstract_level_zero.translator.code import Code, whole_integer
from gpuabstract_level_zero.translator.program import NAME, Function, Program, symbol
from gpuabstract_level_zero.translator.syntax import Instruction, Operand, Reader, UntranslatableError
from gpuabstract_level_zero.translator.variables import Variables, is_exported
from gpuabstract_level_zero.translator.writer import Section, Writer

WARP_SIZE = 32

_TRANSLATIONS = {**arithmetic.TRANSLATIONS, **memory.TRANSLATIONS, "call": calls.call}
_LABEL = re.compile(f"^({NAME}):.*", re.MULTILINE)
_LINE = re.compile("^  (.*)", re.MULTILINE)

Block = list[tuple[str, Instruction]]  # each instruction with its text


def translate(program: Program, launch_bounds: dict[str, int]) -> bytes:
    """Raises CompileError, with the source's file and line, for what SPIR-V kernels cannot do."""
    reader, writer = Reader(program), Writer()
    variables = Variables(program, reader, writer)
    for function in program.functions.values():
        if function.is_kernel:
            _Kernel(program, function, reader, Code(writer, variables, _TRANSLATIONS)).translate()
    for name, definition in program.globals.items():
        if is_exported(definition.split(" ", 2)):
            try:
                variables.find(name)
            except (UntranslatableError, RecursionError) as error:
                raise _refusal(name, demangle(symbol(name)), error) from None
    if not writer.declarations:  # an empty module could not be told from a truncated one
        writer.decorate(
            writer.variable(grammar.CROSS_WORKGROUP, writer.type(layout.WORD)),
            grammar.LINKAGE,
            "gpuabstract.empty",
            grammar.EXPORT,
        )
    # Drivers accept no execution mode for a launch bound.
    for name, threads in launch_bounds.items():
        writer.strings.add("String", writer.new_id(), f"{LAUNCH_BOUND} {threads} {name}")
    return writer.to_bytes()


def _refusal(name: str, place: str, error: Exception) -> CompileError:
    reason = "a type is nested too deeply" if isinstance(error, RecursionError) else error
    return CompileError(
        f"{demangle(symbol(name))} cannot be compiled for Level Zero", f"{place}: error: {reason}"
    )


class _Kernel:
    def __init__(self, program: Program, function: Function, reader: Reader, code: Code) -> None:
        self._program = program
        self._function = function
        self._reader = reader
        self._code = code
        self._writer = code.writer
        self._line = ""  # the instruction being translated

    def translate(self) -> None:
        try:
            self._translate()
        except (UntranslatableError, RecursionError) as error:
            place = self._program.place(self._line, self._function.suffix)
            raise _refusal(self._function.name, place, error) from None

    def _translate(self) -> None:
        code, writer, name = self._code, self._writer, symbol(self._function.name)
        parameters = self._reader.parameters(self._function.suffix)
        entry = f"%{len(parameters)}"  # unnamed values are numbered, the first block among them
        if f"@{SHARED_ARGUMENT}" in self._function.body:
            parameters.append(Operand(layout.pointer(layout.SHARED), f"@{SHARED_ARGUMENT}", 16))
        for callee, hidden in calls.HIDDEN.items():
            if f"{callee}(" in self._function.body:
                parameters.append(Operand(layout.pointer(layout.GLOBAL), hidden))
        declared = [self._parameter(parameter) for parameter in parameters]
        blocks = self._read_blocks(entry)
        order = reverse_postorder({label: _targets(block) for label, block in blocks.items()})
        first, body = self._body({label: blocks[label] for label in order})

        out, function, void = writer.functions, writer.new_id(), writer.type(layout.VOID)
        out.add(
            "Function", void, function, 0, writer.declare("TypeFunction", void, *(t for t, _ in declared))
        )
        for kind, parameter in declared:
            out.add("FunctionParameter", kind, parameter)
        out.add("Label", writer.new_id())
        out += code.locals + code.prologue
        out.add("Branch", first)
        out += body
        out.add("FunctionEnd")
        writer.entry_points.add("EntryPoint", grammar.KERNEL_MODEL, function, name, *sorted(code.built_ins))
        if code.uses_warps:
            writer.capabilities.add("SubgroupDispatch")
            writer.modes.add("ExecutionMode", function, grammar.SUBGROUP_SIZE, WARP_SIZE)

    def _parameter(self, parameter: Operand) -> tuple[int, int]:
        """Returns its type and its id."""
        code, writer, kind = self._code, self._writer, parameter.type
        value = result = writer.new_id()
        if parameter.by_value:
            struct = writer.declare(
                "TypeStruct", writer.array(parameter.by_value.unit, parameter.by_value.size)
            )
            declared, value = writer.pointer(kind.space, struct), code.untyped(result, kind.space, struct)
            writer.decorate(result, grammar.PARAMETER_ATTRIBUTE, grammar.BY_VALUE)
        else:
            declared = writer.type(kind if kind.is_whole else whole_integer(kind))
            value = code.narrowed(result, kind)
        if parameter.alignment > 1:
            writer.decorate(result, grammar.ALIGNMENT, parameter.alignment)
        if parameter.value in (*HIDDEN_POINTERS, f"@{SHARED_ARGUMENT}"):
            writer.names.add("Name", result, str(parameter.value).lstrip("@"))
        code.values[str(parameter.value)] = value
        return declared, result

    def _read_blocks(self, entry: str) -> dict[str, Block]:
        # A thread that faults ends, unless that could leave others waiting at a barrier.
        faults_end = "__spirv_ControlBarrier" not in self._function.body
        first, *parts = _LABEL.split(self._function.body)
        texts = {entry: first} | {
            f"%{label}": text for label, text in zip(parts[::2], parts[1::2], strict=True)
        }
        blocks: dict[str, Block] = {}
        for label, text in texts.items():
            for self._line in _LINE.findall(text):
                instruction = self._reader.instruction(self._line)
                blocks.setdefault(label, []).append((self._line, instruction))
                if instruction.callee[1:] in self._program.functions:
                    raise UntranslatableError(self._why_not_inlined(instruction.callee[1:]))
                if instruction.callee == calls.FAULT and faults_end:
                    blocks[label].append((self._line, Instruction("ret")))
                    break
        return blocks

    def _why_not_inlined(self, callee: str) -> str:
        functions, reached = self._program.functions, [callee]
        for caller in reached:
            called = set(re.findall(rf"@({NAME})\(", functions[caller].body)).intersection(functions)
            if called & {caller, callee}:
                return f"{demangle(symbol(caller))} is recursive, which is not supported: use a loop"
            reached += called.difference(reached)
        return f"{demangle(symbol(callee))} cannot be inlined: it uses va_arg, alloca or a computed goto"

    def _body(self, blocks: dict[str, Block]) -> tuple[int, Section]:
        """Returns the first label, and all the blocks."""
        code = self._code
        labels = {label: self._writer.new_id() for label in blocks}
        sections, last_labels, phis = {}, {}, []
        for label, block in blocks.items():
            code.out = sections[label] = Section()
            code.label = labels[label]
            for self._line, instruction in block[:-1]:
                if instruction.opcode == "phi":
                    code.values[instruction.result] = self._writer.new_id()
                    phis.append((label, self._line, instruction))
                else:
                    code.translate(instruction)
            self._line, last = block[-1]
            self._leave(last, [labels[target] for target in last.labels])
            last_labels[label] = code.label
        # Phis come last, since they use values from later blocks.
        heads = {label: Section() for label in blocks}
        for label, self._line, phi in phis:
            pairs = [
                word
                for source, operand in dict(zip(phi.labels, phi.operands, strict=True)).items()
                if source in blocks and label in _targets(blocks[source])
                for word in (code.value(operand), last_labels[source])
            ]
            heads[label].add("Phi", self._writer.type(phi.type), code.values[phi.result], *pairs)
        body = Section()
        for label in blocks:
            body.add("Label", labels[label])
            body += heads[label] + sections[label]
        return next(iter(labels.values())), body

    def _leave(self, instruction: Instruction, targets: list[int]) -> None:
        code = self._code
        if instruction.opcode not in ("br", "ret", "unreachable"):
            raise UntranslatableError("a computed goto is not supported")
        if len(set(targets)) == 2:
            code.out.add("BranchConditional", code.value(instruction.operands[0]), *targets)
        elif targets:
            code.out.add("Branch", targets[0])
        else:
            code.out.add("Return" if instruction.opcode == "ret" else "Unreachable")


def _targets(block: Block) -> list[str]:
    return block[-1][1].labels
