"""What a plugin offers before any device is open."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any, TypeVar

from gpuabstract.errors import NotSupportedError
from gpuabstract.plugin.backend import Backend

if TYPE_CHECKING:
    from gpuabstract.compiler import Compiler
    from gpuabstract.compiler.mlir import MlirTarget

F = TypeVar("F", bound=Callable[..., Any])


def hookimpl(function: F) -> F:
    """Marks a plugin's `gpuabstract_platform()`, which returns its Platform."""
    import pluggy  # only now: it would add a third to the time of `import gpuabstract`

    return pluggy.HookimplMarker("gpuabstract")(function)


class Platform(ABC):
    """One vendor's software. Creating it loads no driver."""

    name: str  # the same as the plugin's entry point
    is_gpu = True  # whether it may be chosen when no backend is named

    @abstractmethod
    def device_count(self) -> int:
        """Start the driver and count its devices. With none, raise NotConfiguredError and say why."""

    @abstractmethod
    def open(self, index: int) -> Backend:
        """The backend for one device. Called once for each, after device_count."""

    def compiler(self) -> "Compiler":
        """The compiler, which needs no device and loads nothing until it compiles."""
        raise NotSupportedError(f"the {self.name} backend has no compiler")

    def mlir_target(self, architecture: str) -> "MlirTarget":
        """How `mgpu.compile` makes this backend's kernels. Needs no device."""
        raise NotSupportedError(f"the {self.name} backend cannot compile MLIR's kernels")

    def libraries(self) -> dict[str, Callable[[], object]]:
        """For `gpuabstract info`: by title, functions that give a path or raise NotConfiguredError."""
        return {}

    def annotate(self, name: str) -> AbstractContextManager[object]:
        """A range in the vendor's profiler, if its marker library is installed."""
        return nullcontext()
