"""What goes between a backend's prelude and the user's source: implicit names, and the user's macros."""

import os
import re
from typing import NamedTuple

from gpuabstract.compiler import wavefronts
from gpuabstract.compiler.includes import user_headers
from gpuabstract.compiler.interface import Request
from gpuabstract.compiler.math_names import MATH_HEADERS
from gpuabstract.compiler.standard_names import C_HEADERS, STD_HEADERS, TEMPLATE_HEADERS
from gpuabstract.compiler.symbols import without_comments


class Implicit(NamedTuple):
    """Names that need no #include, but are too slow to parse, or too common, to give to every source."""

    names: str  # a pattern
    text: str
    needs_library: bool = False  # NVIDIA's compiler has these by itself
    is_in_std: bool = False


_SIZED = {
    **{"int8_t": "signed char", "int16_t": "short", "int32_t": "int"},
    **dict.fromkeys(("int64_t", "intptr_t"), "GPUABSTRACT_INT64_"),
}
_TYPEDEFS = {
    **_SIZED,
    **{f"u{name}": f"unsigned {kind.removeprefix('signed ')}" for name, kind in _SIZED.items()},
    **{f"u{kind}": f"unsigned {kind}" for kind in ("short", "int", "long")},
}
_HIP_NAMES = (
    rf"hip(?:Thread|Block|Grid)(?:Idx|Dim)_[xyz]|HIP_DYNAMIC_SHARED|unsafeAtomicAdd|{wavefronts.MASKLESS}"
)
IMPLICIT = (
    *(Implicit(name, f"typedef {kind} {name};") for name, kind in _TYPEDEFS.items()),
    *(Implicit(names, f"#include <{name}>") for name, names in C_HEADERS.items()),
    *(Implicit(names, f"#include <{name}>", is_in_std=True) for name, names in STD_HEADERS.items()),
    *(Implicit(names, f"#include <gpuabstract/math/{name}.h>", own) for name, names, own in MATH_HEADERS),
    Implicit(r"half2?|make_half2|__(?:\w+2|\w+_as_)?half\w*", "#include <cuda_fp16.h>"),
    Implicit(_HIP_NAMES, "#include <hip/hip_runtime.h>"),
)

# Headers of the toolkit that give device code nothing but what it has anyway.
_BUILT_IN = re.compile(
    r'(?<=[<"])(?:(?:builtin|device|driver|library|surface|texture|vector)_types|host_(?:config|defines)'
    r"|(?:common|device(?:_atomic|_double)?|driver|math|sm_\d\d_atomic|vector)_functions|sm_\d\d_intrinsics"
    r"|cuda_(?:profiler|runtime|device_runtime)_api|device_launch_parameters|channel_descriptor)\.h"
)
_TEMPLATE_HEADER = re.compile(rf"include\s*<({TEMPLATE_HEADERS})>")
_TOOLKIT_HEADER = re.compile(r'include\s*[<"](cu\w+\.h|cooperative_groups\.h)')
_DEFINE = re.compile(r"#[ \t]*define[ \t]+(\w+)")
# The headers read these, so they are defined first and never hidden.
_CONFIGURES = re.compile(r"(_[A-Z_]|GPUABSTRACT_|CUB_|CCCL_|CUDA_|HIP_)\w*|NDEBUG")


