"""What the built-in compilers share: one language, one set of options, and whole files."""

from abc import abstractmethod
from pathlib import Path

from gpuabstract.compiler import options
from gpuabstract.compiler.image import Image
from gpuabstract.compiler.interface import DEFAULT_WARP_SIZE, INCLUDE, Compiler, Request
from gpuabstract.compiler.preamble import Preamble
from gpuabstract.errors import CompileError


class CudaCppCompiler(Compiler):
    is_nvidia = False  # whether the compiler takes nvcc's options, and has NVIDIA's device library

    @abstractmethod
    def compile_device_code(self, request: Request) -> Image:
        """Like `compile`, for a source with no host code."""

    def library_folders(self) -> list[Path]:
        """Where the backend's own headers and the device library are."""
        toolkit = [] if self.is_nvidia else [INCLUDE / "toolkit"]
        return [*filter(None, [self.headers]), INCLUDE, *toolkit, INCLUDE / "freestanding"]

    def compile(self, request: Request) -> Image:
        request = options.normalise(request, self.is_nvidia)
        if request.warp_size:
            request = request._replace(
                defines=(*request.defines, f"GPUABSTRACT_WARP_SIZE={request.warp_size}")
            )
        image = self._compile_as_device_code(request)
        if image.refused and not image.kernels:
            raise CompileError(image.refused[0].message, image.refused[0].log)
        return image._replace(warp_size=request.warp_size or DEFAULT_WARP_SIZE)

    def _compile_as_device_code(self, request: Request) -> Image:
        preamble = Preamble(request, has_library=not self.is_nvidia)
        while True:
            try:
                return self.compile_device_code(preamble.request())
            except CompileError as error:
                if not preamble.learn_from(error.log):
                    raise
