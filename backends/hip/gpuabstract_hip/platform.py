from collections.abc import Callable
from contextlib import AbstractContextManager

from gpuabstract.compiler import Compiler
from gpuabstract.compiler.mlir import MlirTarget
from gpuabstract.plugin import Backend, Platform
from gpuabstract.plugin.driver_api import Markers
from gpuabstract_hip import driver, mlir
from gpuabstract_hip.backend import HipBackend
from gpuabstract_hip.compiler import Hiprtc
from gpuabstract_hip.libraries import COMGR, HIP, HIPRTC, ROCTX


class HipPlatform(Platform):
    name = "hip"

    def __init__(self) -> None:
        self._markers = Markers(ROCTX, "roctx")

    def device_count(self) -> int:
        return driver.start()

    def open(self, index: int) -> Backend:
        return HipBackend(index)

    def compiler(self) -> Compiler:
        return Hiprtc()

    def mlir_target(self, architecture: str) -> MlirTarget:
        return mlir.target(architecture)

    def libraries(self) -> dict[str, Callable[[], object]]:
        return {"runtime": HIP.find, "hiprtc": HIPRTC.find, "comgr": COMGR.find, "ROCTX": ROCTX.find}

    def annotate(self, name: str) -> AbstractContextManager[object]:
        return self._markers.range(name)
