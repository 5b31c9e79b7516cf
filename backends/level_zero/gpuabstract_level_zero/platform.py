from collections.abc import Callable

from gpuabstract.compiler import Compiler
from gpuabstract.compiler.llvm import find_clang
from gpuabstract.compiler.mlir import MlirTarget
from gpuabstract.plugin import Backend, Platform
from gpuabstract_level_zero import driver, mlir
from gpuabstract_level_zero.backend import LevelZeroBackend
from gpuabstract_level_zero.compiler import ClangCompiler
from gpuabstract_level_zero.context import Context


class LevelZeroPlatform(Platform):
    name = "level_zero"

    def __init__(self) -> None:
        self._contexts: list[Context] = []

    def device_count(self) -> int:
        if not self._contexts:
            self._contexts = [Context(found) for found in driver.start()]
        return sum(len(context.driver.devices) for context in self._contexts)

    def open(self, index: int) -> Backend:
        return LevelZeroBackend(self._contexts, index)

    def compiler(self) -> Compiler:
        return ClangCompiler()

    def mlir_target(self, architecture: str) -> MlirTarget:
        return mlir.TARGET

    def libraries(self) -> dict[str, Callable[[], object]]:
        return {"loader": driver.LIBRARY.find, "clang": find_clang}
