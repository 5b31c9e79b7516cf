"""The tricks that make a checked launch, and a small copy, as quick as unchecked ones.

Each kernel gets a function written for its signature, with no loop and no call but the driver's:

- One struct.pack_into checks the integers and writes the arguments.
- The configuration, and likewise the arguments, are checked and written only when they are not the
  very objects that the slot was last given. Only objects that cannot change are remembered, and a
  Buffer by its key, so that the slot does not keep it alive.
- A resource remembers its latest stream, so one identity test says that it is on the right device, and
  already known to be in use there. Dtypes are compared by identity too.
- The local variables that hold the resources keep them alive against a close on another thread.
- A deque of slots is the only lock: a thread pops one, and appends it when the driver returns. A list
  would free and allocate its memory each time.
- Anything unusual or wrong leaves by an exception or a failed test: first for a second function,
  which takes any kind of pointer, and then for Launcher's general way. A stream that is captured,
  profiled or forked, or any while a stream.call runs, has `fast = False`, which fails the first test.
"""

import functools
from collections.abc import Callable, Sequence
from ctypes import c_void_p
from types import CodeType, FunctionType
from typing import Any

import numpy as np
from numpy import ndarray  # Python does not cache look-ups in a module that has __getattr__

from gpuabstract.compiler.signature import NUMBERS
from gpuabstract.errors import DeviceFaultError
from gpuabstract.plugin.launch_record import CONFIG
from gpuabstract.runtime import arguments
from gpuabstract.runtime.buffer import Buffer
from gpuabstract.runtime.launcher import Launcher, Slot
from gpuabstract.runtime.queue import Queue, after_wait
from gpuabstract.runtime.staging import SMALL, STAGE_FROM, copy_directly

# In numpy's ABI an array's address follows the object's header. array.ctypes takes microseconds.
_DATA_FIELD = object.__basicsize__
_pointer_at: Any = c_void_p.from_address
_MISSING = object()  # no converter takes it
_INTEGERS = frozenset({int, bool, *(np.dtype(code).type for code in np.typecodes["AllInteger"])})
_SCALARS = {"bool": (), "int": _INTEGERS, "float": _INTEGERS | {np.float16, np.float32, np.float64}}

_LAUNCH = """
def launch(stream, grid, block, {parameters}/, *surplus, shared=0):
    try:
        queue = stream._queue
        track = queue.fast
        module = code.resource
        {loads}
        if track is not False and module is not None and not surplus{are_open}:
            slot = slots.pop()
            if not (slot.grid is grid and slot.block is block and slot.track is track
                    and slot.size is shared):
                if module.track is not track:
                    module.use(track)
                if slot.track is not track:
                    slot.values = slot.no_values  # this stream may be new to the buffers
                if (type(grid) is type(block) is type(shared) is int
                        and 0 < grid <= {grid} and 0 < block <= {block} and 0 <= shared <= {shared}):
                    pack_config(slot.memory, {offset}, grid, 1, 1, block, 1, 1, shared, queue.handle)
                    slot.grid, slot.block, slot.size, slot.track = grid, block, shared, track
                else:
                    configure(slot, queue, grid, block, shared)
            [{earlier}] = slot.values
            if {same}:
                pass
            elif {tests}:
                slot.values = ({keys})
                pack(slot.memory, 0, {values})
            else:
                slot = slots.append(slot)
        else:
            slot = None
    except Exception:
        slot = None
    if slot is None:
        return otherwise(stream, grid, block, {names}*surplus, shared=shared)
    status = slot.function(*slot.arguments)
    if status:
        recover(slot.call, status)
    slots.append(slot)
    {after}
"""

_BOUND = """
def bound():
    queue = stream._queue
    module = code.resource
    {loads}
    if queue is None or queue.fast is not track or module is None{tests}:
        return otherwise()
    if status := function(*arguments):
        recover(slot.call, status)
"""


def make_launch(launcher: Launcher) -> Callable[..., None]:
    def general(stream: object, grid: Any, block: Any, *args: object, shared: Any) -> None:
        launcher.launch(stream, grid, block, [arg for arg in args if arg is not _MISSING], shared)

    with_any_pointers = _make_launch(launcher, general, only_buffers=False)
    return _make_launch(launcher, with_any_pointers, only_buffers=True)


