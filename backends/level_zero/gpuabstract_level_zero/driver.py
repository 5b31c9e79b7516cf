"""Loads the Level Zero loader, and finds its drivers and their GPUs."""

import functools
import itertools
from collections.abc import Callable
from contextlib import suppress
from ctypes import byref, c_uint32, c_void_p
from typing import Any, TypeVar

from gpuabstract import errors
from gpuabstract.plugin import Dispatcher, Failure, Library
from gpuabstract_level_zero import structures as ze
from gpuabstract_level_zero.constants import Constant, Result
from gpuabstract_level_zero.functions import FUNCTIONS

T = TypeVar("T", bound=ze.Tagged)
R = TypeVar("R")

# Intel's driver reports this from its release 24.39 to 25.35, and has in-order lists in all of them.
OLDEST_VERSION = (1, 6)

LIBRARY = Library(
    "the Level Zero loader",
    "ZE_LOADER",
    ["libze_loader.so.1"],
    [],
    "Install it and Intel's GPU driver (libze1 and libze-intel-gpu1 on Debian and Ubuntu)",
    reuse_loaded=True,
)

_CAUSES: dict[int, type[errors.DeviceError]] = {
    Result.ERROR_DEVICE_LOST: errors.DeviceFaultError,
    Result.ERROR_DEVICE_REQUIRES_RESET: errors.DeviceFaultError,
    Result.ERROR_OUT_OF_HOST_MEMORY: errors.OutOfMemoryError,
    Result.ERROR_OUT_OF_DEVICE_MEMORY: errors.OutOfMemoryError,
    Result.ERROR_UNSUPPORTED_SIZE: errors.OutOfMemoryError,
    Result.ERROR_MODULE_BUILD_FAILURE: errors.InvalidImageError,
    Result.ERROR_MODULE_LINK_FAILURE: errors.InvalidImageError,
    Result.ERROR_INVALID_NATIVE_BINARY: errors.InvalidImageError,
    Result.ERROR_INVALID_MODULE_UNLINKED: errors.InvalidImageError,
    Result.ERROR_INVALID_GLOBAL_NAME: errors.NotFoundError,
    Result.ERROR_INVALID_KERNEL_NAME: errors.NotFoundError,
    Result.ERROR_INVALID_GROUP_SIZE_DIMENSION: errors.LaunchError,
    Result.ERROR_INVALID_GLOBAL_WIDTH_DIMENSION: errors.LaunchError,
}


@functools.cache
def api() -> Dispatcher:
    return Dispatcher("level_zero", "ze", LIBRARY.load(), FUNCTIONS, _explain)


def out(function: Callable[..., object], *args: Any, kind: Any = c_void_p) -> int:
    """Call a function that returns a handle, an address or a number through its last parameter."""
    result = kind()
    function(*args, byref(result))
    return result.value or 0


def keep_result(results: list[R], function: Callable[..., R], *args: Any) -> None:
    """Append a built-in function's result, with no moment in between at which an interrupt could lose it."""
    results.extend(itertools.starmap(function, [args]))


def ask(function: Callable[..., object], handle: int, answer: T) -> T:
    function(handle, answer)
    return answer


def ask_all(kind: Any, function: Callable[..., object], *args: Any) -> list[Any]:
    """Call a function that gives a list: once for the count, and again for the items."""
    count = c_uint32()
    function(*args, byref(count), None)
    items = (kind * count.value)(*(kind() for _ in range(count.value)))
    if count.value:
        function(*args, byref(count), items)
    return list(items[: count.value])


def is_ready(name: str, status: int) -> bool:
    """What the status of a wait with a time limit means."""
    if status and status != Result.NOT_READY:
        raise api().error(name, status)
    return not status


class Driver:
    def __init__(self, handle: int) -> None:
        self.handle = handle
        self.version = divmod(out(api().DriverGetApiVersion, handle, kind=c_uint32), 1 << 16)
        extensions = ask_all(ze.DriverExtensionProperties, api().DriverGetExtensionProperties, handle)
        self.extensions = {extension.name.decode() for extension in extensions}
        self.devices: list[int] = [
            device
            for device in ask_all(c_void_p, api().DeviceGet, handle)
            if ask(api().DeviceGetProperties, device, ze.DeviceProperties()).type == Constant.DEVICE_TYPE_GPU
        ]

    def offers(self, function: str, since: tuple[int, int]) -> bool:
        """The loader exports all that it knows, whether or not a driver has it, and may be the older one."""
        return self.version >= since and api().has(function)


def start() -> list[Driver]:
    """The drivers that have a GPU and are recent enough, of which there is at least one."""
    handles: list[int] = []
    gpus = ze.InitDriverTypeDesc(flags=Constant.INIT_DRIVER_TYPE_FLAG_GPU)
    # zeInit is deprecated, but drivers before 1.10 answer only to it.
    with suppress(errors.DeviceError, errors.NotSupportedError):
        handles += ask_all(c_void_p, lambda *args: api().InitDrivers(*args, gpus))
    reason = "its drivers list none"
    try:
        api().Init(Constant.INIT_FLAG_GPU_ONLY)
        handles += ask_all(c_void_p, api().DriverGet)
    except errors.DeviceError as error:
        reason = str(error)
    drivers = [driver for driver in map(Driver, dict.fromkeys(handles)) if driver.devices]
    if recent := [driver for driver in drivers if driver.version >= OLDEST_VERSION]:
        return recent
    if drivers:
        found, needed = ("{}.{}".format(*version) for version in (drivers[0].version, OLDEST_VERSION))
        raise errors.NotConfiguredError(
            f"the GPU's driver has Level Zero {found}, and {needed} or later is needed. "
            "Update Intel's GPU driver to its release 24.39 or later"
        )
    raise errors.NotConfiguredError(
        f"Level Zero has no usable GPU ({reason}). It needs Intel's GPU driver (libze-intel-gpu1 on Debian "
        "and Ubuntu) and the right to open /dev/dri/renderD*, which the group `render` has"
    )


def _explain(code: int) -> Failure:
    name = next((result.name for result in Result if result == code), "ERROR_UNKNOWN")
    message = name.removeprefix("ERROR_").replace("_", " ").lower()
    return Failure(_CAUSES.get(code, errors.DeviceError), f"ZE_RESULT_{name}", message)
