"""What is particular to CUDA, on a real GPU."""

import ctypes
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import gpuabstract as gpu
from gpuabstract.compiler import Image
from gpuabstract.testing.conformance.support import KERNELS, assert_holds, result_of
from gpuabstract_cuda import driver


def check_axpy(stream, kernel, n, a):
    assert result_of(stream, kernel, n, a, stream.to_device(np.float32([3])), dtype=np.float32) == 6


def test_ptx_runs_with_the_types_that_it_tells(gpu_device, gpu_stream):
    ptx = Image.from_bytes(gpu.compile(KERNELS / "basic.cu", "cuda", "compute_80")).binary.rstrip(b"\0")
    for text in (ptx, b"\xef\xbb\xbf// d\xc3\xa9j\xc3\xa0\r\n" + ptx.replace(b"\n", b"\r\n")):
        check_axpy(gpu_stream, gpu_device.load(text).kernel("axpy"), 1, 2.0)


@pytest.mark.parametrize("kind", ["cubin", "fatbin"])
def test_nvccs_binaries_ask_for_numpy_scalars(gpu_device, gpu_stream, tmp_path, kind):
    nvcc = shutil.which("nvcc") or pytest.skip("nvcc is not installed")
    path = tmp_path / "kernels"
    architecture = f"-arch={gpu_device.properties.architecture}"
    subprocess.run([nvcc, f"-{kind}", architecture, KERNELS / "basic.cu", "-o", path], check=True)
    axpy = gpu_device.load(path).kernel("axpy")
    check_axpy(gpu_stream, axpy, np.int32(1), np.float32(2))
    for n, a in ((1, np.float32(2)), (np.int32(1), 2.0), (np.int64(1), np.float32(2))):
        with pytest.raises(TypeError, match="axpy"):
            check_axpy(gpu_stream, axpy, n, a)
    with pytest.raises(gpu.InvalidImageError):
        gpu_device.load(path.read_bytes()[:-100])


def test_a_cubin_for_another_gpu_names_this_one(gpu_device):
    other = "sm_75" if gpu_device.properties.architecture != "sm_75" else "sm_90"
    with pytest.raises(gpu.InvalidImageError, match=gpu_device.properties.architecture):
        gpu_device.load(gpu.compile("__global__ void empty() {}", "cuda", other))


def test_the_dispatcher_picks_the_versioned_symbol_and_raises(gpu_device):
    free, total = ctypes.c_size_t(), ctypes.c_size_t()
    gpu_device.api.MemGetInfo(ctypes.byref(free), ctypes.byref(total))
    assert total.value == gpu_device.memory_info().total
    with pytest.raises(gpu.DeviceError, match="cuDeviceGet failed with CUDA_ERROR_INVALID_DEVICE") as caught:
        gpu_device.api.DeviceGet(ctypes.byref(ctypes.c_int()), 1000)
    assert (caught.value.backend, caught.value.code) == ("cuda", 101)


@pytest.mark.parametrize("has_context", [False, True])
def test_a_threads_current_context_is_left_as_it_was(gpu_device, has_context):
    cuda = driver.LIBRARY.load()

    def work():
        own, current = ctypes.c_void_p(), ctypes.c_void_p()
        if has_context:
            assert cuda.cuCtxCreate_v2(ctypes.byref(own), 0, gpu_device.index) == 0
        kernel = gpu_device.compile(KERNELS / "basic.cu").kernel("axpy")
        for stream in (gpu_device.stream(), gpu_device.wrap_stream(0)):
            with stream:
                check_axpy(stream, kernel, 1, 2.0)
                stream.wait(stream.record())
                assert_holds(stream, stream.to_device(np.ones(1 << 20)), 1)
        cuda.cuCtxGetCurrent(ctypes.byref(current))
        assert current.value == own.value
        if has_context:
            cuda.cuCtxDestroy_v2(own)

    with ThreadPoolExecutor(1) as pool:
        pool.submit(work).result()


@pytest.mark.parametrize("on_new_thread", [False, True])
@pytest.mark.parametrize("size", [1 << 20, 15 << 20])
def test_a_source_that_another_library_pinned_may_be_reused(gpu_device, gpu_stream, size, on_new_thread):
    source, buffer = np.ones(size, np.uint8), gpu_stream.zeros(size, np.uint8)

    def upload():
        for _ in range(50):  # to win a race, were there one
            source[-1] = 1
            gpu_stream.synchronize()
            gpu_stream.copy(buffer, source)
            source[-1] = 0  # the last to be read
            assert_holds(gpu_stream, buffer[-1:], 1)

    gpu_device.api.MemHostRegister(source.ctypes.data, size, 0)
    try:
        if on_new_thread:
            with ThreadPoolExecutor(1) as threads:
                threads.submit(upload).result()
        else:
            upload()
    finally:
        gpu_device.api.MemHostUnregister(source.ctypes.data)
