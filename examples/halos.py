"""Diffuses heat through a periodic 3-D box that is cut into eight blocks, and checks it against numpy.

Each block has a halo one cell deep. Before every step, views copy the neighbours' faces straight into it.
"""

import argparse
import itertools
import sys

import numpy as np
from numpy.typing import NDArray

import gpuabstract as gpu

SOURCE = """
#include <gpuabstract/view.h>
using gpuabstract::View;

// `before` has a halo, and `after` is only the inside of one.
__global__ void diffuse(float rate, View<const float, 3> before, View<float, 3> after) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    const int z = blockIdx.z * blockDim.z + threadIdx.z;
    if (z >= after.shape(0) || y >= after.shape(1) || x >= after.shape(2)) return;
    const auto at = [&](int dz, int dy, int dx) { return before(z + 1 + dz, y + 1 + dy, x + 1 + dx); };
    const float around = at(-1, 0, 0) + at(1, 0, 0) + at(0, -1, 0) + at(0, 1, 0) + at(0, 0, -1) + at(0, 0, 1);
    after(z, y, x) = at(0, 0, 0) + rate * (around - 6 * at(0, 0, 0));
}
"""
RATE = 0.16  # stable up to 1/6
INSIDE = (slice(1, -1),) * 3
PLACES = list(itertools.product((0, 1), repeat=3))

Box = NDArray[np.float32]
Blocks = dict[tuple[int, ...], gpu.Buffer]


def face(block: gpu.Buffer, axis: int, index: int) -> gpu.Buffer:
    return block[(*INSIDE[:axis], index, *INSIDE[axis + 1 :])]


def exchange_halos(stream: gpu.Stream, blocks: Blocks) -> None:
    for place, axis in itertools.product(PLACES, range(3)):
        # With two blocks along a periodic axis, the same one lies on both sides.
        block, neighbour = blocks[place], blocks[(*place[:axis], 1 - place[axis], *place[axis + 1 :])]
        stream.copy(face(block, axis, 0), face(neighbour, axis, -2))
        stream.copy(face(block, axis, -1), face(neighbour, axis, 1))


def solve(device: gpu.Device, box: Box, steps: int) -> Box:
    nz, ny, nx = shape = tuple(length // 2 for length in box.shape)
    parts = {
        place: tuple(slice(i * n, (i + 1) * n) for i, n in zip(place, shape, strict=True)) for place in PLACES
    }
    diffuse = device.compile(SOURCE).kernel("diffuse")
    config = diffuse.config((nx, ny, nz))
    with device.stream() as stream:
        before, after = (
            {place: stream.empty((nz + 2, ny + 2, nx + 2), np.float32) for place in PLACES} for _ in range(2)
        )
        for place, part in parts.items():
            stream.copy(before[place][INSIDE], box[part])
        for _ in range(steps):
            exchange_halos(stream, before)
            for place in PLACES:
                diffuse.launch(stream, *config, RATE, before[place], after[place][INSIDE])
            before, after = after, before
        result = np.empty_like(box)
        for place, part in parts.items():
            stream.copy(result[part], before[place][INSIDE])
        return result


def solve_with_numpy(box: Box, steps: int) -> Box:
    for _ in range(steps):
        around = sum(np.roll(box, shift, axis) for axis in range(3) for shift in (1, -1))
        box = box + np.float32(RATE) * (around - 6 * box)
    return box


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=48, help="cells along a block (default: %(default)s)")
    parser.add_argument("--steps", type=int, default=20, help="default: %(default)s")
    arguments = parser.parse_args()
    if arguments.size < 1 or arguments.steps < 0:
        parser.error("the size must be at least 1, and the steps at least 0")

    device, side = gpu.device(), 2 * arguments.size
    box = 100 * np.random.default_rng(0).random((side, side + 2, side + 4), np.float32)
    difference = abs(solve(device, box, arguments.steps) - solve_with_numpy(box, arguments.steps)).max()
    print(f"{device.backend}, {device.properties.name}: {arguments.steps} steps on {box.shape} cells")
    print(f"largest difference from numpy: {difference:.1e} degrees")
    if not difference < 1e-3:
        sys.exit("WRONG: the device and numpy disagree")
    print("correct")


if __name__ == "__main__":
    main()
