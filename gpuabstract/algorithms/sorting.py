"""Stable sorts."""

from typing import Literal

import numpy as np

from gpuabstract import Buffer, Device, Stream
from gpuabstract.algorithms import items
from gpuabstract.algorithms.folding import sums_of
from gpuabstract.algorithms.gathering import gather_of
from gpuabstract.algorithms.items import DType
from gpuabstract.algorithms.operands import (
    BYTE,
    COUNT,
    apart_from,
    as_buffer,
    as_out,
    deliver,
    readable,
    require_apart,
    scratch,
    writable,
)
from gpuabstract.algorithms.plans import Plan, Source, plan_for
from gpuabstract.algorithms.tuning import Tuning

Cargo = Literal["none", "values", "indices"]

_RADIX = 256
_NARROW = (1 << 30) - (1 << 20)  # up to here a position, with a tile's filling, fits in 30 bits
_STATIC_SHARED = 1024  # bytes, at most, that the kernels declare beside their dynamic shared memory
_INFINITIES = {"float16": 0x7C00, "bfloat16": 0x7F80, "float32": 0x7F80 << 16, "float64": 0x7FF0 << 48}


def sort(stream: Stream, keys: object, *, descending: bool = False, out: object = None) -> Buffer:
    """The keys in order. Equal keys keep their order, and NaN is the largest."""
    keys = _as_keys(stream, keys)
    n = keys.size
    out = _out_for(stream, out, keys, "out", "keys")
    plan = plan_for(Sort, stream.device, keys.dtype, "none", 1, n > _NARROW)
    target = writable(stream, out)
    plan.run(stream, n, readable(stream, keys), None, target, None, bool(descending))
    return deliver(stream, out, target)


def argsort(stream: Stream, keys: object, *, descending: bool = False, out: object = None) -> Buffer:
    """The indices, as int64, that `sort` would take the keys from."""
    keys = _as_keys(stream, keys)
    n = keys.size
    plan = plan_for(Sort, stream.device, keys.dtype, "indices", 4 if n <= 1 << 32 else 8, n > _NARROW)
    if out is None:
        out = target = stream.empty(n, COUNT)
    else:
        out = as_out(stream, out, (n,), COUNT)
        require_apart(out, keys, "out and keys")
        target = writable(stream, out)
    plan.run(stream, n, readable(stream, keys), None, None, target, bool(descending))
    return deliver(stream, out, target)


def sort_by_key(
    stream: Stream, keys: object, values: object, *, descending: bool = False, out: object = None
) -> tuple[Buffer, Buffer]:
    """The keys as `sort` gives them, and the values in the same order. `out` is a pair."""
    keys, values = _as_keys(stream, keys), as_buffer(stream, values, "values")
    if values.shape[:1] != keys.shape:
        raise ValueError(f"values of shape {values.shape} do not fit keys of shape {keys.shape}")
    if out is not None and not (isinstance(out, tuple | list) and len(out) == 2):
        raise TypeError("out is a pair of arrays: one for the keys and one for the values")
    keys_out = _out_for(stream, out[0] if out else None, keys, "out[0]", "keys")
    values_out = _out_for(stream, out[1] if out else None, values, "out[1]", "values")
    if out:
        require_apart(keys_out, values, "out[0] and values")
        require_apart(values_out, keys, "out[1] and keys")
        require_apart(keys_out, values_out, "out[0] and out[1]")

    n, size = keys.size, values.dtype.itemsize
    keys_target, values_target = writable(stream, keys_out), writable(stream, values_out)
    if values.ndim == 1 and size in (1, 2, 4, 8):
        plan = plan_for(Sort, stream.device, keys.dtype, "values", size, n > _NARROW)
        keys, values = readable(stream, keys), readable(stream, values)
        plan.run(stream, n, keys, values, keys_target, values_target, bool(descending))
    else:  # larger values move once, and not in every pass
        gather_keys, gather_values = gather_of(stream.device, keys), gather_of(stream.device, values)
        order = argsort(stream, keys, descending=descending, out=scratch(stream, "indices", n, COUNT))
        keys = apart_from(stream, "keys", readable(stream, keys), keys_target)
        values = apart_from(stream, "values", readable(stream, values), values_target)
        gather_keys.run(stream, keys, order, None, keys_target)
        gather_values.run(stream, values, order, None, values_target)
    return deliver(stream, keys_out, keys_target), deliver(stream, values_out, values_target)


def _as_keys(stream: Stream, keys: object) -> Buffer:
    buffer = as_buffer(stream, keys, "keys")
    if buffer.ndim != 1:
        raise ValueError(f"keys must have one dimension, not the shape {buffer.shape}")
    return buffer


def _out_for(stream: Stream, out: object, x: Buffer, name: str, x_name: str) -> Buffer:
    if out is None:
        return stream.empty(x.shape, x.dtype)
    buffer = as_out(stream, out, x.shape, x.dtype, name)
    require_apart(buffer, x, f"{name} and {x_name}", may_coincide=True)
    return buffer


