"""The `gpuabstract` command. tests/common/test_examples.py compiles with it for each backend."""

import json
import os
import resource
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import gpuabstract as gpu
from gpuabstract.cli import main
from gpuabstract.plugin import FEATURES

SOURCE = """\
#include "offset.h"
template <class T> __global__ void scale(T* x) {  // déjà vu
    x[threadIdx.x] = x[threadIdx.x] * FACTOR + OFFSET + ON + EXTRA;
}
"""
FLAGS = ["--name", "scale<float>", "--name", "scale<int>", "-DFACTOR=3", "-D", "ON", "--option=-DEXTRA=100"]
PLAIN = 'extern "C" __global__ void set(int* x) { *x = 1; }'


def command(*args, status=0, **variables):
    """The output and the errors of a new process, in which no driver is found."""
    no_drivers = {f"GPUABSTRACT_{name}": "/absent" for name in ("CUDA_LIBRARY", "HIP_LIBRARY", "ZE_LOADER")}
    environment = os.environ | no_drivers | {"GPUABSTRACT_BACKEND": "host"} | variables
    result = subprocess.run(
        [sys.executable, "-m", "gpuabstract", *args],
        env=environment,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert result.returncode == status, result.stdout + result.stderr
    assert "Traceback" not in result.stderr
    return result.stdout, result.stderr


@pytest.fixture
def troubles(tmp_path):
    """An environment with a broken plugin, a bad setting and a misspelt one."""
    (tmp_path / "broken.py").write_text("raise RuntimeError('out of order')")
    metadata = tmp_path / "broken-1.0.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: broken\nVersion: 1.0\n")
    (metadata / "entry_points.txt").write_text("[gpuabstract]\nbroken = broken\n")
    return {"PYTHONPATH": str(tmp_path), "GPUABSTRACT_DEVICE": "first", "GPUABSTRACT_BAKEND": "hip"}


def test_info_shows_what_works_beside_what_is_wrong(troubles):
    output, errors = command("info", **troubles)
    assert not errors
    for words in [
        "host: available",
        f"device 0: {gpu.device('host').properties.name}",
        "broken: not available",
        "out of order",
        "cuda: not available: GPUABSTRACT_CUDA_LIBRARY names /absent",
        "GPUABSTRACT_DEVICE='first' is not valid",
        "GPUABSTRACT_BAKEND is set, and is not a setting",
    ]:
        assert words in output


def test_info_as_json(troubles):
    report = json.loads(command("info", "--json", **troubles)[0])
    backends = {backend["name"]: backend for backend in report["backends"]}
    assert {name for name in backends if backends[name]["available"]} == {"host"}
    assert set(backends) == {"broken", "cuda", "hip", "host", "level_zero"}
    assert "out of order" in backends["broken"]["reason"]
    (device,) = backends["host"]["devices"]
    assert device["features"] == {feature: gpu.device("host").supports(feature) for feature in FEATURES}
    assert [name for name, setting in report["settings"].items() if setting["error"]] == [
        "GPUABSTRACT_DEVICE"
    ]
    assert "GPUABSTRACT_BAKEND" in report["unknown_variables"]
    assert "GPUABSTRACT_CUDA_LIBRARY" not in report["unknown_variables"]


def test_selftest_reports_each_backend_and_fails_for_a_missing_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("pytest.ini").write_text("[pytest]\naddopts = --an-option-of-another-project\n")
    selection = ["-k", "test_memory_info"]
    output, errors = command("selftest", "--backend", "host", "--backend", "cuda", *selection, status=1)
    assert output.startswith(f"gpuabstract {gpu.__version__}")
    assert "1 passed" in output
    assert output.endswith("selftest of host passed\nselftest of cuda FAILED\n")
    assert "GPUABSTRACT_CUDA_LIBRARY names /absent" in errors
    assert os.listdir() == ["pytest.ini"]


def test_selftest_does_not_fall_back_from_the_backend_in_the_environment():
    output, errors = command("selftest", status=1, GPUABSTRACT_BACKEND="hip")
    assert "passed" not in output
    assert errors.startswith("gpuabstract: GPUABSTRACT_HIP_LIBRARY names /absent")


@pytest.fixture
def compile_here(tmp_path, monkeypatch, capsys):
    """Runs `compile` for the host in a folder with plain.cu, and returns the status, output and errors."""
    monkeypatch.chdir(tmp_path)
    Path("plain.cu").write_text(PLAIN)
    return lambda *args: (main(["compile", "--backend", "host", *args]), *capsys.readouterr())


