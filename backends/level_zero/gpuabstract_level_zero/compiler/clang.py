"""Compiles CUDA C++ to SPIR-V with clang, opt and the translator."""

import functools
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from gpuabstract.compiler import Build, CudaCppCompiler, Image, Refusal, Request, compile_with_signatures
from gpuabstract.compiler.interface import file_identity
from gpuabstract.compiler.llvm import ADVICE, check_version, execute, find_clang
from gpuabstract.compiler.probing import DEBUG_TYPES
from gpuabstract.errors import CompileError, InvalidImageError, NotConfiguredError
from gpuabstract_level_zero import spirv
from gpuabstract_level_zero.compiler.arithmetic import define_arithmetic
from gpuabstract_level_zero.compiler.inlining import opt_arguments, prepare_inlining
from gpuabstract_level_zero.compiler.interface import ADDRESS, settle_interface
from gpuabstract_level_zero.translator import HEADERS, Program, translate

_LANGUAGE = [
    *("-x", "hip", "--offload=spirv64", "--cuda-device-only", "-nogpulib", "-nogpuinc", "-nostdinc"),
    *("-std=c++17", "-fdeclspec", "-fno-exceptions", "-fno-rtti", "-fno-strict-aliasing", "-ffp-contract=on"),
    *("-fuse-cuid=none", "-fno-crash-diagnostics", "-fno-color-diagnostics"),
    *("-fno-strict-float-cast-overflow", "-fcheck-new", "-fno-sized-deallocation", "-fno-aligned-allocation"),
    *("-Wno-register", "-Wno-c++11-narrowing", "-Wno-reserved-user-defined-literal"),  # nvcc accepts these
]
_PRELUDE = ["-include", str(HEADERS / "level_zero" / "prelude.h")]
_SUPPORT = HEADERS / "level_zero" / "support" / "support.cu"
# These follow the user's options, since the later steps depend on them. -O0 would forbid inlining.
_OUTPUT = [
    *("-O1", "-g0", "-Xclang", "-debug-info-kind=line-tables-only", "-fdebug-compilation-dir=."),
    *("-Xclang", "-disable-llvm-passes", "-Xclang", "-disable-lifetime-markers"),
    *("-fdiscard-value-names", "-emit-llvm", "-S", "-o", "-"),
]


class ClangCompiler(CudaCppCompiler):
    headers = HEADERS

    def __init__(self, llvm_ir: str = "") -> None:
        self._llvm_ir = llvm_ir  # device code from another compiler, which the source may call

    def identity(self) -> str:
        sources = sorted(HEADERS.parent.glob("*/*.py"))
        return "\n".join(map(file_identity, [*_toolchain(), *sources]))

    def default_architecture(self) -> str:
        return "spirv64"

    def compile_device_code(self, request: Request) -> Image:
        """The result serves every Intel GPU, whichever the request names."""
        clang, opt = _toolchain()
        check_version(clang)
        front_end = _FrontEnd(clang, request, self.library_folders(), self._llvm_ir)
        image = compile_with_signatures("level_zero", request, front_end.build, front_end.debug_build)
        define_arithmetic(front_end.program)
        program = _inlined(opt, front_end.program, request.filename)
        binary, refused = translate(program, front_end.launch_bounds, lambda: _support(clang, opt))
        try:
            spirv.read(binary)
        except InvalidImageError as error:
            raise CompileError(f"{request.filename} gave SPIR-V that cannot be loaded", str(error)) from None
        refusals = [
            Refusal(kernel.name, kernel.symbol, reason.args[0], reason.log)
            for kernel in image.kernels
            if (reason := refused.get(kernel.symbol))
        ]
        kernels = tuple(kernel for kernel in image.kernels if kernel.symbol not in refused)
        return image._replace(binary=binary, kernels=kernels, refused=(*image.refused, *refusals))


class _FrontEnd:
    """Runs clang, as often as learning the signatures takes, and keeps the latest result."""

    program: Program
    launch_bounds: dict[str, int]

    def __init__(self, clang: Path, request: Request, folders: Sequence[Path], llvm_ir: str) -> None:
        self._clang = clang
        self._request = request
        self._llvm_ir = llvm_ir
        self._folders = [f"-isystem{folder}" for folder in folders]

    def build(self, probes: str, addresses: Sequence[str]) -> Build:
        holders = [
            f"__attribute__((used)) __device__ auto {ADDRESS}{index} = {address};\n"
            for index, address in enumerate(addresses)
        ]
        text, log = self._run("".join([probes, *holders]))
        code = text.decode()
        self.program = Program(_joined(self._clang, code, self._llvm_ir) if self._llvm_ir else code)
        symbols, requested, self.launch_bounds = settle_interface(self.program)
        return Build(b"", log, symbols, requested)

    def debug_build(self, appendix: str) -> bytes:
        return self._run(appendix, *DEBUG_TYPES, "-Xclang", "-debug-info-kind=standalone")[0]

    def _run(self, appendix: str, *last: str) -> tuple[bytes, str]:
        # The cast that picks an overload must name the kernels' calling convention: see probes.h.
        ending = "#include <level_zero/probes.h>\n" + appendix.replace("(void (*)(", "(__global__ void (*)(")
        with tempfile.TemporaryDirectory(prefix="gpuabstract-") as folder:
            source = Path(folder, "source.cu")
            source.write_text(self._request.numbered_text() + ending, encoding="utf-8", errors="replace")
            flags = [*self._folders, self._request.write_headers(Path(folder)), *self._request.flags()]
            result = execute(self._clang, [*_LANGUAGE, *_PRELUDE, *flags, *_OUTPUT, *last, str(source)])
        log = result.stderr.decode(errors="replace")
        if result.returncode or not result.stdout:
            raise CompileError(f"{self._request.filename} did not compile", log)
        return result.stdout, log


def _joined(clang: Path, text: str, other: str) -> str:
    with tempfile.NamedTemporaryFile("w", prefix="gpuabstract-", suffix=".ll") as file:
        print(other, file=file, flush=True)
        result = execute(clang.resolve().with_name("llvm-link"), ["-S", "-", file.name], text)
    if result.returncode:
        raise CompileError("llvm-link failed", result.stderr.decode(errors="replace"))
    return result.stdout.decode()


def _inlined(opt: Path, program: Program, filename: str) -> Program:
    prepare_inlining(program)
    text = str(program)
    result = execute(opt, opt_arguments(text), text)
    if result.returncode:
        raise CompileError(f"{opt} failed on {filename}", result.stderr.decode(errors="replace"))
    return Program(result.stdout.decode())


@functools.cache
def _support(clang: Path, opt: Path) -> Program:
    result = execute(clang, [*_LANGUAGE, *_OUTPUT, str(_SUPPORT)])
    if result.returncode:
        raise CompileError(f"{_SUPPORT} did not compile", result.stderr.decode(errors="replace"))
    return _inlined(opt, Program(result.stdout.decode()), str(_SUPPORT))


def _toolchain() -> tuple[Path, Path]:
    """clang, and the opt of the same installation."""
    clang = find_clang()
    opt = clang.resolve().with_name("opt")
    if not shutil.which(opt):
        raise NotConfiguredError(f"Compiling for Level Zero needs {opt}, which was not found. {ADVICE}")
    return clang, opt
