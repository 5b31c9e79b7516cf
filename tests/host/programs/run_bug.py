"""Runs a kernel of bugs.cu. Prints the fault, or else the first two values of the kernel's buffer."""

import sys
from pathlib import Path

import numpy as np

import gpuabstract as gpu

name, number = sys.argv[1], int(sys.argv[2])
device = gpu.device()
kernel = device.compile(Path(__file__).parents[1] / "kernels/bugs.cu", options=sys.argv[3:]).kernel(name)
stream = device.stream()
data = stream.empty(100, np.int32)
try:
    kernel.launch(stream, 4, 64, number, data, shared=40)
    print(*stream.to_host(data)[:2])
except gpu.DeviceFaultError as error:
    print(error)
