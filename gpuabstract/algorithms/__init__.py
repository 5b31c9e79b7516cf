"""Reductions, scans, selection, sorting, histograms and elementwise expressions, on every backend.

Each takes a stream first, takes Buffers or other libraries' arrays, returns Buffers, and never waits.
"""

from gpuabstract.algorithms.counting import histogram
from gpuabstract.algorithms.folding import reduce, scan
from gpuabstract.algorithms.selecting import partition, select
from gpuabstract.algorithms.sorting import argsort, sort, sort_by_key
from gpuabstract.algorithms.transforming import transform

__all__ = [
    "argsort",
    "histogram",
    "partition",
    "reduce",
    "scan",
    "select",
    "sort",
    "sort_by_key",
    "transform",
]
