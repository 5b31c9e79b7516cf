"""Makes assembly for x86-64 test each access against its Forecast (hooks.h).

The test takes the place of a call of the sanitizer. No compiler can inline those, as it adds them last.
On other CPUs the calls stay, and make the test.
"""

import bisect
import itertools
import re
from collections.abc import Callable, Iterator

from gpuabstract.compiler.reaching import reach
from gpuabstract_host.compiler.cursor import Layout
from gpuabstract_host.compiler.origins import ROW_OF_THREADS

_HOOKS = "_ZN11gpuabstract5hooksE"
_SIZES = ("1", "2", "4", "8", "16")

_KEPT = r"%r(?:b[xp]|1[2-5])"  # by a call, and so by the test
_ACCESS = re.compile(
    rf"^(?:\t(?:movq\t(?P<register>{_KEPT})|leaq\t\((?P<sum>{_KEPT},{_KEPT}(?:,\d)?)\)), %rdi\n"
    r"(?P<between>(?:(?:\t\.loc|\.L(?:B[BE]\d+:|VL|tmp)).*\n)*))?"
    r"\tcallq?\t__tsan_(?:unaligned_)?(?P<verb>read|write)(?P<size>\d+)@PLT$",
    re.MULTILINE,
)
_FUNCTION = re.compile(r"^[^\s.#].*\n(?:[\s.#\d].*\n)*", re.MULTILINE)
_FLOW = (
    r"(?m)^(?:(?P<label>\.L\w+):|\t(?P<jump>j\w+)\s+(?P<target>\.L\w+|\*)|\tret|\tmovl\s.*, %gs:{thread}$)"
)
_THREAD_LOCAL_SEARCH = re.compile(
    r"^\t(?:data16\s+)?leaq\t(\S+)@tls(ld|gd)\(%rip\), %rdi\n(?:\t(?:data16|rex64|\.value\t0x6666)\n)*"
    r"\tcallq?\t__tls_get_addr@PLT$",
    re.MULTILINE | re.IGNORECASE,
)


def inline(assembly: str, layout: Layout) -> str:
    numbers = itertools.count()
    return _FUNCTION.sub(lambda function: _function(function[0], numbers, layout), assembly)


def _function(text: str, numbers: Iterator[int], layout: Layout) -> str:
    may_repeat = _repeats_in_row(text, layout) if ROW_OF_THREADS.match(text) else lambda _: True

    def test(call: re.Match[str]) -> str:
        number = next(numbers)
        return (
            _test(number, call, may_repeat(call.end()), layout) if number < layout("no_forecast") else call[0]
        )

    text = _ACCESS.sub(test, text)
    if "%gs:" not in text:  # it may run before that is set
        return text
    return _THREAD_LOCAL_SEARCH.sub(lambda search: _found(search, layout), text)


def _repeats_in_row(text: str, layout: Layout) -> Callable[[int], bool]:
    """Tells whether one thread may come to a position twice. The code is in pieces, each with one end."""
    ends = list(re.finditer(_FLOW.format(thread=layout("thread")), text))
    if any(end["target"] == "*" for end in ends):
        return lambda _: True
    pieces = {end["label"]: piece + 1 for piece, end in enumerate(ends)}
    successors = {
        piece: [piece + 1] * bool(end["label"] or end["jump"] not in (None, "jmp"))
        + [pieces.get(end["target"], -1)] * bool(end["target"])
        for piece, end in enumerate(ends)
    }
    positions = [end.start() for end in ends]

    def may_repeat(position: int) -> bool:
        first = bisect.bisect(positions, position)
        reached = reach(successors.get(first, ()), lambda piece: successors.get(piece, ()))
        return first in reached or -1 in reached

    return may_repeat


def _test(number: int, call: re.Match[str], may_repeat: bool, layout: Layout) -> str:
    """It may use any register that the call could. The call itself goes after the function."""
    forecast = layout("forecasts") + number * layout("forecast_size")
    address = f"({call['register'] or call['sum'] or '%rdi'})"
    hook = layout(call["verb"]) + 8 * _SIZES.index(call["size"])
    miss, place = f".Lgpuabstract_miss_{number}", f".Lgpuabstract_place_{number}"
    turns, origins = f"%gs:{forecast + layout('turns')}(,%rax,4)", f"%gs:{forecast + layout('origins')}"
    compare, count = (
        ([f"movl {turns}, %ecx", f"subq {origins}(,%rcx,8), %rdx"], ["incl %ecx", f"movl %ecx, {turns}"])
        if may_repeat
        else ([f"subq {origins}, %rdx"], [f"movl $1, {turns}"])
    )
    lines = (
        f"movl %gs:{layout('thread')}, %eax",
        f"leaq {layout('bias')}{address}, %rdx",
        f"subq %gs:{forecast + layout('offsets')}(,%rax,8), %rdx",
        *compare,
        f"jne {miss}",
        *count,
        f"{place}:",
        ".subsection 1",
        f"{miss}: leaq {address}, %rdi",
        f"leaq {place}(%rip), %rsi",
        f"movl ${number}, %edx",
        f"call *{_HOOKS}+{hook}(%rip)",
        f"jmp {place}",
        ".subsection 0",
    )
    return (call["between"] or "") + "\n".join(f"\t{line}" for line in lines)


def _found(search: re.Match[str], layout: Layout) -> str:
    """Each thread of a kernel would otherwise ask the C library where its shared memory is."""
    variable = f"\n\tleaq {search[1]}@dtpoff(%rax), %rax" * (search[2].lower() == "gd")
    return f"\tmovq %gs:{layout('thread_locals')}, %rax{variable}"
