"""Chooses a grid and a block that cover a shape."""

import math
from typing import Any, SupportsIndex

from gpuabstract.kernels.launcher import Launcher
from gpuabstract.kernels.limits import Dims
from gpuabstract.memory.values import axes_of, shape_of

_TILE_THREADS = 256  # larger tiles leave more threads idle at the edges, and gain nothing


def cover(launcher: Launcher, shape: Dims, block: Dims | None, shared: SupportsIndex) -> tuple[Any, Any]:
    """Integers for an integer, and otherwise tuples with as many axes as the shape or the block has."""
    limits, sizes = launcher.limits, shape_of(shape, smallest=-(1 << 200))
    if not 1 <= len(sizes) <= 3:
        raise ValueError(f"{launcher.name}: a launch covers one to three sizes, not {shape!r}")
    if min(sizes) < 0:
        raise ValueError(f"{launcher.name} cannot have {shape} threads")
    if block is None:
        threads = _threads(launcher, shared)
        block = threads if len(sizes) == 1 else _tile(launcher, sizes, min(threads, _TILE_THREADS))
    rank = max(len(sizes), len(axes_of(block)))
    tile = limits.check(1, block, shared)[3 : 3 + rank]
    grid = tuple(-(-size // threads) for size, threads in zip((*sizes, 1, 1), tile, strict=False))
    limits.check(grid, tile, shared)
    return (grid[0], tile[0]) if rank == 1 and axes_of(shape) is not shape else (grid, tile)


def _threads(launcher: Launcher, shared: SupportsIndex) -> int:
    """The smallest block that keeps as many threads resident as any."""
    if not shared:
        return launcher.best_block
    warp, limits = launcher.attributes.warp_size, launcher.limits
    sizes = {launcher.best_block, *(warp << n for n in range(6) if warp << n <= limits.threads)}
    return max(sorted(sizes), key=lambda size: size * launcher.occupancy(limits.check(1, size, shared)))


def _tile(launcher: Launcher, sizes: tuple[int, ...], threads: int) -> tuple[int, ...]:
    limits, tile = launcher.limits, [1] * len(sizes)

    def need(axis: int) -> tuple[bool, bool, int]:
        """First a grid within the limits, then a whole warp along x, then as square a tile as possible."""
        is_too_long = sizes[axis] > tile[axis] * limits.grid[axis]
        return is_too_long, axis == 0 and tile[0] < launcher.attributes.warp_size, -tile[axis]

    while 2 * math.prod(tile) <= threads:
        axes = [n for n, size in enumerate(sizes) if tile[n] < size and 2 * tile[n] <= limits.block[n]]
        if not axes:
            break
        tile[max(axes, key=need)] *= 2
    return tuple(tile)
