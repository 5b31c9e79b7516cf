"""Times other shapes of the algorithms' kernels beside CUB, to choose those of algorithms/tuning.py."""

import multiprocessing
import statistics
from concurrent.futures import ProcessPoolExecutor
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
from algorithms_cub import OURS, Cub, device_time, inputs

import gpuabstract as gpu
from gpuabstract.algorithms import counting, folding, plans, selecting, sorting
from gpuabstract.algorithms.tuning import Tile

REAL, KEY = np.dtype(np.float32), np.dtype(np.uint32)
PLANS = {
    "sum": (folding.Reduce, REAL, "sum", None, None),
    "scan": (folding.Scan, REAL, "sum", None, None),
    "select_positive": (selecting.Select, REAL, "x > 0", 4, False),
    "sort_keys": (sorting.Sort, KEY, "none", 1, False),
    "sort_reals": (sorting.Sort, REAL, "none", 1, False),
    "sort_pairs": (sorting.Sort, KEY, "values", 4, False),
    "histogram": (counting.Histogram, REAL, REAL, True, True),
}


def fill_cache(architecture, work, tuning):
    def compile_ahead(source, **options):
        gpu.compile(source, "cuda", architecture, **options)
        return Mock()

    kind, *key = PLANS[work]
    kind(SimpleNamespace(compile=compile_ahead), tuning, *key)


def compile_all(architecture, usual, trials):
    """In processes, since NVRTC's threads take turns."""
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        for work, changes in trials:
            pool.submit(fill_cache, architecture, work, usual._replace(**changes))


def sweep(device, library, trials, n=1 << 28):
    """A trial is a name in PLANS, and the fields of the device's Tuning to change."""
    usual, stream = plans.tuning_of(device), device.stream()
    keys, reals = inputs(stream, n)
    cub = Cub(library, stream, keys, reals)

    def microseconds(work):
        sample = device_time(stream, work)
        return 1e6 * statistics.median(sample() for _ in range(5))

    for work in dict(trials):
        floor = microseconds(lambda work=work: cub.run(work))
        print(f"{work}: CUB takes {floor:.0f} us")
        for changes in (changes for name, changes in trials if name == work):
            plans.retune(device, usual._replace(**changes))
            try:
                verdict = "" if cub.agrees(work, OURS[work](stream, keys, reals)) else "WRONG "
            except (gpu.CompileError, ValueError) as error:
                print(f"    does not fit: {changes}: {error}")
                continue
            time = microseconds(lambda work=work: OURS[work](stream, keys, reals))
            described = " ".join(
                f"{name}={tuple(v) if isinstance(v, Tile) else v}" for name, v in changes.items()
            )
            print(f"{time:8.0f} us {time / floor:5.2f} {verdict}{described}", flush=True)
    plans.retune(device, usual)
