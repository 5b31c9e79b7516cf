"""Synchronizes a grid that was not launched cooperatively."""

import gpuabstract as gpu
from gpuabstract.testing.conformance.support import KERNELS, PATIENCE, raises

device = gpu.device()
stream = device.stream()
kernel = device.compile(KERNELS / "grid.cu").kernel("rotate")
values = stream.zeros(64, "int32")
with raises(gpu.DeviceFaultError):
    kernel.launch(stream, 2, 32, 1, values)
    stream.synchronize(timeout=PATIENCE)
print("faulted")
