"""Intel's own driver and compiler accept our modules and calls. With no hardware, nothing executes."""

import ast
from pathlib import Path

import pytest

import gpuabstract as gpu
from gpuabstract.compiler import Image
from gpuabstract.testing.conformance.support import KERNELS

EXAMPLES = Path(__file__).parents[2] / "examples"
OPENCL = """
kernel void scale(float a, global float* x, local float* staged) {
    staged[get_local_id(0)] = a * x[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    x[get_global_id(0)] = staged[0];
}
kernel __attribute__((reqd_work_group_size(8, 4, 1))) void fixed(global float* x) { *x = 1; }
"""


def sources():
    for path in sorted([*KERNELS.glob("*.cu"), *EXAMPLES.rglob("*.cu")]):
        yield path.stem, path
    for path in sorted(EXAMPLES.rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Constant) and "__global__ void" in str(node.value):
                yield path.stem, node.value


@pytest.fixture(scope="module")
def images(tmp_path_factory, defines_for):
    paths = []
    for name, source in sources():
        paths.append(tmp_path_factory.mktemp("image") / name)
        paths[-1].write_bytes(gpu.compile(source, "level_zero", "spirv64", defines=defines_for(source)))
    return paths


@pytest.fixture(scope="module")
def native_binaries(ocloc, tmp_path_factory):
    folder = tmp_path_factory.mktemp("native")
    source = folder / "kernels.cl"
    source.write_text(OPENCL)
    common = ["compile", "-q", "-file", source, "-device", "pvc", "-out_dir", folder, "-output_no_suffix"]
    ocloc(*common, "-output", "full")
    ocloc(*common, "-output", "bare", "-exclude_ir")
    return folder / "full.bin", folder / "bare.bin"


@pytest.mark.parametrize("product", ["pvc", "bmg"])
def test_every_kernel_and_every_kind_of_call(run_python, images, product):
    kernels = sum(len(Image.from_bytes(path.read_bytes()).kernels) for path in images)
    result = run_python("programs/on_intel.py", *images, intel=product)
    assert (result.stdout, result.stderr) == (f"{kernels} kernels; IPC: {product == 'bmg'}\n", "")


@pytest.mark.parametrize("product", ["pvc", "bmg"])
def test_the_conformance_suite_is_never_refused_and_uses_nothing_freed(run_python, product):
    assert run_python("programs/suite_on_intel.py", intel=product).stdout == "refused:\n"


@pytest.mark.parametrize("product", ["pvc", "bmg"])
def test_native_binaries_and_build_logs(run_python, native_binaries, product):
    result = run_python("programs/native_on_intel.py", product, *native_binaries, intel=product)
    assert result.stdout == "loaded\n"


def test_the_limits_of_an_arc_a_series_gpu(run_python):
    assert run_python("programs/on_dg2.py", intel="dg2").stdout == "limited\n"
