"""The examples and the `compile` command, run as a user runs them, on the backend under test."""

import os
import re
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest

import gpuabstract as gpu

CHECKOUT = Path(__file__).parents[2]
EXAMPLES = CHECKOUT / "examples"
RIG_UNAVAILABLE = 77


@pytest.fixture
def run(gpu_device, tmp_path):
    """The output of a command that must succeed. Keywords are GPUABSTRACT_* settings."""

    def run(*command, **settings):
        chosen = {"BACKEND": gpu_device.backend, "DEVICE": gpu_device.index, **settings}
        environment = os.environ | {f"GPUABSTRACT_{key}": str(value) for key, value in chosen.items()}
        result = subprocess.run(
            list(map(str, command)),
            env=environment,
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=600,
        )
        if result.returncode == RIG_UNAVAILABLE and os.environ.get("CI") != "true":
            pytest.skip(result.stderr.splitlines()[-1])
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    return run


def read_png(path):
    """The pixels of an unfiltered RGB picture, whose every checksum is right."""
    data, chunks = path.read_bytes(), {}
    assert data[:8] == b"\x89PNG\r\n\x1a\n"
    position = 8
    while position < len(data):
        length, kind = struct.unpack_from(">I4s", data, position)
        chunks[kind], checksum = struct.unpack_from(f">{length}sI", data, position + 8)
        assert checksum == zlib.crc32(kind + chunks[kind])
        position += length + 12
    assert list(chunks) == [b"IHDR", b"IDAT", b"IEND"]
    width, height, *encoding = struct.unpack(">2I5B", chunks[b"IHDR"])
    assert encoding == [8, 2, 0, 0, 0]
    rows = np.frombuffer(zlib.decompress(chunks[b"IDAT"]), np.uint8).reshape(height, 1 + 3 * width)
    assert not rows[:, 0].any()
    return rows[:, 1:].reshape(height, width, 3)


def test_softmax_runs_a_whole_programs_kernel(run, gpu_device):
    assert run(sys.executable, EXAMPLES / "softmax.py") == f"{gpu_device.backend}: correct\n"


def test_heat_draws_the_plate(run, gpu_device, tmp_path):
    output = run(sys.executable, EXAMPLES / "heat.py", "--size", 70, "--steps", 20)
    assert output.startswith(gpu_device.backend)
    assert "correct" in output
    pixels = read_png(tmp_path / "heat.png")
    assert pixels.shape == (70, 70, 3)
    assert (pixels.max(), pixels[0].max()) == (255, 0), "somewhere is white, and the upper edge is cold"
    assert len(np.unique(pixels)) > 100, "the heat has spread"


def test_halos_are_exchanged_through_views(run, gpu_device):
    output = run(sys.executable, EXAMPLES / "halos.py", "--size", 4, "--steps", 3)
    assert output.startswith(gpu_device.backend)
    assert output.endswith("\ncorrect\n")


def test_transport_agrees_with_its_equation(run, gpu_device):
    output = run(sys.executable, EXAMPLES / "transport.py", "--particles", 5000)
    assert output.startswith(gpu_device.backend)
    assert output.endswith("\ncorrect\n")


def test_streaming_lets_another_task_run(run, gpu_device):
    output = run(sys.executable, EXAMPLES / "streaming.py")
    ticks = re.fullmatch(rf"correct: 20 chunks on {gpu_device.backend}, .* ran (\d+) times\n", output)[1]
    assert int(ticks) > 1


@pytest.mark.parametrize("pinned", [False, True], ids=["as MPI allows", "pinned"])
def test_two_ranks_take_a_device_each_and_give_the_answer_of_one(run, gpu_device, pinned):
    backend, count = gpu_device.backend, len(gpu.devices(gpu_device.backend))
    program = [sys.executable, EXAMPLES / "heat_mpi.py", "--size", 37, "--steps", 25, *["--pinned"] * pinned]
    output = run(CHECKOUT / "tests/rigs/mpiexec", "-n", 2, *program, DEVICE="")
    route = "through pinned memory" if pinned else "directly" if backend == "host" else ""
    for rank in range(2):
        assert f"rank {rank}: {backend} device {rank % count}, rows passed {route}" in output
    assert "correct: 2 ranks" in output


def test_the_conjugate_gradients_library_passes_its_own_suite(run, gpu_device):
    options = ["-q", "-p", "no:cacheprovider", "--gpu-backend", gpu_device.backend]
    output = run(sys.executable, "-m", "pytest", EXAMPLES / "conjugate_gradients", *options)
    assert " passed" in output
    assert "skipped" not in output or not gpu_device.supports("float64")


def test_what_is_compiled_with_no_driver_runs_on_the_device(run, gpu_device, gpu_stream, tmp_path):
    no_drivers = dict.fromkeys(["CUDA_LIBRARY", "HIP_LIBRARY", "ZE_LOADER"], tmp_path / "absent")
    target = ["--backend", gpu_device.backend, "--arch", gpu_device.properties.architecture]
    command = [
        sys.executable,
        "-m",
        "gpuabstract",
        "compile",
        EXAMPLES / "heat.cu",
        *target,
        "-o",
        "heat.bin",
    ]
    assert "sum(int32 n, const float32* values, float32* total)" in run(*command, CACHE_SIZE=0, **no_drivers)

    add_up = gpu_device.load(tmp_path / "heat.bin").kernel("sum")
    values, total = gpu_stream.to_device(np.arange(100, dtype=np.float32)), gpu_stream.zeros(1, np.float32)
    add_up.launch(gpu_stream, 1, 64, 100, values, total, shared=64 * 4)
    assert gpu_stream.to_host(total) == [4950]
    with pytest.raises(TypeError, match="values"):
        add_up.launch(gpu_stream, 1, 64, 100, values.view(np.int32), total, shared=64 * 4)
