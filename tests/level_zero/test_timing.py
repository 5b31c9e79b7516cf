"""The device's counter wraps."""

import pytest

from gpuabstract_level_zero.events import unwrap
from gpuabstract_level_zero.hardware import Clock

HERTZ = 19_200_000


@pytest.mark.parametrize("bits", [32, 36, 64])
@pytest.mark.parametrize(
    ("seconds", "queued_apart", "ordered"),
    [
        (0, 1e-6, True),
        (0.002, 1e-6, True),
        (200, 1e-6, True),
        (5000, 4990, True),
        (-3, 1, False),
        (3, -1, False),
    ],
)
def test_an_interval_across_a_wrap(bits, seconds, queued_apart, ordered):
    start = (1 << bits) - 100
    ticks = (start + round(seconds * HERTZ)) % (1 << bits) - start
    assert unwrap(ticks, Clock(HERTZ, bits), queued_apart, ordered) == seconds
    assert unwrap(-ticks, Clock(HERTZ, bits), -queued_apart, ordered) == -seconds


def test_events_are_timed_with_a_counter_that_wraps_twice_a_second(run_python):
    assert run_python("programs/timing.py", RIG_ZE_TIMESTAMP_BITS="23").stdout == "timed\n"
