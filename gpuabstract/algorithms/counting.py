"""Histograms."""

import functools
import numbers
from collections.abc import Sequence
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gpuabstract import Buffer, Device, Stream
from gpuabstract.algorithms import items
from gpuabstract.algorithms.items import DType
from gpuabstract.algorithms.operands import (
    COUNT,
    as_buffer,
    as_out,
    deliver,
    readable,
    require_apart,
    writable,
)
from gpuabstract.algorithms.plans import Plan, Source, plan_for
from gpuabstract.algorithms.tuning import Tuning

MAX_BINS = 1 << 26
_REMEMBERED = 1 << 18  # bins, up to which their edges are kept for the next call
_ONE_BLOCK = 16 << 10  # items that one block counts sooner than two launches do


def histogram(
    stream: Stream,
    x: object,
    bins: SupportsIndex | ArrayLike = 10,
    range: Sequence[float] | None = None,
    *,
    out: object = None,
) -> Buffer:
    """The counts of numpy.histogram, as int64. `bins` is a number of bins across `range`, or their edges."""
    x = as_buffer(stream, x, "x")
    if type(bins) is int or np.ndim(bins) == 0:  # type: ignore[arg-type]
        if not hasattr(bins, "__index__"):
            raise TypeError(f"bins is an integer or a sequence of edges, not {bins!r}")
        if range is None or len(range) != 2:
            raise ValueError("a number of bins needs range=(lowest, highest)")
        count = bins.__index__()
        even = _even_edges if count <= _REMEMBERED else _even_edges.__wrapped__
        edges = even(stream.device, x.dtype, count, *range)
    else:
        given = np.asarray(bins)
        if given.ndim != 1 or given.dtype.kind not in "iuf":
            raise TypeError("the edges of bins are a sequence of real numbers")
        uneven = _given_edges if len(given) <= _REMEMBERED else _given_edges.__wrapped__
        edges = uneven(stream.device, x.dtype, given.tobytes(), given.dtype)
    plan = plan_for(Histogram, stream.device, x.dtype, edges.dtype, edges.is_even, edges.is_private)
    if out is None:
        out = target = stream.empty(edges.bins, COUNT)
    else:
        out = as_out(stream, out, (edges.bins,), COUNT)
        require_apart(out, x, "out and x")
        target = writable(stream, out)
    plan.run(stream, readable(stream, x), edges, target)
    return deliver(stream, out, target)


class Edges:
    """Edges in a type that the device compares items in, with the same outcomes as numpy's comparisons."""

    def __init__(self, device: Device, item: DType, edges: NDArray[Any]) -> None:
        self.bins = len(edges) - 1
        _check_count(self.bins)
        if not (edges[:-1] <= edges[1:]).all():
            raise ValueError("the edges of bins must increase")
        self.dtype = _compared_in(device, item, edges.dtype)
        self.first = self.scale = 0
        self.is_even = False
        with np.errstate(all="ignore"):
            self._values = _rounded_inwards(edges, self.dtype)
            if self.dtype.kind == "f":
                self._try_arithmetic()
        self.table_bytes = (self.bins + 2) * (self.dtype.itemsize + 4)
        self.is_private = self.table_bytes <= device.properties.max_shared_memory_per_block
        self._pinned: Buffer | None = None

    def _try_arithmetic(self) -> None:
        """Where it puts each edge near its own number, it finds the nearest edge of any item."""
        values = self._values.copy()
        values[-1] = np.nextafter(values[-1], np.inf)
        scale = self.dtype.type(self.bins) / (values[-1] - values[0])
        errors = (values - values[0]) * scale - np.arange(self.bins + 1)
        if self.bins <= 1 << 20 and (np.abs(errors) < 0.25).all():
            self._values, self.is_even, self.first, self.scale = values, True, values[0].item(), scale.item()

    def pinned(self, stream: Stream) -> Buffer:
        """No queued work writes pinned memory, so any stream or graph can use this at once."""
        buffer = self._pinned
        if buffer is None or buffer.closed:
            buffer = self._pinned = stream.to_device(self._values, memory="pinned")
        return buffer


