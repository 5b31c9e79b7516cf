"""What CUDA does not share with HIP."""

import functools
import itertools
from collections.abc import Sequence
from contextlib import suppress
from ctypes import (
    addressof,
    byref,
    c_char_p,
    c_int,
    c_size_t,
    c_uint,
    c_void_p,
    create_string_buffer,
    pointer,
)

from gpuabstract.compiler import Compiler, Parameter, formats
from gpuabstract.errors import DeviceError, InvalidImageError, NotFoundError
from gpuabstract.plugin import LaunchRecord, PointerInfo
from gpuabstract.plugin.backend import ReadyCall, Uploader
from gpuabstract.plugin.driver_api import Calls, Constant, DriverBackend, out
from gpuabstract.plugin.driver_api.calls import LAST_DEFAULT_STREAM, refuse_per_thread_stream
from gpuabstract_cuda import binaries, driver, properties
from gpuabstract_cuda.bindings import (
    DeviceAttribute,
    Error,
    FuncAttribute,
    FuncCachePrefer,
    Jit,
    KernelNodeParams,
    LaunchAttribute,
    LaunchAttributeId,
    LaunchConfig,
    LaunchExtra,
    LaunchParam,
    Memcpy2D,
    MemoryType,
    PointerAttribute,
)
from gpuabstract_cuda.compiler import Nvrtc

_COOPERATIVE = LaunchAttribute(LaunchAttributeId.COOPERATIVE, (1,))
_word = c_void_p.from_param
_MEMORY_TYPE = (c_int * 1)(PointerAttribute.MEMORY_TYPE)
_LONGEST_PITCH = (1 << 31) - 1
_WRONG_CONTEXT = (Error.INVALID_CONTEXT, Error.INVALID_HANDLE, Error.CONTEXT_IS_DESTROYED)