class Preamble:
    def __init__(self, request: Request, has_library: bool, has_system: bool = False) -> None:
        """`has_library` is for our device library, and `has_system` for the real C and C++ ones."""
        self._request = request
        found = user_headers(request)[0]
        own = {header.spelling for header in found}  # the user's headers win over ours of the same name
        headers = [os.fsdecode(header.data) for header in found]
        defines = [directive(define) for define in request.defines]
        self.code = without_comments(
            "\n".join([*defines, *request.names, *request.types, request.text, *headers])
        )
        self._built_in = set(_BUILT_IN.findall(self.code)) - own
        words = " ".join(set(re.findall(r"\w+", self.code)))
        offered = [implicit for implicit in IMPLICIT if has_library or not implicit.needs_library]
        offered = [implicit for implicit in offered if not implicit.is_in_std or "std" in words.split()]
        offered = [implicit for implicit in offered if not (has_system and "<gpuabstract/" in implicit.text)]
        self._opens_std = bool(re.search(r"\bnamespace\s+std\s*{", self.code))  # perhaps to write its own
        # NVRTC cannot hide the user's macros from these, so they come before any.
        first = [] if has_library or self._opens_std else _TEMPLATE_HEADER.findall(self.code)
        self._first = sorted(set(first) - own)
        # NVIDIA's other headers come first only if a macro breaks them, since an #if may leave them out.
        exposed = set() if has_library else set(_TOOLKIT_HEADER.findall(self.code))
        self._exposed = exposed - own
        self._chosen = [i for i in offered if _mentions(words, i) and not self._seems_declared(i)]
        self._others = [implicit for implicit in offered if implicit not in self._chosen]

    def learn_from(self, log: str) -> bool:
        """Adds the implicit names that the compiler missed, and says whether another try may pass."""
        broken = {name for name in self._exposed if re.search(rf"/{name}(pp)?\(\d+\): error", log)}
        self._exposed -= broken
        self._first += sorted(broken)
        errors = " ".join(re.findall(r"\berror\b.*", log))
        missed = [implicit for implicit in self._others if _mentions(errors, implicit)]
        self._chosen += missed
        self._others = [implicit for implicit in self._others if implicit not in missed]
        return bool(missed or broken)

    def request(self) -> Request:
        """With the user's macros defined after all that the user did not ask for."""
        early = tuple(define for define in self._request.defines if _CONFIGURES.match(define))
        late = [directive(define) for define in self._request.defines if define not in early]
        lines = wavefronts.verdict(self.code, self._request.warp_size)
        lines += [implicit.text for implicit in IMPLICIT if implicit in self._chosen]
        lines += [*(f"#include <{name}>" for name in self._first), *late]
        macros = sorted({name for name in _DEFINE.findall(self.code) if not _CONFIGURES.fullmatch(name)})
        preamble = "".join(f"{line}\n\n" for line in lines)
        headers = [(name, "#include <cuda_runtime.h>\n") for name in sorted(self._built_in)]
        headers += _hiding(macros) if macros else ()
        return self._request._replace(defines=early, preamble=preamble, headers=tuple(headers))

    def _seems_declared(self, implicit: Implicit) -> bool:
        """A guess: where it is wrong, the compiler misses the name."""
        # The source's own #include may come after macros that it reads.
        if implicit.text in self.code or (implicit.is_in_std and self._opens_std):
            return True
        name = rf"(?:{implicit.names})\b"
        declared = rf"\b(?:using|define|struct|class|char|short|int|long|unsigned|float|double)\s+{name}"
        return bool(re.search(rf"{declared}|\btypedef\b[^;]{{0,200}}?\b{name}\s*;", self.code))


def _mentions(text: str, implicit: Implicit) -> bool:
    return bool(re.search(rf"\b(?:{implicit.names})\b", text))


def directive(define: str) -> str:
    name, equals, value = define.partition("=")
    return f"#define {name} {value if equals else 1}"


def _hiding(macros: list[str]) -> tuple[tuple[str, str], ...]:
    """The two headers of include/gpuabstract/begin.h and end.h."""
    hide = '#ifdef {0}\n#pragma push_macro("{0}")\n#undef {0}\n#define GPUABSTRACT_HID_{0}\n#endif\n'
    restore = '#ifdef GPUABSTRACT_HID_{0}\n#pragma pop_macro("{0}")\n#undef GPUABSTRACT_HID_{0}\n#endif\n'
    return (
        ("gpuabstract_hide_macros.h", "".join(map(hide.format, macros))),
        ("gpuabstract_restore_macros.h", "".join(map(restore.format, macros))),
    )
