"""The algorithms beside CUB, CuPy and PyTorch on an NVIDIA GPU, or beside numpy on the CPU.

On a GPU it needs nvcc, CuPy and PyTorch.
"""

import argparse
from pathlib import Path

import numpy as np
from algorithms_cub import OURS as CALLS
from algorithms_cub import Cub, device_time, inputs, load_cub
from harness import OURS, compare, loop

import gpuabstract as gpu

CUB_TARGETS = {
    "sum": 1.05,
    "scan": 1.15,
    "select_positive": 1.2,
    "sort_keys": 1.25,
    "sort_reals": 1.25,
    "sort_pairs": 1.25,
    "histogram": 1.2,
}


def array_calls(xp, keys, reals):
    """As users of numpy and CuPy write them."""

    def sort_pairs():
        order = xp.argsort(keys, kind="stable")
        return keys[order], reals[order]

    return {
        "sum": lambda: reals.sum(),
        "scan": lambda: xp.cumsum(reals),
        "select_positive": lambda: reals[reals > 0],
        "sort_keys": lambda: xp.sort(keys),
        "sort_reals": lambda: xp.sort(reals),
        "sort_pairs": sort_pairs,
        "histogram": lambda: xp.histogram(reals, 256, (-1, 1)),
    }


def torch_calls(torch, keys, reals):
    def sort_pairs():
        ordered, order = torch.sort(keys, stable=True)
        return ordered, reals[order]

    return {
        "sum": lambda: reals.sum(),
        "scan": lambda: torch.cumsum(reals, 0),
        "select_positive": lambda: reals[reals > 0],
        "sort_keys": lambda: torch.sort(keys),
        "sort_reals": lambda: torch.sort(reals),
        "sort_pairs": sort_pairs,
        "histogram": lambda: torch.histc(reals, 256, -1, 1),
    }


def our_calls(stream, keys, reals):
    return {work: lambda call=call: call(stream, keys, reals) for work, call in CALLS.items()}


def wall_time(work, wait, count, repeats=1):
    """Seconds for each of `count` calls in a row, until the device has done them all."""

    def run():
        for _ in range(count):
            work()
        wait()

    sample = loop("run()", {"run": run}, repeats, int)
    return lambda: sample() / count


def peers_calls(keys, reals):
    import cupy
    import torch

    return {
        "CuPy": array_calls(cupy, cupy.from_dlpack(keys), cupy.from_dlpack(reals)),
        "PyTorch": torch_calls(torch, torch.from_dlpack(keys.view(np.int32)), torch.from_dlpack(reals)),
    }


def on_gpu(stream, library, rounds):
    import cupy
    import torch

    cupy.cuda.Stream.from_external(stream).use()
    torch.cuda.set_stream(torch.cuda.ExternalStream(stream.handle))
    long_arrays(stream, library, rounds)
    short_arrays(stream, cupy.cuda.get_current_stream().synchronize, 5 * rounds)


def long_arrays(stream, library, rounds, n=1 << 28):
    keys, reals = inputs(stream, n)
    cub = Cub(library, stream, keys, reals)
    contenders = {OURS: our_calls(stream, keys, reals), **peers_calls(keys, reals)}
    for work, target in CUB_TARGETS.items():
        calls = {name: table[work] for name, table in contenders.items()}
        assert cub.agrees(work, calls[OURS]()), work
        calls["CUB"] = lambda work=work: cub.run(work)
        samplers = {name: device_time(stream, call) for name, call in calls.items()}
        compare(f"{work} of {n}, on the device", samplers, ["CUB"], target, rounds)


def short_arrays(peers_stream, wait_for_peers, rounds, n=1 << 12):
    stream = peers_stream.device.stream()
    ours, peers = our_calls(stream, *inputs(stream, n)), peers_calls(*inputs(peers_stream, n))
    for work in CUB_TARGETS:
        for what, count in (("each of 50 calls", 50), ("a call and a wait", 1)):
            samplers = {
                name: wall_time(calls[work], wait_for_peers, count, 50 // count)
                for name, calls in peers.items()
            }
            samplers[OURS] = wall_time(ours[work], stream.synchronize, count, 50 // count)
            compare(f"{work} of {n}, {what}", samplers, list(peers), 1, rounds)


def on_cpu(stream, rounds):
    keys, reals = inputs(stream, 1 << 24)
    theirs = array_calls(np, stream.to_host(keys), stream.to_host(reals))
    for work, call in our_calls(stream, keys, reals).items():
        samplers = {OURS: wall_time(call, stream.synchronize, 1), "numpy": wall_time(theirs[work], int, 1)}
        compare(f"{work} of {keys.size}", samplers, ["numpy"], 2, rounds, "ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--cub", type=Path, help="algorithms_cub.cu, already built as a shared library")
    arguments = parser.parse_args()
    device, rounds = gpu.device(), max(arguments.rounds, 2)
    print(f"{device.properties.name}, {device.properties.compute_units} compute units")
    if device.backend == "host":
        on_cpu(device.stream(), rounds)
    elif device.backend == "cuda":
        on_gpu(device.stream(), load_cub(device, arguments.cub), rounds)
    else:
        parser.error(f"there is no peer to compare with on {device.backend}")


if __name__ == "__main__":
    main()