class CudaBackend(DriverBackend):
    formats = (formats.PTX, formats.CUBIN, formats.FATBIN)
    queues_pinned_copies = False
    closes_imported_descriptors = True

    def __init__(self, index: int) -> None:
        device = out(c_int, driver.api().DeviceGet, index)
        self.properties = properties.describe(device)
        self.features = properties.features(device)
        self.max_threads_per_compute_unit = properties.attribute(
            device, DeviceAttribute.MAX_THREADS_PER_MULTIPROCESSOR
        )
        self.dlpack_types = {"device": 2, "pinned": 3, "managed": 13}
        # The primary context is the one that PyTorch, CuPy and JAX use, so memory and streams mix.
        self.handle = out(c_void_p, driver.api().DevicePrimaryCtxRetain, device)
        scope = functools.partial(driver.with_context, self.handle)
        self.api = driver.dispatcher(scope)
        super().__init__(index, Calls(self.api, {}, scope, _WRONG_CONTEXT))
        self._memcpy = self.calls.on_stream("MemcpyAsync")
        self.memcpy = self._memcpy  # type: ignore[method-assign]  # a frame less for each small copy
        self._bare_memcpy = self.api.unchecked("MemcpyAsync", convert=False)
        self._bare_stream_query = self.api.unchecked("StreamQuery", convert=False)
        self._bare_pointer_query = self.api.unchecked("PointerGetAttributes", convert=False)
        self._spare_answers: list[tuple[c_int, object]] = []  # for that query; no thread is using these
        # The driver stages a pageable source before it returns. A GPU such as GH200 has no need of that.
        self._may_read_later = properties.attribute(
            device, DeviceAttribute.PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES
        )
        # The driver takes more, but then making the bytes costs too much.
        self.inline_upload_bytes = 0 if self._may_read_later else 32 << 10
        self._parameter_place = self.api.has("FuncGetParamInfo") and self.api.unchecked("FuncGetParamInfo")
        self._kernels: dict[int, binaries.Kernels] = {}

    def stream_is_own(self, stream: int) -> bool:
        refuse_per_thread_stream(stream)
        context = c_void_p(self.handle)
        if stream > LAST_DEFAULT_STREAM:
            self.api.StreamGetCtx(stream, byref(context))
        return context.value == self.handle

    def memcpy(self, dst: int, src: int, size: int, stream: int) -> None:
        self._memcpy(dst, src, size, stream)

    def compiler(self) -> Compiler:
        return Nvrtc(driver.version()[0])

    def copy_pinned(self, dst: int, src: int, size: int, stream: int) -> None:
        if not self.copy_by_kernel(dst, src, size, stream):
            self._memcpy(dst, src, size, stream)

    def copy_rows(
        self, dst: int, dst_pitch: int, src: int, src_pitch: int, width: int, height: int, stream: int
    ) -> None:
        if not all(width <= pitch <= _LONGEST_PITCH for pitch in (dst_pitch, src_pitch)):
            super().copy_rows(dst, dst_pitch, src, src_pitch, width, height, stream)
            return
        rows = Memcpy2D(WidthInBytes=width, Height=height)
        rows.dstMemoryType, rows.dstDevice, rows.dstPitch = MemoryType.UNIFIED, dst, dst_pitch
        rows.srcMemoryType, rows.srcDevice, rows.srcPitch = MemoryType.UNIFIED, src, src_pitch
        self.api.Memcpy2DAsync(rows, stream)

    def upload(self, dst: int, data: bytes, stream: int) -> None:
        if stream <= LAST_DEFAULT_STREAM:
            self._memcpy(dst, data, len(data), stream)
        elif status := self._bare_memcpy(_word(dst), data, _word(len(data)), _word(stream)):
            self._recover_memcpy(dst, data, len(data), stream, status)

    def _recover_memcpy(self, dst: int, src: c_void_p | bytes, size: int, stream: int, status: int) -> None:
        self.recover(self.calls.ready("MemcpyAsync", *map(_word, (dst, src, size, stream))), status)

    def uploader(self, stream: int) -> Uploader | None:
        if stream <= LAST_DEFAULT_STREAM or self._may_read_later:
            return None
        is_busy, memcpy, describe = self._bare_stream_query, self._bare_memcpy, self._bare_pointer_query
        handle, answers = _word(stream), self._spare_answers

        def upload(dst: int, src: c_void_p, size: int) -> bool | None:
            if is_busy(handle):  # or failing, which the runtime's next way reports
                return None
            if status := memcpy(_word(dst), src, _word(size), handle):
                self._recover_memcpy(dst, src, size, stream, status)
            # Another library may have pinned the source. Asking now takes no time from the copy.
            try:
                kind, table = answer = answers.pop()
            except IndexError:
                kind = c_int()
                kind, table = answer = kind, byref(pointer(kind))
            is_pageable = not (describe(1, _MEMORY_TYPE, table, src) or kind.value)
            answers.append(answer)
            return is_pageable

        return upload

    def recorder(self, event: int, stream: int) -> ReadyCall:
        # On a default stream too, since the driver refuses an event that is not of the current context.
        return self.calls.ready("EventRecord", _word(event), _word(stream))

    def pointer_info(self, pointer: int) -> PointerInfo:
        asked = (PointerAttribute.MEMORY_TYPE, PointerAttribute.IS_MANAGED, PointerAttribute.DEVICE_ORDINAL)
        kind, managed, ordinal = answers = c_int(), c_int(), c_int()
        self.api.PointerGetAttributes(
            3, (c_int * 3)(*asked), (c_void_p * 3)(*map(addressof, answers)), pointer
        )
        if managed.value:
            return PointerInfo("managed", ordinal.value)
        if kind.value in (MemoryType.HOST, MemoryType.DEVICE):
            return PointerInfo("pinned" if kind.value == MemoryType.HOST else "device", ordinal.value)
        return PointerInfo("pageable", None)

    def enable_peer_access(self, peer: DriverBackend) -> None:
        self.api.CtxEnablePeerAccess(peer.handle, 0)

    def rank_architecture(self, architecture: str) -> int | None:
        return binaries.rank(architecture, self.properties.architecture)

    def module_load(self, binary: bytes) -> tuple[int, str]:
        binary, kernels = binaries.prepare(binary)
        log = create_string_buffer(1 << 14)
        options = (c_int * 2)(Jit.ERROR_LOG_BUFFER, Jit.ERROR_LOG_BUFFER_SIZE_BYTES)
        values = (c_void_p * 2)(addressof(log), len(log))
        try:
            module = out(c_void_p, self.api.ModuleLoadDataEx, binary, 2, options, values)
        except InvalidImageError as error:
            device = f"{self.properties.name} is {self.properties.architecture}"
            message = f"{error.message} ({device})\n{log.value.decode(errors='replace')}".strip()
            raise InvalidImageError(message, error.backend, error.call, error.code, error.name) from None
        self._kernels[module] = kernels
        return module, log.value.decode(errors="replace")

    def module_unload(self, module: int) -> None:
        self._kernels.pop(module, None)  # first, since the handle may be given out again at once
        super().module_unload(module)

    def module_kernels(self, module: int) -> Sequence[str]:
        if self._kernels[module] or not self.api.has("ModuleEnumerateFunctions"):
            return list(self._kernels[module])
        functions = (c_void_p * out(c_uint, self.api.ModuleGetFunctionCount, module))()
        self.api.ModuleEnumerateFunctions(functions, len(functions), module)
        return [out(c_char_p, self.api.FuncGetName, function).decode() for function in functions]

    def module_parameters(self, module: int, symbol: str) -> Sequence[Parameter] | None:
        known = self._kernels[module].get(symbol)
        if known is not None or not self.api.has("FuncGetParamInfo"):
            return known
        function = super().module_get_function(module, symbol)
        parameters, offset, size = [], c_size_t(), c_size_t()
        for position in itertools.count():
            try:
                self.api.FuncGetParamInfo(function, position, byref(offset), byref(size))
            except DeviceError as error:
                if error.code != Error.INVALID_VALUE:  # how the driver says that there are no more
                    raise
                break
            parameters.append(Parameter("unknown", size.value))
        return parameters

    def module_get_global(self, module: int, symbol: str) -> tuple[int, int]:
        try:
            return super().module_get_global(module, symbol)
        except DeviceError as error:
            if error.code != Error.INVALID_VALUE:
                raise
            raise NotFoundError(f"{symbol} is not a variable", error.backend) from None

    def module_get_function(self, module: int, symbol: str) -> int:
        function = super().module_get_function(module, symbol)
        static = self.function_attribute(function, Constant.FUNC_SHARED_SIZE_BYTES)
        dynamic = self.properties.max_shared_memory_per_block - static
        self.api.FuncSetAttribute(function, FuncAttribute.MAX_DYNAMIC_SHARED_SIZE_BYTES, dynamic)
        return function

    def function_prefer_cache(self, function: int, preference: str) -> None:
        self.api.FuncSetCacheConfig(function, FuncCachePrefer[preference.upper()])

    def function_prefer_shared_memory(self, function: int, percent: int) -> None:
        self.api.FuncSetAttribute(function, FuncAttribute.PREFERRED_SHARED_MEMORY_CARVEOUT, percent)

    def launcher(self, function: int, record: LaunchRecord) -> ReadyCall:
        config = LaunchConfig.from_buffer(record.memory, record.config_offset)
        if record.cooperative:
            config.attrs, config.numAttrs = pointer(_COOPERATIVE), 1
        arguments: tuple[object, object] = byref(record.pointers), None
        if self._is_laid_out_like(function, record):  # then the driver takes all arguments in one copy
            size = c_size_t(record.offsets[-1] + record.sizes[-1])
            extra = LaunchExtra(
                LaunchParam.BUFFER_POINTER, record.address, LaunchParam.BUFFER_SIZE, pointer(size)
            )
            arguments = None, byref(extra)
        return self.calls.ready("LaunchKernelEx", byref(config), _word(function), *arguments)

    def _is_laid_out_like(self, function: int, record: LaunchRecord) -> bool:
        place, offset, size = self._parameter_place, c_size_t(), c_size_t()
        return bool(place and record.sizes) and all(
            place and not place(function, position, offset, size) and (offset.value, size.value) == expected
            for position, expected in enumerate(zip(record.offsets, record.sizes, strict=True))
        )

    def kernel_node(self, function: int, record: LaunchRecord) -> KernelNodeParams:
        grid, block, shared, _ = record.config()
        return KernelNodeParams(function, *grid, *block, shared, record.pointers)

    def gate_create(self, stream: int) -> int:
        self.load_transfers()  # loading waits for the device, and so would wait for this gate
        gate = super().gate_create(stream)
        with suppress(DeviceError):  # under WSL the driver holds work back until it is asked about
            self.stream_synchronize(stream, 0)
        return gate
