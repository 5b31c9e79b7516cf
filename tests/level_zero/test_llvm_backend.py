"""Why the translator exists: what LLVM's own SPIR-V back end gets wrong.

A test that fails because llc got it right is good news. When all do, llc can take the translator's place.
"""

import subprocess

import numpy as np
import pytest

import gpuabstract as gpu
from gpuabstract.compiler.llvm import find_clang

KERNEL = 'extern "C" __global__ void k(const unsigned* in, unsigned* out)'
INPUT = np.uint32([0x89ABCDEF, 0x01234567, 5])
NARROWING = f"""{KERNEL} {{
    unsigned long wide = (unsigned long)in[0] << 20 | in[1];
    *out = unsigned((unsigned short)wide) - in[2];
}}"""
BIT_FIELDS = f"""struct __attribute__((packed)) Fields {{ unsigned low : 20, high : 20; }};
{KERNEL} {{ *out = reinterpret_cast<const Fields*>(in)->high; }}"""
POINTER_TABLE = f"""__device__ unsigned values[2] = {{10, 20}};
__device__ unsigned* table[2] = {{&values[1], &values[0]}};
{KERNEL} {{ *out = *table[in[2] & 1]; }}"""
NO_SPIRV = f"""{KERNEL} {{
    char* bytes = static_cast<char*>(__builtin_alloca(in[2]));
    bytes[in[0] & 1] = 1, *out = bytes[in[1] & 1];
}}"""


def through_llc(source):
    """With the few passes that suit llc best. More of them make integers of widths that SPIR-V lacks."""
    clang = find_clang().resolve()
    language = ["-x", "hip", "--offload=spirv64", "--cuda-device-only", "-nogpulib", "-nogpuinc"]
    keywords = [f"-D__{word}__=__attribute__(({word}))" for word in ("global", "device")]
    output = ["-O1", "-Xclang", "-disable-llvm-passes", "-gline-tables-only", "-emit-llvm", "-S", "-o", "-"]
    passes = "-passes=sroa,infer-address-spaces,sroa,early-cse,sccp,simplifycfg,adce"
    data = f'#line 1 "case.cu"\n{source}'.encode()
    for command in ([clang, *language, *keywords, *output, "-"], [clang.with_name("opt"), passes]):
        data = subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True).stdout
    llc = [clang.with_name("llc"), "-mtriple=spirv64v1.3-unknown-unknown", "-O0", "-filetype=obj", "-o", "-"]
    return subprocess.run(llc, input=data, capture_output=True)


def answer(module, stream):
    out = stream.zeros(1, np.uint32)
    module.kernel("k").launch(stream, 1, 1, stream.to_device(INPUT), out)
    return stream.to_host(out)[0]


def llcs_answer(source, stream):
    """None if it crashed, or wrote invalid SPIR-V."""
    result = through_llc(source)
    if result.returncode:
        return None
    try:
        return answer(stream.device.load(result.stdout), stream)
    except gpu.InvalidImageError:
        return None


def test_llc_gets_a_plain_kernel_right(gpu_stream):
    assert llcs_answer(f"{KERNEL} {{ *out = in[1] + in[2]; }}", gpu_stream) == 0x0123456C


@pytest.mark.parametrize(
    ("source", "right"),
    [(NARROWING, 0x4567 - 5), (BIT_FIELDS, 0x6789A), (POINTER_TABLE, 10)],
    ids=["narrowing casts", "packed bit fields", "a table of pointers"],
)
def test_llc_still_gets_it_wrong(gpu_device, gpu_stream, source, right):
    assert answer(gpu_device.compile(source), gpu_stream) == right
    assert llcs_answer(source, gpu_stream) != right


def test_llc_still_refuses_without_the_sources_line(gpu_device):
    with pytest.raises(gpu.CompileError, match=r"case\.cu:2"):
        gpu_device.compile(f'#line 1 "case.cu"\n{NO_SPIRV}')
    result = through_llc(NO_SPIRV)
    assert result.returncode
    assert b"case.cu:2" not in result.stderr
