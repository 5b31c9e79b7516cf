"""Compiles with hiprtc."""

import functools
import re
from collections.abc import Sequence
from ctypes import CDLL, POINTER, Structure, byref, c_char_p, c_size_t, c_uint64
from pathlib import Path

from gpuabstract.compiler import Build, Request
from gpuabstract.compiler.interface import file_identity
from gpuabstract.errors import CompileError, DeviceError
from gpuabstract.plugin import Dispatcher, Failure, Function
from gpuabstract.plugin.driver_api import RuntimeCompiler, out, rtc
from gpuabstract_hip import code_objects
from gpuabstract_hip.libraries import COMGR, HIPRTC

_TRIPLE = "amdgcn-amd-amdhsa--"


class ActionInfo(Structure):
    _fields_ = (("handle", c_uint64),)


# comgr is the library with which hiprtc compiles.
COMGR_FUNCTIONS = {
    "create_action_info": Function((POINTER(ActionInfo),)),
    "destroy_action_info": Function((ActionInfo,)),
    "action_info_set_isa_name": Function((ActionInfo, c_char_p)),
    "get_isa_count": Function((POINTER(c_size_t),)),
    "get_isa_name": Function((c_size_t, POINTER(c_char_p))),
}


class Hiprtc(RuntimeCompiler):
    backend = "hip"
    prefix = "hiprtc"
    table = rtc.functions("Code")
    headers = Path(__file__).with_name("include")

    def identity(self) -> str:
        return f"{file_identity(HIPRTC.find())} {file_identity(COMGR.find())}"

    def warp_sizes(self, architecture: str) -> tuple[int, ...]:
        """From gfx10 on, HIP's runtime and device library support only wavefronts of 32."""
        return (32, 64) if re.match(r"gfx[6-9]", architecture) else (32,)

    def load(self) -> CDLL:
        return HIPRTC.load()

    def flags(self, request: Request) -> list[str]:
        _check_architecture(request.architecture)
        for option in request.options:
            # hiprtc would take it without that check.
            if "--offload-arch" in option or "--gpu-architecture" in option:
                raise CompileError(f"give the architecture to gpuabstract.compile, not as {option!r}")
            if "-mllvm" in option:
                raise CompileError(
                    "hiprtc ends the process over an -mllvm option that it does not know, so none is "
                    "accepted: build with `hipcc --genco` and load the result"
                )
        return [
            f"--offload-arch={request.architecture}",
            *("--hiprtc-no-builtin-header", "-nogpuinc", "-nostdinc", "-fno-strict-aliasing"),
            f"-DGPUABSTRACT_WAVEFRONT_={max(self.warp_sizes(request.architecture))}",
            *request.flags(),
            *(f"-I{folder}" for folder in self.library_folders()),
        ]

    def prelude(self, request: Request) -> str:
        return "#include <gpuabstract/hip_prelude.h>\n"

    def output(self, request: Request) -> str:
        return "Code"

    def kernels(self, binary: bytes) -> Sequence[str]:
        return list(code_objects.read(binary).kernels)

    def _build(self, request: Request, flags: list[str], appendix: str, addresses: Sequence[str]) -> Build:
        # hiprtc puts an & in front of an expression, in a place where clang will not choose among
        # overloaded kernels. It also fails on one that is given twice.
        names = [f"gpuabstract_kernel_{index}" for index in range(len(addresses))]
        for name, address in zip(names, addresses, strict=True):
            appendix += f"constexpr auto {name} = {address};\n"
        return super()._build(request, flags, appendix, [f"*{name}" for name in names])


@functools.cache
def _check_architecture(architecture: str) -> None:
    """Ask comgr what hiprtc is about to ask it, because hiprtc crashes when the answer is no."""
    comgr = Dispatcher("hip", "amd_comgr_", COMGR.load(), COMGR_FUNCTIONS, _explain).unchecked
    action = ActionInfo()
    comgr("create_action_info")(byref(action))
    refused = comgr("action_info_set_isa_name")(action, (_TRIPLE + architecture).encode())
    comgr("destroy_action_info")(action)
    if refused:
        names = [c_char_p() for _ in range(out(c_size_t, comgr("get_isa_count")))]
        for index, name in enumerate(names):
            comgr("get_isa_name")(index, byref(name))
        known = ", ".join((name.value or b"").decode().removeprefix(_TRIPLE) for name in names)
        raise CompileError(f"{HIPRTC.find()} does not know the architecture {architecture!r}, only {known}")


def _explain(code: int) -> Failure:
    return Failure(DeviceError, "AMD_COMGR_STATUS_ERROR", "")
