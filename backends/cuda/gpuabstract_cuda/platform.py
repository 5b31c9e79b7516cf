from collections.abc import Callable
from contextlib import AbstractContextManager

from gpuabstract.compiler import Compiler
from gpuabstract.compiler.mlir import MlirTarget
from gpuabstract.plugin import Backend, Library, Platform
from gpuabstract.plugin.driver_api import Markers
from gpuabstract_cuda import compiler, driver, mlir
from gpuabstract_cuda.backend import CudaBackend

NVTX = Library(
    "NVTX",
    "NVTX_LIBRARY",
    ["libnvtx3interop.so.1", "libnvToolsExt.so.1"],
    ["{site}/nvidia/cu13/lib", "{site}/nvidia/nvtx/lib", *compiler.TOOLKIT_FOLDERS],
    "To see ranges in Nsight, run `pip install nvidia-nvtx`",
)


class CudaPlatform(Platform):
    name = "cuda"

    def __init__(self) -> None:
        self._markers = Markers(NVTX, "nvtx")
        self._driver_major: int | None = None

    def device_count(self) -> int:
        count = driver.start()
        self._driver_major = driver.version()[0]
        return count

    def open(self, index: int) -> Backend:
        return CudaBackend(index)

    def compiler(self) -> Compiler:
        return compiler.Nvrtc(self._driver_major)

    def mlir_target(self, architecture: str) -> MlirTarget:
        return mlir.target(architecture)

    def libraries(self) -> dict[str, Callable[[], object]]:
        nvrtc = compiler.Nvrtc(self._driver_major)
        return {"driver": driver.LIBRARY.find, "NVRTC": lambda: nvrtc.path, "NVTX": NVTX.find}

    def annotate(self, name: str) -> AbstractContextManager[object]:
        return self._markers.range(name)
