"""Images for several targets, with the compiler and the device of the backend under test."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import gpuabstract as gpu
from gpuabstract.compiler.image import pack, unpack
from gpuabstract.testing.conformance.support import finish, result_of, started

EXAMPLE = Path(__file__).parents[2] / "examples/shipped_kernels"
SOURCE = """
struct Pair { char tag; FIELD value; };
__global__ void answer(Pair pair, int* out) { *out = pair.value * FACTOR; }
"""
COMPILERS = ("NVRTC_LIBRARY", "NVCC", "HIPRTC_LIBRARY", "CLANG", "CXX")


def entry(target, factor=1, field="int"):
    (image,) = unpack(gpu.compile(SOURCE, targets=[target], defines={"FACTOR": factor, "FIELD": field}))
    return image


@pytest.fixture(scope="module")
def choices(gpu_device):
    """Targets that the device runs, the best first, and one that it cannot run."""
    own = gpu_device.properties.architecture
    runs, other = {
        "cuda": ([own, "compute_75"], "sm_90" if own == "sm_75" else "sm_75"),
        "hip": ([own], "gfx908" if own == "gfx942" else "gfx942"),
        "level_zero": ([own], None),
        "host": (list(dict.fromkeys([own, own.partition("_v")[0]])), None),
    }[gpu_device.backend]
    named = [f"{gpu_device.backend}:{name}" for name in runs]
    return named, f"{gpu_device.backend}:{other}" if other else "level_zero" if own != "spirv64" else "host"


def test_a_device_takes_its_best_entry_with_that_entrys_layouts(gpu_device, gpu_stream, choices):
    (best, *worse), other = choices
    entries = [entry(other, 2, "short"), *(entry(target, 3, "short") for target in worse), entry(best, 5)]
    for order in (entries, entries[::-1]):
        module = gpu_device.load(pack(order))
        assert module.dtype("Pair")["value"] == np.int32
        assert result_of(gpu_stream, module.kernel("answer"), (0, 100_000)) == 500_000
        assert module.image == pack(order)
    if worse:
        module = gpu_device.load(pack(entries[:-1]))
        assert module.dtype("Pair")["value"] == np.int16
        assert result_of(gpu_stream, module.kernel("answer"), (0, 7)) == 21


def test_an_image_with_nothing_for_the_device_lists_what_it_has(gpu_device, choices):
    other = entry(choices[1])
    with pytest.raises(gpu.InvalidImageError, match=rf"{other.target}, toy:v1.*{gpu_device.backend}:"):
        gpu_device.load(pack([other, other._replace(backend="toy", architecture="v1")]))


def test_damage_to_any_entry_is_refused(gpu_device, choices):
    data = pack([entry(choices[0][0]), entry(choices[1])])
    for damaged in (data[:-1], data + b"\0", data[:-1] + bytes([data[-1] ^ 1]), data[:60] + b"?" + data[61:]):
        with pytest.raises(gpu.InvalidImageError, match="damaged"):
            gpu_device.load(damaged)


ASSERTING = """#include <cassert>
#include "../checks.h"
#warning "this is old"
__global__ void check(int* x) { assert(*x); }
"""


def test_the_command_gives_the_same_bytes_from_any_folder(gpu_device, choices, tmp_path):
    targets, defines = [*choices[0], choices[1]], {"FACTOR": 1, "FIELD": "int"}
    paths = [tmp_path / folder / "pair.cu" for folder in ("here", "some where/else")]
    for path in paths:
        path.parent.mkdir(parents=True)
        path.write_text(f'#include "checks.h"\n{SOURCE}')
        (path.parent / "checks.h").write_text('#pragma once\n#include "inner/old.h"\n')
        (path.parent / "inner").mkdir()
        (path.parent / "inner/old.h").write_text(ASSERTING)
    output = tmp_path / "pair.gpu"
    flags = [f"--target={target}" for target in targets] + ["-DFACTOR=1", "-DFIELD=int", "-o", output]
    with started(
        gpu_device, ["-m", "gpuabstract", "compile", paths[0], *flags], {"CACHE_SIZE": 0}
    ) as process:
        finish(process)
    assert output.read_bytes() == gpu.compile(paths[1], targets=targets, defines=defines)


def test_the_example_package_runs_installed_with_no_compiler(gpu_device, choices, tmp_path, monkeypatch):
    def python(*arguments, **settings):
        with started(gpu_device, arguments, settings) as process:
            return finish(process).stdout

    source, site = shutil.copytree(EXAMPLE, tmp_path / "source"), tmp_path / "site"
    monkeypatch.setenv("TARGETS", " ".join([choices[1], *choices[0]]))
    python("-m", "build", "--no-isolation", "--skip-dependency-check", "--outdir", tmp_path, source)
    (wheel,) = tmp_path.glob("*.whl")
    python("-m", "pip", "install", "--no-deps", "--no-index", "--target", site, wheel)
    shutil.rmtree(source)
    assert not list(site.rglob("*.cu"))

    monkeypatch.chdir(site)
    (programs := tmp_path / "bin").mkdir()
    if gpu_device.backend == "level_zero":  # the simulated device links its own machine code
        (programs / "ld").symlink_to(shutil.which("ld"))
    monkeypatch.setenv("PATH", str(programs))
    no_compilers = dict.fromkeys(COMPILERS, tmp_path / "absent")
    output = python("-m", "shipped_kernels", CACHE_DIR=tmp_path / "empty cache", **no_compilers)
    assert output == f"{gpu_device.backend}: correct, with no compiler installed\n"
