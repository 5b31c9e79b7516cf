"""Writes the tables of abi.h, as assembly that follows the compiler's own and so can name its statics."""

import re
from collections.abc import Collection, Iterable, Sequence

from gpuabstract_host import abi
from gpuabstract_host.compiler.objects import DYNAMIC_SHARED, ROW, Kernel

_CHECK_GAP = 64 << 10  # as in prelude.h


def rows(addresses: Sequence[str]) -> str:
    """C++ that makes the code to run each kernel."""
    return "".join(
        f'extern "C" __attribute__((__used__)) const auto {ROW}{index} = gpuabstract_host_row<{address}>();\n'
        for index, address in enumerate(addresses)
    )


def keep_names_local(assembly: str, names: Collection[str]) -> str:
    """So that a kernel named `mmap` is not the one that the runtime calls."""
    exported = re.compile(r'^\s*\.(?:globl|global|weak)\s+"?([^\s"]+).*', re.MULTILINE)
    return exported.sub(lambda match: "" if match[1] in names else match[0], assembly)


def module(kernels: Sequence[Kernel], variables: Sequence[tuple[str, int]]) -> str:
    symbols = [kernel.symbol for kernel in kernels] + [symbol for symbol, _ in variables]
    names = {symbol: f".Lgpuabstract_name_{index}" for index, symbol in enumerate(symbols)}
    return _lines(
        '.section .rodata.gpuabstract, "a"',
        *(f'{label}: .asciz "{symbol}"' for symbol, label in names.items()),
        '.section .data.rel.ro.gpuabstract, "aw"',
        ".balign 8",
        ".Lgpuabstract_kernels:",
        *(
            f".quad {names[symbol]}, {row}\n.long {max_threads}, {shared_bytes}"
            for symbol, max_threads, shared_bytes, row in kernels
        ),
        ".Lgpuabstract_variables:",
        *(f'.quad {names[symbol]}, "{symbol}", {size}' for symbol, size in variables),
        f".globl {abi.ENTRY_POINT}",
        f"{abi.ENTRY_POINT}:",
        f".quad {abi.VERSION}",
        ".quad gpuabstract_host_engine",
        f".quad .Lgpuabstract_kernels, {len(kernels)}, .Lgpuabstract_variables, {len(variables)}",
    )


def dynamic_shared_memory(symbols: Iterable[str], checked: bool) -> str:
    """Every `extern __shared__` array starts at the same address."""
    size = abi.MAX_SHARED_BYTES + checked * _CHECK_GAP
    return _lines(
        '.section .tbss.gpuabstract, "awT", %nobits',
        f".balign {_CHECK_GAP if checked else 256}",
        *(_define(symbol) for symbol in (*symbols, DYNAMIC_SHARED)),
        f".zero {size}",
        f".size {DYNAMIC_SHARED}, {size}",
    )


def _define(symbol: str) -> str:
    return f'.globl "{symbol}"\n.hidden "{symbol}"\n"{symbol}":'


def _lines(*lines: str) -> str:
    return "\n".join(lines) + "\n"
