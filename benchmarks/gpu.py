"""gpuabstract beside cuda.core, CuPy, PyTorch, Triton and C, on an NVIDIA GPU. They must be installed."""

import argparse
import dataclasses
import importlib
import json
import os
import platform
import sys
from pathlib import Path

import gpuabstract as gpu

PARTS = {
    "loops": ("gpu_loops", "rows"),
    "arguments": ("gpu_arguments", "rows"),
    "strided": ("gpu_strided", "rows"),
    "calls": ("gpu_calls", "rows"),
    "copies": ("gpu_copies", "rows"),
    "sweep": ("gpu_copies", "sweep"),
    "startup": ("gpu_startup", "rows"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", action="append", choices=PARTS, help="may be repeated (default: all)")
    parser.add_argument("--json", type=Path, help="also save the figures")
    arguments = parser.parse_args()
    try:
        device = gpu.device("cuda")
    except gpu.NotConfiguredError as error:
        sys.exit(f"this benchmark needs an NVIDIA GPU: {error}")

    results = {}
    for part in arguments.part or PARTS:
        module, function = PARTS[part]
        rows = getattr(importlib.import_module(module), function)(device)
        results[part] = [dataclasses.asdict(row) for row in rows]
    peers = [name for name in ("cuda.core", "cupy", "torch", "triton") if name in sys.modules]
    setting = ", ".join(
        [
            f"{device.properties.name}, CUDA {device.properties.driver_version}",
            f"{len(os.sched_getaffinity(0))} cores, Python {platform.python_version()}",
            *(f"{name} {sys.modules[name].__version__}" for name in peers),
        ]
    )
    print(setting)
    if arguments.json:
        arguments.json.write_text(json.dumps({"setting": setting, "parts": results}, indent=1))


if __name__ == "__main__":
    main()
