"""Lists, for each access of a kernel, the argument or the variable that its address was computed from.

An address alone cannot show that it has left its array, if it is in another one. checker/origins.h uses the
list. It is empty on CPUs other than x86-64.
"""

import re
import struct
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from gpuabstract_host.compiler import control_flow, local_tests, pointer_flow, volatile_data
from gpuabstract_host.compiler.cursor import Layout
from gpuabstract_host.compiler.pointer_flow import Flow, Root, Value, is_argument, mark_of, symbol_of

TABLE = "gpuabstract_host_origins"
MLIR_KERNEL = "gpuabstract_mlir_kernel_"  # and a number
ROW_OF_THREADS = re.compile(r"_ZN11gpuabstract5Entry\S*11checked_row")  # entry.h's

_ROW = struct.Struct("=iiQQQQ")  # as Access, with places from the start of the table
_ROOT_COUNT = 32  # rows of threads have the first half of them, and kernels' own functions the second
_READS, _WRITES = 1, 2
_ACCESS = re.compile(
    r"(?:__tsan_\w*|gpuabstract_host_)(?:read|write)\w*|_ZN11gpuabstract12check_access\w*|\w*memset"
)
_COPY = re.compile(r"(?:__tsan_|gpuabstract_host_)?mem(?:cpy|move)")
_FUNCTION = re.compile(r'^\t\.type\t"?([^\s",]+)"?, ?@function\n((?s:.*?))^\t\.size\t', re.MULTILINE)
_OBJECT = re.compile(r"^\t\.type\t(\w[\w.]*), ?@object", re.MULTILINE)
_CASE = re.compile(r"^\t\.long\t(\.L(?:\d+|BB\d+_\d+))-", re.MULTILINE)
_CLONE = re.compile(r"(?:\.(?:isra|constprop)\.\d+)+$")


class Access(NamedTuple):
    place: int
    mark: int  # the place of the call that marked the local variable, that of the module's variable, or 0
    kinds: int
    roots: int  # a bit for each of Cursor::roots
    rivals: int
    is_data: int  # see volatile_data.py


def read(table: bytes, start: int) -> Iterator[Access]:
    """`start` is the table's own offset in the binary, and the places become such offsets."""
    for place, mark, *rest in _ROW.iter_unpack(table):
        yield Access(start + place, mark and start + mark, *rest)


def add(assembly: str, kernels: Collection[str], layout: Layout, is_x86: bool) -> str:
    """Only a kernel's own arguments are the same for all threads, so other functions are left out."""
    functions = {name for name, _ in _FUNCTION.findall(assembly)}
    cases, objects = set(_CASE.findall(assembly)), set(_OBJECT.findall(assembly))
    rows: list[str] = []

    def is_opaque(function: str) -> bool:
        return function.startswith("*") or (
            function in functions and not function.startswith(("_ZN11gpuabstract", "gpuabstract_host_"))
        )

    def with_origins(function: re.Match[str]) -> str:
        is_kernel = _CLONE.sub("", function[1]) in kernels or function[1].startswith(MLIR_KERNEL)
        if not is_kernel and not ROW_OF_THREADS.match(function[1]):
            return function[0]
        lines = function[0].split("\n")
        code = control_flow.read(lines, cases)
        flow, data = pointer_flow.follow(code, is_opaque, local_tests.MARK_LOCAL), volatile_data.find(code)
        prefix = f".Lgpuabstract_origin_{function.start()}_"
        rows.extend(_label(lines, flow, data, objects, prefix, _ROOT_COUNT * is_kernel, layout("roots")))
        return "\n".join(lines)

    assembly = _FUNCTION.sub(with_origins, assembly) if is_x86 else assembly
    table = f'.section .rodata.{TABLE}, "a"', ".balign 8", f"{TABLE}:", *rows, f".size {TABLE}, . - {TABLE}"
    return "\n".join([assembly, *table, ""])


def _label(
    lines: list[str],
    flow: Flow,
    data: Mapping[int, int],
    objects: Collection[str],
    prefix: str,
    first_number: int,
    roots_offset: int,
) -> Iterator[str]:
    """Gives the table's rows, and adds to the lines what they need."""
    numbers: dict[Root, int] = {}
    labelled: set[int] = set()

    def bits(roots: Iterable[Root]) -> int:
        return sum(
            1 << numbers.setdefault(root, first_number + len(numbers)) for root in sorted(roots, key=str)
        )

    accesses = list(_accesses(flow))
    tested = local_tests.inline(lines, flow, {line for line, _, _ in accesses}, prefix)
    for line, kinds, address in accesses:
        mark, roots = mark_of(address), set(filter(is_argument, address.roots))
        rivals = {rival for root in roots for rival in flow.rivals.get(root, ()) if is_argument(rival)}
        if len(numbers.keys() | roots | rivals) > _ROOT_COUNT:
            roots = rivals = set()
        variable = symbol if (symbol := symbol_of(address)) in objects else None
        if tested.get(line) == "" or not (roots or mark or variable or line in data):
            continue
        labelled |= {line, mark} if mark and line not in tested else {line}
        label = tested.get(line, f"{prefix}{mark}") if mark else variable
        yield f".long {prefix}{line} - {TABLE}, {f'{label} - {TABLE}' if label else 0}"
        yield f".quad {kinds}, {bits(roots)}, {bits(rivals - roots)}, {data.get(line, 0):d}"
    for line in labelled:
        lines[line] += f"\n{prefix}{line}:"
    first = next(line for line, text in enumerate(lines) if re.match(r"\t(?!endbr)[a-z]", text))
    saving = (_saving(root, f"%gs:{roots_offset + 8 * number}") for root, number in numbers.items())
    lines[first] = "".join(saving) + lines[first]


def _accesses(flow: Flow) -> Iterator[tuple[int, int, Value]]:
    for line, function, (first, second, _, _), _ in flow.calls:
        if _ACCESS.fullmatch(function):
            yield line, _READS | _WRITES, first
        elif _COPY.fullmatch(function):
            yield from ((line, _WRITES, first), (line, _READS, second))


def _saving(root: Root, place: str) -> str:
    """The checker knows an argument by its value."""
    if isinstance(root, str):
        return f"\tmovq\t%{root}, {place}\n"
    return f"\tmovq\t{root}(%rsp), %r11\n\tmovq\t%r11, {place}\n"
