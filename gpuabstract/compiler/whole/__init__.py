"""Compiles files that have host code too, by giving a backend's compiler only their device code.

Clang preprocesses and parses the file with the system's real headers, and goes on past errors. The
declarations that kernels need are then copied into a new source, which includes the device library instead.
"""

import pickle
import re
import subprocess
import sys
from collections.abc import Callable

from gpuabstract.compiler.image import Image
from gpuabstract.compiler.interface import Request
from gpuabstract.compiler.llvm import check_version, find_clang
from gpuabstract.compiler.symbols import canonical, demangle
from gpuabstract.compiler.whole.extraction import NVRTCS_REMEDY, Extract
from gpuabstract.compiler.whole.shared_objects import CLANGS_ERROR
from gpuabstract.errors import CompileError

__all__ = ["compile_extract", "extract_device_code", "is_cured_by_extraction"]

# libclang takes over the signals of a crash, and a driver may have loaded another LLVM.
_CHILD = (
    "import sys; sys.path[:] = sys.argv[1:]; from gpuabstract.compiler.whole.extraction import main; main()"
)


def is_cured_by_extraction(error: CompileError) -> bool:
    """Even where the source has nothing to cut out."""
    return CLANGS_ERROR in error.log or NVRTCS_REMEDY in error.log


def extract_device_code(request: Request, is_nvidia: bool) -> Extract:
    clang = find_clang()
    check_version(clang)
    child = subprocess.run(
        [sys.executable, "-c", _CHILD, *sys.path],
        input=pickle.dumps((clang, request, is_nvidia)),
        capture_output=True,
    )
    if child.returncode:
        raise CompileError(f"libclang failed on {request.filename}", child.stderr.decode(errors="replace"))
    result: Extract | Exception = pickle.loads(child.stdout)
    if isinstance(result, Exception):
        raise result
    return result


def compile_extract(
    request: Request, extract: Extract, compile_device_code: Callable[[Request], Image]
) -> Image:
    try:
        image = compile_device_code(extract.request)
    except CompileError as error:
        if CLANGS_ERROR in error.log and extract.request.text != extract.text_with_unions:
            revised = extract._replace(request=extract.request._replace(text=extract.text_with_unions))
            return compile_extract(request, revised, compile_device_code)
        missed = set(re.findall(r"""['"](\w+)['"]""", " ".join(re.findall(r"\berror\b.*", error.log))))
        notes = [
            f"note: {name} is host code: for kernels to use it, mark it __device__"
            for name in sorted(missed & extract.host_names)
        ]
        raise CompileError(error.args[0], "\n".join([error.log.rstrip(), *notes])) from None
    # Compilers mangle a few things differently.
    spoiled = {demangle(refusal.symbol, trusted=True): refusal for refusal in extract.refused}
    spelled = dict(zip(map(canonical, extract.request.names), map(canonical, request.names), strict=True))
    kernels, refused = [], [*extract.refused, *image.refused]
    for kernel in image.kernels:
        name = spelled.get(kernel.name, kernel.name)
        if refusal := spoiled.get(demangle(kernel.symbol, trusted=True)):
            refused.append(refusal._replace(name=name))
        else:
            kernels.append(kernel._replace(name=name))
    return image._replace(
        kernels=tuple(kernels), refused=tuple(dict.fromkeys(refused)), log=extract.log + image.log
    )
