"""Loads the HIP runtime, and makes dispatchers over it."""

import functools
from collections.abc import Callable
from ctypes import c_char_p, c_int
from typing import TypeVar

from gpuabstract import errors
from gpuabstract.plugin import Dispatcher, Failure
from gpuabstract.plugin.dispatcher import Scope
from gpuabstract.plugin.driver_api import out
from gpuabstract_hip import early_exit, hardware_queues
from gpuabstract_hip.bindings import FUNCTIONS, Error
from gpuabstract_hip.libraries import HIP, INSTALL

T = TypeVar("T")

_CAUSES: dict[type[errors.DeviceError], tuple[int, ...]] = {
    errors.OutOfMemoryError: (Error.OutOfMemory,),
    errors.NotFoundError: (Error.NotFound,),
    errors.LaunchError: (Error.LaunchOutOfResources, Error.CooperativeLaunchTooLarge),
    # Which of these a bad binary gets changes between minor versions.
    errors.InvalidImageError: (
        Error.InvalidImage,
        Error.NoBinaryForGpu,
        Error.InvalidKernelFile,
        Error.SharedObjectSymbolNotFound,
        Error.SharedObjectInitFailed,
    ),
    errors.DeviceFaultError: (
        Error.ECCNotCorrectable,
        Error.IllegalAddress,
        Error.LaunchTimeOut,
        Error.Assert,
        Error.LaunchFailure,
    ),
}


def dispatcher(scope: Scope | None = None) -> Dispatcher:
    hardware_queues.ask()
    return Dispatcher("hip", "hip", HIP.load(), FUNCTIONS, _explain, scope)


@functools.cache
def api() -> Dispatcher:
    """For the calls that need no current device."""
    return dispatcher()


def version() -> tuple[int, int]:
    number = out(c_int, api().DriverGetVersion)
    return number // 10_000_000, number // 100_000 % 100


def start() -> int:
    """The number of devices, which is at least one."""
    is_at_risk = early_exit.is_at_risk(HIP.find())
    # ROCm 6 added this symbol. Older ones tell their version only when they have a GPU.
    if not api().has("GetDeviceProperties"):
        raise errors.NotConfiguredError(f"{HIP.find()} is older than ROCm 6.0. {INSTALL}")
    if is_at_risk and version() == early_exit.AFFECTED:
        early_exit.arrange()
    try:
        api().Init(0)
        return int(out(c_int, api().GetDeviceCount))
    except errors.DeviceError as error:
        raise errors.NotConfiguredError(
            f"{HIP.find()} sees no AMD GPU ({error}). It needs the amdgpu driver, access to /dev/kfd and "
            "/dev/dri (the group `render`), and a GPU that HIP_VISIBLE_DEVICES does not hide"
        ) from None


def with_device(index: int, function: Callable[..., T], *args: object) -> T:
    """Make a call with the device current, and leave the thread's own as it was, also after Ctrl-C."""
    previous = out(c_int, api().GetDevice)
    if previous == index:
        return function(*args)
    try:
        api().SetDevice(index)
        result = function(*args)
        api().SetDevice(previous)
    except BaseException:
        api().SetDevice(previous)
        raise
    return result


def forget_error() -> None:
    """ROCm 7 keeps an error until someone asks, and PyTorch would take one of ours for its own."""
    api().unchecked("GetLastError")()


def _explain(code: int) -> Failure:
    forget_error()
    kind = next((kind for kind, codes in _CAUSES.items() if code in codes), errors.DeviceError)
    return Failure(kind, _text("hipGetErrorName", code), _text("hipGetErrorString", code))


def _text(symbol: str, code: int) -> str:
    function = HIP.load()[symbol]
    function.restype = c_char_p
    return str(function(code).decode())
