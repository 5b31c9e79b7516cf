"""Gives NVIDIA's meaning to instructions in clang's IR, before any of its own passes has run."""

import re

from gpuabstract_host.compiler.rounds import MARK

_CONVERSION = re.compile(
    r"^  %([\w.]+) = fpto([su])i (float|double) (\S+) to i(8|16|32|64)\b.*", re.MULTILINE
)
_DIVISION = re.compile(r"^  %([\w.]+) = ([su])(div|rem) (i\d+) ([^\s,]+), (%[\w.]+|0\b|-1\b).*", re.MULTILINE)
_SHIFT = re.compile(
    r"^  %([\w.]+) = (shl|lshr|ashr)(?: n[su]w)* i(32|64) ([^\s,]+), (%[\w.]+).*", re.MULTILINE
)
_VOLATILE = re.compile(
    r"^  (?:%[\w.]+ = )?(load|store) volatile [^,\n]*, ((?:ptr|[^,\n]*\*) .*?), align .*", re.MULTILINE
)
_BACK_TO_HEADER = re.compile(r"^  br label %[\w.]+,.* !llvm\.loop !(\d+).*", re.MULTILINE)
_BLOCK_END = re.compile(r"^  (?:br|switch) ", re.MULTILINE)
_COPY_OR_VECTOR = re.compile(
    r"^define|^  (?P<local>%\S+) = alloca %struct\.u?(?:char|short|int|long|longlong|float|double)[24], "
    r"align (?P<natural>\d+)|^  call void @llvm\.memcpy\S+\(ptr align (?P<of_to>\d+) (?P<to>%\S+), "
    r"ptr align (?P<of_source>\d+) (?P<source>%\S+), .*(?P<place>, !dbg !\d+).*",
    re.MULTILINE,
)
_POINTER_BOUND = re.compile(
    r"(?:(icmp ule .*\n)  br i1 %[\w.]+|  br i1 false)(, .*\n\n.*\n  call void @__ubsan_handle_out_of_bounds)"
)
_HANDLER = re.compile(
    r"^(declare .*@(?:__ubsan_handle_type_mismatch_v1|_ZN11gpuabstract10note_stray\w+)\(.*\)).*", re.MULTILINE
)


def saturate_conversions(ir: str) -> str:
    """As conversions.h does. LLVM's own saturating conversions are not vectorised on x86."""

    def replace(conversion: re.Match[str]) -> str:
        name, sign, real, value, bits = conversion.groups()
        width, new = max(int(bits), 32), f"%exact.{name}"
        wide, top = f"i{width}", 1 << width - 1
        lowest, end = (-top, top) if sign == "s" else (0, 2 * top)
        of_nan = -top if width == 64 or real == "double" else 0
        return _lines(
            f"{new}.near = fpto{sign}i {real} {value} to {wide}",
            f"{new}.is_low = fcmp olt {real} {value}, {lowest}.0",
            f"{new}.is_high = fcmp oge {real} {value}, {end}.0",
            f"{new}.is_nan = fcmp uno {real} {value}, 0.0",
            f"{new}.raised = select i1 {new}.is_low, {wide} {lowest}, {wide} {new}.near",
            f"{new}.limited = select i1 {new}.is_high, {wide} {~lowest}, {wide} {new}.raised",
            f"{new}.wide = select i1 {new}.is_nan, {wide} {of_nan}, {wide} {new}.limited",
            f"%{name} = {'trunc' if int(bits) < width else 'bitcast'} {wide} {new}.wide to i{bits}",
        )

    return _CONVERSION.sub(replace, ir)


def guard_divisions(ir: str) -> str:
    """As division.py does. LLVM would also take a division as proof that its divisor is not zero."""

    def replace(division: re.Match[str]) -> str:
        name, sign, operation, type_, dividend, divisor = division.groups()
        new = f"%safe.{name}"
        return _lines(
            f"{new}.zero = icmp eq {type_} {divisor}, 0",
            f"{new}.minus = icmp eq {type_} {divisor}, {-1 if sign == 's' else 0}",
            f"{new}.either = or i1 {new}.zero, {new}.minus",
            f"{new}.divisor = select i1 {new}.either, {type_} 1, {type_} {divisor}",
            f"{new}.result = {sign}{operation} {type_} {dividend}, {new}.divisor",
            f"{new}.negated = sub {type_} 0, {new}.result",
            f"{new}.signed = select i1 {new}.minus, {type_} {new}.negated, {type_} {new}.result",
            f"%{name} = select i1 {new}.zero, {type_} -1, {type_} {new}.signed",
        )

    return _DIVISION.sub(replace, ir)


