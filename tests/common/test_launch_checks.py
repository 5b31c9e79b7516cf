"""What a launch remembers about earlier arguments never stands in for a check."""

import math
import operator
import random

import numpy as np
import pytest

import gpuabstract as gpu
from gpuabstract.testing.conformance.support import KERNELS


@pytest.fixture
def count(gpu_device):
    return gpu_device.compile(KERNELS / "basic.cu").kernel("count")


def test_another_buffer_at_the_same_address_is_checked(gpu_device, gpu_stream, count):
    gpu_device.pool.trim()
    with gpu_stream.zeros(1, np.uint32) as counter:
        address = counter.ptr
        count.launch(gpu_stream, 1, 1, 1, counter)
    successor = gpu_stream.zeros(1, np.float32)
    assert successor.ptr == address
    with pytest.raises(TypeError, match="float32"):
        count.launch(gpu_stream, 1, 1, 1, successor)


def test_a_grid_and_a_block_are_judged_alike_in_every_form(gpu_device, gpu_stream, count):
    properties, chance, counter = gpu_device.properties, random.Random(0), gpu_stream.zeros(1, np.uint32)
    threads = count.attributes.max_threads_per_block
    forms = tuple, list, np.array, lambda sizes: [np.min_scalar_type(size).type(size) for size in sizes]

    def sizes_near(limits):
        sizes = [chance.choice([-1, 0, 1, 1, 2, 16, 17, 32, 33, most, most + 1]) for most in limits]
        return sizes[: chance.randint(1, 3)]

    def spelled(sizes):
        given = chance.choice(forms)(sizes)
        return given[0] if len(sizes) == 1 and chance.random() < 0.5 else given

    accepted = 0
    for _ in range(1500):
        # AMD also limits a grid's threads along x, which the conformance suite tests.
        grid, block = sizes_near((1000, *properties.max_grid[1:])), sizes_near(properties.max_block)
        fits = all(
            0 <= size <= most for size, most in zip(grid, (1001, *properties.max_grid[1:]), strict=False)
        )
        fits &= all(0 < size <= most for size, most in zip(block, properties.max_block, strict=False))
        if max(map(operator.mul, grid, block)) >> 32:
            continue
        with gpu_device.graph() as graph:
            if not fits or math.prod(block) > threads:
                with pytest.raises((ValueError, gpu.LaunchError)):
                    graph.add_launch(count, spelled(grid), spelled(block), 1, counter)
                continue
            graph.add_launch(count, spelled(grid), spelled(block), 1, counter)
            whole = (*grid, 1, 1)[:3] if all(grid) else (0, 1, 1)
            assert f"grid {whole}, block {(*block, 1, 1)[:3]}" in graph.to_dot()
            accepted += 1
    assert accepted > 200


def test_a_config_does_not_depend_on_earlier_ones(gpu_device, count):
    chance, tall = random.Random(0), gpu_device.properties.max_grid[1] + 1
    image = gpu_device.compile(KERNELS / "basic.cu").image
    for _ in range(60):
        shape = chance.choice([0, 1, 2, 3, 4, 5, 33, 999]), chance.choice([1, 4, 5, tall])
        assert count.config(shape) == gpu_device.load(image).kernel("count").config(shape)
    assert count.config((8, 8), (4, 4), 16) == ((2, 2), (4, 4))
    for mistake in [((8.0, 8), (4, 4), 16), ((8, 8), (4.0, 4), 16), ((8, 8), (4, 4), 16.0)]:
        with pytest.raises(TypeError):
            count.config(*mistake)