def _keys_type(dtype: DType) -> str:
    if dtype.kind == "c":
        return f"ComplexKeys<{_keys_type(np.finfo(dtype).dtype)}>"
    bits = items.unsigned(dtype.itemsize)
    if dtype.name in _INFINITIES:
        return f"RealKeys<{bits}, {_INFINITIES[dtype.name]:#x}>"
    return f"IntegerKeys<{bits}, {int(dtype.kind == 'i')}>"


class Sort(Plan):
    def __init__(
        self, device: Device, tuning: Tuning, key: DType, cargo: Cargo, value_size: int, is_long: bool
    ) -> None:
        items.require_number(key, "keys")
        self._key, self._value = key, None if cargo == "none" else np.dtype(f"u{value_size}")
        self._index = np.dtype(np.uint64 if is_long else np.uint32)
        self._passes = key.itemsize + (key.kind == "c")
        tile = tuning.sort_keys if cargo == "none" else tuning.sort_pairs
        self._threads = tile.threads
        moved = value_size * (cargo != "none")
        rows = tile.rows(max(key.itemsize, 4) + (moved and max(moved, 4)))
        self._shared, shared_bytes = 0, tuning.shared_bytes - _STATIC_SHARED
        if tuning.form != "loops":  # the size of sort.cu's Room
            tables = (tile.threads // 32 * 4 + self._index.itemsize) * _RADIX + 16
            rows = min(rows, (shared_bytes - tables) // (tile.threads * (key.itemsize + moved)))
            self._shared = tables + tile.threads * rows * (key.itemsize + moved) + 16
        self.tile = tile.threads * rows

        counters = self._passes * _RADIX * 4
        copies = 1 << min(shared_bytes // counters, 32).bit_length() - 1
        self._survey_shared, self._survey_blocks = counters * copies, tuning.compute_units
        self._survey_threads = 1024

        source = Source()
        source.header("keys")
        source.types(Keys=_keys_type(key), Value=items.unsigned(value_size), Index=items.stored(self._index))
        source.constants(form=f"Form::{tuning.form}", cargo=f"Cargo::{cargo}", passes=self._passes)
        source.constants(threads=tile.threads, resident=tile.resident, rows=rows, window=tuning.window)
        source.constants(pause=tuning.pause, copies=copies, survey_threads=self._survey_threads)
        source.file("sort_loops" if tuning.form == "loops" else "sort")
        counting = "survey<0>" if tuning.form == "single_pass" else "count_digits<0>"
        at_once = [] if tuning.form == "loops" else ["sort_tile<0>"]
        self.module = source.compile(device, [counting, "scatter<0>", *at_once])
        self._count, self._scatter = self.launcher(counting), self.launcher("scatter<0>")
        self._sort_tile = self.launcher(*at_once) if at_once else None
        self._sums = None if tuning.form == "single_pass" else sums_of(device, self._index)

    def run(
        self,
        stream: Stream,
        n: int,
        keys: Buffer | None,
        values: Buffer | None,
        keys_out: Buffer | None,
        values_out: Buffer | None,
        descending: bool,
    ) -> None:
        """For indices, there are no `values` and no `keys_out`."""
        threads, shared, passes, tiles = self._threads, self._shared, self._passes, -(-n // self.tile)
        if not n:
            return
        if tiles == 1 and self._sort_tile:
            self._sort_tile(
                stream, 1, threads, n, keys, values, keys_out, values_out, descending, shared=shared
            )
            return

        # The passes write to two places in turn, and the last one to the outputs.
        final = (keys_out, values_out)
        places = [final, self._spare(stream, "odd", n) if passes > 1 else final]
        if keys_out is None and passes > 2:
            places[0] = self._spare(stream, "even", n)
        if passes % 2:  # so the first pass writes to the outputs too
            if keys is not None and keys_out is not None:
                keys = apart_from(stream, "keys", keys, keys_out)
            if values is not None and values_out is not None:
                values = apart_from(stream, "values", values, values_out)

        if self._sums:
            state = scratch(stream, "state", tiles * _RADIX, self._index)
        else:
            row = _RADIX * self._index.itemsize
            state = scratch(stream, "state", (passes + 1 + 2 * tiles) * row, BYTE)  # sort.cu's Ledger
            stream.fill(state[: (passes + 1 + tiles) * row], 0)
            blocks = max(min(self._survey_blocks, tiles), n >> 31)  # a block counts in 32 bits
            self._count(
                stream, blocks, self._survey_threads, n, keys, state, descending, shared=self._survey_shared
            )
        for done in range(passes):
            if self._sums:
                self._count(stream, tiles, threads, n, keys, state, done, descending, shared=shared)
                self._sums.add_up(stream, state, exclusive=True)
            left = passes - 1 - done
            target = places[left % 2] if left else final
            self._scatter(
                stream, tiles, threads, n, keys, values, *target, state, done, descending, shared=shared
            )
            keys, values = target

    def _spare(self, stream: Stream, name: str, n: int) -> tuple[Buffer | None, Buffer | None]:
        values = None if self._value is None else scratch(stream, f"{name} values", n, self._value)
        return scratch(stream, f"{name} keys", n, self._key), values
