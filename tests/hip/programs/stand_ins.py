"""As much of PyTorch and CuPy as gpuabstract reads, over memory of the simulated device."""

import sys
from types import SimpleNamespace

current = SimpleNamespace(ptr=0)  # the library's stream


class Memory:
    def __init__(self, buffer, offset):
        self.buffer, self.ptr, self.device_id = buffer, buffer.ptr + offset, buffer.device.index
        self.mem = SimpleNamespace(size=buffer.nbytes)

    def nbytes(self):
        return self.mem.size


class Array:
    """CuPy's."""

    _c_contiguous = property(lambda self: self.strides == (self.dtype.itemsize,))

    def __init__(self, buffer, offset=0, oddity=""):
        self.data, self.oddity = Memory(buffer, offset), oddity
        self.dtype, self.shape, self.strides = buffer.dtype, buffer.shape, buffer.strides


class Tensor(Array):
    is_cuda = True

    def data_ptr(self):
        return self.data.ptr

    def untyped_storage(self):
        return self.data

    def get_device(self):
        return self.data.device_id

    def stride(self):
        return [step // self.dtype.itemsize for step in self.strides]

    def is_contiguous(self):
        if self.oddity == "sparse":
            raise RuntimeError("it has no strides")
        return self._c_contiguous

    def is_neg(self):
        return self.oddity == "negated"

    def is_conj(self):
        return self.oddity == "conjugated"


class Parameter(Tensor):
    pass


def install(library):
    """Returns the library's types of array."""
    if library == "cupy":
        cuda = SimpleNamespace(runtime=SimpleNamespace(is_hip=True), get_current_stream=lambda _: current)
        sys.modules["cupy"] = SimpleNamespace(ndarray=Array, cuda=cuda)
        return [Array]
    sys.modules["torch"] = SimpleNamespace(
        Tensor=Tensor,
        nn=SimpleNamespace(Parameter=Parameter),
        version=SimpleNamespace(hip="6.3"),
        _C=SimpleNamespace(_cuda_getCurrentRawStream=lambda _: current.ptr),
    )
    return [Tensor, Parameter]
