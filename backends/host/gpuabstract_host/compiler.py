"""Builds CUDA C++ into a shared object with the system's g++ or clang++.

The source is preprocessed, translated (source.py) and compiled to assembly. Its symbols then say what
it holds (objects.py), tables of that are appended (tables.py), and it is linked with the runtime.
"""

import functools
import os
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from gpuabstract import settings
from gpuabstract.compiler import Build, CudaCppCompiler, Image, Request, compile_with_signatures
from gpuabstract.compiler.interface import file_identity
from gpuabstract.compiler.symbols import split_function
from gpuabstract.errors import CompileError, NotConfiguredError
from gpuabstract_host import abi, architectures, binary, clang, gcc, host_code, objects, source, tables
from gpuabstract_host.toolchain import find_compiler

HEADERS = Path(__file__).with_name("include")

_LANGUAGE = (
    *("-std=c++17", "-fPIC", "-fno-exceptions", "-fno-strict-aliasing", "-fno-stack-protector"),
    *("-fvisibility=hidden", "-ftls-model=local-dynamic", "-fcf-protection=none", "-U_FORTIFY_SOURCE"),
)
_KERNELS = (
    *("-fno-math-errno", "-fno-trapping-math", "-fno-builtin-printf", "-fstack-clash-protection"),
    *("-ffunction-sections", "-fdata-sections", "-Wno-attributes", "-Wno-narrowing"),
)
_LINK = ("-shared", "-pthread", "-Wl,--as-needed,-z,defs,-z,separate-code,-z,noexecstack")


class Target(NamedTuple):
    """What a source and the runtime that is linked to it must agree on."""

    command: tuple[str, ...]
    architecture: str
    checked: bool
    warp_define: tuple[str, ...]

    def flags(self) -> list[str]:
        defines = [
            f"-D{define}" for define in (f"GPUABSTRACT_HOST_CHECKED={self.checked:d}", *self.warp_define)
        ]
        return [*_LANGUAGE, *architectures.options(self.architecture), *defines]

    def run(self, *arguments: str, folder: Path | None = None, text: str = "") -> tuple[str, str]:
        """The compiler's output and its messages."""
        try:
            result = subprocess.run(
                [*self.command, *arguments],
                input=text,
                capture_output=True,
                encoding="utf-8",
                errors="surrogateescape",
                cwd=folder,
                env={**os.environ, "LC_ALL": "C"},
            )
        except OSError as error:
            raise NotConfiguredError(f"the C++ compiler did not start: {error}") from None
        log = result.stderr.encode(errors="replace").decode()
        if result.returncode:
            raise CompileError(f"{Path(self.command[0]).name} could not compile the source", log)
        return result.stdout, log


class HostCompiler(CudaCppCompiler):
    headers = HEADERS

    def identity(self) -> str:
        program, *arguments = find_compiler()
        return f"{file_identity(Path(program))} {arguments} checked={settings.CHECK.get()}"

    def default_architecture(self) -> str:
        return os.uname().machine

    def compile_device_code(self, request: Request) -> Image:
        if request.architecture not in architectures.KNOWN:
            known = ", ".join(architectures.KNOWN)
            raise CompileError(f"the host backend compiles for {known}, not for {request.architecture!r}")
        warp_define = tuple(item for item in request.defines if item.startswith("GPUABSTRACT_WARP_SIZE="))
        target = Target(find_compiler(), request.architecture, settings.CHECK.get(), warp_define)
        machine = _describe(target)[0]
        if machine != architectures.family(request.architecture):
            raise CompileError(
                f"{target.command[0]} compiles for {machine}: for {request.architecture}, "
                "set GPUABSTRACT_CXX to a cross compiler"
            )
        with tempfile.TemporaryDirectory(prefix="gpuabstract-") as folder:
            folders = [request.write_headers(Path(folder)), *(f"-I{path}" for path in self.library_folders())]
            request = request._replace(options=(*request.options, *folders))
            build = functools.partial(_build, target, request, Path(folder))
            return compile_with_signatures("host", request, build)


