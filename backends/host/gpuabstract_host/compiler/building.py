"""Builds CUDA C++ into a shared object with the system's g++ or clang++.

The source is preprocessed, translated (source.py) and compiled to assembly. Its symbols then say what
it holds (objects.py), tables of that are appended (tables.py), and it is linked with the runtime.
If only some kernels need their warps in step (steps.py), it is compiled both ways (copies.py).
A build with checks has a second copy too, without them (batches.py).
"""

import contextlib
import functools
import os
import tempfile
import threading
from collections.abc import Sequence
from pathlib import Path

from gpuabstract import settings
from gpuabstract.compiler import INCLUDE, Build, CudaCppCompiler, Image, Request, compile_with_signatures
from gpuabstract.compiler.includes import user_headers
from gpuabstract.compiler.interface import file_identity
from gpuabstract.compiler.llvm import find_clang
from gpuabstract.compiler.options import normalise
from gpuabstract.compiler.symbols import split_function
from gpuabstract.errors import CompileError, Error, NotConfiguredError
from gpuabstract_host import abi, architectures, binary
from gpuabstract_host.compiler import (
    batches,
    changes,
    clang,
    copies,
    cursor,
    forecasts,
    gcc,
    host_code,
    inlining,
    instrumenting,
    local_arrays,
    local_marks,
    objects,
    origins,
    source,
    steps,
    subscripts,
    tables,
    unrolling,
)
from gpuabstract_host.compiler.outlines import Outline
from gpuabstract_host.toolchain import Target, describe, find_compiler

HEADERS = Path(__file__).parents[1] / "include"

_LIBRARY = (f"{HEADERS}/", f"{INCLUDE}/")  # the folders of headers that are not the user's
_KERNELS = (
    *("-fno-math-errno", "-fno-trapping-math", "-fno-builtin-printf", "-fstack-clash-protection"),
    *("-ffunction-sections", "-fdata-sections", "-Wno-attributes", "-Wno-narrowing"),
    *("-fno-rtti", "-Wno-register", "-Werror=vla"),
)
_LINK = (
    "-shared",
    "-nodefaultlibs",
    "-fno-use-linker-plugin",
    "-Wl,--as-needed,-z,defs,-z,separate-code,-z,noexecstack",
)
_ARITHMETIC = ("tanh", *(f"__{u}{name}" for u in ("", "u") for name in ("divti3", "modti3", "divmodti4")))
_LIBRARIES = ("-lm", "-lpthread", "-lc", "-lgcc", "-lc")


class HostCompiler(CudaCppCompiler):
    headers = HEADERS

    def __init__(self, assembly: str = "") -> None:
        self._assembly = assembly  # device code from another compiler, which the source may call

    def identity(self) -> str:
        program, *arguments = find_compiler()
        return f"{file_identity(Path(program))} {arguments} checked={settings.CHECK.get()}"

    def default_architecture(self) -> str:
        return os.uname().machine

    def compile(self, request: Request) -> Image:
        image = super().compile(request)
        if not (notes := instrumenting.read_notes(image.binary)):
            return image
        headers = user_headers(normalise(request, for_nvidia=False)).headers
        sources = {header.path: header.data.decode(errors="replace") for header in headers}
        notes = notes._replace(sources=sources | {request.filename: request.text})
        noted = instrumenting.with_notes(binary.contents(image.binary), notes)
        return image._replace(binary=binary.seal(noted, image.architecture))

    def compile_device_code(self, request: Request) -> Image:
        if request.architecture not in architectures.KNOWN:
            known = ", ".join(architectures.KNOWN)
            raise CompileError(f"the host backend compiles for {known}, not for {request.architecture!r}")
        target = Target(find_compiler(), request.architecture, settings.CHECK.get())
        machine = describe(target).family
        if machine != architectures.family(request.architecture):
            raise CompileError(
                f"{target.command[0]} compiles for {machine}: for {request.architecture}, "
                "set GPUABSTRACT_CXX to a cross compiler"
            )
        with tempfile.TemporaryDirectory(prefix="gpuabstract-") as folder:
            folders = [request.write_headers(Path(folder)), *(f"-I{path}" for path in self.library_folders())]
            request = request._replace(options=(*request.options, *folders))

            def compile_for(target: Target) -> Image:
                build = functools.partial(_build, target, request, Path(folder), self._assembly)
                debug_build = functools.partial(_debug_build, target, request, Path(folder))
                return compile_with_signatures("host", request, build, debug_build)

            try:
                return compile_for(target)
            except gcc.ConversionError as error:
                try:
                    command = str(find_clang()), "--driver-mode=g++", f"--target={machine}-linux-gnu"
                except NotConfiguredError:
                    raise CompileError(error.args[0], error.log) from None
                return compile_for(target._replace(command=command))


