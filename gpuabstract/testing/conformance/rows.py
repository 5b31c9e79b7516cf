"""The other half of kernels/rows.h, for tests of what threads compute together."""

import itertools

import numpy as np

from gpuabstract.testing.conformance.support import random_values

ANY = np.iinfo(np.int64).min  # stands for a result that CUDA leaves undefined


def words(count):
    return random_values(count).astype(np.int64)


def assert_rows(stream, kernel, block, values, expected):
    """`expected` names the kernel's results in order. Each is a number, a row, or a row for each item."""
    threads = np.prod(block)
    rows = {}
    for name, result in expected.items():
        for item, row in enumerate(np.atleast_2d(result)):
            rows[f"{name} [{item}]"] = np.broadcast_to(row, threads)
    out = stream.zeros((len(rows) + 1, threads), np.int64)
    kernel.launch(stream, 1, block, stream.to_device(values.astype(np.uint32)), out)
    *results, spare = stream.to_host(out)
    wrong = [
        f"{name}: {result.tolist()}, not {row.tolist()}"
        for (name, row), result in zip(rows.items(), results, strict=True)
        if ((result != row) & (row != ANY)).any()
    ]
    assert not wrong, "\n".join(wrong)
    assert not spare.any(), "the kernel has more results"


def by_group(labels, function, values):
    """Applies a function to the list of values of each label. It returns one result, or one for each."""
    results = np.empty(len(values), np.int64)
    for label in set(labels):
        results[labels == label] = function(values[labels == label].tolist())
    return results


def bits(flags):
    return sum(bool(flag) << index for index, flag in enumerate(flags))


def compose(a, b):
    factor = b >> 16 | 1
    return ((a >> 16 | 1) * factor & 0xFFFF) << 16 | (a * factor + b) & 0xFFFF


def scanned(values, combine=compose, initial=None):
    return list(itertools.accumulate(map(int, values), combine, initial=initial))


def inexact(values):
    values = np.asarray(values)
    return ((values >> 8) * np.where(values & 1, 2.0**-9, -(2.0**-5))).astype(np.float32)
