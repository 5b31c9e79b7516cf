"""Times other shapes of the algorithms' kernels beside CUB, to choose those of algorithms/tuning.py."""

import argparse
import multiprocessing
import statistics
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from unittest.mock import Mock

import numpy as np
from algorithms_cub import OURS, Cub, device_time, inputs, load_cub

import gpuabstract as gpu
from gpuabstract.algorithms import counting, folding, plans, selecting, sorting
from gpuabstract.algorithms.tuning import Tile, Tuning

REAL, KEY = np.dtype(np.float32), np.dtype(np.uint32)
PLANS = {
    "sum": (folding.Reduce, REAL, "sum", None, None),
    "scan": (folding.Scan, REAL, "sum", None, None),
    "select_positive": (selecting.Select, REAL, "x > 0", 4, False),
    "sort_keys": (sorting.Sort, KEY, "none", 1, False),
    "sort_pairs": (sorting.Sort, KEY, "values", 4, False),
    "histogram": (counting.Histogram, REAL, REAL, True, True),
}
TILES = {
    "sum": ("reduce", [(256, 128), (512, 64)]),
    "scan": ("scan", [(128, 128, 8), (512, 128, 2)]),
    "select_positive": ("select", [(256, 128, 4), (256, 96, 6)]),
    "sort_keys": ("sort_keys", [(384, 80, 3), (512, 128, 2)]),
    "sort_pairs": ("sort_pairs", [(384, 184, 2), (1024, 176, 1)]),
    "histogram": ("histogram", [(512, 64, 3), (1024, 64, 1)]),
}


def fill_cache(architecture, work, tuning):
    def compile_ahead(source, **options):
        gpu.compile(source, "cuda", architecture, **options)
        return Mock()

    kind, *key = PLANS[work]
    kind(Mock(compile=compile_ahead), tuning, *key)


def compile_all(architecture, trials):
    """In processes, since NVRTC's threads take turns."""
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        for work, tunings in trials.items():
            for tuning in tunings.values():
                pool.submit(fill_cache, architecture, work, tuning)


def sweep(device, library, trials, n=1 << 28):
    stream = device.stream()
    keys, reals = inputs(stream, n)
    cub = Cub(library, stream, keys, reals)

    def microseconds(work):
        sample = device_time(stream, work)
        return 1e6 * statistics.median(sample() for _ in range(5))

    for work, tunings in trials.items():
        floor = microseconds(lambda work=work: cub.run(work))
        print(f"{work}: CUB takes {floor:.0f} us")
        for name, tuning in tunings.items():
            plans.retune(device, tuning)
            try:
                verdict = "" if cub.agrees(work, OURS[work](stream, keys, reals)) else "WRONG "
            except (gpu.CompileError, ValueError) as error:
                print(f"    {name} does not fit: {error}")
                continue
            time = microseconds(lambda work=work: OURS[work](stream, keys, reals))
            print(f"{time:8.0f} us {time / floor:5.2f} {verdict}{name}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cub", type=Path, help="algorithms_cub.cu, already built as a shared library")
    built, device = parser.parse_args().cub, gpu.device()
    if device.backend != "cuda":
        parser.error("CUB needs an NVIDIA GPU")
    usual = plans.tuning_of(device)
    portable = Tuning("multi_pass", usual.compute_units, usual.shared_bytes)
    trials = {
        work: {
            "as it is": usual,
            "the form of other GPUs": portable,
            **{f"{field}={Tile(*tile)}": usual._replace(**{field: Tile(*tile)}) for tile in tiles},
        }
        for work, (field, tiles) in TILES.items()
    }
    compile_all(device.properties.architecture, trials)
    print(device.properties.name)
    sweep(device, load_cub(device, built), trials)


if __name__ == "__main__":
    main()
