"""Tests accesses to local variables in the kernel's own assembly for x86-64, with no call of a hook.

A marked variable usually has a fixed place in the frame. Then it need only be marked once a test has failed.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gpuabstract_host.compiler.pointer_flow import Call, Flow, mark_of

MARK_LOCAL = "_ZN11gpuabstract10mark_localEPvmmPKc"  # block.h's

_GAPS = re.compile(r"_ZN11gpuabstract11(?:enter|leave)_local")
_PLAIN_ACCESS = re.compile(r"__tsan_(?:unaligned_)?(?:read|write)(\d+)")
_FARTHEST = 1 << 30  # bytes


class _Local(NamedTuple):
    frame: int
    size: int
    item_size: int
    name: str  # a symbol


def inline(lines: list[str], flow: Flow, accesses: set[int], prefix: str) -> dict[int, str]:
    """Gives the lines of the calls that are gone, with "", and of those that have a mark of their own."""
    locals_ = dict(_fixed_locals(flow))
    changed: dict[int, str] = {}
    needed: set[int | None] = set()  # the marks of the accesses that are left. None if one has lost its mark
    has_gaps = any(_GAPS.match(call.function) for call in flow.calls)
    for call in (call for call in flow.calls if call.line in accesses):
        address, plain = call.arguments[0], _PLAIN_ACCESS.fullmatch(call.function)
        mark = mark_of(address)
        local, size = locals_.get(mark or 0), int(plain[1]) if plain else 0
        offset = address.frame if address.is_exact else None
        if (
            plain
            and offset is not None
            and (not mark or (local and 0 <= offset - local.frame <= local.size - size))
        ):
            lines[call.line], changed[call.line] = "", ""
        elif plain and local and size <= local.size and (distance := _distance(call, local)) is not None:
            changed[call.line] = label = f"{prefix}mark_{call.line}"
            lines[call.line] = _test(local, distance, size, label, lines[call.line])
        elif (
            plain and address.frame is not None and not (mark or has_gaps) and (depth := _depth(call)) >= size
        ):
            lines[call.line] = _frame_test(depth, size, f"{prefix}frame_{call.line}", lines[call.line])
        else:
            used = call.arguments[: 2 if "mem" in call.function else 1]
            needed.update(mark_of(each) for each in used if mark_of(each) or each.frame is not None)
    for call in flow.calls:
        if call.line in locals_ and call.line not in needed:
            lines[call.line] = "\tmovq\t%rdi, %rax"
        elif _GAPS.match(call.function) and None not in needed and not flow.has_escape:
            lines[call.line] = ""
    return changed


def _fixed_locals(flow: Flow) -> Iterator[tuple[int, _Local]]:
    for line, _, (address, size, item_size, name), _ in (c for c in flow.calls if c.function == MARK_LOCAL):
        is_known = address.is_exact and name.symbol and size.number and size.number < _FARTHEST
        if is_known and address.frame is not None and item_size.number is not None:
            yield line, _Local(address.frame, size.number or 0, item_size.number, name.symbol)


def _distance(call: Call, local: _Local) -> int | None:
    """From %rsp."""
    top = call.stack.frame
    return (
        local.frame - top
        if top is not None and call.stack.is_exact and 0 <= local.frame - top < _FARTHEST
        else None
    )


def _depth(call: Call) -> int:
    """Of the function's frame, or 0 if that is not known."""
    top = call.stack.frame
    return -top if top is not None and call.stack.is_exact and 0 < -top < _FARTHEST else 0


def _frame_test(depth: int, size: int, label: str, call: str) -> str:
    """For an array whose indices the compiler checks. Within the frame, the hook would find nothing."""
    lines = "movq\t%rdi, %rax", "subq\t%rsp, %rax", f"cmpq\t${depth - size}, %rax", f"jbe\t{label}"
    return "".join(f"\t{line}\n" for line in lines) + f"{call}\n{label}:"


def _test(local: _Local, distance: int, size: int, label: str, call: str) -> str:
    """It may use any register that the call could."""
    lines = (
        f"leaq\t{-distance}(%rdi), %rax",
        "subq\t%rsp, %rax",
        f"cmpq\t${local.size - size}, %rax",
        f"jbe\t{label}_end",
        *["pushq\t%rdi"] * 2,  # which keeps the stack aligned
        f"leaq\t{distance + 16}(%rsp), %rdi",
        f"movl\t${local.size}, %esi",
        f"movl\t${local.item_size}, %edx",
        f"leaq\t{local.name}(%rip), %rcx",
        f"call\t{MARK_LOCAL}",
    )
    test = "".join(f"\t{line}\n" for line in lines)
    return f"{test}{label}:\n\tpopq\t%rdi\n\tpopq\t%rdi\n{call}\n{label}_end:"