def _build(
    target: Target, request: Request, folder: Path, extra: str, probes: str, addresses: Sequence[str]
) -> Build:
    text = _with_prelude(request, tables.rows(addresses) + probes)
    runtime = threading.Thread(target=_prepare_runtime, args=[target])
    runtime.start()
    try:
        main, second = _compile_copies(target, request, folder, text, extra, len(addresses))
    finally:
        runtime.join()
    assembly, contents = main.assembly, main.contents
    kernels = [contents.kernel(row) for row in range(len(addresses))]
    others = []
    if second:
        assembly, other, kernels = copies.join(main, second, kernels)
        target.run("-c", "-x", "assembler", "-", "-o", "second.o", folder=folder, text=other)
        others = ["second.o", "-Wl,--gc-sections"]  # each copy has all the code, and needs a part
    for kernel in kernels:
        if kernel.shared_bytes > abi.MAX_SHARED_BYTES:
            raise CompileError(
                f"{split_function(kernel.symbol)[0]} uses {kernel.shared_bytes} bytes of shared memory, "
                f"and the limit is {abi.MAX_SHARED_BYTES}"
            )

    both = [copy.contents for copy in (main, second) if copy]
    others += ["-lstdc++"] * any(one.needs_cpp_library() for one in both)
    extern_shared = sorted({symbol for one in both for symbol in one.extern_shared()})
    if target.checked:
        assembly, unchecked = _add_checks(target, request, folder, main, kernels, addresses)
        others = [*unchecked, *others]
    assembly = tables.keep_names_local(assembly, contents.plain_names())
    assembly += tables.module(kernels, contents.variables())
    if extern_shared or target.checked:
        assembly += tables.dynamic_shared_memory(extern_shared, target.checked)
    linked = _link(target, folder, assembly, others)
    if target.checked:
        compiled = source.users_part(main.compiled, _LIBRARY)
        notes = instrumenting.Notes(contents.data_symbols(), list(_LIBRARY), {}, compiled)
        linked = instrumenting.with_notes(linked, notes)
    sealed = binary.seal(linked, request.architecture)
    expanded = source.LINE_MARKER.sub("", main.text) if target.checked else ""  # reports name the parameters
    return Build(sealed, main.log, contents.kernel_symbols(), [kernel.symbol for kernel in kernels], expanded)


def _debug_build(target: Target, request: Request, folder: Path, appendix: str) -> bytes:
    flags = [*target.flags(), *_KERNELS, *request.flags(), "-fno-lto", "-DGPUABSTRACT_HOST_IN_STEP=0", "-w"]
    text = _with_prelude(request, appendix)
    compiler = clang if describe(target).is_clang else gcc
    # With the real build's macros, such as __OPTIMIZE__, on which a struct may depend.
    tuning = compiler.tuning(target, False)
    expanded = target.run("-E", "-nostdinc", *tuning, *flags, "-x", "c++", "-", text=text)[0]
    unit = source.Unit(*source.split_prelude(expanded), "", flags, False, _LIBRARY)
    return compiler.debug_build(target, unit, folder)  # type: ignore[no-any-return]


def _compile_copies(
    target: Target, request: Request, folder: Path, text: str, extra: str, rows: int
) -> tuple[copies.Copy, copies.Copy | None]:
    preprocess = functools.partial(_preprocess, target, request, text)
    compile_unit = functools.partial(_compile_unit, target, folder, extra)
    unit = preprocess(in_step=False)
    unit.refuse_initialised_shared()
    if not unit.may_need_steps():
        return compile_unit(unit), None
    stepping = compile_unit(preprocess(in_step=True))
    choice = steps.choose(stepping.assembly, rows, functools.partial(_assemble, target, folder))
    if not any(choice.in_step):
        return compile_unit(unit), None
    # Checked code is not vectorised, so a kernel that meets no step loses nothing in this copy.
    if all(choice.in_step) or target.checked:
        return stepping, None
    main, second = (stepping, compile_unit(unit))[:: 1 if choice.are_pointers_in_step else -1]
    moved = [row for row in range(rows) if choice.in_step[row] != choice.are_pointers_in_step]
    return main, second._replace(rows=moved)


