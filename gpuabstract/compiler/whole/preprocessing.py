"""Runs clang's preprocessor over a whole file, with the system's real headers."""

import re
from pathlib import Path

from gpuabstract.compiler.interface import INCLUDE, Request
from gpuabstract.compiler.llvm import execute
from gpuabstract.errors import CompileError

READING = INCLUDE / "reading"
ABSENT = "absent"  # the folder of stand-ins, which exists only if a header was missing

# Libraries that only host code, or only NVIDIA's GPUs, can call: the file needs none of them installed.
# Any other missing header is an error, since it might define a macro that changes the device code.
_HOST_LIBRARIES = re.compile(
    r"(cublas|cufft|cusparse|cusolver|cudnn|cutensor|cufile|cudla|cupti|nccl|npp|nvml|nvrtc|nvjpeg|nvJit"
    r"|nvToolsExt|nvtx3/|cuda_(profiler_api|occupancy|\w+_interop)|cuda(GL|EGL|Profiler|Typedefs)|curand\.h"
    r"|thrust/|cub/device/|cub/util_allocator|hip/hip(rtc|_ext|_gl_interop)|hip(blas|fft|sparse|solver)"
    r"|(hiprand/)?hiprand\.h|roc(blas|fft|sparse|solver|tracer|tx|m_smi)|rccl|(mpi|omp|hdf5|fftw3|png|zlib)\.h"
    r"|GL/|GLFW/|EGL/|GLES\d*/|vulkan/|X11/|SDL\d*/|opencv2/|gtest/|benchmark/|Python\.h|pybind11/"
    r"|torch/|ATen/|c10/|cuda/(barrier|pipeline|ptx)|cuda_(awbarrier|pipeline)|rocwmma/)[\w./+-]*"
)
# What stands in for some of them, from include/reading/absent. The others are empty.
_STAND_INS = {
    "numerics.h": r"cublas|cusparse|cusolver|cudnn|cutensor|nccl|torch/|ATen/|c10/",
    "cufft.h": r"cufft|hipfft",
    "thrust.h": r"thrust/",
}
_ERROR = re.compile(r"^(.*?):\d+:\d+: (?:fatal )?error: (?:'(.*)' file not found)?", re.MULTILINE)


def preprocess(clang: Path, request: Request, ending: str, folder: Path) -> tuple[bytes, str]:
    """The text, in which CUDA's keywords are as the user wrote them, and the log."""
    source, absent = folder / "whole.cu", folder / ABSENT
    source.write_text(request.numbered_text() + ending, encoding="utf-8", errors="replace")
    options = [option for option in request.options if option.startswith(("-std=", "-U"))]
    arguments = [
        *("-E", "-x", "c++", "-fno-color-diagnostics", "-ferror-limit=0", "-Wno-macro-redefined"),
        *request._replace(options=tuple(options)).flags(),
        request.write_headers(folder),
        *(f"-isystem{path}" for path in (READING, INCLUDE, INCLUDE / "toolkit")),
        *(f"-idirafter{path}" for path in (INCLUDE / "freestanding", absent)),
        *("-include", str(READING / "host.h"), str(source)),
    ]
    while True:
        result = execute(clang, arguments)
        log = result.stderr.decode(errors="replace")
        missing = next((name for _, name in _ERROR.findall(log) if name), "")
        if not _HOST_LIBRARIES.fullmatch(missing) or ".." in missing or (absent / missing).exists():
            break
        (absent / missing).parent.mkdir(parents=True, exist_ok=True)
        names = [name for name, pattern in _STAND_INS.items() if re.match(pattern, missing)]
        (absent / missing).write_bytes(b"".join((READING / "absent" / name).read_bytes() for name in names))
    if result.returncode:
        raise CompileError(f"{request.filename} did not compile", log)
    return result.stdout, log
