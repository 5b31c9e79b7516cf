"""Images that an earlier release wrote. A new format adds files to images/, and replaces none."""

from pathlib import Path

import numpy as np
import pytest

import gpuabstract as gpu
from gpuabstract.compiler import Image
from gpuabstract.compiler.image import unpack
from gpuabstract.testing.conformance.support import assert_holds

IMAGES = Path(__file__).with_name("images")
SIGNATURES = {
    "scale<float>": "float32 factor, float32* values",
    "mirror": "struct of 8 bytes line, const int32* in, int32* out",
}
ARCHITECTURES = {"cuda": "compute_70", "hip": "gfx90a", "level_zero": "spirv64", "host": "x86_64"}


def is_served(device):
    is_portable = device.backend in ("cuda", "level_zero")
    return is_portable or device.properties.architecture.startswith(ARCHITECTURES[device.backend])


def check_results(module, stream, line):
    assert_holds(stream, module.variable("offset", np.int32), 100)
    if module.device.backend == "hip":  # the simulated device runs only what was compiled beside it
        return
    values = stream.to_device(np.arange(32, dtype=np.float32))
    module.kernel("scale<float>").launch(stream, 1, 32, 0.5, values)
    assert_holds(stream, values, np.arange(32) / 2)
    source, out = stream.to_device(np.arange(32, dtype=np.int32)), stream.empty(32, np.int32)
    module.kernel("mirror").launch(stream, 1, 32, line, source, out, shared=128)
    assert_holds(stream, out, np.arange(32)[::-1] * 3 + 104)


@pytest.mark.parametrize("backend", ARCHITECTURES)
def test_format_1_opens_whole(backend):
    image = Image.from_bytes((IMAGES / f"1-{backend}.image").read_bytes())
    assert (image.backend, image.architecture) == (backend, ARCHITECTURES[backend])
    assert {kernel.name: str(kernel.signature) for kernel in image.kernels} == SIGNATURES


def test_format_1_loads_and_runs(gpu_device, gpu_stream):
    backend, path = gpu_device.backend, IMAGES / f"1-{gpu_device.backend}.image"
    if not is_served(gpu_device):
        with pytest.raises(gpu.InvalidImageError, match=ARCHITECTURES[backend]):
            gpu_device.load(path)
        return
    with gpu_device.load(path) as module:
        assert module.image == path.read_bytes()
        assert {name: str(module.kernel(name).signature) for name in SIGNATURES} == SIGNATURES
        check_results(module, gpu_stream, np.array((3, 4), "i4,i4"))


def test_format_2_opens_whole():
    images = unpack((IMAGES / "2-all.image").read_bytes())
    assert [image.backend for image in images] == list(ARCHITECTURES)
    for image in images:
        assert str(image.kernels[1].signature) == "Line line, const int32* in, int32* out"
        assert image.dtype("Line") == np.dtype([("slope", "i4"), ("intercept", "i4")])


def test_format_2_loads_and_runs(gpu_device, gpu_stream):
    if not is_served(gpu_device):
        with pytest.raises(gpu.InvalidImageError, match=ARCHITECTURES[gpu_device.backend]):
            gpu_device.load(IMAGES / "2-all.image")
        return
    with gpu_device.load(IMAGES / "2-all.image") as module:
        check_results(module, gpu_stream, {"slope": 3, "intercept": 4})
