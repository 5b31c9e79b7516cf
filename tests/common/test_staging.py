"""The GPUABSTRACT_STAGING_* settings. The program checks the copies' results."""

import json
import threading

import numpy as np
import pytest

from gpuabstract.testing.conformance.support import MIB, PATIENCE, assert_holds, held, pause
from gpuabstract.transfers import staging


@pytest.fixture
def copy(run_script, tmp_path):
    def run(cores, users=1, **settings):
        chosen = {f"STAGING_{name}": settings.get(name, "") for name in ("SIZE", "COUNT", "PIN")}
        return json.loads(run_script("staged_copies", cores, users, tmp_path, **chosen).stdout)

    return run


def test_size_and_count_are_kept_to_and_threads_stay_within_the_cores(copy):
    used = copy(cores=2, users=4, SIZE="100K", COUNT=5)
    assert set(used["pinned"]) == {100 << 10} and len(used["pinned"]) <= 5
    assert used["helpers"] <= 2
    # Alone, a copy is sure to get the buffers for a second thread.
    assert 1 <= copy(cores=2, SIZE="100K", COUNT=5)["helpers"] <= 2


def test_one_core_leaves_the_copy_to_the_driver(copy):
    used = copy(cores=1)
    assert (used["helpers"], used["pinned"]) == (0, [])


def test_threads_stay_within_a_containers_quota(copy, tmp_path):
    (tmp_path / "cpu.max").write_text("150000 100000\n")
    used = copy(cores=64)
    assert 1 <= used["helpers"] <= 2 and len(used["pinned"]) == 4


def test_a_helper_that_could_not_start_does_not_outlive_its_copy(gpu_stream, monkeypatch):
    reading, over = threading.Event(), threading.Event()

    def read_slowly():
        reading.set()
        pause()
        over.set()

    def submit(*call):  # what an executor does when its only thread finds the job that it refused
        threading.Thread(target=call[0], args=call[1:]).start()
        assert reading.wait(PATIENCE)
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(staging._helpers(), "submit", submit)
    staging._Transfer(gpu_stream.calls, gpu_stream.empty(1, "u1"), np.zeros(1, "u1"), 1).run(
        [int, read_slowly]
    )
    assert over.is_set()


def test_at_most_128_mib_is_pinned_whatever_is_asked(copy):
    assert 32 * MIB <= sum(copy(cores=64, users=8, SIZE="16M", COUNT=1000)["pinned"]) <= 128 * MIB


def test_count_0_turns_staging_off(copy):
    assert copy(cores=8, COUNT=0) == {"pinned": [], "registered": [], "helpers": 0, "still_registered": 0}


@pytest.mark.gpu_needs("pin_in_place")
def test_pinning_in_place_takes_the_place_of_staging(copy):
    used = copy(cores=8, PIN=1)
    assert (used["pinned"], used["registered"], used["still_registered"]) == ([], [128 * MIB + 3] * 2, 0)


@pytest.mark.gpu_needs("pin_in_place", "host_calls")
def test_pinning_in_place_gives_way_to_a_queued_call(gpu_device, gpu_stream, monkeypatch):
    buffer = gpu_stream.zeros(3 * MIB, np.uint8)
    monkeypatch.setattr(gpu_device._copier.staging, "_pins_in_place", True)
    for value, busy in enumerate((gpu_device.stream(), gpu_stream), 1):
        gpu_stream.synchronize()
        with held(busy):
            gpu_stream.copy(buffer, np.full(3 * MIB, value, np.uint8))
            assert not gpu_device._pins.ranges
        assert_holds(gpu_stream, buffer, value)
