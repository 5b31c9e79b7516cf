"""Sums of four lanes, in types of less than 32 bits."""

from pathlib import Path

import numpy as np

import gpuabstract as gpu

device = gpu.device()
stream = device.stream()
module = device.compile(Path("kernels/narrow_shuffles.cu"))
numbers = np.arange(32)
inputs = {
    "halves": (-numbers.astype(np.float16), -1),
    "bfloats": (numbers.astype(np.float32).view(np.uint16)[1::2].copy(), 1),
    "shorts": (-numbers.astype(np.int16), -1),
    "bytes": (numbers.astype(np.uint8), 1),
}
for name, (values, sign) in inputs.items():
    sums = stream.empty(8, np.float32)
    module.kernel(name).launch(stream, 1, 32, stream.to_device(values), sums)
    assert (stream.to_host(sums) == sign * numbers.reshape(8, 4).sum(1)).all(), name
print("summed")
