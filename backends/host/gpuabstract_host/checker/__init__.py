"""GPUABSTRACT_CHECK=1. This half follows the program, and include/gpuabstract_host/checker each access."""

from gpuabstract_host.checker.backend import CheckingBackend

__all__ = ["CheckingBackend"]
