"""What the built-in compilers share: one language, one set of options, and whole files."""

from abc import abstractmethod
from contextlib import nullcontext
from pathlib import Path

from gpuabstract.compiler import options
from gpuabstract.compiler.image import Image
from gpuabstract.compiler.interface import DEFAULT_WARP_SIZE, INCLUDE, Compiler, Request
from gpuabstract.compiler.mirroring import mirrored
from gpuabstract.compiler.preamble import Preamble
from gpuabstract.compiler.read_only import refuse_assignments
from gpuabstract.errors import CompileError, NotConfiguredError


class CudaCppCompiler(Compiler):
    is_nvidia = False  # whether the compiler takes nvcc's options, and has NVIDIA's device library

    @abstractmethod
    def compile_device_code(self, request: Request) -> Image:
        """Like `compile`, for a source with no host code. Host code must be refused, or never run."""

    def library_folders(self) -> list[Path]:
        """Where the backend's own headers and the device library are."""
        toolkit = [] if self.is_nvidia else [INCLUDE / "toolkit"]
        return [*filter(None, [self.headers]), INCLUDE, *toolkit, INCLUDE / "freestanding"]

    def compile(self, request: Request) -> Image:
        request = options.normalise(request, self.is_nvidia)
        with mirrored(request) if request.hides_paths else nullcontext(request) as request:
            return self._compile_file(request)

    def _compile_file(self, request: Request) -> Image:
        # To clang, a keyword that touches the quote is the literal's suffix.
        request = request._replace(text=request.text.replace('extern "C"__', 'extern "C" __'))
        if request.warp_size:
            width = f"GPUABSTRACT_WARP_SIZE={request.warp_size}"
            request = request._replace(defines=(*request.defines, width))
        try:
            image: Image | None = self._compile_checked(request)
        except CompileError as error:
            failure = error
            image = None
        image = image or self.compile_whole_file(request, failure)  # out here, its errors are not chained
        # A refusal with no log is of an instance that Python could never launch, and no fault of the source.
        faults = [refusal for refusal in image.refused if refusal.log]
        if faults and not image.kernels:
            raise CompileError(faults[0].message, faults[0].log)
        return image._replace(warp_size=request.warp_size or DEFAULT_WARP_SIZE)

    def compile_whole_file(self, request: Request, failure: CompileError) -> Image:
        """For a source that gave `failure` as device code."""
        from gpuabstract.compiler import whole  # only now: most programs never need it

        try:
            extract = whole.extract_device_code(request, self.is_nvidia)
        except NotConfiguredError as error:
            note = f"note: a source with host code or inline PTX needs clang to read it: {error}"
            raise CompileError(failure.args[0], f"{failure.log.rstrip()}\n{note}") from None
        if not extract.is_whole and not whole.is_cured_by_extraction(failure):
            raise failure
        return whole.compile_extract(request, extract, self._compile_checked)

    def _compile_checked(self, request: Request) -> Image:
        image = self._compile_with_preamble(request)
        if not self.is_nvidia:
            refuse_assignments(request, self._compile_with_preamble)
        return image

    def _compile_with_preamble(self, request: Request) -> Image:
        preamble = Preamble(request, has_library=not self.is_nvidia)
        while True:
            try:
                return self.compile_device_code(preamble.request())
            except CompileError as error:
                if not preamble.learn_from(error.log):
                    raise
