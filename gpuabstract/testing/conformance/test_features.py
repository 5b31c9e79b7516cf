"""A feature that the device reports works, and one that it does not report raises NotSupportedError."""

import numpy as np
import pytest

import gpuabstract as gpu
from gpuabstract.testing.conformance.support import KERNELS


def prefetch(stream):
    memory = "managed" if stream.device.supports("managed_memory") else "device"
    stream.prefetch(stream.empty(4, np.int32, memory=memory), to="device")


def pin(stream):
    with stream.device.pin(np.zeros(1000)):
        pass


def capture(stream):
    with stream.capture():
        pass


ON_STREAMS = {
    "compile": lambda stream: stream.device.compile(KERNELS / "basic.cu"),
    "managed_memory": lambda stream: stream.empty(4, np.int32, memory="managed"),
    "prefetch": prefetch,
    "pin_in_place": pin,
    "host_calls": lambda stream: stream.call(int),
    "graphs": capture,
    "stream_priorities": lambda stream: stream.device.stream(priority=-1).close(),
    "foreign_streams": lambda stream: stream.device.wrap_stream(stream.handle).close(),
    "ipc_memory": lambda stream: stream.empty(4, np.int32).ipc_handle(),
    "ipc_events": lambda stream: stream.device.event(ipc=True),
}
ON_KERNELS = {
    "cooperative_launch": lambda stream, kernel: kernel.launch_cooperative(stream, 1, 1),
    "cache_preference": lambda stream, kernel: kernel.prefer_cache("none"),
    "shared_memory_preference": lambda stream, kernel: kernel.prefer_shared_memory(50),
}


def works(call, stream, *args):
    try:
        call(stream, *args)
    except gpu.NotSupportedError:
        return False
    finally:
        stream.synchronize()
    return True


@pytest.mark.parametrize("feature", ON_STREAMS)
def test_a_feature_works_exactly_if_it_is_reported(gpu_device, gpu_stream, feature):
    assert works(ON_STREAMS[feature], gpu_stream) == gpu_device.supports(feature)


@pytest.mark.parametrize("feature", ON_KERNELS)
def test_a_kernel_feature_works_exactly_if_it_is_reported(gpu_device, gpu_stream, basic, feature):
    assert works(ON_KERNELS[feature], gpu_stream, basic.kernel("nothing")) == gpu_device.supports(feature)


def test_peer_access_is_given_exactly_where_it_is_reported(gpu_device, gpu_stream, other_device):
    assert not gpu_device.can_access_peer(gpu_device)
    is_given = works(lambda _: gpu_device.enable_peer_access(other_device), gpu_stream)
    assert is_given == gpu_device.can_access_peer(other_device)
