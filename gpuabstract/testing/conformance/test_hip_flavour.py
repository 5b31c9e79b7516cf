"""What <hip/hip_runtime.h> adds to CUDA."""

import numpy as np
import pytest

import gpuabstract as gpu
from gpuabstract.testing.conformance.support import KERNELS, assert_holds

pytestmark = pytest.mark.gpu_needs("compile")

SUM = """
extern "C" __global__ void sum(int* out) {
    int value = 1;
    for (int step = FIRST_STEP; step; step /= 2) value += __shfl_xor(value, step);
    out[threadIdx.x] = value;
}
"""


@pytest.fixture(scope="module")
def module(gpu_device):
    return gpu_device.compile(KERNELS / "hip_flavour.cu")


def test_warp_functions_with_no_mask(gpu_stream, module):
    t = np.arange(64)
    values = (t * 37 % 101).astype(np.int32)
    out = gpu_stream.zeros((64, 6), np.int64)
    module.kernel("lanes").launch(gpu_stream, 1, 64, gpu_stream.to_device(values), out, shared=256)
    columns = [
        values.reshape(2, 32).sum(1).repeat(32),
        ((values & 1) << t % 32).reshape(2, 32).sum(1).repeat(32),
        t % 32 + np.where(t < 32, 100, 1000),
        values[t ^ 1] + 1000 * values[t - (t % 8 > 0)],
        np.where(t % 4, 0, (t ^ 4) + 800),
        t ^ 1,
    ]
    assert_holds(gpu_stream, out, np.stack(columns, 1))


def test_a_lane_that_has_returned_gives_0(gpu_stream, module):
    out = gpu_stream.zeros(64, np.int32)
    module.kernel("after_a_return").launch(gpu_stream, 1, 64, out)
    assert_holds(gpu_stream, out, [*range(1, 32), 31, *range(33, 40), *[0] * 25])


def test_more_atomics(gpu_stream, module):
    reals, integers = gpu_stream.zeros(5, np.float32), gpu_stream.zeros(3, np.uint64)
    module.kernel("atomics").launch(gpu_stream, 1, 40, reals, integers)
    assert_holds(gpu_stream, reals, np.array([80, -660, -3, 36, 1.5]))
    assert_holds(gpu_stream, integers, np.array([40 << 40, 39, (1 << 40) - 1]))


def test_operators_on_vectors(gpu_stream, module):
    reals, integers = gpu_stream.zeros(4, np.float32), gpu_stream.zeros(6, np.int32)
    module.kernel("vectors").launch(gpu_stream, 1, 1, reals, integers)
    assert_holds(gpu_stream, reals, -((2.5 * np.arange(1, 5)) ** 2))
    assert_holds(gpu_stream, integers, np.array([4, 5, 30, 0, 1, 77]))


@pytest.mark.parametrize("first_step", ["32", "max(warpSize, 64) / 2"])
def test_source_that_may_be_written_for_64_lanes_is_refused(gpu_device, first_step):
    with pytest.raises(gpu.CompileError, match="warp_size=64"):
        gpu_device.compile(SUM, defines={"FIRST_STEP": first_step})


def test_a_given_width_is_believed(gpu_device, gpu_stream):
    out = gpu_stream.zeros(64, np.int32)
    gpu_device.compile(SUM, defines={"FIRST_STEP": 16}, warp_size=32).kernel("sum").launch(
        gpu_stream, 1, 64, out
    )
    assert_holds(gpu_stream, out, 32)


EVERY_FOURTH = np.tile(0x11111111 << np.arange(4), 8)


@pytest.mark.parametrize(
    "name",
    ["rounds_of_for", "rounds_of_while", "rounds_of_nested_loops", "rounds_of_uneven_loops", "branches"],
)
def test_lanes_meet_only_in_the_same_round_and_branch(gpu_device, gpu_stream, name):
    rounds, out = gpu_stream.to_device(np.array([4], np.int32)), gpu_stream.zeros(32, np.uint32)
    kernel = gpu_device.compile(KERNELS / "hip_together.cu").kernel(name)
    kernel.launch(gpu_stream, 1, 32, rounds, out)
    assert_holds(gpu_stream, out, EVERY_FOURTH)


@pytest.mark.parametrize("is_atomic", [0, 1])
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("vote", [0xFFFFFFFF] * 32),
        ("joined", [0xFFFFFFFF] * 32),
        ("shuffle", (np.arange(32) ^ 1) + 1),
        ("rounds", EVERY_FOURTH),
        ("ahead", [0xFF] * 8 + [0] * 24),
    ],
)
def test_a_lane_that_spins_is_not_left_out(gpu_device, gpu_stream, is_atomic, name, expected):
    # The host's lanes wait for thousands of turns before they give up on one that is behind.
    spins = 50_000 if gpu_device.backend == "host" else 20
    module = gpu_device.compile(KERNELS / "hip_spinning.cu", defines={"ATOMIC": is_atomic})
    if gpu_device.backend == "cuda" and name != "joined":  # NVIDIA's GPUs cannot be made to wait
        with pytest.raises(gpu.CompileError, match="would leave out the lanes"):
            module.kernel(name)
        return
    flag, out = gpu_stream.to_device(np.array([0, 0, 4, spins], np.int32)), gpu_stream.zeros(32, np.uint32)
    module.kernel(name).launch(gpu_stream, 1, 64, flag, out)
    assert_holds(gpu_stream, out, np.array(expected))
