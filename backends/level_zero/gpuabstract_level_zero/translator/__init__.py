"""Translates LLVM's text form of kernels to SPIR-V.

LLVM's own SPIR-V back end crashes on, or mistranslates, everyday C++ (narrowing casts, bit fields, tables
of pointers), and cannot say which source line it stumbled on: tests/level_zero/test_llvm_backend.py has
a case of each. With calls inlined, little of LLVM is left to translate. Memory has no types here: a variable
is a flat array, and every pointer is one to bytes until it is used.
"""

from gpuabstract_level_zero.translator.kernels import translate
from gpuabstract_level_zero.translator.program import HEADERS, NAME, Program, symbol

__all__ = ["HEADERS", "NAME", "Program", "symbol", "translate"]
