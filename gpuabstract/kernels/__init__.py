"""Loaded modules, and the launches of their kernels."""