def limit_shifts(ir: str) -> str:
    """As shifts.h does."""

    def replace(shift: re.Match[str]) -> str:
        name, operation, bits, value, count = shift.groups()
        new, type_ = f"%limited.{name}", f"i{bits}"
        return _lines(
            f"{new}.count = and {type_} {count}, {-1 if bits == '32' else 0xFFFFFFFF}",
            f"{new}.fits = icmp ult {type_} {new}.count, {bits}",
            f"{new}.near = {operation} {type_} {value}, {new}.count",
            f"{new}.far = ashr {type_} {value if operation == 'ashr' else 0}, {int(bits) - 1}",
            f"%{name} = select i1 {new}.fits, {type_} {new}.near, {type_} {new}.far",
        )

    return _SHIFT.sub(replace, ir)


def keep_static_variables(ir: str) -> str:
    """LLVM would split or narrow those of functions, and two copies of the code must agree (copies.py)."""
    return re.sub(r'(?m)^(@"?_ZZ\S+ = )internal(?= global )', r"\1hidden", ir)


def inline_all(ir: str) -> str:
    """What `flatten` does with g++. With clang it reaches only a kernel's own calls."""
    kept = re.findall(r"(?m)^attributes (#\d+) = .*\bnoinline\b", ir)
    definition = re.compile(r"^(define .* )(#\d+)\b", re.MULTILINE)
    return definition.sub(lambda found: f"{found[1]}{'alwaysinline ' * (found[2] not in kept)}{found[2]}", ir)


def mark_blocks(ir: str) -> str:
    """For rounds.py. LLVM cannot merge or copy marked blocks, so they stay in the source's order."""
    last = {jump[1]: jump.start() for jump in _BACK_TO_HEADER.finditer(ir)}

    def through_the_end(jump: re.Match[str]) -> str:  # `continue` would go straight to a loop's start
        end = f"end.of.loop.{jump[1]}"
        return f"  br label %{end}" + f"\n{end}:\n{jump[0]}" * (jump.start() == last[jump[1]])

    ir = _BLOCK_END.sub(
        rf"  call void @{MARK}() convergent nomerge noduplicate\n\g<0>",
        _BACK_TO_HEADER.sub(through_the_end, ir),
    )
    return f"{ir}declare void @{MARK}() nounwind inaccessiblememonly\n"


def step_at_volatile_accesses(ir: str) -> str:
    """Calls steps.h before each."""

    def replace(access: re.Match[str]) -> str:
        address, verb = f"%step.{access.start()}", "read" if access[1] == "load" else "write"
        place = "".join(re.findall(r", !dbg !\d+", access[0]))  # without it, LLVM drops all debug information
        call = f"call void @gpuabstract_host_{verb}1(i64 {address}){place}"
        return _lines(f"{address} = ptrtoint {access[2]} to i64", call, access[0].strip())

    return _VOLATILE.sub(replace, ir)


def check_copies(ir: str) -> str:
    """The sanitizer does not test the alignment of a struct, such as a float4, that is copied whole."""

    vectors: dict[str, str] = {}  # the alignments of the function's own, by name

    def replace(found: re.Match[str]) -> str:
        if found[0].startswith("define"):
            vectors.clear()
        elif found["local"]:
            vectors[found["local"]] = found["natural"]
        else:
            # For a pointer that was cast from an array, clang gives the array's alignment and not the type's.
            natural = vectors.get(found["to"]) or vectors.get(found["source"])
            sides = (found["source"], found["of_source"]), (found["to"], found["of_to"])
            calls = (
                f"call void @gpuabstract_host_check_alignment(ptr {pointer}, i64 {natural or alignment})"
                + found["place"]
                for pointer, alignment in sides
                if alignment != "1"
            )
            return _lines(*calls, found[0].strip())
        return found[0]

    return _COPY_OR_VECTOR.sub(replace, ir)


def allow_pointers_outside_arrays(ir: str) -> str:
    """`tile + offset` is no bug on a GPU until it is used.

    The sanitizer tests an access with `ult`, and a pointer with `ule`. With a constant they look alike.
    """
    return _POINTER_BOUND.sub(r"\1  br i1 true\2", ir)


def merge_loads_past_tests(ir: str) -> str:
    """The calls for a misaligned pointer or a stray subscript change none of the kernel's memory."""
    return _HANDLER.sub(r"\1 inaccessiblememonly nounwind willreturn", ir)


def _lines(*instructions: str) -> str:
    return "\n".join(f"  {instruction}" for instruction in instructions)
