"""Checks the installed package against numpy."""

import numpy as np

import gpuabstract as gpu
from shipped_kernels import polyval

device, x = gpu.device(), np.linspace(-2, 2, 2001, dtype=np.float32)
with device.stream() as stream:
    y = stream.to_host(polyval(stream, [2, 0, -3, 1], stream.to_device(x)[::2]))
np.testing.assert_allclose(y, np.polyval([2, 0, -3, 1], x[::2]), atol=1e-5)
print(f"{device.backend}: correct, with {'a' if device.supports('compile') else 'no'} compiler installed")
