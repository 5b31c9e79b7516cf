"""One GPU, or the CPU."""

import functools
import operator
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NoReturn

from numpy.typing import NDArray

from gpuabstract.compiler import Compiler
from gpuabstract.compiler.cache import compile_request
from gpuabstract.compiler.requests import Source, make_request
from gpuabstract.errors import NotSupportedError
from gpuabstract.interop import imports
from gpuabstract.plugin import FEATURES, DeviceProperties, Dispatcher, MemoryInfo, Platform, PointerInfo
from gpuabstract.runtime import access, pinning, teardown
from gpuabstract.runtime.buffer import Buffer
from gpuabstract.runtime.context import Context
from gpuabstract.runtime.event import Event, new_event
from gpuabstract.runtime.lifetimes import Usage
from gpuabstract.runtime.module import Module
from gpuabstract.runtime.pool import Pool
from gpuabstract.runtime.queue import Queue
from gpuabstract.runtime.stream import Stream


class Device:
    """`gpuabstract.device()` returns the one object for each device. It works from any thread."""

    def __init__(self, platform: Platform, index: int) -> None:
        self._platform = platform
        self._index = index
        self._backend = platform.open(index)
        self._context = Context(self, self._backend)
        teardown.register(self._context)

    @property
    def backend(self) -> str:
        """The backend's name."""
        return self._platform.name

    @property
    def index(self) -> int:
        """Its place among the backend's devices."""
        return self._index

    @property
    def properties(self) -> DeviceProperties:
        """Its name, sizes and limits, as DeviceProperties."""
        return self._backend.properties

    @property
    def api(self) -> Dispatcher:
        """The vendor's functions without their prefix: `device.api.MemGetInfo(...)`. Failures raise."""
        return self._backend.api

    @property
    def handle(self) -> int:
        """The vendor's handle of the device or its context."""
        return self._backend.handle

    @property
    def pool(self) -> Pool:
        """The Pool of its device and pinned memory."""
        return Pool(self._context)

    def __repr__(self) -> str:
        return f"<Device {self.backend} {self.index}: {self.properties.name}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "a Device cannot be pickled or copied: pass its backend and index to gpuabstract.device"
        )

    def supports(self, feature: str) -> bool:
        """Whether it has a feature. An unknown name is a ValueError."""
        if feature not in FEATURES:
            raise ValueError(f"there is no feature {feature!r}. The features: {', '.join(FEATURES)}")
        return feature in self._backend.features and (feature != "compile" or self._compiler.is_installed())

    def memory_info(self) -> MemoryInfo:
        """Free and total bytes. What the pool holds is not free."""
        access.check()
        self._context.tidy()
        return self._backend.mem_info()

    def stream(self, priority: int = 0) -> Stream:
        """A new stream. Lower priorities run sooner, and are clamped to what the device has."""
        priority = operator.index(priority)
        if priority:
            self._context.require("stream_priorities")
        return Stream(self._context.new_queue(max(-1000, min(priority, 1000))), priority)

    def wrap_stream(self, stream: object) -> Stream:
        """Another library's stream, or its handle, as a Stream. It stays that library's to destroy."""
        self._context.require("foreign_streams")
        handle = stream.handle if isinstance(stream, Stream) else imports.stream_handle(stream)
        if not self._backend.stream_is_own(handle):
            raise ValueError(f"that stream is not one of {self._context}")
        keep = stream._queue if isinstance(stream, Stream) else stream
        return Stream(Queue(self._context, handle, Usage(self._context, keep=keep)), is_owned=False)

    def event(self, timing: bool = False, *, ipc: bool = False) -> Event:
        """A new event. `timing` is for `seconds_since`, and `ipc` for `ipc_handle`."""
        if ipc:
            self._context.require("ipc_events")
            if timing:
                raise ValueError("an event cannot be both for timing and for ipc")
        return new_event(self._context, bool(timing), bool(ipc))

    def compile(
        self,
        source: Source,
        *,
        names: Iterable[str] = (),
        types: Iterable[str] = (),
        defines: Mapping[str, object] | None = None,
        include_dirs: Iterable[Source] = (),
        options: Iterable[str] = (),
        warp_size: int | None = None,
    ) -> Module:
        """Compile CUDA C++, given as text or a Path, and load it. `names` lists template instances."""
        self._context.require("compile")
        architecture = self.properties.architecture
        request = make_request(
            source, self.backend, architecture, names, defines, include_dirs, options, warp_size, types
        )
        return Module(self._context, compile_request(self._compiler, request))

    @functools.cached_property
    def _compiler(self) -> Compiler:
        return self._platform.compiler()

    def load(self, image: bytes | bytearray | memoryview | os.PathLike[str]) -> Module:
        """Load a `module.image` or a vendor's binary, given as bytes or a Path."""
        if isinstance(image, os.PathLike):
            image = Path(image).read_bytes()
        elif not isinstance(image, bytes | bytearray | memoryview):
            raise TypeError(f"load takes bytes or a Path, not {type(image).__name__}")
        return Module(self._context, bytes(image))

    def synchronize(self) -> None:
        """Wait for all work on the device, other libraries' too."""
        access.check()
        self._context.wait()
        self._backend.synchronize()
        self._context.tidy(stall=True)
        self._context.raise_call_failure()

    def pin(self, array: NDArray[Any]) -> Buffer:
        """Pin a numpy array in place, for a `with` block whose end waits for the buffer's work."""
        return pinning.pin(self._context, array)

    def pointer_info(self, pointer: int) -> PointerInfo:
        """What kind of memory an address is in, and which device's."""
        access.check()
        if not 0 <= operator.index(pointer) < 1 << 64:
            raise OverflowError(f"{pointer} is not an address")
        return self._backend.pointer_info(operator.index(pointer))

    def can_access_peer(self, peer: "Device") -> bool:
        """Whether this device's kernels can be given the memory of another."""
        access.check()
        if not isinstance(peer, Device):
            raise TypeError(f"a peer is a Device, not {type(peer).__name__}")
        is_possible = peer is not self and peer._platform is self._platform and self.supports("peer_access")
        return is_possible and self._backend.peer_can_access(peer._backend)

    def enable_peer_access(self, peer: "Device") -> None:
        """Let this device's kernels use the peer's buffers, from now on."""
        if not self.can_access_peer(peer):
            raise NotSupportedError(f"{self._context} has no link to {peer._context}")
        self._backend.peer_enable(peer._backend)
        self._context.peers.add(peer._context)

    def reset(self) -> None:
        """Wait for the device, then close every stream, event, buffer, module and graph on it."""
        access.check()
        teardown.reset(self._context)
        self._context.raise_call_failure()
