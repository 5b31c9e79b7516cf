"""What the runtime asks of a backend's compiler."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import NamedTuple

from gpuabstract.compiler.image import Image
from gpuabstract.errors import NotConfiguredError

INCLUDE = Path(__file__).with_name("include")
DEFAULT_WARP_SIZE = 32


class Request(NamedTuple):
    """One compilation, with its inputs checked and normalised."""

    text: str  # no byte-order mark, and "\n" between lines
    filename: str  # for messages
    architecture: str
    names: tuple[str, ...] = ()  # template instances to compile
    defines: tuple[str, ...] = ()  # "NAME" or "NAME=value"
    include_dirs: tuple[str, ...] = ()  # absolute; a source file's own folder comes first
    options: tuple[str, ...] = ()
    instances: tuple[str, ...] = ()  # the symbols of more of them, which host code launches
    warp_size: int = 0  # 0 if the user named none
    preamble: str = ""  # source that goes before the user's
    headers: tuple[tuple[str, str], ...] = ()  # the name and text of headers that are in no file
    types: tuple[str, ...] = ()  # to describe, besides those that the kernels' parameters reach
    hides_paths: bool = False  # whether the image must be the same wherever the user's headers lie

    def flags(self) -> list[str]:
        """The defines, folders and options as every compiler spells them."""
        defines = [f"-D{define}" for define in self.defines]
        return [*defines, *(f"-I{folder}" for folder in self.include_dirs), *self.options]

    def numbered_text(self) -> str:
        """The source, marked so that messages give its own name and line numbers after any prelude."""
        name = self.filename.replace("\\", "\\\\").replace('"', '\\"').replace("\n", " ")
        return f'{self.preamble}#line 1 "{name}"\n{self.text}\n\n#line 1 "<gpuabstract>"\n'

    def write_headers(self, folder: Path) -> str:
        """Makes files of `headers`, and returns the option that finds them."""
        for name, text in self.headers:
            (folder / name).write_text(text, encoding="utf-8")
        return f"-I{folder}"


class Compiler(ABC):
    headers: Path | None = None  # the backend's own headers, which the cache's key covers

    @abstractmethod
    def identity(self) -> str:
        """All else that changes the result: the compiler's file, its settings. Must not load or run it."""

    @abstractmethod
    def compile(self, request: Request) -> Image:
        """Raises CompileError, for an unknown architecture too, or NotConfiguredError."""

    def is_installed(self) -> bool:
        try:
            self.identity()
        except NotConfiguredError:
            return False
        return True

    def warp_sizes(self, architecture: str) -> tuple[int, ...]:
        """The widths that it can compile for."""
        return (DEFAULT_WARP_SIZE,)

    def default_architecture(self) -> str | None:
        """The architecture to compile for with no device, if one serves all of the backend's devices."""
        return None


def file_identity(path: Path) -> str:
    """Changes when the file is replaced."""
    status = path.stat()
    return f"{path} {status.st_ino} {status.st_size} {status.st_mtime_ns}"
