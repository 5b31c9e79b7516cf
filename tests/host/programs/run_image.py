"""Launches so many threads of an image's kernel on four integers, and prints them or the error."""

import sys
from pathlib import Path

import gpuabstract as gpu

stream = gpu.device().stream()
try:
    kernel = gpu.device().load(Path(sys.argv[1])).kernel("k")
    kernel.launch(stream, 1, int(sys.argv[2]), data := stream.zeros(4, "i4"))
    print(stream.to_host(data))
except gpu.Error as error:
    print(type(error).__name__, error)
