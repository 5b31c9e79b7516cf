"""Warps of 32 lanes in wavefronts of 64 and of 32, on the IR that hiprtc produces."""

from pathlib import Path

import numpy as np
import pytest

import gpuabstract as gpu
from gpuabstract.compiler import Request
from gpuabstract_hip.compiler import Hiprtc, waiting

WAITS = Path(__file__).with_name("kernels") / "waits.cu"
T = np.arange(128)
IN = (T * 37 % 101).astype(np.int32)
WARP_SUMS = IN.reshape(4, 32).sum(1).repeat(32)
EXPECTED = {
    "turns_two_branches": np.where(T & 1, 6 * IN[T ^ 1], 1000 + IN[T ^ 1]),
    "turns_different_rounds": (IN & 1).reshape(4, 32).sum(1).repeat(32),
    "turns_barrier_for_each_warp": np.where(T & 32, -IN[T ^ 32], IN[T ^ 32]),
    "turns_lock": np.full(128, IN.sum()),
    "turns_relay": IN,
    "turns_fenced_relay": IN,
    "rounds_by_vote": np.full(128, IN.max()),
    "turns_news": 7 * (T < 32),
    "block_sum": np.full(128, IN.sum()),
    "rounds_for_each_warp": 32 * (T // 32 + 1) * WARP_SUMS,
    "early_return": np.where(T < 40, (IN[:40] & 1).sum(), 0),
    "retried_swap": np.pad([IN[::2].sum(), IN[1::2].sum()], (0, 126)),
    "recursion_in_step": WARP_SUMS,
}

SUM_OF_32 = """
extern "C" __global__ void sum(const int* in, int* out) {
    int value = in[threadIdx.x];
    for (int step = 16; step; step /= 2) value += __shfl_down_sync(0xffffffff, value, step);
    out[threadIdx.x] = __shfl_sync(0xffffffff, value, 0);
}
"""
# CUDA's shuffles as AMD's own, which span the wavefront.
OVER_AMDS_HEADER = """
#define __shfl_down_sync(mask, ...) __shfl_down(__VA_ARGS__)
#define __shfl_sync(mask, ...) __shfl(__VA_ARGS__)
"""


def run(device, kernel):
    with device.stream() as stream:
        out = stream.zeros(128, np.int32)
        kernel.launch(stream, 1, 128, stream.to_device(IN), out)
        return stream.to_host(out).tolist()


@pytest.fixture(scope="module")
def waits(each_device):
    return each_device.compile(WAITS)


@pytest.mark.parametrize("name", EXPECTED)
def test_threads_wait_as_on_nvidia(each_device, waits, name):
    assert run(each_device, waits.kernel(name)) == EXPECTED[name].tolist()


def test_what_cannot_be_rewritten_is_refused(waits):
    with pytest.raises(gpu.CompileError, match=r"recursion_from_two_branches .* recursive"):
        waits.kernel("recursion_from_two_branches")


def test_only_kernels_that_need_it_take_turns_and_the_rig_tells_if_they_do_not(gpu_device, monkeypatch):
    chosen = set()
    monkeypatch.setattr(waiting, "take_turns", lambda module, kernel, spins: chosen.add(kernel.name))
    module = gpu_device.load(Hiprtc().compile(Request(WAITS.read_text(), WAITS.name, "gfx90a")).to_bytes())
    assert chosen == {name for name in EXPECTED if name.startswith("turns_")}
    for name in ("turns_two_branches", "turns_different_rounds", "turns_barrier_for_each_warp"):
        assert run(gpu_device, module.kernel(name)) != EXPECTED[name].tolist()


def test_the_rig_catches_a_sum_of_32_over_amds_own_shuffles(each_device):
    class WithAmdsHeader(Hiprtc):
        def replaced_headers(self, request):
            return {}

    architecture = each_device.properties.architecture
    request = Request(OVER_AMDS_HEADER + SUM_OF_32, "sum.cu", architecture)
    binary = WithAmdsHeader().run(request, request.text, [f"--offload-arch={architecture}"], "Code")[0]
    theirs, ours = each_device.load(binary).kernel("sum"), each_device.compile(SUM_OF_32).kernel("sum")
    width = {"gfx90a": 64, "gfx1100": 32}[architecture]
    assert (theirs.attributes.warp_size, ours.attributes.warp_size) == (width, 32)
    assert run(each_device, theirs) == WARP_SUMS[T // width * width].tolist()
    assert run(each_device, ours) == WARP_SUMS.tolist()


def test_warps_of_64_lanes_on_request():
    source = """
        #include <hip/hip_runtime.h>
        static_assert(warpSize == 64 && __HIP_PLATFORM_AMD__);
        extern "C" __global__ void sum(const int* in, int* out) {
            int value = in[threadIdx.x];
            for (int step = 32; step; step /= 2) value += __shfl_down(value, step);
            out[threadIdx.x] = __shfl_sync(~0ull, value, 0) + 10000 * __popcll(__ballot(1)) - __lane_id();
        }
    """
    instinct, radeon = gpu.devices()
    kernel = instinct.load(instinct.compile(source, warp_size=64).image).kernel("sum")
    assert kernel.attributes.warp_size == 64
    assert run(instinct, kernel) == (IN.reshape(2, 64).sum(1).repeat(64) + 640000 - T % 64).tolist()
    with pytest.raises(gpu.NotSupportedError, match="gfx1100"):
        radeon.compile(source, warp_size=64)


def test_an_image_that_names_no_width_has_that_of_its_code(gpu_device):
    module = gpu_device.load(Path(__file__).parents[1] / "common" / "images" / "1-hip.image")
    assert module.kernel("mirror").attributes.warp_size == 64


@pytest.mark.parametrize("host_code", ["", "#include <vector>\nint main() {}"], ids=["device code", "whole"])
def test_a_source_for_both_vendors_takes_the_branch_of_its_width(host_code):
    source = f"""{host_code}
        #if defined(__HIP_PLATFORM_AMD__) && defined(__HIPCC__)
        constexpr int LANES = __AMDGCN_WAVEFRONT_SIZE;
        #else
        constexpr int LANES = 32;
        #endif
        __global__ void k() {{ static_assert(LANES == warpSize && LANES == EXPECTED); }}"""
    for width in (32, 64):
        assert gpu.compile(source, "hip", "gfx90a", warp_size=width, defines={"EXPECTED": width})
