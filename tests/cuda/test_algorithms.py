"""NVIDIA's form of the algorithms has lines of its own, which must compile where there is no GPU too."""

from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest

import gpuabstract as gpu
from gpuabstract.algorithms import counting, folding, gathering, selecting, sorting, transforming, tuning
from gpuabstract_cuda.compiler import Nvrtc

REAL, FLAG = np.dtype(np.float32), np.dtype(bool)
PLANS = [
    ("reduce", folding.Reduce, REAL, "sum", None, None),
    ("scan", folding.Scan, REAL, "sum", None, None),
    ("select", selecting.Select, REAL, "x > 0", 4, False),
    ("count_passing", selecting.Select, FLAG, None, 0, True),
    ("survey", sorting.Sort, REAL, "values", 4, False),
    ("histogram", counting.Histogram, REAL, REAL, True, True),
    ("gather", gathering.Gather, 4),
    ("elementwise", transforming.Transform, "2 * x", REAL, ("x", "array", REAL)),
]


@pytest.mark.parametrize(("architecture", "shared_bytes"), [("sm_75", 64 << 10), ("sm_90", 227 << 10)])
def test_nvrtc_alone_compiles_every_kernel(architecture, shared_bytes, monkeypatch):
    """nvcc and clang accept more, and would step in unnoticed."""
    images = []

    def compile_ahead(source, **options):
        images.append(gpu.compile(source, "cuda", architecture, **options))
        return Mock()

    def give_up(compiler, request, failure):
        raise failure

    properties = SimpleNamespace(
        architecture=architecture, compute_units=40, max_shared_memory_per_block=shared_bytes
    )
    chosen = tuning.choose("cuda", properties)
    assert chosen.form == "single_pass"
    monkeypatch.setenv("GPUABSTRACT_CACHE_SIZE", "0")
    monkeypatch.setattr(Nvrtc, "compile_whole_file", give_up)
    monkeypatch.setattr(selecting, "sums_of", Mock())
    for kernel, kind, *key in PLANS:
        kind(Mock(compile=compile_ahead), chosen, *key)
        assert kernel.encode() in images[-1]
