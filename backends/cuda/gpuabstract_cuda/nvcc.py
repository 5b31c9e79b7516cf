"""Compiles whole files with nvcc."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from gpuabstract import settings
from gpuabstract.compiler import INCLUDE, Build, Image, Request, compile_with_signatures
from gpuabstract.compiler.preamble import directive
from gpuabstract.compiler.probing import PROBE
from gpuabstract.errors import CompileError, NotConfiguredError
from gpuabstract_cuda import toolkit

NVCC: settings.Setting[Path | None] = settings.Setting(
    "NVCC", settings.path, None, "the path of the nvcc that compiles whole files"
)
ADVICE = f"gpuabstract's `cuda` extra and the CUDA toolkit have it, or set {NVCC.variable} to its path"
ADDITIONS = Path(__file__).with_name("include") / "additions"  # to NVIDIA's headers, for NVRTC too

_ADDRESS = "gpuabstract_address_"  # with a number, a variable that holds the address of a kernel asked for
_HOLDER = re.compile(rf"^.*\.u64 {_ADDRESS}(\d+) = (?:generic\()?([\w$]+).*\n", re.MULTILINE)
_ENTRY = re.compile(r"\.entry\s+(?!_ZN3cub|_ZN6thrust)([\w$]+)")  # those serve only their own host code
_PROBE_KERNEL = re.compile(rf"^.*\.entry\s+\w*{PROBE}[^}}]*}}", re.MULTILINE)
_PRELUDE = "#define GPUABSTRACT_WITH_HOST_CODE_\n#include <gpuabstract/environment.h>\n"


def debug_flags(flags: Sequence[str]) -> list[str]:
    """What to add to the real build's. The source must not see a difference, which could change a struct."""
    debug = [] if "--device-debug" in flags else ["--device-debug", "-U__CUDACC_DEBUG__"]
    return debug + ["--disable-warnings"] * ("--disable-warnings" not in flags)


def find_nvcc(nvrtc: Path) -> Path | None:
    if override := NVCC.get():
        if not shutil.which(override):
            raise NotConfiguredError(f"{NVCC.variable} names {override}, which is not a program")
        return override
    return toolkit.nvcc(nvrtc)


def compile_whole_file(nvcc: Path, request: Request, folders: Sequence[Path]) -> Image:
    """`folders` are searched last, for the headers of libraries."""
    for option in request.options:
        if not re.fullmatch(r"-[\w=,.+/:-]+", option):
            raise CompileError(f"nvcc would hand the option {option!r} to a shell")
    with tempfile.TemporaryDirectory(prefix="gpuabstract-") as name:
        folder = Path(name)
        front_end = _FrontEnd(nvcc, request, folders, folder)
        image = compile_with_signatures("cuda", request, front_end.build, front_end.debug_build)
        ptx = _PROBE_KERNEL.sub("", _HOLDER.sub("", image.binary.decode(errors="replace")))
        if request.architecture.startswith("compute_"):
            return image._replace(binary=ptx.encode())
        (folder / "kernels.ptx").write_text(ptx, encoding="utf-8")
        log = front_end.run("-cubin", "kernels.ptx", "-o", "kernels.cubin")
        return image._replace(binary=(folder / "kernels.cubin").read_bytes(), log=image.log + log)


class _FrontEnd:
    def __init__(self, nvcc: Path, request: Request, folders: Sequence[Path], folder: Path) -> None:
        self._nvcc = nvcc
        self._request = request
        self._folder = folder
        self._options = [f"-arch={request.architecture}", *request.options]
        self._folders = [*map(Path, request.include_dirs), ADDITIONS], [INCLUDE, *folders, folder / "headers"]
        (folder / "headers").mkdir()  # searched last, since some only stand in for the toolkit's
        request.write_headers(folder / "headers")

    def build(self, probes: str, addresses: Sequence[str]) -> Build:
        holders = [f"__device__ auto {_ADDRESS}{n} = {address};\n" for n, address in enumerate(addresses)]
        ptx, log = self._to_ptx("".join([probes, *holders]))
        held = dict(_HOLDER.findall(ptx))
        return Build(ptx.encode(), log, _ENTRY.findall(ptx), [held[str(n)] for n in range(len(addresses))])

    def debug_build(self, appendix: str) -> bytes:
        return self._to_ptx(appendix, *debug_flags(self._options))[0].encode()

    def _to_ptx(self, appendix: str, *flags: str) -> tuple[str, str]:
        """And the log."""
        # nvcc hands its options to a shell and splits them at commas, so what the user wrote goes into files.
        defines = [f"{directive(define)}\n\n" for define in self._request.defines]
        text = "".join([*defines, _PRELUDE, self._request.numbered_text(), appendix])
        (self._folder / "whole.cu").write_text(text, encoding="utf-8", errors="replace")
        flags += ("--expt-relaxed-constexpr", "--extended-lambda", "-Wno-deprecated-gpu-targets")
        log = self.run("-ptx", *flags, "-Xcompiler", self._folder_options(), "whole.cu", "-o", "whole.ptx")
        return (self._folder / "whole.ptx").read_text(encoding="utf-8", errors="replace"), log

    def run(self, *arguments: str) -> str:
        """Returns the log."""
        try:
            result = subprocess.run(
                [self._nvcc, *self._options, *arguments], capture_output=True, cwd=self._folder
            )
        except OSError as error:
            raise NotConfiguredError(f"{self._nvcc} did not start: {error}") from None
        log = (result.stdout + result.stderr).decode(errors="replace")
        if result.returncode:
            raise CompileError(f"{self._request.filename} did not compile with nvcc", log)
        return log

    def _folder_options(self) -> str:
        first, last = self._folders
        options = [*(f"-I{path}" for path in first), *(f"-idirafter{path}" for path in last)]
        escaped = (re.sub(rb"([\s'\"\\])", rb"\\\1", os.fsencode(option)) for option in options)
        (self._folder / "folders").write_bytes(b"\n".join(escaped))
        return "@folders"
