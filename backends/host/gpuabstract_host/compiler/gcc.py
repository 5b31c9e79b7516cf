"""Compiles translated source to assembly with g++."""

import itertools
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from gpuabstract.compiler import INCLUDE
from gpuabstract.errors import CompileError
from gpuabstract_host.compiler import division, index_uses, instrumenting, rounds, unrolling
from gpuabstract_host.compiler.edits import Edit, Editor, Line
from gpuabstract_host.compiler.host_code import Declaration
from gpuabstract_host.compiler.source import Assembly, Unit
from gpuabstract_host.toolchain import Target, describe

_MARK = "no_reorder"  # changes no code, and shows in the dump of the call graph
_PREPROCESSED = ("-x", "c++-cpp-output", "-")
_ALWAYS = (
    *("-fno-extern-tls-init", "-fno-gnu-unique", "-fno-use-cxa-atexit"),
    "-fno-section-anchors",  # copies.py needs each variable to be reached by its own name
    "-fno-isolate-erroneous-paths-dereference",  # it would make a trap of a division by zero
    # Left as two branches, `x < width && y < height` can be moved out of the loop over threads.
    "--param=logical-op-non-short-circuit=0",
)
# Each call keeps an address of its own.
_UNMERGED = ("-fno-crossjumping", "-fno-tree-tail-merge", "-fno-optimize-sibling-calls")
# Code is neither moved, copied nor merged, so its addresses have the order of the source.
_IN_ORDER = (
    *("-fno-reorder-blocks", "-fno-reorder-blocks-and-partition", "-fno-thread-jumps", "-fno-tree-ch"),
    *_UNMERGED,
)
_TRACE_VOLATILE = (
    *(
        "-fsanitize=thread",
        "--param=tsan-distinguish-volatile=1",
        "--param=tsan-instrument-func-entry-exit=0",
    ),
)
_FIRST_TO_TRACE_VOLATILE = 11
# With these, a function that lacks its `return` still returns, as on a GPU.
_ALWAYS_RETURN = ("-fsanitize=unreachable", "-fsanitize-undefined-trap-on-error")
# -Og is the quickest level that drops unused functions, which may hold PTX.
_DEBUG_TYPES = (
    "-Og",
    "-g2",
    "-gdwarf-4",
    "-fno-var-tracking",
    "-femit-class-debug-always",
    "-fno-access-control",
)

_TRACE = re.compile(r"^(\s+(?:call|bl)\s+)__tsan_(volatile_)?(?:unaligned_)?(\w+)(.*)", re.MULTILINE)
_STATEMENT = r"\[([^\[\n]*):(\d+):\d+[^\]\n]*\] gimple_assign <"
_CONVERSION = re.compile(rf"{_STATEMENT}fix_trunc_expr")
_SHIFT = re.compile(rf"{_STATEMENT}[lr](?:shift|rotate)_expr, (?!.*, -?\d+, NULL>)")  # by a variable
_IMPLICIT_CONVERSION = re.compile(
    r"^<rows>:(\d+):(\d+): warning: .* to '(?!float'|double')[^']*'(?! \{aka '(?:float|double)')", re.M
)
# These convert the user's values. All other conversions of the library are within range.
_GENERIC = (f"{INCLUDE}/gpuabstract/std/", f"{INCLUDE}/gpuabstract/cub/")
_NODE = re.compile(r"\n(\S.*?)/(\d+) \(.*((?:\n .*)+)")
_SYMBOL = re.compile(r"\n([^\s/]++)/(\d+) \(")
_INITIALISER = re.compile(r"_GLOBAL__sub_I|_Z41__static_initialization")


class ConversionError(CompileError):
    """The source has a form, such as `bit_field += x` or `bit_field >>= n`, that edits.py cannot reach."""


class _Inexact(NamedTuple):
    """The lines on which these are still the CPU's."""

    conversions: set[Line]
    shifts: set[Line]


