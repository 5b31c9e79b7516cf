"""NVRTC and hiprtc, which have one interface under two prefixes."""

import functools
import os
from abc import abstractmethod
from collections.abc import Collection, Sequence
from ctypes import CDLL, POINTER, Array, byref, c_char_p, c_int, c_size_t, c_void_p, create_string_buffer

from gpuabstract.compiler import Build, CudaCppCompiler, Image, Request, compile_with_signatures
from gpuabstract.errors import CompileError, DeviceError
from gpuabstract.plugin.dispatcher import Dispatcher, Failure, Function

_STRINGS = POINTER(c_char_p)


def functions(*outputs: str) -> dict[str, Function]:
    """The table. `outputs` are what the vendor has a Get<output> and a Get<output>Size for."""
    table = {
        "CreateProgram": Function((POINTER(c_void_p), c_char_p, c_char_p, c_int, _STRINGS, _STRINGS)),
        "DestroyProgram": Function((POINTER(c_void_p),)),
        "AddNameExpression": Function((c_void_p, c_char_p)),
        "CompileProgram": Function((c_void_p, c_int, _STRINGS)),
        "GetLoweredName": Function((c_void_p, c_char_p, _STRINGS)),
    }
    for output in ("ProgramLog", *outputs):
        table[f"Get{output}Size"] = Function((c_void_p, POINTER(c_size_t)))
        table[f"Get{output}"] = Function((c_void_p, c_char_p))
    return table


class RuntimeCompiler(CudaCppCompiler):
    backend: str
    prefix: str
    table: dict[str, Function]

    @abstractmethod
    def load(self) -> CDLL: ...

    @abstractmethod
    def flags(self, request: Request) -> list[str]:
        """All the options. Raises CompileError for an architecture that the compiler does not know."""

    @abstractmethod
    def prelude(self, request: Request) -> str:
        """The source that goes before the user's."""

    @abstractmethod
    def output(self, request: Request) -> str:
        """Which of the table's outputs is the binary."""

    @abstractmethod
    def kernels(self, binary: bytes) -> Sequence[str]:
        """The symbols of the binary's kernels."""

    @abstractmethod
    def debug_options(self, request: Request, flags: list[str]) -> tuple[list[str], str]:
        """The flags and the output that give PTX or LLVM IR with debug information."""

    def replaced_headers(self, request: Request) -> dict[str, bytes]:
        """By the name in an #include, text that the compiler is to use in place of the file."""
        return {}

    @functools.cached_property
    def api(self) -> Dispatcher:
        library = self.load()
        name_of = library[f"{self.prefix}GetErrorString"]
        name_of.restype = c_char_p
        return Dispatcher(
            self.backend,
            self.prefix,
            library,
            self.table,
            lambda code: Failure(DeviceError, name_of(code).decode(), ""),
        )

    def compile_device_code(self, request: Request) -> Image:
        flags = self.flags(request)

        def debug_build(appendix: str) -> bytes:
            source = self.prelude(request) + request.numbered_text() + appendix
            return self.run(request, source, *self.debug_options(request, flags))[0]

        build = functools.partial(self._build, request, flags)
        return compile_with_signatures(self.backend, request, build, debug_build)

    def _build(self, request: Request, flags: list[str], appendix: str, addresses: Sequence[str]) -> Build:
        source = self.prelude(request) + request.numbered_text() + appendix
        binary, log, symbols = self.run(request, source, flags, self.output(request), addresses)
        return Build(binary, log, self.kernels(binary), symbols)

    def run(
        self, request: Request, source: str, flags: list[str], output: str, addresses: Sequence[str] = ()
    ) -> tuple[bytes, str, list[str]]:
        """One run of the compiler. Gives the output, the log and the symbol of each address."""
        headers: dict[str, str | bytes] = {**dict(request.headers), **self.replaced_headers(request)}
        texts, names = _strings(headers.values()), _strings(headers)
        program = c_void_p()
        self.api.CreateProgram(
            byref(program), source.encode(errors="replace"), b"source.cu", len(headers), texts, names
        )
        try:
            for address in addresses:
                self.api.AddNameExpression(program, address.encode())
            status = self.api.unchecked("CompileProgram")(program, len(flags), _strings(flags))
            log = self._read(program, "ProgramLog").rstrip(b"\0").decode(errors="replace")
            if status:
                reason = log or str(self.api.error("CompileProgram", status))
                raise CompileError(f"{request.filename} did not compile for {request.architecture}", reason)
            binary = self._read(program, output)
            if not binary:
                raise CompileError(f"the options {list(request.options)} leave no binary to load", log)
            return binary, log, [self._symbol(program, address) for address in addresses]
        finally:
            self.api.DestroyProgram(byref(program))

    def _read(self, program: c_void_p, output: str) -> bytes:
        size = c_size_t()
        getattr(self.api, f"Get{output}Size")(program, byref(size))
        data = create_string_buffer(size.value + 1)
        if size.value:
            getattr(self.api, f"Get{output}")(program, data)
        return data.raw[: size.value]

    def _symbol(self, program: c_void_p, address: str) -> str:
        symbol = c_char_p()
        self.api.GetLoweredName(program, address.encode(), byref(symbol))
        return (symbol.value or b"").decode()


def _strings(items: Collection[str | bytes]) -> "Array[c_char_p] | None":
    return (c_char_p * len(items))(*map(os.fsencode, items)) if items else None
