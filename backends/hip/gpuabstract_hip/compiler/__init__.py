"""Compiles CUDA C++ to AMD code objects."""

from gpuabstract_hip.compiler.hiprtc import Hiprtc

__all__ = ["Hiprtc"]