def _preprocess(target: Target, request: Request, text: str, in_step: bool) -> source.Unit:
    tuning = clang.tuning if describe(target).is_clang else gcc.tuning
    flags = [*target.flags(), *_KERNELS, *tuning(target, in_step), *request.flags(), "-fno-lto"]
    flags.append(f"-DGPUABSTRACT_HOST_IN_STEP={in_step:d}")
    # The system's headers are left out, as on a GPU. They would also take names such as `random`.
    expanded, log = target.run("-E", "-nostdinc", *flags, "-x", "c++", "-", text=text)
    return source.Unit(*source.split_prelude(expanded), log, flags, in_step, _LIBRARY, target.checked)


def _compile_unit(target: Target, folder: Path, extra: str, unit: source.Unit) -> copies.Copy:
    is_clang = describe(target).is_clang
    run = functools.partial(clang.compile if is_clang else gcc.compile, target, folder=folder)
    finders = [
        local_arrays.changes,
        local_marks.changes,
        subscripts.changes,
        inlining.changes,
        *[unrolling.changes] * (not is_clang and not unit.in_step),
    ]
    result = changes.compile_changed(unit, finders, run) if target.checked else run(unit)
    assembly, log, declarations, compiled = result
    host_code.refuse_ptx(assembly)
    contents = _assemble(target, folder, assembly + extra)
    host_code.refuse(declarations, contents.kernel_symbols(), contents.runs_at_load())
    return copies.Copy(unit.text, compiled, log, assembly + extra, contents)


def _assemble(target: Target, folder: Path, assembly: str) -> objects.ObjectFile:
    target.run("-c", "-x", "assembler", "-", "-o", "kernels.o", folder=folder, text=assembly)
    return objects.ObjectFile((folder / "kernels.o").read_bytes())


def _add_checks(
    target: Target,
    request: Request,
    folder: Path,
    main: copies.Copy,
    kernels: Sequence[objects.Kernel],
    addresses: Sequence[str],
) -> tuple[str, list[str]]:
    """The assembly to link, and any object file that it needs."""
    found: dict[int, Outline] = {}
    layout, others = cursor.layout_of(main.contents), []
    is_x86 = describe(target).family == "x86_64"
    assembly = origins.add(main.assembly, main.contents.kernel_symbols(), layout, is_x86)
    assembly = instrumenting.adapt(assembly, set(main.contents.data_symbols()))
    if is_x86:
        assembly = cursor.move_indices(assembly, layout)
        assembly, found = batches.find_outlines(assembly, kernels, main.contents, request.options)
        assembly = forecasts.inline(assembly, layout)
    if found:
        plain, rows = target._replace(checked=False), batches.rows({row: addresses[row] for row in found})
        unit = _preprocess(plain, request, _with_prelude(request, rows), in_step=False)
        rounding = instrumenting.SAME_ROUNDING * (not describe(target).is_clang)
        second = _compile_unit(plain, folder, "", unit._replace(flags=[*rounding, *unit.flags]))
        assembly, other = copies.share_variables(
            main._replace(assembly=assembly), second, batches.exports(found)
        )
        others.append(batches.assemble(target, folder, other, found))
    return assembly + batches.table(kernels, found), others


def _with_prelude(request: Request, appendix: str) -> str:
    return f"#include <gpuabstract_host/prelude.h>\n{request.numbered_text()}{appendix}"


def _link(target: Target, folder: Path, assembly: str, others: Sequence[str]) -> bytes:
    (folder / "runtime.o").write_bytes(_runtime(target))
    wrapped = ["printf", "__assert_fail", "__cxa_thread_atexit", *_ARITHMETIC]
    inputs = ["runtime.o", "-x", "assembler", "-", "-x", "none", *others, *_LIBRARIES]
    wraps = [f"-Wl,--wrap={name}" for name in wrapped] + [*instrumenting.LINK] * target.checked
    target.run(*_LINK, *wraps, *inputs, "-o", "module.so", folder=folder, text=assembly)
    return (folder / "module.so").read_bytes()


def _prepare_runtime(target: Target) -> None:
    """The first time, this takes as long as a small source. The link reports any failure."""
    with contextlib.suppress(Error, OSError):
        _runtime(target)


@functools.cache
def _runtime(target: Target) -> bytes:
    with tempfile.TemporaryDirectory(prefix="gpuabstract-") as folder:
        path = HEADERS / "gpuabstract_host/runtime/runtime.cpp"
        target.run("-c", "-O2", *target.flags(), str(path), "-o", "runtime.o", folder=Path(folder))
        return Path(folder, "runtime.o").read_bytes()
