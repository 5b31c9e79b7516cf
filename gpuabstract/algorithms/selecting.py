"""Selection and partition."""

import numpy as np

from gpuabstract import Buffer, Device, Stream
from gpuabstract.algorithms import items
from gpuabstract.algorithms.folding import CHAIN_HEADER, sums_of
from gpuabstract.algorithms.gathering import gather_of
from gpuabstract.algorithms.items import DType
from gpuabstract.algorithms.operands import (
    BYTE,
    COUNT,
    as_buffer,
    as_out,
    deliver,
    readable,
    require_apart,
    require_text,
    scratch,
    writable,
)
from gpuabstract.algorithms.plans import Plan, Source, plan_for
from gpuabstract.algorithms.tuning import Tuning

_TILE_COUNT = np.dtype(np.uint64)
_INDICES = 0  # as the size of the items, for those too large to be moved in registers


def select(
    stream: Stream, x: object, where: str | None = None, *, flags: object = None, out: object = None
) -> tuple[Buffer, Buffer]:
    """The items for which the C++ `where` holds, or whose flags are not zero, in order; and their count.

    The first Buffer has room for all the items. What it holds past the count is left as it was.
    """
    return _select(stream, x, where, flags, out, False)


def partition(
    stream: Stream, x: object, where: str | None = None, *, flags: object = None, out: object = None
) -> tuple[Buffer, Buffer]:
    """Like `select`, with the other items after those, also in order."""
    return _select(stream, x, where, flags, out, True)


def _select(
    stream: Stream, x: object, where: str | None, flags: object, out: object, keeps_rest: bool
) -> tuple[Buffer, Buffer]:
    x = as_buffer(stream, x, "x")
    if (where is None) == (flags is None):
        raise TypeError("give either where= or flags=")
    gather = None
    if flags is None:
        require_text(where, "where")
        tested, n = x, x.size
        shape: tuple[int, ...] = (n,)
        plan = plan_for(Select, stream.device, x.dtype, where, x.dtype.itemsize, keeps_rest)
    else:
        tested = as_buffer(stream, flags, "flags")
        n, axes = tested.size, tested.ndim
        if tested.shape != x.shape[: axes or None]:
            raise ValueError(f"flags of shape {tested.shape} do not fit x of shape {x.shape}")
        shape = (n, *x.shape[axes:])
        size = x.dtype.itemsize
        if len(shape) > 1 or size != items.alignment(x.dtype):
            size, gather = _INDICES, gather_of(stream.device, x)
        plan = plan_for(Select, stream.device, tested.dtype, None, size, keeps_rest)

    count = None
    if isinstance(out, tuple | list):
        if len(out) != 2:
            raise ValueError("out is an array for the items, or a pair of that and one for the count")
        out, count = out
    if count is None:
        count = written_count = stream.empty((), COUNT)
    else:
        count = as_out(stream, count, (), COUNT, "out's count")
        require_apart(count, x, "out's count and x")
        require_apart(count, tested, "out's count and flags")
        written_count = writable(stream, count)
    if out is None:
        out = target = stream.empty(shape if gather else n, x.dtype)
    else:
        out = as_out(stream, out, shape, x.dtype)
        require_apart(out, x, "out and x")
        require_apart(out, tested, "out and flags")
        require_apart(out, count, "out and its count")
        target = writable(stream, out) if keeps_rest else readable(stream, out)

    packed = readable(stream, x)
    tested = packed if flags is None else readable(stream, tested)
    if not n:
        stream.fill(written_count, 0)
    elif gather:
        indices = scratch(stream, "indices", n, COUNT)
        plan.run(stream, n, None, tested, indices, written_count)
        gather.run(stream, packed, indices, None if keeps_rest else written_count, target)
    else:
        plan.run(stream, n, packed, tested, target, written_count)
    return deliver(stream, out, target), deliver(stream, count, written_count)


class Select(Plan):
    def __init__(
        self, device: Device, tuning: Tuning, tested: DType, where: str | None, size: int, keeps_rest: bool
    ) -> None:
        moves_indices, size = size == _INDICES, size or COUNT.itemsize
        if where is None:
            if tested.kind not in "biu":
                raise TypeError(f"flags must be of bool or integers, not of {tested}")
            source = Source()
            source.types(Tested=items.unsigned(tested.itemsize), Item=items.opaque(size))
            source.add("GPUABSTRACT_INLINE bool passes(Tested flag) { return flag; }")
        else:
            items.require_number(tested, "with where=, x")
            source = Source(tested)
            source.expression("where", where, {"x": tested})
            source.types(Tested=items.stored(tested), Item="Tested")
            verdict = f"static_cast<bool>(user_where(static_cast<{items.computed(tested)}>(x)))"
            source.add(f"GPUABSTRACT_INLINE bool passes(Tested x) {{ return {verdict}; }}")

        # A partition cannot place the rest until it has counted all the items.
        form = "multi_pass" if keeps_rest and tuning.form == "single_pass" else tuning.form
        rows = tuning.select.rows(max(size, 4) + (0 if where else tested.itemsize))
        self._threads = tuning.select.threads
        self.tile = self._threads * rows
        source.constants(
            form=f"Form::{form}", threads=self._threads, resident=tuning.select.resident, rows=rows
        )
        source.constants(
            has_flags=where is None, moves_indices=moves_indices, keeps_rest=keeps_rest, pause=tuning.pause
        )
        source.file("select_loops" if form == "loops" else "select")
        is_chained = form == "single_pass"
        self.module = source.compile(device, ["select<0>", *["count_passing<0>"] * (not is_chained)])
        self._select = self.launcher("select<0>")
        self._sums = None if is_chained else sums_of(device, _TILE_COUNT)
        if self._sums:
            self._count = self.launcher("count_passing<0>")

    def run(
        self, stream: Stream, n: int, x: Buffer | None, tested: Buffer, out: Buffer, count: Buffer
    ) -> None:
        tiles, state = -(-n // self.tile), None
        if tiles > 1 and self._sums:
            state = stream.empty(tiles, _TILE_COUNT)
            self._count(stream, tiles, self._threads, n, tested, state)
            self._sums.add_up(stream, state, exclusive=False)
        elif tiles > 1:
            state = stream.zeros(CHAIN_HEADER + 8 * tiles, BYTE)
        self._select(stream, tiles, self._threads, n, x, tested, out, count, state)
