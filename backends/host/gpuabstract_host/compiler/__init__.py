"""Compiles CUDA C++ to a shared object."""

from gpuabstract_host.compiler.building import HEADERS, HostCompiler

__all__ = ["HEADERS", "HostCompiler"]
