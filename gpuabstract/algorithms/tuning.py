"""The shapes of the kernels, by the properties of a device. benchmarks/algorithms_tuning.py tries others."""

from typing import Literal, NamedTuple

from gpuabstract import DeviceProperties

# single_pass: blocks wait for running blocks, which needs a promise that those make progress.
# multi_pass: no block waits for another. loops: the same launches, with one thread for each block.
Form = Literal["single_pass", "multi_pass", "loops"]


class Tile(NamedTuple):
    threads: int
    load: int  # the bytes of items that a thread handles
    resident: int = 1  # blocks that a compute unit should have the registers for

    def rows(self, row_bytes: int) -> int:
        rows = max(1, self.load // row_bytes)
        return rows if self.threads == 1 else min(rows, 32)


class Tuning(NamedTuple):
    form: Form
    compute_units: int
    shared_bytes: int  # that a block may use
    reduce: Tile = Tile(256, 64)
    reduce_blocks: int = 16  # for each compute unit
    scan: Tile = Tile(256, 64)
    select: Tile = Tile(256, 64)
    sort_keys: Tile = Tile(256, 48)
    sort_pairs: Tile = Tile(256, 64)
    histogram: Tile = Tile(256, 64, 4)
    transform: Tile = Tile(256, 32)
    pause: int = 0  # nanoseconds between two looks at a total that another block owes
    window: int = 2  # how many earlier tiles a sort looks at in one go


def choose(backend: str, properties: DeviceProperties) -> Tuning:
    units, shared = properties.compute_units, properties.max_shared_memory_per_block
    if backend == "host":
        loop = Tile(1, 256 << 10)
        return Tuning("loops", units, shared, loop, 8, loop, loop, loop, loop, Tile(1, 64, 4), loop)
    portable = Tuning("multi_pass", units, shared)
    # NVIDIA promises from sm_70 on that a thread which has started keeps running. AMD and Intel do not.
    if backend != "cuda" or int("".join(filter(str.isdigit, properties.architecture))) < 70:
        return portable
    chained = portable._replace(form="single_pass", reduce_blocks=32, pause=100)
    if shared < 160 << 10:  # too little for several large tiles at a time
        return chained._replace(scan=Tile(256, 128, 3), select=Tile(256, 96, 2), sort_keys=Tile(256, 80, 2))
    return chained._replace(
        scan=Tile(256, 128, 4),
        select=Tile(256, 128, 5),
        sort_keys=Tile(512, 96, 2),
        sort_pairs=Tile(512, 144, 2),
        histogram=Tile(1024, 64, 2),
    )
