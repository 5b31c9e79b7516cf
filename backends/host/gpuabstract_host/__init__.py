"""The host backend: CUDA C++ kernels on the CPU's cores."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from gpuabstract import settings
from gpuabstract.plugin import Backend, Platform, hookimpl
from gpuabstract_host.toolchain import find_compiler

if TYPE_CHECKING:
    from gpuabstract.compiler import Compiler
    from gpuabstract.compiler.mlir import MlirTarget


class HostPlatform(Platform):
    name = "host"
    is_gpu = False

    def device_count(self) -> int:
        return 1

    def open(self, index: int) -> Backend:
        if settings.CHECK.get():
            from gpuabstract_host.checker import CheckingBackend

            return CheckingBackend()
        from gpuabstract_host.backend import HostBackend

        return HostBackend()

    def compiler(self) -> "Compiler":
        from gpuabstract_host.compiler import HostCompiler

        return HostCompiler()

    def mlir_target(self, architecture: str) -> "MlirTarget":
        from gpuabstract_host import mlir

        return mlir.target(architecture)

    def libraries(self) -> dict[str, Callable[[], object]]:
        return {"C++ compiler": lambda: " ".join(find_compiler())}


@hookimpl
def gpuabstract_platform() -> Platform:
    return HostPlatform()