def tuning(target: Target, in_step: bool) -> list[str]:
    if (in_step or target.checked) and describe(target).version < _FIRST_TO_TRACE_VOLATILE:
        what = (
            "GPUABSTRACT_CHECK" if target.checked else "keeping a warp in step for `volatile` or __activemask"
        )
        raise CompileError(
            f"{what} needs g++ {_FIRST_TO_TRACE_VOLATILE} or later, or clang++: set GPUABSTRACT_CXX"
        )
    if target.checked:
        return [*_ALWAYS, *instrumenting.GCC, *(_IN_ORDER if in_step else _UNMERGED), *_TRACE_VOLATILE]
    if in_step:
        return [*_ALWAYS, "-O2", *_IN_ORDER, *_TRACE_VOLATILE]
    # One vector store to threadIdx makes g++ think that pointers may reach it, and then it vectorises
    # no loop over threads. Such stores also slow a switch of fibers.
    return [*_ALWAYS, "-O3", "-fno-tree-slp-vectorize"]


def compile(target: Target, unit: Unit, folder: Path) -> Assembly:
    prelude, text = unit.translated(_MARK)
    coverage = ["-fsanitize-coverage=trace-pc"] * unit.keeps_rounds()
    unit = unit._replace(prelude=prelude, text=text, flags=[*unit.flags, *coverage, *unrolling.flags(text)])
    result, inexact = _run_edited(target, unit, folder)
    if "return-type]" in result.log:
        unit = unit._replace(flags=[*unit.flags, *_ALWAYS_RETURN[: 1 if target.checked else 2]])
        result, inexact = _run_edited(target, unit, folder)
    assembly, log = result.text, unit.log + result.log
    for lines, what, advice in (
        (inexact.conversions, "convert a real to an integer", "write this conversion as a cast"),
        (inexact.shifts, "shift", "shift a variable of an integer type, on a line of its own"),
    ):
        if lines:
            places = "\n".join(f"{file}:{line}: error: {advice}" for file, line in sorted(lines))
            raise ConversionError(
                f"g++ cannot {what} here as a GPU does: change it, or install clang", places
            )
    if unit.in_step:
        assembly = _TRACE.sub(lambda call: _redirected(call, target.checked), assembly)
    if target.checked:
        assembly = index_uses.exempt_in_assembly(assembly)
    if coverage:
        assembly = rounds.keep_together(assembly)
    return Assembly(division.guard(assembly), log, result.declarations, result.source)


def debug_build(target: Target, unit: Unit, folder: Path) -> bytes:
    output, text = folder / "types.o", "".join(unit.translated(_MARK))
    target.run("-c", "-o", str(output), *unit.flags, *_DEBUG_TYPES, *_PREPROCESSED, text=text)
    return output.read_bytes()


def _run(target: Target, unit: Unit, folder: Path) -> tuple[Assembly, _Inexact]:
    symbols, statements = folder / "symbols", folder / "statements"
    for dump in (symbols, statements):
        dump.write_text("")
    dumps = f"-fdump-ipa-cgraph={symbols}", f"-fdump-tree-gimple-raw-lineno={statements}"
    assembly, log = target.run(
        "-S", "-o", "-", *unit.flags, *dumps, *_PREPROCESSED, text=unit.prelude + unit.text
    )
    code = statements.read_text(encoding="utf-8", errors="surrogateescape")

    def lines(pattern: re.Pattern[str], generic: tuple[str, ...] = ()) -> set[Line]:
        found = ((file, int(line)) for file, line in pattern.findall(code))
        return {at for at in found if at[0].startswith(generic) or not at[0].startswith(unit.library)}

    declarations = list(_declarations(symbols.read_text(errors="replace")))
    result = Assembly(assembly, unrolling.NOTES.sub("", log), declarations, unit.text)
    return result, _Inexact(lines(_CONVERSION, _GENERIC), lines(_SHIFT))


