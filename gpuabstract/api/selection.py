"""The package's functions that begin with a backend's name."""

import functools
import operator
import os
import threading
import warnings
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from gpuabstract import fork, settings
from gpuabstract.api.device import Device
from gpuabstract.compiler.requests import Source, request_maker
from gpuabstract.errors import NotConfiguredError
from gpuabstract.plugin import Platform, discovery
from gpuabstract.plugin.locking import locked
from gpuabstract.plugin.targets import Target, compile_targets, parse_targets

# The innermost launcher first: torchrun and mpiexec are often started by Slurm.
LOCAL_RANKS = ("LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID")

_lock = threading.RLock()
_counts: dict[str, int] = {}
_devices: dict[tuple[str, int], Device] = {}


class BackendStatus(NamedTuple):
    name: str
    available: bool
    reason: str  # why it is not


def backends() -> list[BackendStatus]:
    """Every installed backend, and whether it has a device. Never raises."""
    return [_status(name) for name in discovery.names()]


def devices(backend: str | None = None) -> list[Device]:
    """All the devices of a backend, which is chosen as by `device`."""
    name = _choose(backend)
    return [device(name, index) for index in range(_count(name))]


def device(backend: str | None = None, index: int | None = None) -> Device:
    """The device that the arguments name, or else GPUABSTRACT_BACKEND and GPUABSTRACT_DEVICE.

    With neither, the backend is the first with a GPU, or else host, and the index follows the
    process's local rank.
    """
    name = _choose(backend)
    count, origin = _count(name), ""
    if index is None and (index := settings.DEVICE.get()) is not None:
        origin = f", which {settings.DEVICE.variable} names"
    index = _local_rank() % count if index is None else operator.index(index)
    if not 0 <= index < count:
        raise NotConfiguredError(f"the {name} backend has no device {index}{origin}: it has {count}, from 0")
    return _devices.get((name, index)) or locked(_lock, _open, name, index)


def _open(name: str, index: int) -> Device:
    if (name, index) not in _devices:
        _devices[name, index] = Device(discovery.platform(name), index, functools.partial(device, name))
    return _devices[name, index]


def compile(
    source: Source,
    backend: str | None = None,
    architecture: str | None = None,
    *,
    targets: Iterable[str] | None = None,
    names: Iterable[str] = (),
    types: Iterable[str] = (),
    defines: Mapping[str, object] | None = None,
    include_dirs: Iterable[Source] = (),
    options: Iterable[str] = (),
    warp_size: int | None = None,
) -> bytes:
    """An image for `device.load`. With a backend and an architecture, or with `targets`, no GPU is needed."""
    if not isinstance(architecture, str | None):
        raise TypeError(f'an architecture is text such as "sm_90", not {architecture!r}')
    if targets is None:
        chosen = [Target(_choose(backend), (architecture or "").strip())]
    elif backend is None and architecture is None:
        chosen = parse_targets(targets)
    else:
        raise TypeError("give targets, or a backend and an architecture, not both")
    request_for = request_maker(source, names, defines, include_dirs, options, warp_size, types)
    return compile_targets(chosen, request_for, _device_architecture)


def _device_architecture(name: str) -> str:
    try:
        return device(name).properties.architecture
    except NotConfiguredError as error:
        if name in _counts:
            raise
        raise NotConfiguredError(f"name an architecture, as there is no device to ask: {error}") from None


def open_platforms() -> list[Platform]:
    return [discovery.platform(name) for name in {name for name, _ in _devices.copy()}]


def _choose(backend: str | None) -> str:
    if not isinstance(backend, str | None):
        raise TypeError(f"a backend is a name, not {type(backend).__name__}; an index is given as index=")
    if name := settings.backend_name(backend or ""):
        return name
    name = settings.BACKEND.get() or _default_backend()
    if name not in discovery.names():
        installed = ", ".join(discovery.names())
        raise NotConfiguredError(
            f"{settings.BACKEND.variable}: there is no backend {name!r}. Installed: {installed}"
        )
    return name


@functools.cache
def _default_backend() -> str:
    fork.check()
    for name in discovery.names():
        if name != "host" and _status(name).available and discovery.platform(name).is_gpu:
            return name
    warnings.warn(
        "no GPU was found, so kernels run on the CPU. `gpuabstract info` says why, and "
        f"{settings.BACKEND.variable}=host chooses the CPU without this warning",
        RuntimeWarning,
        stacklevel=4,
    )
    return "host"


def _count(name: str) -> int:
    fork.check()
    return _counts.get(name) or locked(_lock, _start, name)


def _start(name: str) -> int:
    """Not shielded: ROCm 6 crashes at exit if it was loaded on another thread than the main one."""
    if name not in _counts:
        count = discovery.platform(name).device_count()
        fork.note_driver_start()
        if count < 1:
            raise NotConfiguredError(f"the {name} backend has no device")
        _counts[name] = count
    return _counts[name]


def _status(name: str) -> BackendStatus:
    try:
        _count(name)
    except Exception as error:
        return BackendStatus(name, False, str(error) or repr(error))
    return BackendStatus(name, True, "")


def _local_rank() -> int:
    for variable in LOCAL_RANKS:
        if text := os.environ.get(variable, "").strip():
            if text == "-1":  # how training scripts say "not distributed"
                continue
            if not text.isdecimal():
                raise NotConfiguredError(f"{variable}={text!r} is not a rank: set {settings.DEVICE.variable}")
            return int(text)
    return 0
