"""PyTorch and JAX on the CPU, beside the host backend. tests/cuda/test_neighbours.py has them on a GPU."""

import importlib
import importlib.util
import runpy
import subprocess
import sys
import weakref
from pathlib import Path

import numpy as np
import pytest

import gpuabstract as gpu
from gpuabstract.testing.conformance.support import (
    KERNELS,
    assert_holds,
    eventually,
    launch_over,
    pause,
)

CHECKOUT = Path(__file__).parents[2]
RIG_UNAVAILABLE = 77
N = 1000


def neighbour(name, requirement):
    """Yields the installed package, or else one that the rig installs."""
    with pytest.MonkeyPatch.context() as patch:
        if not importlib.util.find_spec(name):
            rig = subprocess.run(
                [CHECKOUT / "tests/rigs/package", requirement], stdout=subprocess.PIPE, text=True
            )
            if rig.returncode == RIG_UNAVAILABLE:
                pytest.skip(f"{name} is not installed, and pip could not install {requirement}")
            rig.check_returncode()
            patch.setattr(sys, "path", [*sys.path, rig.stdout.strip()])
        yield importlib.import_module(name)


@pytest.fixture(scope="module")
def torch():
    # Only PyTorch's own index has this build. The usual one comes with gigabytes of CUDA libraries.
    yield from neighbour("torch", "torch==2.13.0+cpu")


@pytest.fixture(scope="module")
def jax():
    for jax in neighbour("jax", "jax>=0.7"):
        with jax.default_device(jax.devices("cpu")[0]):
            yield jax


@pytest.fixture(scope="module")
def gpu_device():
    return gpu.device("host")


@pytest.fixture(scope="module")
def axpy(gpu_device):
    return gpu_device.compile(KERNELS / "basic.cu").kernel("axpy")


def test_a_kernel_reads_and_writes_tensors_in_place(gpu_stream, axpy, torch):
    x, y = torch.nn.Parameter(torch.arange(N, dtype=torch.float32)), torch.ones(N + 10)
    launch_over(axpy, gpu_stream, N, 2.0, x, y[10:])
    gpu_stream.synchronize()
    assert y.tolist() == [1] * 10 + list(range(1, 2 * N, 2))


def test_a_kernel_takes_a_bfloat16_tensor(gpu_device, gpu_stream, axpy, torch):
    source = """#include <cuda_bf16.h>
    __global__ void add(nv_bfloat16 term, nv_bfloat16* x) { x[threadIdx.x] += term; }"""
    add, x = gpu_device.compile(source).kernel("add"), torch.linspace(-3, 3, 32, dtype=torch.bfloat16)
    expected = x + torch.tensor(0.1, dtype=torch.bfloat16)
    add.launch(gpu_stream, 1, 32, 0.1, x)
    gpu_stream.synchronize()
    assert torch.equal(x, expected)
    with pytest.raises(TypeError, match="its items are float16"):
        add.launch(gpu_stream, 1, 32, 0.1, x.half())
    with pytest.raises(TypeError, match="its items are bfloat16"):
        launch_over(axpy, gpu_stream, 16, 1.0, x, x)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int64", "float16", "float64", "complex64"])
def test_a_tensor_goes_there_and_back_with_no_copy(gpu_stream, torch, dtype):
    tensor = torch.ones(5, 3, dtype=getattr(torch, dtype))[1:]
    buffer = gpu_stream.borrow(tensor)
    assert (buffer.ptr, buffer.shape, buffer.dtype) == (tensor.data_ptr(), (4, 3), dtype)
    back = torch.from_dlpack(buffer)
    assert (back.data_ptr(), back.shape, back.dtype) == (tensor.data_ptr(), tensor.shape, tensor.dtype)


