"""Checks a launch's grid, block and shared memory."""

import math
import operator
from collections.abc import Sequence
from typing import Any, SupportsIndex

from gpuabstract.errors import LaunchError
from gpuabstract.memory.values import axes_of
from gpuabstract.plugin import Backend, KernelAttributes

Dims = SupportsIndex | Sequence[SupportsIndex]
Config = tuple[int, int, int, int, int, int, int]  # grid, block, dynamic shared bytes


class Limits:
    def __init__(
        self, kernel: str, backend_name: str, backend: Backend, attributes: KernelAttributes
    ) -> None:
        self._kernel = kernel
        self._backend_name = backend_name
        properties = backend.properties
        self.threads = attributes.max_threads_per_block
        self.grid = properties.max_grid
        self.block = tuple(min(size, self.threads) for size in properties.max_block)
        self.threads_per_axis = backend.max_threads_per_axis
        self._static_shared = attributes.shared_bytes
        self.shared = properties.max_shared_memory_per_block - attributes.shared_bytes

    def check(self, grid: Dims, block: Dims, shared: SupportsIndex) -> Config:
        """A grid with nothing to launch becomes (0, 1, 1)."""
        gx, gy, gz = self._axes("grid", grid)
        bx, by, bz = self._axes("block", block)
        if type(shared) is not int:
            if not hasattr(shared, "__index__"):
                raise TypeError(f"{self._kernel}: shared is a number of bytes, not {shared!r}")
            shared = operator.index(shared)
        (max_gx, max_gy, max_gz), (max_bx, max_by, max_bz) = self.grid, self.block
        if (
            0 < gx <= max_gx
            and 0 < gy <= max_gy
            and 0 < gz <= max_gz
            and 0 < bx <= max_bx
            and 0 < by <= max_by
            and 0 < bz <= max_bz
            and bx * by * bz <= self.threads
            and 0 <= shared <= self.shared
            and max(gx * bx, gy * by, gz * bz) <= self.threads_per_axis
        ):
            return gx, gy, gz, bx, by, bz, shared
        self._explain((gx, gy, gz), (bx, by, bz), shared)
        return 0, 1, 1, bx, by, bz, shared

    def _axes(self, what: str, sizes: Any) -> tuple[int, ...]:
        if type(sizes) is int:
            return sizes, 1, 1
        try:
            axes = tuple(map(operator.index, axes_of(sizes)))
        except TypeError:
            raise TypeError(f"{self._kernel}: the {what} is one to three integers, not {sizes!r}") from None
        if not 1 <= len(axes) <= 3:
            raise ValueError(f"{self._kernel}: the {what} is one to three integers, not {sizes!r}")
        return (*axes, 1, 1)[:3]

    def _explain(self, grid: tuple[int, ...], block: tuple[int, ...], shared: int) -> None:
        if min(grid) < 0 or min(block) < 1 or shared < 0:
            raise ValueError(
                f"{self._kernel}: the grid {grid} and shared={shared} cannot be negative, and the block "
                f"{block} needs a thread on each axis"
            )
        for axis, size, limit in zip("xyz", block, self.block, strict=True):
            self.refuse_over(size, limit, f"threads along {axis} in a block")
        self.refuse_over(math.prod(block), self.threads, "threads in a block")
        for axis, blocks, threads, limit in zip("xyz", grid, block, self.grid, strict=True):
            self.refuse_over(blocks, limit, f"blocks along {axis}")
            self.refuse_over(blocks * threads, self.threads_per_axis, f"threads along {axis}")
        static = f" beside its {self._static_shared} static ones" if self._static_shared else ""
        self.refuse_over(shared, self.shared, f"bytes of dynamic shared memory{static}")

    def refuse_over(self, asked: int, limit: int, what: str) -> None:
        if asked > limit:
            message = f"{self._kernel} cannot have {asked} {what}: the limit is {limit}"
            raise LaunchError(message, self._backend_name)
