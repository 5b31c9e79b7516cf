"""Reads options as people type them for nvcc, so that they mean the same to every compiler."""

import os
import re
from collections import deque

from gpuabstract.compiler.interface import Request

_OLDEST_STANDARD = 17  # the device library needs it


def _table(*groups: str) -> dict[str, str]:
    """By each spelling of an option, the first."""
    return {spelling: group.split()[0] for group in groups for spelling in group.split()}


# What NVRTC takes. To other compilers these only tune, except --fmad.
_NVIDIA_SWITCHES = _table(
    *("--use_fast_math -use_fast_math --use-fast-math", "--generate-line-info -lineinfo"),
    *(
        "--device-debug -G",
        "--restrict -restrict",
        "--extra-device-vectorization -extra-device-vectorization",
    ),
)
_NVIDIA_VALUES = _table(
    *("--maxrregcount -maxrregcount", "--fmad -fmad", "--ftz -ftz", "--prec-div -prec-div"),
    *("--prec-sqrt -prec-sqrt", "--ptxas-options -Xptxas", "--diag-suppress -diag-suppress"),
    "--gpu-architecture -arch",
)
_COMMON_VALUES = _table(
    *("-D --define-macro", "-U --undefine-macro", "-I --include-path -isystem --system-include"),
    *("-std --std", "-include --pre-include"),
)
# These are about host code or linking, or ask for what is always so.
_IGNORED_SWITCHES = re.compile(
    r"-O[1-4sz]?|-m64|-c|--?cubin|-[lL][\w/.].*|--?(expt-relaxed-constexpr|(expt-)?extended-lambda)"
    r"|--?(Wno-deprecated-gpu-targets|forward-unknown-to-host-compiler|allow-unsupported-compiler|res-usage)"
)
_IGNORED_VALUES = _table(
    *(
        "-gencode --generate-code",
        "-code --gpu-code",
        "-Xcompiler --compiler-options",
        "-Xcudafe",
        "-Xlinker",
    ),
    *(
        "-ccbin --compiler-bindir",
        "--threads -t",
        "--default-stream -default-stream",
        "--optimize",
        "-cudart",
    ),
)
_VALUES = _NVIDIA_VALUES | _COMMON_VALUES | _IGNORED_VALUES


def normalise(request: Request, for_nvidia: bool) -> Request:
    """Macros and folders move to their own fields, and `-std` comes first. Unknown options stay."""
    defines, folders, text = list(request.defines), list(request.include_dirs), request.text
    standard, options = _OLDEST_STANDARD, []
    for name, value in _pairs(request.options):
        if name == "-D":
            defines.append(value)
        elif name == "-U":
            defines = [define for define in defines if re.split("[=(]", define)[0] != value]
            options.append(f"-U{value}")
        elif name == "-I":
            folders.append(os.path.abspath(value))
        elif name == "-include":
            path = os.path.abspath(value) if os.path.exists(value) else value
            text = f'#include "{path}"\n#line 1\n{text}'
        elif name == "-std" and (year := re.fullmatch(r"(?:c|gnu)\+\+(\d\d)", value)):
            standard = max(int(year[1]) % 98, _OLDEST_STANDARD)
        elif name in _NVIDIA_SWITCHES or name in _NVIDIA_VALUES:
            if for_nvidia:
                options.append(f"{name}={value}" if value else name)
            elif (name, value) == ("--fmad", "false"):
                options.append("-ffp-contract=off")
        elif name in _IGNORED_VALUES or _IGNORED_SWITCHES.fullmatch(name):
            pass
        elif not (for_nvidia and name in ("-g", "-O0")):  # to nvcc these are about host code
            options.append(f"{name}={value}" if value else name)
    return request._replace(
        text=text,
        defines=tuple(defines),
        include_dirs=tuple(folder for folder in folders if not _is_toolkit(folder)),
        options=(f"-std=c++{standard}", *options),
    )


def _is_toolkit(folder: str) -> bool:
    """Makefiles name the vendor's headers, which suit only the vendor's own compiler."""
    return any(
        os.path.exists(os.path.join(folder, name)) for name in ("cuda_runtime_api.h", "hip/amd_detail")
    )


def _pairs(options: tuple[str, ...]) -> list[tuple[str, str]]:
    """Each option's first spelling, and its value. One item may hold several, or only half of one."""
    words = deque(word for item in options for word in re.split(r"\s+(?=-)", item.strip()) if word)
    pairs = []
    while words:
        word = words.popleft()
        name, _, value = re.split(r"(\s*=|\s+|$)", word, maxsplit=1)
        if name not in _VALUES and (joined := re.fullmatch(r"(-[DUI]|-isystem)(.+)", word)):
            name, value = joined.groups()
        if name not in _VALUES:
            pairs.append((_NVIDIA_SWITCHES.get(word, word), ""))
        elif value or words:
            pairs.append((_VALUES[name], value or words.popleft()))
        else:
            raise ValueError(f"the option {name} needs a value")
    return pairs
