"""Moves large items by their indices, so that a selection or a sort need only move those."""

from gpuabstract import Buffer, Device, Stream
from gpuabstract.algorithms import items
from gpuabstract.algorithms.plans import Plan, Source, plan_for
from gpuabstract.algorithms.tuning import Tuning

_MAX_BLOCKS = 1 << 20


class Gather(Plan):
    def __init__(self, device: Device, tuning: Tuning, step: int) -> None:
        self._step, self._threads, rows = step, tuning.transform.threads, tuning.transform.rows(8)
        self.tile = self._threads * rows
        source = Source()
        source.types(Step=items.opaque(step))
        source.constants(threads=self._threads, rows=rows)
        source.file("gather")
        self.module = source.compile(device, ["gather<0>"])
        self._gather = self.launcher("gather<0>")

    def run(self, stream: Stream, x: Buffer, indices: Buffer, count: Buffer | None, out: Buffer) -> None:
        """Takes the first `count` indices, or all of them."""
        if steps := x.nbytes // self._step:
            n, blocks = indices.size, min(-(-steps // self.tile), _MAX_BLOCKS)
            self._gather(stream, blocks, self._threads, n, count, steps // n, x, indices, out)


def gather_of(device: Device, x: Buffer) -> Gather:
    return plan_for(Gather, device, items.alignment(x.dtype))