def test_a_compiled_file_loads_with_its_signatures(compile_here):
    Path("my headers").mkdir()
    Path("my headers/offset.h").write_text("#define OFFSET 10\n")
    Path("from windows.cu").write_text(SOURCE, encoding="utf-8-sig", newline="\r\n")
    status, output, errors = compile_here("from windows.cu", "-I", "my headers", *FLAGS, "-o", "out")
    assert (status, errors) == (0, "")
    assert sorted(output.splitlines()) == ["scale<float>(float32* x)", "scale<int>(int32* x)"]

    device = gpu.device("host")
    scale = device.load(Path("out")).kernel("scale<int>")
    with device.stream() as stream:
        x = stream.to_device(np.int32([1, 2]))
        scale.launch(stream, 1, 2, x)
        assert stream.to_host(x).tolist() == [114, 117]
        with pytest.raises(TypeError, match="float32"):
            scale.launch(stream, 1, 2, x.view(np.float32))


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["absent.cu"], "absent.cu"),
        (["."], "Is a directory"),
        (["wrong.cu"], "wrong.cu:2"),
        (["empty.cu"], "empty.cu has no kernel"),
        (["wide.cu"], "save it as UTF-8"),
        (["plain.cu", "--arch", "z80"], "z80"),
        (["plain.cu", "--backend", "metal"], "no backend 'metal'"),
        (["plain.cu", "-D", "1=2"], "not the name of a macro"),
        (["plain.cu", "-o", "absent/out"], "cannot write absent/out: No such file"),
        (["plain.cu", "-o", "."], "cannot write .: Is a directory"),
        (["plain.cu", "-o", "link"], "is the source"),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
def test_a_failure_is_one_message_and_changes_no_file(compile_here, args, words):
    Path("wrong.cu").write_text("\n__global__ void wrong() { undeclared; }")
    Path("empty.cu").touch()
    Path("wide.cu").write_text(PLAIN, encoding="utf-16")
    Path("link").symlink_to("plain.cu")
    Path("out").write_text("an earlier result")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    status, output, errors = compile_here("-o", "out", *args)
    assert (status, output) == (1, "")
    assert errors.startswith("gpuabstract: ")
    assert words in errors
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_write_that_fails_half_way_leaves_the_earlier_file(compile_here):
    assert compile_here("plain.cu", "-o", "out")[0] == 0
    earlier, limits = Path("out").read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(earlier) // 2, limits[1]))
    try:
        status, _, errors = compile_here("plain.cu", "-o", "out")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (status, errors) == (1, "gpuabstract: cannot write out: File too large\n")
    assert Path("out").read_bytes() == earlier
    assert sorted(os.listdir()) == ["out", "plain.cu"]


def test_the_output_is_written_through_a_link_or_into_a_pipe(compile_here):
    Path("link").symlink_to("target")
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        assert [compile_here("plain.cu", "-o", name)[0] for name in ("link", "pipe")] == [0, 0]
        assert pipe.read() == Path("target").read_bytes()


def test_an_unknown_option_is_refused(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["info", "--jsno"])
    assert "--jsno" in capsys.readouterr().err


def test_every_arch_is_kept_and_inspect_lists_them(tmp_path):
    source, output = tmp_path / "pair.cu", tmp_path / "pair.gpu"
    source.write_text("struct Pair { char tag; int value; }; __global__ void k(Pair pair, float* x) {}")
    own = gpu.device("host").properties.architecture
    names = list(dict.fromkeys([own.partition("_v")[0], own]))
    flags = ["--backend", "host", *(f"--arch={name}" for name in names), "--target", "level_zero"]
    command("compile", source, *flags, "-o", output)
    assert output.read_bytes() == gpu.compile(source, targets=["level_zero", f"host:{','.join(names)}"])
    lines = command("inspect", output)[0].splitlines()
    targets = [line.partition(": ")[0] for line in lines if not line.startswith(" ")]
    assert targets == ["level_zero:spirv64", *(f"host:{name}" for name in names)]
    for line in ("  k(Pair pair, float32* x)", "       4  int32 value"):
        assert lines.count(line) == len(targets)
    assert "not a gpuabstract image" in command("inspect", source, status=1)[1]


@pytest.mark.parametrize(
    ("targets", "error"),
    [
        ("host", TypeError),
        ([90], TypeError),
        ([], ValueError),
        (["host:"], ValueError),
        (["host:x86_64,"], ValueError),
        (["hots"], gpu.NotConfiguredError),
        (["host", "host:sm_90"], gpu.CompileError),
    ],
)
def test_bad_targets_are_refused(targets, error):
    with pytest.raises(error):
        gpu.compile(PLAIN, targets=targets)
