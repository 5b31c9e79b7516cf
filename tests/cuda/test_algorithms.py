"""NVIDIA's form of the algorithms has lines of its own, which must compile where there is no GPU too."""

from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest

import gpuabstract as gpu
from gpuabstract.algorithms import folding, selecting, sorting, tuning

REAL = np.dtype(np.float32)


@pytest.mark.parametrize(("architecture", "shared_bytes"), [("sm_75", 64 << 10), ("sm_90", 227 << 10)])
def test_the_single_pass_form_compiles(architecture, shared_bytes):
    images = []

    def compile_ahead(source, **options):
        images.append(gpu.compile(source, "cuda", architecture, **options))
        return Mock()

    device = SimpleNamespace(compile=compile_ahead)
    properties = SimpleNamespace(
        architecture=architecture, compute_units=40, max_shared_memory_per_block=shared_bytes
    )
    chosen = tuning.choose("cuda", properties)
    assert chosen.form == "single_pass"
    folding.Scan(device, chosen, REAL, "sum", None, None)
    selecting.Select(device, chosen, REAL, "x > 0", 4, False)
    sorting.Sort(device, chosen, REAL, "values", 4, False)
    assert [name in image for name, image in zip([b"scan", b"select", b"survey"], images, strict=True)] == [
        True
    ] * 3
