"""Turns what a function returns into Python's values."""

import ctypes
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from gpuabstract import Buffer
from gpuabstract.errors import NotSupportedError
from gpuabstract.mgpu import addresses, functions, memrefs
from gpuabstract.mgpu.arguments import Bits
from gpuabstract.mgpu.memrefs import Descriptor
from gpuabstract.mgpu.types import DTYPES, POINTER, MemRef, Type

_GLOBAL = 0xDEADBEEF  # what MLIR gives as the allocation of a memref.global

_free = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(("free", ctypes.CDLL(None)))


class Results:
    """One number comes back as in C. Anything else is a struct, which a wrapper writes through a pointer."""

    def __init__(self, name: str, types: tuple[Type, ...], returns: DTypeLike | None, wrapper: bool) -> None:
        self._types = types
        self._dtypes = [_dtype(name, result) for result in types]
        if returns is not None:
            if len(types) != 1 or np.dtype(returns).name not in DTYPES.get(_element(types[0]), ("uint64",)):
                raise TypeError(f"{name} returns ({', '.join(map(str, types))}), not {np.dtype(returns)}")
            self._dtypes = [np.dtype(returns)]
        fields = [(f"_{index}", _field(result, self._dtypes[index])) for index, result in enumerate(types)]
        self._struct = type("Results", (ctypes.Structure,), {"_fields_": fields})()
        self._places = [getattr(type(self._struct), label).offset for label, _ in fields]
        self._descriptors: dict[int, Descriptor] = {}
        self.leading_arguments: list[Any] = []
        self.c_type: Any = None
        if len(types) > 1 or any(isinstance(t, MemRef) or t.startswith("complex") for t in types):
            if not wrapper:
                raise NotSupportedError(f"{name} needs the attribute llvm.emit_c_interface for its results")
            self.leading_arguments = [ctypes.byref(self._struct)]
        elif types:
            is_real = types[0] in ("f16", "bf16", "f32")
            self.c_type = Bits if is_real else ctypes.c_double if types[0] == "f64" else ctypes.c_uint64

    def receive(self, returned: Any) -> None:
        """Call once, with what the function gave."""
        if self.c_type:
            data = bytes(returned if self.c_type is Bits else self.c_type(returned))
            ctypes.memmove(ctypes.byref(self._struct), data, ctypes.sizeof(self._struct))
        for index, result in enumerate(self._types):
            if isinstance(result, MemRef):
                place = ctypes.addressof(self._struct) + self._places[index]
                if result.shape is not None:
                    self._descriptors[index] = Descriptor.at(place, len(result.shape))
                    continue
                rank, ranked = (ctypes.c_int64 * 2).from_address(place)
                self._descriptors[index] = Descriptor.at(ranked, rank)
                _free(ranked)

    def spans(self, allocations: set[int]) -> list[tuple[int, int]]:
        """The start and the size of those allocations, as far as the results show them."""
        spans = []
        for index, descriptor in self._descriptors.items():
            if (start := descriptor.allocation) in allocations:
                spans.append((start, sum(descriptor.extent(self._dtypes[index].itemsize)) - start))
        return spans

    def allocations(self) -> set[int]:
        """As in MLIR's own convention, whoever is given a memref frees it."""
        return {descriptor.allocation for descriptor in self._descriptors.values()} - {0, _GLOBAL}

    def values(self) -> Any:
        """Memrefs are copied, so that they outlive the program."""
        values: list[Any] = []
        for index, dtype in enumerate(self._dtypes):
            if index in self._descriptors:
                values.append(_copy(self._descriptors[index], dtype))
            elif dtype.kind == "b":
                values.append(bool(bytes(self._struct)[self._places[index]] & 1))
            else:
                values.append(np.frombuffer(self._struct, dtype, 1, self._places[index]).item())
        return tuple(values) if len(values) > 1 else values[0] if values else None


def free_on_host(allocations: set[int]) -> None:
    for allocation in allocations:
        _free(allocation)


def _element(result: Type) -> str:
    return result.element if isinstance(result, MemRef) else result


def _dtype(name: str, result: Type) -> np.dtype[Any]:
    try:
        return np.dtype("uint64" if result == POINTER else DTYPES[_element(result)][0])
    except TypeError:
        raise NotSupportedError(
            f"{name} returns {result}, which numpy knows only after `import ml_dtypes`"
        ) from None


def _field(result: Type, dtype: np.dtype[Any]) -> Any:
    if isinstance(result, MemRef):
        return ctypes.c_int64 * 2 if result.shape is None else memrefs.words_type(len(result.shape))
    return np.ctypeslib.as_ctypes_type(np.dtype(f"u{dtype.alignment}")) * (dtype.itemsize // dtype.alignment)


def _copy(descriptor: Descriptor, dtype: np.dtype[Any]) -> Buffer | np.ndarray[Any, Any]:
    """A Buffer if it is in device or managed memory, where the next call's kernels may expect it."""
    start, size = descriptor.extent(dtype.itemsize)
    if not size:
        return np.empty(descriptor.shape, dtype)
    stream = functions.stream_of(0)
    memory = addresses.resolve(stream.device, start, size, "the result")
    kind = memory.memory if isinstance(memory, Buffer) else "pinned"
    if isinstance(memory, Buffer):
        if kind != "pinned" and descriptor.strides == memrefs.contiguous_strides(descriptor.shape):
            copy = stream.empty(descriptor.shape, dtype, memory.memory)
            stream.copy(copy, memory.view(dtype))
            stream.synchronize()
            return copy
        memory = stream.to_host(memory)
    strides = [stride * dtype.itemsize for stride in descriptor.strides]
    array = np.ndarray(
        descriptor.shape, dtype, memory, descriptor.first_item(dtype.itemsize) - start, strides
    )
    if kind == "pinned":
        return array.copy()
    copy = stream.to_device(array, memory=kind)
    stream.synchronize()
    return copy
