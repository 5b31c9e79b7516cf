"""A library whose kernels were compiled when its wheel was built."""

import functools
from importlib import resources

import numpy as np
from numpy.typing import ArrayLike

import gpuabstract as gpu


@functools.cache
def _evaluate(device: gpu.Device) -> gpu.Kernel:
    image = resources.files(__name__).joinpath("kernels.gpu").read_bytes()
    return device.load(image).kernel("evaluate")


def polyval(stream: gpu.Stream, coefficients: ArrayLike, x: gpu.Buffer) -> gpu.Buffer:
    """As numpy.polyval, for one axis of float32, which may be strided."""
    kernel, y = _evaluate(stream.device), stream.empty(x.shape, np.float32)
    on_device = stream.to_device(np.asarray(coefficients, np.float32))
    kernel.launch(stream, *kernel.config(x.size), {"coefficients": on_device, "count": on_device.size}, x, y)
    return y
