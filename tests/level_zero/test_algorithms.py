"""The algorithms' kernels are written so that the translator need not make their threads take turns."""

from unittest.mock import Mock

import numpy as np

import gpuabstract as gpu
from gpuabstract.algorithms import selecting, sorting
from gpuabstract.algorithms.tuning import Tuning
from gpuabstract_level_zero.translator import waits

REAL = np.dtype(np.float32)


def test_selection_and_sorting_run_in_step(monkeypatch):
    verdicts, decide = [], waits.needs_scheduling

    def note(kernel):
        verdicts.append(decide(kernel))
        return verdicts[-1]

    def compile_ahead(source, **options):
        gpu.compile(source, "level_zero", **options)
        return Mock()

    monkeypatch.setenv("GPUABSTRACT_CACHE_SIZE", "0")
    monkeypatch.setattr(waits, "needs_scheduling", note)
    for module in (selecting, sorting):
        monkeypatch.setattr(module, "sums_of", Mock())
    device, tuning = Mock(compile=compile_ahead), Tuning("multi_pass", 16, 64 << 10)
    selecting.Select(device, tuning, REAL, "x > 0", 4, False)
    sorting.Sort(device, tuning, REAL, "values", 4, False)
    assert verdicts == [False] * 5