def _check_count(bins: int) -> None:
    if not 1 <= bins <= MAX_BINS:
        raise ValueError(f"a histogram has from 1 to {MAX_BINS} bins, not {bins}")


def _compared_in(device: Device, item: DType, edge: DType) -> DType:
    if not items.is_number(item) or item.kind == "c":
        raise TypeError(f"x must be of real numbers, not of {item}")
    if items.kind(item) == "f":
        return items.widened(item)
    if item.itemsize <= 2:
        return np.dtype(np.float32)
    if item.itemsize == 8 and np.result_type(item, edge).kind != "f":
        return item
    return np.dtype(np.float64 if device.supports("float64") or item.itemsize == 8 else np.int64)


def _rounded_inwards(edges: NDArray[Any], dtype: DType) -> NDArray[Any]:
    """Each bin's least value of the dtype, and then the greatest value of the last bin."""
    if dtype.kind != "f" and edges.dtype.kind == "f":
        edges = np.append(np.ceil(edges[:-1]), np.floor(edges[-1])).astype(float).clip(-(2.0**62), 2.0**62)
    values = edges.astype(dtype)
    if dtype.kind == "f":
        lower, last = values[:-1], values[-1:]
        np.nextafter(lower, np.inf, out=lower, where=lower < edges[:-1])
        np.nextafter(last, -np.inf, out=last, where=last > edges[-1:])
    return values


@functools.lru_cache(maxsize=32, typed=True)  # the types of the range count in numpy
def _even_edges(device: Device, item: DType, bins: int, lowest: float, highest: float) -> Edges:
    _check_count(bins)
    if not all(isinstance(end, numbers.Real) for end in (lowest, highest)):
        raise TypeError(f"range is two real numbers, not {(lowest, highest)}")
    _compared_in(device, item, item)
    like = {"bool": np.uint8, "bfloat16": np.float32}.get(item.name, item)
    return Edges(device, item, np.histogram_bin_edges(np.empty(0, like), bins, (lowest, highest)))


@functools.lru_cache(maxsize=32)
def _given_edges(device: Device, item: DType, data: bytes, dtype: DType) -> Edges:
    return Edges(device, item, np.frombuffer(data, dtype))


class Histogram(Plan):
    def __init__(
        self, device: Device, tuning: Tuning, item: DType, edge: DType, is_even: bool, is_private: bool
    ) -> None:
        tile = tuning.histogram
        self._threads, rows = tile.threads, tile.rows(16)
        self.tile = tile.threads * rows * 16 // item.itemsize
        self._resident, self._units = tile.resident, tuning.compute_units
        self._shared_bytes = tuning.shared_bytes
        source = Source(item)
        source.types(Input=items.stored(item), Edge=items.stored(edge))
        source.constants(threads=tile.threads, rows=rows, is_even=is_even, is_private=is_private)
        value = f"static_cast<{items.computed(item)}>(x)"
        source.add(f"GPUABSTRACT_INLINE Edge value_of(Input x) {{ return {value}; }}")
        source.file("histogram")
        self.module = source.compile(device, ["prepare<0>", "histogram<0>"])
        self._prepare, self._histogram = self.launcher("prepare<0>"), self.launcher("histogram<0>")

    def run(self, stream: Stream, x: Buffer, edges: Edges, out: Buffer) -> None:
        n, bins, threads, table = x.size, edges.bins, self._threads, edges.pinned(stream)
        blocks, spread, shared = 1, 0, edges.table_bytes * edges.is_private
        if n > _ONE_BLOCK or not shared:
            pinned, table = table, stream.empty(bins + 1, edges.dtype)
            self._prepare(
                stream, min(bins // threads + 1, 8 * self._units), threads, bins, pinned, table, out
            )
            resident = self._resident
            if shared:
                resident = min(resident, self._shared_bytes // shared)
                copies = min(self._shared_bytes // (resident * shared), 32, threads)
                spread = copies.bit_length() - 1
            # A block counts in 32 bits.
            blocks = max(min(-(-n // max(self.tile, _ONE_BLOCK)), resident * self._units), n >> 31)
        first, scale = edges.first, edges.scale
        self._histogram(
            stream, blocks, threads, n, x, bins, table, first, scale, spread, out, shared=shared << spread
        )
