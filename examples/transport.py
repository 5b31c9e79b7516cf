"""Follows a beam of particles through a layered wall by Monte Carlo, and checks where they end.

The kernel takes the whole state as one struct of spans. After each step, the algorithms drop the tracks that
have ended and sort the others by layer, so that neighbouring threads are in the same material.
"""

import argparse
import sys

import numpy as np
from numpy.typing import NDArray

import gpuabstract as gpu
from gpuabstract import algorithms

SOURCE = """
template <class T> struct Span {
    T* data;
    size_t size;
    __device__ T& operator[](size_t i) const { return data[i]; }
};

struct Layer {
    float front, back;  // depths in cm
    float collisions;   // for each cm
    float scattering;   // the share of collisions that a particle survives
};

// A place is a layer's number from 1. Place 0 is before the wall, and the last is behind it.
struct State {
    Span<const Layer> layers;
    Span<float> depth, cosine;
    Span<unsigned char> place;
    Span<unsigned long long> random;
};

// In (0, 1). Each track has a generator of its own, so its story does not depend on its thread.
__device__ float uniform(unsigned long long& state) {
    state = state * 6364136223846793005ull + 1442695040888963407ull;
    return ((state >> 41) + 0.5f) * 0x1p-23f;
}

// Moves each live track to its next collision or boundary.
__global__ void step(State state, Span<const int> live, bool* goes_on, unsigned char* places) {
    const size_t slot = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (slot >= live.size) return;
    const int track = live[slot];
    float &depth = state.depth[track], &cosine = state.cosine[track];
    unsigned char& place = state.place[track];
    unsigned long long& random = state.random[track];

    const Layer layer = state.layers[place - 1];
    depth -= cosine * logf(uniform(random)) / layer.collisions;
    if (depth < layer.front || depth > layer.back) {
        place += depth < layer.front ? -1 : 1;
        depth = fminf(fmaxf(depth, layer.front), layer.back);
        goes_on[slot] = place >= 1 && place <= state.layers.size;
    } else {
        goes_on[slot] = uniform(random) < layer.scattering;
        cosine = 2 * uniform(random) - 1;
    }
    places[slot] = place;
}
"""
LAYERS = [(0, 2, 0.4, 0.9), (2, 2.5, 1.6, 0.3), (2.5, 4, 0.5, 0.7)]
ENDS = ["reflected", *(f"absorbed in layer {i + 1}" for i in range(len(LAYERS))), "transmitted"]


def span(buffer: gpu.Buffer) -> dict[str, object]:
    return {"data": buffer, "size": buffer.size}


def simulate(device: gpu.Device, n: int, seed: int) -> tuple[NDArray[np.int64], int]:
    """How many of `n` particles come to each of the ENDS, and the steps that the last one took."""
    module = device.compile(SOURCE)
    step = module.kernel("step")
    with device.stream() as stream:
        place = stream.to_device(np.ones(n, np.uint8))
        state = {
            "layers": span(stream.to_device(np.array(LAYERS, module.dtype("Layer")))),
            "depth": span(stream.zeros(n, np.float32)),
            "cosine": span(stream.to_device(np.ones(n, np.float32))),
            "place": span(place),
            "random": span(stream.to_device(np.random.default_rng(seed).integers(0, 1 << 64, n, np.uint64))),
        }
        live, steps = stream.to_device(np.arange(n, dtype=np.int32)), 0
        while live.size:
            goes_on, places = stream.empty(live.size, bool), stream.empty(live.size, np.uint8)
            step.launch(stream, *step.config(live.size), state, span(live), goes_on, places)
            live, count = algorithms.select(stream, live, flags=goes_on)
            places, _ = algorithms.select(stream, places, flags=goes_on)
            left = int(stream.to_host(count))
            _, live = algorithms.sort_by_key(stream, places[:left], live[:left])
            steps += 1
        return stream.to_host(algorithms.histogram(stream, place, len(ENDS), (0, len(ENDS)))), steps


def chances(cells: int = 100) -> NDArray[np.float64]:
    """Of each of the ENDS, from the transport equation, with each layer cut into thin cells."""
    front, back, rate, scattering = np.array(LAYERS).T
    widths, survival = np.repeat((back - front) * rate / cells, cells), np.repeat(scattering, cells)
    edges = np.append(0, widths.cumsum())  # in mean free paths

    # beyond[k, j] is the chance that a particle which scatters in cell j next collides deeper than edge k.
    nodes, weights = np.polynomial.legendre.leggauss(48)
    cosines, distances = (nodes + 1) / 2, abs(edges[:, None] - edges)
    third_integral = np.exp(-distances[..., None] / cosines) @ (cosines * weights / 2)
    beyond = np.triu(np.ones((len(edges), len(widths)))) + np.diff(third_integral) / (2 * widths)

    first = -np.diff(np.exp(-edges))
    collisions = np.linalg.solve(np.eye(len(widths)) + np.diff(beyond, axis=0) * survival, first)
    scattered = survival * collisions
    absorbed = (collisions - scattered).reshape(-1, cells).sum(axis=1)
    return np.array([(1 - beyond[0]) @ scattered, *absorbed, np.exp(-edges[-1]) + beyond[-1] @ scattered])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--particles", type=int, default=1_000_000, help="default: %(default)s")
    parser.add_argument("--seed", type=int, default=0, help="default: %(default)s")
    arguments = parser.parse_args()
    if not 100 <= (n := arguments.particles) < 1 << 31 or arguments.seed < 0:
        parser.error("there must be from 100 to 2^31 - 1 particles, and the seed cannot be negative")

    device, expected = gpu.device(), chances()
    counts, steps = simulate(device, n, arguments.seed)
    deviations = (counts - n * expected) / np.sqrt(n * expected * (1 - expected))
    print(f"{device.backend}, {device.properties.name}: {n} particles in {steps} steps")
    for end, count, chance, deviation in zip(ENDS, counts, expected, deviations, strict=True):
        print(f"{end:20} {count / n:.4f}, expected {chance:.4f} ({deviation:+.1f} standard deviations)")
    if counts.sum() != n or abs(deviations).max() > 5:
        sys.exit("WRONG: the simulation and the transport equation disagree")
    print("correct")


if __name__ == "__main__":
    main()