@pytest.mark.parametrize("library", ["torch", "jax"])
def test_a_neighbour_sees_a_buffer_after_our_work_and_keeps_it(request, gpu_stream, library):
    module = request.getfixturevalue(library)
    buffer = gpu_stream.zeros((10, 100), np.float32)
    gpu_stream.call(pause)
    gpu_stream.fill(buffer, 2)
    array = module.from_dlpack(buffer) if library == "torch" else module.dlpack.from_dlpack(buffer)
    assert float(array.sum()) == 2 * N
    assert (array.data_ptr() if library == "torch" else array.unsafe_buffer_pointer()) == buffer.ptr
    buffer.close()
    assert_holds(gpu_stream, gpu_stream.zeros((10, 100), np.float32), 0)
    assert float(array.sum()) == 2 * N


def test_a_tensors_next_operation_sees_our_work(gpu_stream, axpy, torch):
    x, y = gpu_stream.to_device(np.full(N, 3, np.float32)), torch.zeros(N)
    for expected, target in enumerate([y, y, gpu_stream.borrow(y)], 1):
        gpu_stream.call(pause)
        launch_over(axpy, gpu_stream, N, 1.0, x, target)
        assert y.sum() == 3 * N * expected
    gpu_stream.call(pause)
    gpu_stream.fill(y, 1)
    assert y.sum() == N


def test_a_temporary_tensor_is_let_go_of_after_its_kernel(gpu_stream, axpy, torch):
    x, y = torch.full((N,), 3.0), gpu_stream.zeros(N, np.float32)
    reference = weakref.ref(x)
    launch_over(axpy, gpu_stream, N, 1.0, x, y)
    del x
    assert_holds(gpu_stream, y, 3)
    assert eventually(lambda: reference() is None)


def test_a_tensor_is_checked_like_a_buffer(gpu_stream, axpy, torch):
    good, y = torch.ones(4, 4), gpu_stream.zeros(16, np.float32)
    for error, words, x in [
        (ValueError, "strided", good[:, ::2]),
        (ValueError, "strided", good.T),
        (ValueError, "strided", torch.ones(1).expand(16)),
        (TypeError, "float64", good.double()),
        (ValueError, "share", good.to_sparse()),
        (ValueError, "negat", torch._neg_view(good)),
        ((TypeError, ValueError), "meta", good.to("meta")),
    ]:
        with pytest.raises(error, match=f"axpy.*{words}"):
            launch_over(axpy, gpu_stream, 8, 1.0, x, y)
    launch_over(axpy, gpu_stream, 16, 1.0, good, y)
    launch_over(axpy, gpu_stream, 0, 1.0, good[:0], y)
    assert_holds(gpu_stream, y, 1)


def test_copies_read_a_strided_tensor_and_write_a_borrowed_one(gpu_stream, torch):
    source, target = torch.arange(12.0).reshape(3, 4), torch.zeros(4, 3)
    gpu_stream.copy(gpu_stream.borrow(target), gpu_stream.to_device(source.T))
    gpu_stream.synchronize()
    assert torch.equal(target, source.T)
    assert_holds(gpu_stream, gpu_stream.borrow(source), source.numpy())


def test_a_jax_array_is_used_after_its_producer_and_is_read_only(gpu_stream, axpy, jax):
    count = jax.jit(lambda x: jax.lax.fori_loop(0, 100_000, lambda _, x: x + 1, x))
    x, y = count(np.zeros(N, np.float32)), gpu_stream.zeros(N, np.float32)
    launch_over(axpy, gpu_stream, N, 2.0, x, y)
    assert_holds(gpu_stream, y, 200_000)
    assert gpu_stream.borrow(x).ptr == x.unsafe_buffer_pointer()
    with pytest.raises(ValueError, match=r"axpy.*read-only"):
        launch_over(axpy, gpu_stream, N, 2.0, y, x)


def test_the_autograd_example(torch, capsys):
    runpy.run_path(str(CHECKOUT / "examples/autograd.py"), run_name="__main__")
    assert "correct: values and gradients" in capsys.readouterr().out
