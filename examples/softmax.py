"""Runs a kernel of softmax.cu, a whole CUDA program, on any backend."""

from pathlib import Path

import numpy as np

import gpuabstract as gpu

device = gpu.device()
module = device.compile(Path(__file__).with_name("softmax.cu"))
softmax = module.kernel("softmax<float>")  # the file's own host code launches this instance

values = np.random.default_rng(0).normal(0, 3, (64, 1000)).astype(np.float32)
rows, columns = values.shape
with device.stream() as stream:
    out = stream.empty(values.shape, np.float32)
    softmax.launch(stream, rows, 128, columns, stream.to_device(values), out)
    result = stream.to_host(out)

expected = np.exp(values - values.max(1, keepdims=True))
np.testing.assert_allclose(result, expected / expected.sum(1, keepdims=True), rtol=1e-4)
print(f"{device.backend}: correct")
