"""The Reader for CuPy's arrays."""

import sys
from collections.abc import Callable
from typing import Any

from gpuabstract.interop import dlpack
from gpuabstract.interop.descriptions import Converter, Foreign
from gpuabstract.memory import values
from gpuabstract.streams.lenders import Lender
from gpuabstract.streams.loans import Uses


def knows(kind: type) -> bool:
    cupy = sys.modules.get("cupy")
    return cupy is not None and issubclass(kind, getattr(cupy, "ndarray", ()))


def is_plain(kind: type) -> bool:
    return hasattr(kind, "_c_contiguous")  # `flags` makes an object, which costs a tenth of a launch


def device_type() -> int:
    return dlpack.ROCM if sys.modules["cupy"].cuda.runtime.is_hip else dlpack.CUDA


def current_stream(index: int) -> Callable[[], int]:
    stream_of = sys.modules["cupy"].cuda.get_current_stream
    return lambda: stream_of(index).ptr


def describe(array: Any, only_address: bool) -> Foreign:
    memory, dtype = array.data, values.dtype_of(array.dtype)
    return Foreign(memory.ptr, array.shape, array.strides, dtype, memory, device_type())


def pointer_converter(lender: Lender, alignment: int, otherwise: Converter) -> Converter:
    index, low_bits, entry = lender.device.index, alignment - 1, (lender.lease, None, "")
    stream_of, accepted = sys.modules["cupy"].cuda.get_current_stream, None

    def convert(array: Any, key: Any, uses: Uses) -> Any:
        nonlocal accepted
        memory = array.data
        address = memory.ptr
        if (
            array.dtype is accepted
            and key
            and array._c_contiguous
            and not address & low_bits
            and ((is_held := address in uses.loans) or memory.device_id == index)
        ):
            if not is_held:
                uses.borrow(address, memory, memory.mem.size)
            if uses.asked is not lender:
                uses.asked = lender
                if stream_of(index).ptr != key.handle:
                    uses.append(entry)
            return address
        address, accepted = otherwise(array, key, uses), array.dtype
        return address

    return convert
