"""Programs that `mgpu.build` has compiled, on the backend that the environment selects."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import mlir_programs
import numpy as np
import pytest

import gpuabstract as gpu
from gpuabstract import mgpu


@pytest.fixture(scope="module")
def folder(tmp_path_factory, gpu_device):
    return mlir_programs.built(tmp_path_factory, gpu_device.backend)


@pytest.fixture(scope="module")
def kinds(folder):
    with mgpu.load(folder / "kinds.so") as program:
        yield program


def labels(rows, columns):
    return 100 * np.arange(rows)[:, None] + np.arange(columns)


@pytest.mark.parametrize("n", [0, 1, 129, 100_003])
def test_axpy(folder, n):
    x, y = np.arange(n, dtype=np.float32), np.full(n, 3, np.float32)
    with mgpu.load(folder / "axpy.so") as program:
        program.call("axpy", -0.5, x, y)
    np.testing.assert_array_equal(y, 3 - x / 2)


def test_buffers_are_memrefs(folder, gpu_stream):
    x, y = gpu_stream.empty(1000, np.float32), gpu_stream.zeros(1000, np.float32)
    with mgpu.load(folder / "axpy.so") as program:
        gpu_stream.fill(x, 4)
        program.call("axpy", np.float32(2), x[:900], y[100:])
    np.testing.assert_array_equal(gpu_stream.to_host(y), [0] * 100 + [8] * 900)


def test_joined_streams_from_many_threads_leave_nothing_behind(folder, gpu_device):
    def check(offset):
        x, out = np.arange(offset, 2000, dtype=np.int32), np.zeros(2000 - offset, np.int32)
        program.call("square_plus", x, -offset, out)
        np.testing.assert_array_equal(out, x * x - offset)

    gpu_device.synchronize()
    used, streams = gpu_device.pool.stats().used_bytes, set(mgpu.functions._streams.open)
    with mgpu.load(folder / "two_streams.so") as program, ThreadPoolExecutor(4) as threads:
        list(threads.map(check, range(1, 25)))
        gpu_device.synchronize()
        assert gpu_device.pool.stats().used_bytes <= used
        assert set(mgpu.functions._streams.open) == streams


@pytest.mark.gpu_needs("pin_in_place")
def test_a_kernel_writes_a_registered_array(folder, gpu_device):
    table = np.ones((5, 7), np.int32)
    with mgpu.load(folder / "host_memory.so") as program:
        program.call("label", table)
        program.call("label", table)
    np.testing.assert_array_equal(table, 1 + 2 * labels(5, 7))
    assert gpu_device.pointer_info(table.ctypes.data).memory == "pageable"


@pytest.mark.gpu_needs("pin_in_place", "managed_memory")
def test_a_failed_launch_is_raised_and_the_program_can_be_called_again(folder, gpu_device):
    table = np.zeros((2, 100_000), np.int32)
    with mgpu.load(folder / "host_memory.so") as program:
        with pytest.raises(gpu.LaunchError, match="label_kernel cannot have 100000 threads"):
            program.call("label", table)
        assert gpu_device.pointer_info(table.ctypes.data).memory == "pageable"
        with pytest.raises(gpu.LaunchError, match="sum_of_squares_kernel"):
            program.call("sum_of_squares", 100_000)  # reads its memory afterwards
        assert program.call("sum_of_squares", 100, returns=np.int64) == 338_350


@pytest.mark.gpu_needs("pin_in_place")
@pytest.mark.parametrize("index", [np.s_[:], np.s_[1::2, 2:5], np.s_[::-1, ::-3]], ids=str)
def test_a_kernel_writes_a_strided_array(kinds, index):
    table, expected = np.zeros((2, 6, 9), np.float32)
    kinds.call("label", table[index].T)
    expected[index].T[:] = labels(*expected[index].T.shape)
    np.testing.assert_array_equal(table, expected)


@pytest.mark.parametrize("flag", [True, False])
def test_shared_memory_maths_and_a_result_on_the_device(kinds, gpu_device, gpu_stream, flag):
    gpu_device.synchronize()
    x, used = np.linspace(0, 3, 512, dtype=np.float32), gpu_device.pool.stats().used_bytes
    with kinds.call("reversed", x, flag) as result:
        assert result.memory == "device"
        np.testing.assert_allclose(gpu_stream.to_host(result)[::-1], np.exp(x) + x**0.5 if flag else x, 1e-6)
    gpu_device.synchronize()
    assert gpu_device.pool.stats().used_bytes <= used


@pytest.mark.gpu_needs("pin_in_place", "managed_memory")
def test_the_example(folder):
    command = [sys.executable, mlir_programs.EXAMPLES / "run.py", folder]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "sum_of_squares: 338350" in result.stdout


def test_exit_with_a_program_loaded_is_clean(folder):
    script = "import sys; from gpuabstract import mgpu; program = mgpu.load(sys.argv[1])"
    result = subprocess.run([sys.executable, "-c", script, folder / "axpy.so"], capture_output=True)
    assert (result.returncode, result.stderr) == (0, b"")
