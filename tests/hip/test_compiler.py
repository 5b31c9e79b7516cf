"""The real hiprtc, with no device and nothing simulated."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from gpuabstract.compiler import Image
from gpuabstract.testing.conformance.support import KERNELS
from gpuabstract_hip import code_objects

SOURCES = [*sorted(KERNELS.glob("*.cu")), *sorted((Path(__file__).parents[2] / "examples").rglob("*.cu"))]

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

        for unknown in ("gfx950", "gfx9999", "sm_90", "gfx90a:bogus+", "gfx1100:xnack+", "gfx90a gfx942"):
            with raises(gpu.CompileError, "gfx942, "):
                build(unknown)
        for option in ("--offload-arch=gfx950", "--gpu-architecture=gfx950"):
            with raises(gpu.CompileError, option):
                build("gfx90a", option)
        with raises(gpu.CompileError, "-mllvm"):
            build("gfx90a", "-mllvm", "-no-such-option")
        with raises(gpu.CompileError, "-fgpu-rdc"):
            build("gfx90a", "-fgpu-rdc")
        print(len(build("gfx90a:xnack-")) > 0)
    """
    assert python(source, **no_device) == "True\n"
