"""Runs rotate.cu on two streams at once. Prints the fault, or else whether both results are right."""

import sys
from pathlib import Path

import numpy as np

import gpuabstract as gpu

ROUNDS = 51

device = gpu.device()
kernel = device.compile(Path(__file__).parents[1] / "kernels/rotate.cu").kernel("rotate")
blocks = device.properties.compute_units
faulty = {"none": -1, "first": 0, "last": blocks - 1}[sys.argv[1]]
start = np.arange(blocks * 40, dtype=np.int32).reshape(blocks, 40)
runs = [(stream, stream.to_device(start)) for stream in (device.stream(), device.stream())]
try:
    for stream, values in runs:
        kernel.launch_cooperative(stream, blocks, 40, ROUNDS, faulty, values)
    print(
        all((stream.to_host(values) == np.roll(start, -ROUNDS, 0) + ROUNDS).all() for stream, values in runs)
    )
except gpu.DeviceFaultError as error:
    print(error)
