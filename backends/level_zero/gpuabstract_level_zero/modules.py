"""Modules, from SPIR-V or from a native binary."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from ctypes import byref, c_char_p, c_size_t, c_void_p, create_string_buffer
from typing import Any

from gpuabstract.compiler import formats
from gpuabstract.errors import DeviceError, InvalidImageError, NotFoundError, NotSupportedError
from gpuabstract_level_zero import native, spirv
from gpuabstract_level_zero import structures as ze
from gpuabstract_level_zero.constants import Constant, Result
from gpuabstract_level_zero.driver import api, ask_all, out
from gpuabstract_level_zero.hardware import Hardware

# Variables that the host can find, division and square roots as exact as CUDA's, and 64-bit offsets.
BUILD_FLAGS = (
    b"-ze-take-global-address -ze-fp32-correctly-rounded-divide-sqrt -ze-opt-greater-than-4GB-buffer-required"
)
_PLACEHOLDER = b"Intel_Symbol_Table_Void_Program"  # a kernel that Intel's compiler adds to hold variables


class Module:
    def __init__(self, hardware: Hardware, binary: bytes) -> None:
        is_spirv = formats.identify(binary) == formats.SPIRV
        read = spirv.read if is_spirv else native.read
        self.description = read(binary, not hardware.has_host_atomics)
        if self.description.needs_float64 and "float64" not in hardware.features:
            raise NotSupportedError(
                f"the module uses double, and {hardware.properties.name} does not support float64 "
                "(a constant such as 1.0 is a double: write 1.0f)"
            )
        request = ze.ModuleDesc(
            format=Constant.MODULE_FORMAT_IL_SPIRV if is_spirv else Constant.MODULE_FORMAT_NATIVE,
            inputSize=len(binary),
            pInputModule=binary,
            pBuildFlags=BUILD_FLAGS,
        )
        handle, log = c_void_p(), c_void_p()
        create = api().unchecked("ModuleCreate")
        status = create(hardware.context, hardware.device, request, byref(handle), byref(log))
        self.handle = handle.value or 0
        with ExitStack() as cleanup:
            if not status:
                cleanup.callback(api().ModuleDestroy, self.handle)
            self.log = _take_log(log.value) if log.value else ""
            if status:
                raise _refusal(api().error("ModuleCreate", status), hardware, self.log)
            cleanup.pop_all()
        self._releases: list[tuple[Callable[[Any], object], Any]] = [(api().ModuleDestroy, self.handle)]

    def on_destroy(self, release: Callable[[Any], object], handle: object) -> None:
        self._releases.append((release, handle))

    def destroy(self) -> None:
        """After a failure, another call goes on with what is left."""
        while self._releases:
            release, handle = self._releases[-1]
            release(handle)
            self._releases.pop()

    def kernel_names(self) -> Sequence[str]:
        names = ask_all(c_char_p, api().ModuleGetKernelNames, self.handle)
        return [name.decode(errors="replace") for name in names if name != _PLACEHOLDER]

    def kernel_facts(self, symbol: str) -> spirv.Kernel | None:
        return self.description.kernels.get(symbol)

    def variable(self, symbol: str) -> tuple[int, int]:
        size = c_size_t()
        try:
            address = out(api().ModuleGetGlobalPointer, self.handle, symbol.encode(), byref(size))
        except DeviceError as error:
            # The second is for a native binary that was built with no table of variables.
            if error.code not in (Result.ERROR_INVALID_GLOBAL_NAME, Result.ERROR_UNSUPPORTED_FEATURE):
                raise
            raise NotFoundError(f"the module has no variable {symbol!r}", "level_zero") from None
        return address, self.description.variables.get(symbol, size.value)


def _take_log(log: int) -> str:
    try:
        size = c_size_t()
        api().ModuleBuildLogGetString(log, byref(size), None)
        text = create_string_buffer(size.value + 1)
        api().ModuleBuildLogGetString(log, byref(size), text)
    finally:
        api().ModuleBuildLogDestroy(log)
    return text.value.decode(errors="replace").strip()


def _refusal(error: DeviceError, hardware: Hardware, log: str) -> DeviceError:
    kind = InvalidImageError if error.code == Result.ERROR_INVALID_ARGUMENT else type(error)
    message = f"{error.message} (for {hardware.properties.name})\n{log}".strip()
    return kind(message, error.backend, error.call, error.code, error.name)