def _make_launch(launcher: Launcher, otherwise: Callable[..., None], only_buffers: bool) -> FunctionType:
    limits = launcher.limits
    scope: dict[str, Any] = {
        "code": launcher.code,
        "slots": launcher.slots,
        "pack": launcher.pack,
        "pack_config": CONFIG.pack_into,
        "configure": functools.partial(_configure, launcher),
        "otherwise": otherwise,
        "recover": launcher.code.context.recover,
        "missing": _MISSING,
        "Uses": arguments.Uses,
    }
    loads, are_open, tests, values, keys = [], [], [], [], []
    for n, parameter in enumerate(launcher.signature):
        code, scope[f"convert{n}"] = arguments.struct_code(parameter), launcher.converters[n]
        if parameter.pointer and only_buffers:
            loads.append(f"r{n} = a{n}._resource")
            are_open.append(f" and r{n} is not None")
            field = f"a{n}._dtype" if parameter.const else f"a{n}._writes"
            if parameter.type in NUMBERS and parameter.type != "bfloat16":
                scope[f"dtype{n}"] = np.dtype(parameter.type)
                tests.append(f"{field} is dtype{n}")
            else:
                tests.append(f"{field} is not None" if parameter.type in ("void", "struct") else "False")
            tests.append(f"(r{n}.track is track or r{n}.use(track))")
            values.append(f"a{n}._ptr")
        elif parameter.pointer or code.endswith("s"):
            loads.append(f"v{n} = convert{n}(a{n}, {'None' if only_buffers else 'uses'})")
            values.append(f"v{n}")
        else:
            usual = "float" if code in "efd" else "bool" if parameter.type == "bool" else "int"
            scope[f"types{n}"] = _SCALARS[usual]
            tests.append(f"(type(a{n}) is {usual} or type(a{n}) in types{n})")
            values.append(f"a{n}")
        keys.append(f"a{n}._key" if parameter.pointer and only_buffers else values[n])
    if not only_buffers:
        loads = ["uses = track and Uses(queue)", *loads, "uses.begin()"]
    source = _LAUNCH.format(
        parameters="".join(f"a{n}=missing, " for n in range(len(values))),
        names="".join(f"a{n}, " for n in range(len(values))),
        loads="; ".join(loads),
        are_open="".join(are_open),
        tests=" and ".join(tests) or "True",
        keys="".join(f"{key}, " for key in keys),
        values="".join(f"{value}, " for value in values),
        earlier=", ".join(f"e{n}" for n in range(len(values))),
        same=" and ".join(f"{key} is e{n}" for n, key in enumerate(keys)) or "True",
        after="" if only_buffers else "uses.end()",
        offset=launcher.config_offset,
        # Python compares integers below 2**30 fastest. A larger grid takes the next branch.
        grid=min(limits.grid[0], limits.threads_per_axis // limits.block[0], (1 << 30) - 1),
        block=limits.block[0],
        shared=limits.shared,
    )
    return _define("launch", source, scope)


def _configure(launcher: Launcher, slot: Slot, queue: Queue, grid: Any, block: Any, shared: Any) -> None:
    config = launcher.limits.check(grid, block, shared)
    if config is None:
        raise ValueError  # the general way launches nothing
    launcher.configure(slot, config, queue.handle)
    if type(shared) is int and _cannot_change(grid) and _cannot_change(block):
        slot.grid, slot.block, slot.size, slot.track = grid, block, shared, queue.track


def _cannot_change(sizes: object) -> bool:
    return type(sizes) is int or (type(sizes) is tuple and set(map(type, sizes)) == {int})


def make_bound(
    launcher: Launcher, stream: Any, slot: Slot, buffers: Sequence[Buffer], otherwise: Callable[[], None]
) -> Callable[[], None]:
    track = stream._open().track
    # A resource never forgets an open stream, so the calls need only see that nothing was closed.
    for resource in (launcher.code.open(), *map(Buffer._open, buffers)):
        resource.use(track)
    scope = {f"b{n}": buffer for n, buffer in enumerate(buffers)} | {
        "stream": stream,
        "track": track,
        "code": launcher.code,
        "slot": slot,
        "function": slot.function,
        "arguments": slot.arguments,
        "otherwise": otherwise,
        "recover": launcher.code.context.recover,
    }
    loads = "; ".join(f"r{n} = b{n}._resource" for n in range(len(buffers)))
    tests = "".join(f" or r{n} is None" for n in range(len(buffers)))
    return _define("bound", _BOUND.format(loads=loads, tests=tests), scope)


def _define(name: str, source: str, scope: dict[str, Any]) -> FunctionType:
    exec(_compiled(source), scope)
    function: FunctionType = scope.pop(name)  # left there, it would be a cycle that delays every release
    # A code object adapts to one scope, so each function needs its own.
    function.__code__ = function.__code__.replace()
    return function


@functools.lru_cache(256)
def _compiled(source: str) -> CodeType:
    return compile(source, "<gpuabstract hot path>", "exec")


def copy_quickly(queue: Any, buffer: Any, array: Any, to_device: bool) -> bool:
    """Make the usual copy, between device memory and an ordinary array. False leaves it undone."""
    if type(buffer) is not Buffer or type(array) is not ndarray or queue is None:
        return False
    resource, size, base = buffer._resource, buffer._nbytes, array.base
    context, track = queue.context, queue.fast
    if not (
        resource is not None
        and array.dtype is buffer._writes
        and buffer._dtype.names is None
        and array.nbytes == size
        and 0 < size < STAGE_FROM
        and buffer._kind == "device"
        and (base is None or (type(base) is ndarray and base.base is None))  # so not our pinned memory
        and not context.pins
        and (resource.track is track or (track and buffer._context is context and resource.use(track)))
    ):
        return False
    try:
        if to_device and size <= queue.inline_bytes:
            queue.backend.upload(buffer._ptr, array.tobytes(), queue.handle)
            return True
        staging, flags = context.staging, array.flags
        fits_slot = size <= staging.one_piece
        if to_device and fits_slot and queue.upload and flags.c_contiguous:
            # A longer upload is waited for. Else the next would find the stream busy, and a slot is slow.
            is_read = queue.upload(buffer._ptr, _pointer_at(id(array) + _DATA_FIELD), size)
            if is_read is None:
                return bool(staging.upload_piece(queue, buffer._ptr, array))
            if not is_read:
                queue.wait()
            return True
        if not (to_device or flags.writeable):
            return False
        # An upload gains from a slot only if it is small, or would have to wait for the stream.
        is_direct = not fits_slot or (to_device and size > SMALL)
        if is_direct and flags.c_contiguous and not staging.pins_in_place and queue.short_wait(0):
            copy_directly(queue, buffer._ptr, array, _pointer_at(id(array) + _DATA_FIELD).value, to_device)
        else:
            through_slot = staging.upload_piece if to_device else staging.download_piece
            if not (fits_slot and through_slot(queue, buffer._ptr, array)):
                return False
    except DeviceFaultError:
        context.fault_reported = True
        raise
    if not to_device:
        after_wait(context, queue.track)
    return True
