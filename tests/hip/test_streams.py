"""Calls of HIP's that would wait for a closed gate, each in a process that a deadlock ends.

Some have HIP's default number of hardware queues, as when a user sets that.
"""

START = """
    import faulthandler
    import time
    import numpy as np
    import gpuabstract as gpu
    from gpuabstract.testing.conformance.support import held

    faulthandler.dump_traceback_later(60, exit=True)
    device = gpu.device()
"""


def test_streams_close_while_another_on_their_hardware_queue_is_held(python):
    source = """
    with device.stream() as stream:
        others = [device.stream() for _ in range(8)]
        for other in others:
            other.record().synchronize()
        with held(stream):
            del other
            others.clear()
            device.stream().close()
        print("alive")
    """
    assert python(START + source, GPU_MAX_HW_QUEUES=4) == "alive\n"


def test_a_call_runs_while_the_main_thread_waits_for_room_in_its_stream(python):
    source = """
    with device.stream() as stream, device.stream() as slow:
        buffer = stream.zeros(100, np.uint8)
        slow.call(time.sleep, 2)
        stream.wait(slow)
        stream.call(print, "called")
        for _ in range(5000):
            stream.fill(buffer, 1)
        print("queued")
    """
    assert python(START + source, GPU_MAX_HW_QUEUES=4) == "called\nqueued\n"


def test_a_call_holds_up_no_other_stream(python):
    source = """
    streams = [device.stream() for _ in range(40)]
    buffers = [stream.zeros(8, np.int32) for stream in streams]
    with held(streams[0]):
        for stream, buffer in zip(streams[1:], buffers[1:]):
            stream.fill(buffer, 1)
            stream.synchronize(timeout=20)
    print("alive")
    """
    assert python(START + source, GPU_MAX_HW_QUEUES="") == "alive\n"


def test_a_call_is_refused_if_hip_was_started_with_too_few_queues(python):
    source = """
    import os
    import gpuabstract as gpu
    from gpuabstract_hip.libraries import HIP

    del os.environ["GPU_MAX_HW_QUEUES"]
    HIP.load().hipInit(0)
    streams = [gpu.device().stream() for _ in range(4)]
    try:
        streams[0].call(print, "called")
    except gpu.NotSupportedError as error:
        print(error)
    streams.pop().close()
    streams[0].call(print, "called")
    """
    refusal, outcome = python(source, GPU_MAX_HW_QUEUES="").splitlines()
    assert "GPU_MAX_HW_QUEUES" in refusal
    assert outcome == "called"


def test_streams_wait_only_on_signal_memory(python):
    """With this setting, which may become the default, HIP refuses any other."""
    source = """
    with device.stream() as stream, device.stream() as other, device.event(ipc=True) as event:
        with held(stream):
            other.wait(stream.record(event))
            time.sleep(0.05)
            print(other.done())
        other.synchronize()
    """
    assert python(START + source, GPU_STREAMOPS_CP_WAIT=1) == "False\n"
