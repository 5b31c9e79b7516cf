"""Translates one routine: its parameters and its control flow."""

from gpuabstract_level_zero.spirv import HIDDEN_POINTERS, SHARED_ARGUMENT, grammar
from gpuabstract_level_zero.spirv.flow import MAX_BLOCKS
from gpuabstract_level_zero.translator import arithmetic, atomics, calls, composites, layout, memory
from gpuabstract_level_zero.translator.code import Code, Translated, whole_integer
from gpuabstract_level_zero.translator.instructions import Instruction, Operand, UntranslatableError
from gpuabstract_level_zero.translator.routines import Routine, phis
from gpuabstract_level_zero.translator.writer import Section

_OF_ANY_TYPE = {**memory.TRANSLATIONS, **atomics.TRANSLATIONS, "call": calls.call}


def translate_instruction(code: Code, instruction: Instruction) -> int | None:
    translation = _OF_ANY_TYPE.get(instruction.opcode)
    if not translation:
        is_composite = instruction.type.is_composite or any(
            found.type.is_composite for found in instruction.operands
        )
        translation = (composites if is_composite else arithmetic).TRANSLATIONS.get(instruction.opcode)
    if not translation:
        raise UntranslatableError(f"this needs LLVM's {instruction.opcode}, which is not supported")
    return translation(code, instruction)


def translate_routine(code: Code, routine: Routine, is_kernel: bool) -> Translated:
    writer = code.writer
    code.definitions = routine.definitions()
    parameters = [_parameter(code, parameter, is_kernel) for parameter in routine.parameters]
    first, body = _body(code, routine)
    for name in (SHARED_ARGUMENT, *HIDDEN_POINTERS):
        if name in code.hidden:
            space = layout.SHARED if name == SHARED_ARGUMENT else layout.GLOBAL
            parameters.append((writer.type(layout.pointer(space)), code.hidden[name]))
            writer.names.add("Name", code.hidden[name], name)
            if space == layout.SHARED:
                writer.decorate(code.hidden[name], grammar.ALIGNMENT, 16)

    out, function, result = writer.functions, writer.new_id(), writer.type(routine.result)
    signature = writer.declare("TypeFunction", result, *(kind for kind, _ in parameters))
    out.add("Function", result, function, 0 if is_kernel else grammar.INLINE, signature)
    for kind, parameter in parameters:
        out.add("FunctionParameter", kind, parameter)
    out.add("Label", writer.new_id())
    out += code.locals + code.prologue
    out.add("Branch", first)
    out += body
    out.add("FunctionEnd")
    return Translated(function, code.built_ins, code.uses_warps)


def _parameter(code: Code, parameter: Operand, is_kernel: bool) -> tuple[int, int]:
    """Returns its type and its id."""
    writer, kind = code.writer, parameter.type
    value = result = writer.new_id()
    if parameter.by_value or (is_kernel and kind.is_composite):
        whole = parameter.by_value or kind
        struct = writer.declare("TypeStruct", writer.array(whole.unit, whole.size))
        declared, value = writer.pointer(layout.PRIVATE, struct), code.untyped(result, layout.PRIVATE, struct)
        writer.decorate(result, grammar.PARAMETER_ATTRIBUTE, grammar.BY_VALUE)
        if not parameter.by_value:
            value = code.value(
                code.compute("load", kind, code.operand(layout.pointer(layout.PRIVATE), value))
            )
    elif is_kernel and kind.kind == "pointer" and kind.space != layout.GLOBAL:  # as one to a function is
        declared, value = writer.type(layout.LONG), code.emit("ConvertUToPtr", kind, result)
        parameter = parameter._replace(alignment=1)
    elif is_kernel and not kind.is_whole:
        declared, value = writer.type(whole_integer(kind)), code.narrowed(result, kind)
    else:
        declared = writer.type(kind)
    if parameter.alignment > 1:
        writer.decorate(result, grammar.ALIGNMENT, parameter.alignment)
    code.values[str(parameter.value)] = value
    return declared, result


def _body(code: Code, routine: Routine) -> tuple[int, Section]:
    """Returns the first label, and all the blocks."""
    writer, blocks = code.writer, routine.blocks
    if len(blocks) > MAX_BLOCKS // 2:  # some instructions become several
        raise UntranslatableError(
            f"it has {len(blocks)} blocks once inlined, and the limit is {MAX_BLOCKS // 2}"
        )
    labels = {label: writer.new_id() for label in blocks}
    sections, last_labels, heads = {}, {}, {label: Section() for label in blocks}
    try:
        for label, block in blocks.items():
            code.out = sections[label] = Section()
            code.label = labels[label]
            for instruction in block:
                if instruction.opcode == "phi":
                    code.values[instruction.result] = writer.new_id()
                elif instruction is block[-1]:
                    _leave(code, instruction, [labels[target] for target in instruction.labels])
                else:
                    code.translate(instruction)
            last_labels[label] = code.label
        # Phis come last, since they use values from later blocks.
        for label, block in blocks.items():
            for instruction in phis(block):
                pairs = zip(instruction.operands, instruction.labels, strict=True)
                words = [
                    word for operand, source in pairs for word in (code.value(operand), last_labels[source])
                ]
                heads[label].add(
                    "Phi", writer.type(instruction.type), code.values[instruction.result], *words
                )
    except UntranslatableError as error:
        error.line = error.line or instruction.line
        raise
    body = Section()
    for label in blocks:
        body.add("Label", labels[label])
        body += heads[label] + sections[label]
    return next(iter(labels.values())), body


def _leave(code: Code, instruction: Instruction, targets: list[int]) -> None:
    operands = instruction.operands
    match instruction.opcode:
        case "br" if len(set(targets)) == 2:
            code.out.add("BranchConditional", code.value(operands[0]), *targets)
        case "br":
            code.out.add("Branch", targets[0])
        case "ret" if operands:
            code.out.add("ReturnValue", code.value(operands[0]))
        case "ret" | "exit":
            code.out.add("Return")
        case "unreachable":
            code.out.add("Unreachable")
        case _:
            raise UntranslatableError("a computed goto is not supported")