def _run_edited(target: Target, unit: Unit, folder: Path) -> tuple[Assembly, _Inexact]:
    editor = Editor(unit.text, unit.library)
    failed: set[Edit] = set()

    def run(edits: set[Edit]) -> tuple[Assembly, _Inexact]:
        return _run(target, unit._replace(text=editor.apply(edits)), folder)

    made = likely = editor.shifts() | (editor.likely_casts() if unit.mentions_reals() else set())
    try:
        result, lines = run(made)
    except CompileError:
        if not made:
            raise
        made = set()
        result, lines = run(made)
    finders: list[Callable[[], set[Edit]]] = [
        lambda: likely,
        lambda: editor.shifts_on(lines.shifts),
        lambda: editor.casts(lines.conversions),
        lambda: _implicit_conversions(target, unit, editor) if lines.conversions else set(),
    ]
    for find in finders:
        edits = find() - made - failed
        while edits:
            try:
                result, lines = run(made | edits)
            except CompileError as error:
                blamed = {(file, int(line)) for file, line in re.findall(r"(?m)^(.*?):(\d+):", error.log)}
                failed |= {edit for edit in edits if edit.line in blamed} or edits
                edits -= failed
            else:
                made, edits = made | edits, set()
    return result, lines


def _implicit_conversions(target: Target, unit: Unit, editor: Editor) -> set[Edit]:
    # With one byte for each character, a column is a position.
    text = editor.in_short_rows().encode("ascii", "replace").decode().replace("\t", " ")
    quiet = "-fno-diagnostics-show-caret", "-Wno-error"
    whole = f'{unit.prelude}# 1 "<rows>"\n{text}'
    try:
        log = target.run(
            "-fsyntax-only", *unit.flags, "-Wfloat-conversion", *quiet, *_PREPROCESSED, text=whole
        )[1]
    except CompileError as error:
        log = error.log
    rows = [0, *itertools.accumulate(len(row) + 1 for row in text.split("\n"))]
    places = _IMPLICIT_CONVERSION.findall(log)
    return editor.implicit(rows[int(row) - 1] + int(column) - 1 for row, column in places)


def _redirected(call: re.Match[str], checked: bool) -> str:
    """A call to the thread sanitizer, sent to steps.h, kept for the checker, or dropped."""
    instruction, is_volatile, name, rest = call.groups()
    if is_volatile:
        return f"{instruction}gpuabstract_host_{name}{rest}"
    return call[0] if checked or name.startswith("atomic") else ""


def _declarations(dump: str) -> Iterator[Declaration]:
    """Reads -fdump-ipa-cgraph. Its first table has everything, and only later ones have every symbol."""
    symbols = {number: symbol for symbol, number in _SYMBOL.findall(dump)}
    first_table = dump.partition("Initial Symbol table:")[2].partition("\nRemoving unused symbols")[0]
    for name, number, facts in reversed(_NODE.findall(first_table)):
        if _MARK in facts and "analyzed" not in facts:
            continue  # as are most of the library's functions
        fields = dict(re.findall(r"^  (\w[\w ]*): ?(.*)", facts, re.MULTILINE))
        flags = f"{fields['Type']} {fields.get('Visibility')} {fields.get('Varpool flags')}".split()
        is_function = flags[0] == "function"
        if number not in symbols and not (is_function and "definition" in flags):
            continue  # nothing uses it
        is_exempt = any(flag in (_MARK, "artificial", "read-only") or flag[:4] == "tls-" for flag in flags)
        calls, uses = (
            [symbols[found] for found in re.findall(r"/(\d+)\b", fields.get(field, "")) if found in symbols]
            for field in ("Calls", "References")
        )
        initialises = [use for use in uses if use != "__dso_handle"] if _INITIALISER.match(name) else []
        yield Declaration(symbols.get(number, name), is_function, is_exempt, calls, initialises)
