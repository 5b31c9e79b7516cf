"""Runs a kernel of mixed.cu, and prints its fault."""

import sys
from pathlib import Path

import gpuabstract as gpu

device = gpu.device()
kernel = device.compile(Path(__file__).parents[1] / "kernels/mixed.cu").kernel(sys.argv[1])
stream = device.stream()
try:
    kernel.launch(stream, 3, 32)
    stream.synchronize()
except gpu.DeviceFaultError as error:
    print(error)
