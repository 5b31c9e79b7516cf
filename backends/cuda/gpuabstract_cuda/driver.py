"""Loads the driver, and makes dispatchers over it."""

import functools
from collections.abc import Callable
from ctypes import byref, c_char_p, c_int, c_void_p

from gpuabstract import errors
from gpuabstract.plugin import Dispatcher, Failure, Library
from gpuabstract.plugin.dispatcher import Scope
from gpuabstract.plugin.driver_api import out
from gpuabstract_cuda.bindings import ABI_VERSION, FUNCTIONS, Error

# The name without a version is the toolkit's stub, which is only for linking.
LIBRARY = Library(
    "the NVIDIA driver",
    "CUDA_LIBRARY",
    ["libcuda.so.1"],
    ["/usr/lib/wsl/lib"],
    "Install NVIDIA's driver, version 525 or later",
    reuse_loaded=True,
)

_CAUSES: dict[type[errors.DeviceError], tuple[int, ...]] = {
    errors.OutOfMemoryError: (Error.OUT_OF_MEMORY,),
    errors.NotFoundError: (Error.NOT_FOUND,),
    errors.LaunchError: (Error.LAUNCH_OUT_OF_RESOURCES, Error.COOPERATIVE_LAUNCH_TOO_LARGE),
    errors.InvalidImageError: (
        Error.INVALID_IMAGE,
        Error.NO_BINARY_FOR_GPU,
        Error.INVALID_PTX,
        Error.UNSUPPORTED_PTX_VERSION,
        Error.INVALID_SOURCE,
        Error.SHARED_OBJECT_SYMBOL_NOT_FOUND,
    ),
    errors.DeviceFaultError: (
        Error.ECC_UNCORRECTABLE,
        Error.ILLEGAL_ADDRESS,
        Error.LAUNCH_TIMEOUT,
        Error.ASSERT,
        Error.HARDWARE_STACK_ERROR,
        Error.ILLEGAL_INSTRUCTION,
        Error.MISALIGNED_ADDRESS,
        Error.INVALID_ADDRESS_SPACE,
        Error.INVALID_PC,
        Error.LAUNCH_FAILED,
    ),
}


def dispatcher(scope: Scope | None = None) -> Dispatcher:
    return Dispatcher("cuda", "cu", LIBRARY.load(), FUNCTIONS, _explain, scope, _find_unlisted)


@functools.cache
def api() -> Dispatcher:
    """For the calls that need no context."""
    return dispatcher()


def version() -> tuple[int, int]:
    """The newest CUDA that the driver runs."""
    number = out(c_int, api().DriverGetVersion)
    return number // 1000, number % 1000 // 10


def start() -> int:
    """The number of devices, which is at least one."""
    try:
        api().Init(0)
    except errors.DeviceError as error:
        if error.code == Error.STUB_LIBRARY:
            reason = f"{LIBRARY.find()} is the toolkit's stub: take its folder off LD_LIBRARY_PATH"
        else:
            reason = f"the NVIDIA driver has no usable GPU ({error})"
        raise errors.NotConfiguredError(reason) from None
    if version() < (12, 0):
        raise errors.NotConfiguredError(f"the NVIDIA driver is for CUDA {version()[0]}: install 525 or later")
    count = int(out(c_int, api().DeviceGetCount))
    if not count:
        raise errors.NotConfiguredError("the NVIDIA driver sees no GPU")
    return count


def with_context(context: int, function: Callable[..., int], *args: object) -> int:
    """Make a call with the context current, and leave the thread's own as it was, also after Ctrl-C."""
    if out(c_void_p, api().CtxGetCurrent) == context:
        return function(*args)
    try:
        api().CtxPushCurrent(context)
        status = function(*args)
        api().CtxPopCurrent(None)
    except BaseException:
        if out(c_void_p, api().CtxGetCurrent) == context:
            api().CtxPopCurrent(None)
        raise
    return status


def _explain(code: int) -> Failure:
    name, message = c_char_p(), c_char_p()
    api().unchecked("GetErrorName")(code, byref(name))
    api().unchecked("GetErrorString")(code, byref(message))
    kind = next((kind for kind, codes in _CAUSES.items() if code in codes), errors.DeviceError)
    return Failure(kind, (name.value or b"CUDA_ERROR_UNKNOWN").decode(), (message.value or b"").decode())


def _find_unlisted(symbol: str) -> int | None:
    """The version that CUDA 12.0 programs get, or else the first, so that a new driver changes nothing."""
    address = c_void_p()
    api().unchecked("GetProcAddress")(symbol.encode(), byref(address), ABI_VERSION, 0, None)
    if address.value or not hasattr(LIBRARY.load(), symbol):
        return address.value
    return c_void_p.from_buffer(LIBRARY.load()[symbol]).value
