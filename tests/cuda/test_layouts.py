"""The layouts that the oldest and the newest NVRTC give, which needs no GPU."""

import re

import pytest

from gpuabstract.compiler.requests import make_request
from gpuabstract.testing.conformance.random_structs import Sample
from gpuabstract.testing.conformance.support import KERNELS
from gpuabstract_cuda.compiler import Nvrtc


@pytest.mark.parametrize("major", [12, 13])
def test_random_structs_agree_with_offsetof(major):
    sample = Sample(seed=major, count=40)
    image = Nvrtc(driver_major=major).compile(make_request(sample.source, "cuda", "compute_80"))
    size, listed = re.search(r"\.b8 facts\[(\d+)\] = \{([^}]*)\}", image.binary.decode()).groups()
    data = bytes(map(int, listed.split(","))).ljust(int(size), b"\0")
    signatures = {kernel.name: kernel.signature for kernel in image.kernels}
    sample.check(signatures, image.dtype, memoryview(data).cast("Q").tolist())


@pytest.mark.parametrize("major", [12, 13])
def test_names_bases_and_private_members(major):
    image = Nvrtc(driver_major=major).compile(make_request(KERNELS / "layouts.cu", "cuda", "compute_80"))
    signatures = {kernel.name: str(kernel.signature) for kernel in image.kernels}
    assert signatures["step"] == "State state, const float32* const* tables, const float4* wide, int32 n"
    assert signatures["points"] == "near::Point a, far::Point* b"
    spelled = {
        name: ", ".join(f"{field.layout.spelling} {field.name}" for field in layout.fields)
        for name, layout in image.types
    }
    assert spelled["State"] == "int32 n, float3 origin, Span<const float> energy, Hit* hits"
    assert spelled["Tagged"] == "float16 scale, bool on"
    assert spelled["Derived"] == "int32 Base::id, char kind, int32 id"
    assert spelled["Secret"] == "Secret::Inner inner, const Secret::Inner* more"
    assert spelled["Flags"] == "char before, bit fields low, int32 after"


@pytest.mark.parametrize("host_code", ["", "\n#include <iostream>\nint main() {}"], ids=["nvrtc", "nvcc"])
@pytest.mark.parametrize("options", [[], ["-G"]])
def test_debug_information_does_not_change_a_struct(options, host_code):
    fields = "\n#ifdef __CUDACC_DEBUG__\nint line;\n#endif\nfloat value;"
    source = f"struct S {{{fields}}}; __global__ void k(S*) {{}} {host_code}"
    image = Nvrtc(driver_major=13).compile(make_request(source, "cuda", "compute_80", options=options))
    assert image.dtype("S").names == (("line", "value") if options else ("value",))
