"""IPC events, whichever process records them and however often."""

import gc
import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

import gpuabstract as gpu
from gpuabstract.testing.conformance.support import PATIENCE, eventually, held, pause
from gpuabstract_level_zero.shared_events import SLOTS

PROGRAM = Path(__file__).with_name("programs") / "shared_event.py"


@pytest.fixture(scope="module")
def event(gpu_device):
    with gpu_device.event(ipc=True) as event:
        yield event


@pytest.fixture(scope="module")
def opener(event):
    """Gives another process an order, and returns whether its stream is then "idle" or "busy"."""
    command = [sys.executable, PROGRAM, pickle.dumps(event.ipc_handle()).hex()]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def order(word):
            print(word, file=process.stdin, flush=True)
            return process.stdout.readline().strip()

        yield order
    assert process.returncode == 0


def test_the_creator_waits_for_the_openers_record(event, opener, gpu_stream):
    for _ in range(2):
        gpu_stream.record(event).synchronize()
        assert opener("record") == "busy"
        gpu_stream.wait(event)
        pause()
        states = event.done(), gpu_stream.done()
        opener("release")
        assert states == (False, False)
        gpu_stream.synchronize(timeout=PATIENCE)
        assert event.done()


def test_the_opener_still_waits_once_the_slots_have_wrapped(event, opener, gpu_stream):
    for _ in range(2):
        with held(gpu_stream):
            gpu_stream.record(event)
            state = opener("wait")
        assert (state, opener("release")) == ("busy", "idle")
        for _ in range(SLOTS - 1):
            gpu_stream.record(event).synchronize()


def test_a_wait_is_for_the_record_of_its_time_however_many_follow(event, opener, gpu_device, gpu_stream):
    opener("record")
    with gpu_device.stream() as late, held(late) as release:
        late.wait(event)
        opener("release")
        for _ in range(SLOTS - 1):
            gpu_stream.record(event).synchronize()
        with held(gpu_stream):
            gpu_stream.record(event)
            release()
            late.synchronize(timeout=10)
            assert not event.done()


def test_too_many_queued_records_are_refused_and_a_closed_event_lasts_until_they_are_over(
    gpu_device, gpu_stream
):
    def descriptors():
        gpu_stream.synchronize()
        gpu_device.pool.trim()
        return len(os.listdir("/proc/self/fd"))

    before = descriptors()
    event = gpu_device.event(ipc=True)
    assert event.done()
    with gpu_device.stream() as other, held(gpu_stream):
        for _ in range(SLOTS):
            gpu_stream.record(event)
        with pytest.raises(gpu.NotSupportedError, match=str(SLOTS)):
            gpu_stream.record(event)
        other.wait(event)
        event.close()
        gc.collect()
        pause()
        assert not other.done()
    assert eventually(lambda: descriptors() <= before)
