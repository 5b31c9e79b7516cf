"""Compiles CUDA C++ to SPIR-V."""

from gpuabstract_level_zero.compiler.clang import ClangCompiler

__all__ = ["ClangCompiler"]
