"""Every algorithm, dtype and form against numpy, on generated arrays. `make test-algorithms` runs it."""

import contextlib

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from gpuabstract import algorithms
from gpuabstract.algorithms import plans
from gpuabstract.testing.conformance import algorithm_checks as checks

NUMBERS = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "c8", "c16"]
with contextlib.suppress(ImportError):
    import ml_dtypes

    NUMBERS.append(ml_dtypes.bfloat16)
NUMBERS = [np.dtype(dtype) for dtype in NUMBERS]
MOVED = [np.dtype(dtype) for dtype in ("u1", "f2", "f4", "i8", "c16", "u1,u2", "f4,f4,i4", "f8,(9,)f4,i4")]

each_number = pytest.mark.parametrize("dtype", NUMBERS, ids=str)
each_moved = pytest.mark.parametrize("moved", MOVED, ids=lambda dtype: f"{dtype.itemsize}bytes")
generated = settings(
    max_examples=12,
    derandomize=True,
    deadline=None,
    database=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
offsets = st.sampled_from([0, 0, 1, 3])


@pytest.fixture(scope="module")
def stream(form, gpu_device):
    with gpu_device.stream() as stream:
        yield stream


def draw_array(data, stream, dtype, patterns=checks.PATTERNS, least=0):
    """Every tile is a multiple of 128 items, so lengths lie around those, and around powers of two."""
    tuning = plans.tuning_of(stream.device)
    bits = {"cuda": 21, "host": 18 if tuning.form == "loops" else 15}.get(stream.device.backend, 13)
    near = st.integers(0, bits).map(lambda bit: 1 << bit) | st.integers(0, 1 << bits - 7).map(
        lambda n: n << 7
    )
    n = max(least, data.draw(near) + data.draw(st.integers(-1, 1)))
    return checks.sample(dtype, n, data.draw(st.sampled_from(patterns)), data.draw(st.integers(0, 1000)))


@each_number
@pytest.mark.parametrize("op", ["sum", "min"])
@generated
@given(st.data(), offsets)
def test_reduce(stream, dtype, op, data, offset):
    checks.check_reduce(stream, draw_array(data, stream, dtype, least=int(op == "min")), op, offset)


@each_number
@pytest.mark.parametrize("op", ["sum", "max"])
@generated
@given(st.data(), offsets)
def test_scan(stream, dtype, op, data, offset):
    checks.check_scan(stream, draw_array(data, stream, dtype), op, offset)


@pytest.mark.parametrize("dtype", ["i2", "u8"])
@generated
@given(st.data())
def test_products_wrap_around(stream, dtype, data):
    x = draw_array(data, stream, dtype) | 1
    checks.check_reduce(stream, x, "prod")
    checks.check_scan(stream, x, "prod")


@generated
@given(st.data(), offsets)
def test_an_operation_need_not_commute(stream, data, offset):
    n = len(draw_array(data, stream, "u1", least=1))
    checks.check_latest(stream, n, data.draw(st.sampled_from([0.5, 0.9999])), offset)


@each_number
@generated
@given(st.data(), offsets)
def test_select_where(stream, dtype, data, offset):
    x = draw_array(data, stream, dtype)
    where = "x.real() > 0" if dtype.kind == "c" else "x > 0"
    checks.check_selection(stream, algorithms.select, x, checks.wide(x).real > 0, offset, where=where)


@each_moved
@pytest.mark.parametrize("algorithm", [algorithms.select, algorithms.partition])
@generated
@given(st.data(), offsets)
def test_flags(stream, moved, algorithm, data, offset):
    flags = draw_array(data, stream, "?")
    checks.check_selection(stream, algorithm, checks.raw(moved, len(flags)), flags, offset)


@each_number
@generated
@given(st.data(), st.booleans(), offsets, st.booleans())
def test_sort(stream, dtype, data, descending, offset, in_place):
    checks.check_sort(stream, draw_array(data, stream, dtype), descending, offset, in_place)


@pytest.mark.parametrize("dtype", ["u1", "f2", "i4", "f8", "c8"])
@generated
@given(st.data(), st.booleans(), offsets)
def test_argsort(stream, dtype, data, descending, offset):
    checks.check_argsort(stream, draw_array(data, stream, dtype), descending, offset)


@each_moved
@pytest.mark.parametrize("dtype", ["i1", "f4"])
@generated
@given(st.data(), st.booleans(), offsets, st.booleans())
def test_sort_by_key(stream, dtype, moved, data, descending, offset, in_place):
    keys = draw_array(data, stream, dtype)
    checks.check_sort_by_key(stream, keys, checks.raw(moved, len(keys)), descending, offset, in_place)


@pytest.mark.parametrize("dtype", [dtype for dtype in NUMBERS if dtype.kind != "c"], ids=str)
@generated
@given(st.data(), offsets)
def test_histogram(stream, dtype, data, offset):
    x = draw_array(data, stream, dtype)
    reach = 2.0 ** (8 * dtype.itemsize - 2) if dtype.kind in "iu" else 1.7
    cases = [
        (1, (0, 1)),
        (7, (-reach, reach)),
        (256, (0, 256)),
        (3, (1, 1)),
        ([-reach, 0, 0, 0.1, 1, np.inf],),
    ]
    cases += [] if dtype == "f2" else [(70_000, (-reach / 3, reach))]
    checks.check_histogram(stream, x, *data.draw(st.sampled_from(cases)), offset=offset)


@each_number
@generated
@given(st.data(), offsets)
def test_transform(stream, dtype, data, offset):
    x = draw_array(data, stream, dtype, ["random"])
    flags, y = checks.sample("?", len(x)), x[::-1].copy()
    operands = {"x": checks.placed(stream, x, offset), "y": stream.to_device(y), "f": stream.to_device(flags)}
    checks.assert_bits(stream, algorithms.transform(stream, "f ? x : y", **operands), np.where(flags, x, y))
