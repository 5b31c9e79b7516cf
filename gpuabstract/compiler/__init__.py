"""What every backend's compiler shares: requests, signatures, images and headers."""

from gpuabstract.compiler.cuda_cpp import CudaCppCompiler
from gpuabstract.compiler.image import Image, KernelEntry, Refusal
from gpuabstract.compiler.interface import INCLUDE, Compiler, Request, file_identity
from gpuabstract.compiler.probing import Build, compile_with_signatures
from gpuabstract.compiler.signature import Field, Layout, Parameter, Signature

__all__ = [
    "INCLUDE",
    "Build",
    "Compiler",
    "CudaCppCompiler",
    "Field",
    "Image",
    "KernelEntry",
    "Layout",
    "Parameter",
    "Refusal",
    "Request",
    "Signature",
    "compile_with_signatures",
    "file_identity",
]
