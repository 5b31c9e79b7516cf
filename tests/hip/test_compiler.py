"""The real hiprtc. What runs in a process of its own has no device, and nothing simulated."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import gpuabstract as gpu
from gpuabstract.compiler import Image, Request
from gpuabstract.compiler.llvm import execute, find_clang
from gpuabstract.testing.conformance.support import KERNELS, assert_holds
from gpuabstract_hip import code_objects
from gpuabstract_hip.compiler import Hiprtc

OWN = Path(__file__).with_name("kernels")
# The suite runs the larger files of the device library, for one architecture.
SUITE = (
    "arguments atomics basic diagnostics float64 grid hip_flavour language mathematics meaning modules warp"
)
EXAMPLES = Path(__file__).parents[2] / "examples"
SOURCES = [*(KERNELS / f"{name}.cu" for name in SUITE.split()), *sorted(EXAMPLES.rglob("*.cu"))]

COMPILE = """
    import sys
    from pathlib import Path
    import gpuabstract as gpu

    architecture, folder, *sources = sys.argv[1:]
    for position, source in enumerate(sources):
        Path(folder, str(position)).write_bytes(gpu.compile(Path(source), "hip", architecture))
"""

ARCHITECTURES = ("gfx90a", "gfx942", "gfx1100")


@pytest.fixture(scope="module")
def builds(python, no_device, tmp_path_factory):
    """By architecture, the future of each source's image. They are compiled side by side."""

    def build(architecture, folder):
        python(COMPILE, architecture, folder, *SOURCES, **no_device)
        return {source: (folder / str(position)).read_bytes() for position, source in enumerate(SOURCES)}

    with ThreadPoolExecutor() as threads:
        return {name: threads.submit(build, name, tmp_path_factory.mktemp(name)) for name in ARCHITECTURES}


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_every_kernel_compiles(builds, architecture):
    for source, data in builds[architecture].result().items():
        image = Image.from_bytes(data)
        code = code_objects.read(image.binary)
        assert (code.target, image.log) == (architecture, ""), source
        # The signatures come from C++ types and the metadata from AMD's code generator.
        for _, symbol, signature in image.kernels:
            expected = [(parameter.size, parameter.pointer) for parameter in code.kernels[symbol]]
            assert [(parameter.size, parameter.pointer) for parameter in signature] == expected, symbol


def test_what_would_crash_hiprtc_is_a_compile_error(python, no_device):
    source = """
        import gpuabstract as gpu
        from gpuabstract.testing.conformance.support import raises

        def build(architecture, *options):
            return gpu.compile("__global__ void k() {}", "hip", architecture, options=options)

        unknown = "gfx9999", "sm_90", "gfx90a:bogus+", "gfx1100:xnack+", "gfx90a gfx942", "gfx13-generic"
        for name in (*unknown, "gfx90a:", "gfx\\u00e9", "amdgcnspirv", "native", "x" * 10**5):
            with raises(gpu.CompileError, "gfx942, "):
                build(name)
        for name in ("gfx600", "gfx700", "gfx90a:xnack+:xnack-"):
            with raises(gpu.CompileError, name):
                build(name)
        for option in ("--offload-arch=gfx950", "-mwavefrontsize64"):
            with raises(gpu.CompileError, option):
                build("gfx90a", option)
        with raises(gpu.CompileError, "-mllvm"):
            build("gfx90a", "-mllvm", "-no-such-option")
        with raises(gpu.CompileError, "-fgpu-rdc"):
            build("gfx90a", "-fgpu-rdc")
        print(len(build("gfx90a:xnack-", "--gpu-architecture=gfx950")) > 0)  # nvcc's, so ignored
    """
    assert python(source, **no_device) == "True\n"


class WithNewestClang(Hiprtc):
    """Each step by the clang that reads whole files, which is as new as that of ROCm 7."""

    def run(self, request, source, flags, output, addresses=()):
        with tempfile.TemporaryDirectory() as folder:
            mode = ["-c"] if output == "Code" else ["-emit-llvm"]
            kept = [flag for flag in flags if not flag.startswith("--hiprtc")]
            arguments = ["-x", "hip", "--cuda-device-only", "-nogpulib", "-O3", *kept, *mode]
            result = execute(
                find_clang(), [*arguments, request.write_headers(Path(folder)), "-o-", "-"], source
            )
        assert result.returncode == 0, result.stderr.decode()
        return result.stdout, result.stderr.decode(), []


def test_the_prelude_and_the_passes_suit_a_newer_clang():
    request = Request((OWN / "waits.cu").read_text(), "waits.cu", "gfx942")
    image = WithNewestClang().compile(request)
    assert image.log == "" and b"turns_lock.kd" in image.binary
    assert [refusal.name for refusal in image.refused] == ["recursion_from_two_branches"]


@pytest.mark.parametrize("options", [["-g"], ["-O0", "-ffast-math"]], ids=" ".join)
def test_options_that_change_the_ir(gpu_device, gpu_stream, options):
    out, values = gpu_stream.zeros(128, np.int32), gpu_stream.to_device(np.ones(128, np.int32))
    module = gpu_device.compile(OWN / "waits.cu", options=options)
    module.kernel("turns_lock").launch(gpu_stream, 1, 128, values, out)
    assert_holds(gpu_stream, out, 128)
    assert (b".debug_info" in module.image) == ("-g" in options)


@pytest.mark.parametrize(
    "statement", ['asm("mov.u32 %0, %%laneid;" : "=r"(*p))', 'asm volatile("trap;")', 'asm("" :: "m"(*p))']
)
def test_assembly_that_is_not_amds_never_reaches_its_code_generator(statement):
    with pytest.raises(gpu.CompileError, match="inline PTX"):
        gpu.compile(f"__global__ void k(int* p) {{ {statement}; }}", "hip", "gfx90a")


def test_amds_own_assembly_is_accepted():
    source = '__global__ void k(int* p) { asm("v_mov_b32 %0, 4242" : "=v"(*p)); }'
    assert len(Image.from_bytes(gpu.compile(source, "hip", "gfx90a")).kernels) == 1
