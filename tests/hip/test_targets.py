"""AMD's target names: which a device runs, and what compiling for them gives."""

import numpy as np
import pytest

import gpuabstract as gpu
from gpuabstract.compiler import Image
from gpuabstract.testing.conformance.support import result_of
from gpuabstract_hip import code_objects, targets
from gpuabstract_hip.backend import HipBackend

GENERIC = """
#if !defined(__gfx11_generic__) || defined(__gfx1100__)
#error "this is compiled for one processor"
#endif
__global__ void sine(float x, float* out) { *out = sinf(x); }
"""


@pytest.mark.parametrize(
    ("device", "best_first", "refused"),
    [
        (
            "gfx90a:sramecc+:xnack-",
            ["gfx90a:xnack-:sramecc+", "gfx90a:xnack-", "gfx90a"],
            ["gfx90a:xnack+", "gfx90a:sramecc-:xnack-", "gfx9-generic", "gfx908", "gfx90a:", "", "sm_90"],
        ),
        (
            "gfx906:sramecc-:xnack+",
            ["gfx906", "gfx9-generic:xnack+", "gfx9-generic"],
            ["gfx9-generic:xnack-"],
        ),
        ("gfx950:sramecc+:xnack-", ["gfx950", "gfx9-4-generic"], ["gfx942", "gfx9-generic"]),
        ("gfx1151", ["gfx1151", "gfx11-generic"], ["gfx1151:xnack-", "gfx1100", "gfx12-generic"]),
        ("gfx9999", ["gfx9999"], ["gfx9-generic"]),
    ],
)
def test_ranks(device, best_first, refused):
    ranks = [targets.rank(name, device, True) for name in best_first]
    assert ranks == sorted(set(ranks), reverse=True)
    assert [name for name in refused if targets.rank(name, device, True) is not None] == []


@pytest.mark.parametrize(
    "name", ["gfx90a:xnack-", "gfx90a:xnack+", "gfx90a:sramecc+", "gfx90a:sramecc-", "gfx9-generic"]
)
def test_a_target_has_a_rank_exactly_if_hip_loads_it(name):
    backend = HipBackend(0)
    binary = Image.from_bytes(gpu.compile("__global__ void k() {}", "hip", name)).binary
    assert code_objects.read(binary).target == name
    if backend.rank_architecture(name) is None:
        with pytest.raises(gpu.InvalidImageError, match="HIP refused"):
            backend.module_load(binary)
    else:
        backend.module_unload(backend.module_load(binary)[0])


def test_generic_code_compiles_and_runs_from_rocm_6_4(rocm):
    image, device = gpu.compile(GENERIC, "hip", "gfx11-generic"), gpu.device("hip", 1)
    binary = Image.from_bytes(image).binary
    assert code_objects.read(binary).target == "gfx11-generic"
    if rocm == 6:
        with pytest.raises(gpu.InvalidImageError, match="gfx11-generic"):
            device.load(image)
        with pytest.raises(gpu.InvalidImageError, match=r"before 6\.4"):
            device.load(binary)
    else:
        sine = result_of(device.stream(), device.load(image).kernel("sine"), 1, dtype=np.float32)
        assert sine == pytest.approx(np.sin(1))
