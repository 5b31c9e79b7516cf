"""HIP's mask-less functions are refused where NVIDIA's GPUs could leave out a lane that spins."""

import pytest

import gpuabstract as gpu
from gpuabstract.compiler import Image
from gpuabstract.testing.conformance.support import KERNELS

PRELUDE = """#include <hip/hip_runtime.h>
#include <cuda/atomic>
__device__ __noinline__ void wait(volatile int* flag) { while (!*flag) {} }
__device__ __noinline__ int peek(int* flag) { return atomicAdd(flag, 0); }
__device__ __noinline__ int vote() { return __any(threadIdx.x); }
"""
SPIN = "if (threadIdx.x == 0) while (!*(volatile int*)flag) {}"
VOTE = "out[threadIdx.x] = __any(threadIdx.x);"
UNSAFE = {
    "on_volatile": SPIN + VOTE,
    "on_lock": f"while (atomicCAS(flag, 0, 1)) {{}} atomicExch(flag, 0); {VOTE}",
    "on_fence": f"while (!flag[threadIdx.x]) __threadfence(); {VOTE}",
    "on_object": f"while (!cuda::atomic_ref<int>(flag[threadIdx.x]).load()) {{}} {VOTE}",
    "in_callee": f"wait(flag + threadIdx.x); {VOTE}",
    "through_callee": f"while (!peek(flag + threadIdx.x)) {{}} {VOTE}",
    "votes_in_callee": f"{SPIN} out[threadIdx.x] = vote();",
    "in_earlier_round": f"for (int i = 0; i < flag[1]; ++i) {{ {VOTE} {SPIN} }}",
    "part_of_warp_joins": f"{SPIN} if (threadIdx.x < 16) __syncwarp(0xffff); {VOTE}",
}
SAFE = {
    "votes_first": VOTE + SPIN,
    "warp_joins": f"{SPIN} __syncwarp(); {VOTE}",
    "block_joins": f"{SPIN} __syncthreads(); {VOTE}",
    "has_mask": f"{SPIN} out[threadIdx.x] = __any_sync(__activemask(), threadIdx.x);",
    "only_adds": f"for (int i = 0; i < flag[1]; i += warpSize) {{ out[atomicAdd(flag, 1)] = i; {VOTE} }}",
    "reads_once": f"if (atomicAdd(flag, 1)) {VOTE}",
}


def compiled(source, **options):
    return Image.from_bytes(gpu.compile(source, "cuda", "sm_90", **options))


@pytest.mark.parametrize("host_code", ["", "#include <vector>\nint main() { std::vector<int> host; }"])
def test_only_kernels_that_vote_after_spinning_are_refused(host_code):
    kernels = (
        f"__global__ void {name}(int* flag, int* out) {{ {body} }}\n"
        for name, body in (UNSAFE | SAFE).items()
    )
    image = compiled("".join([PRELUDE, *kernels, host_code]))
    assert {refusal.name for refusal in image.refused} == UNSAFE.keys()
    assert {kernel.name for kernel in image.kernels} == SAFE.keys()


@pytest.mark.parametrize("is_atomic", [0, 1])
def test_the_suites_kernels_are_judged_as_it_expects(is_atomic):
    image = compiled(KERNELS / "hip_spinning.cu", defines={"ATOMIC": is_atomic})
    assert [kernel.name for kernel in image.kernels] == ["joined"]


def test_a_source_with_no_other_kernel_fails():
    with pytest.raises(gpu.CompileError, match="would leave out the lanes"):
        compiled(f"{PRELUDE} static __global__ void k(int* flag, int* out) {{ {SPIN} {VOTE} }}", warp_size=32)