def _build(target: Target, request: Request, folder: Path, probes: str, addresses: Sequence[str]) -> Build:
    text = f"#include <gpuabstract_host/prelude.h>\n{request.numbered_text()}{tables.rows(addresses)}{probes}"
    assembly, log, declarations = _compile_to_assembly(target, request, folder, text)
    target.run("-c", "-x", "assembler", "-", "-o", "kernels.o", folder=folder, text=assembly)
    contents = objects.ObjectFile((folder / "kernels.o").read_bytes())
    host_code.refuse(declarations, contents.kernel_symbols(), contents.runs_at_load())
    kernels = [contents.kernel(row) for row in range(len(addresses))]
    for kernel in kernels:
        if kernel.shared_bytes > abi.MAX_SHARED_BYTES:
            raise CompileError(
                f"{split_function(kernel.symbol)[0]} uses {kernel.shared_bytes} bytes of shared memory, "
                f"and the limit is {abi.MAX_SHARED_BYTES}"
            )

    assembly += tables.module(kernels, contents.variables())
    if contents.extern_shared() or target.checked:
        assembly += tables.dynamic_shared_memory(contents.extern_shared(), target.checked)
    if target.checked:  # only a first link tells where shared memory lies
        layout = objects.thread_local_layout(_link(target, folder, assembly + tables.local_variables([])))
        assembly += tables.local_variables(layout)
    sealed = binary.seal(_link(target, folder, assembly), request.architecture)
    return Build(sealed, log, contents.kernel_symbols(), [kernel.symbol for kernel in kernels])


def _compile_to_assembly(
    target: Target, request: Request, folder: Path, text: str
) -> tuple[str, str, list[host_code.Declaration]]:
    flags = [*target.flags(), *_KERNELS, *_tuning(target), *request.flags(), "-fno-lto"]
    # The system's headers are left out, as on a GPU. They would also take names such as `random`.
    expanded, first_log = target.run("-E", "-nostdinc", *flags, "-x", "c++", "-", text=text)
    translate = functools.partial(target.run, "-S", "-o", "-", *flags)
    preprocessed = ("-x", "c++-cpp-output", "-")
    if _describe(target)[1]:
        text = source.translate(expanded, clang.MARK)
        text, log = translate("-emit-llvm", "-Xclang", "-disable-llvm-passes", *preprocessed, text=text)
        declarations = list(clang.declarations(text))
        if not target.checked:
            # clang finds too late that the indices can stay in registers, and vectorises in a second run.
            text = translate("-emit-llvm", "-fno-vectorize", "-x", "ir", "-", text=text)[0]
        return translate("-x", "ir", "-", text=text)[0], first_log + log, declarations
    dump = folder / "symbols"
    dump.write_text("")
    text = source.translate(expanded, gcc.MARK)
    assembly, log = translate(f"-fdump-ipa-cgraph={dump}", *preprocessed, text=text)
    return assembly, first_log + log, list(gcc.declarations(dump.read_text(errors="replace")))


def _tuning(target: Target) -> list[str]:
    _, is_clang = _describe(target)
    if is_clang:
        flags = ["-Qunused-arguments", "-Wno-ignored-attributes", "-Wno-pass-failed"]
    else:
        # Left as two branches, `x < width && y < height` can be moved out of the loop over threads.
        flags = ["-fno-extern-tls-init", "-fno-gnu-unique", "--param=logical-op-non-short-circuit=0"]
    if not target.checked:
        # One vector store to threadIdx makes g++ think that pointers may reach it, and then it vectorises
        # no loop over threads. Such stores also slow a switch of fibers.
        return [*flags, "-O3", "-fno-tree-slp-vectorize"]
    # The sanitizer only inserts calls, which access_checks.h answers.
    for setting in ("asan-instrumentation-with-call-threshold=0", "asan-stack=0", "asan-globals=0"):
        flags += ["-mllvm", f"-{setting}"] if is_clang else ["--param", setting]
    return [*flags, "-O1", "-fsanitize=kernel-address"]


def _link(target: Target, folder: Path, assembly: str) -> bytes:
    (folder / "runtime.o").write_bytes(_runtime(target))
    wrapped = ["printf", "__assert_fail", *(["memcpy", "memmove", "memset"] if target.checked else [])]
    inputs = ["runtime.o", "-x", "assembler", "-", "-lm"]
    wraps = [f"-Wl,--wrap={name}" for name in wrapped]
    target.run(*_LINK, *wraps, *inputs, "-o", "module.so", folder=folder, text=assembly)
    return (folder / "module.so").read_bytes()


@functools.cache
def _describe(target: Target) -> tuple[str, bool]:
    """The family of CPUs that the compiler builds for, and whether it is clang."""
    try:
        macros, _ = target.run("-dM", "-E", "-x", "c++", "-")
    except CompileError as error:
        raise NotConfiguredError(
            f"{target.command[0]} is not a working g++ or clang++: {error.log}"
        ) from None
    family = next((name for name in architectures.KNOWN if f" __{name}__ " in macros), "another CPU")
    return family, " __clang__ " in macros


@functools.cache
def _runtime(target: Target) -> bytes:
    with tempfile.TemporaryDirectory(prefix="gpuabstract-") as folder:
        path = HEADERS / "gpuabstract_host/runtime/runtime.cpp"
        target.run("-c", "-O2", *target.flags(), str(path), "-o", "runtime.o", folder=Path(folder))
        return Path(folder, "runtime.o").read_bytes()
