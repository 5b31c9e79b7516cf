"""A digest of everything that changes the result of a compilation."""

import functools
import hashlib
import inspect
import os
from pathlib import Path

from gpuabstract.compiler.includes import Header
from gpuabstract.compiler.interface import Compiler, Request
from gpuabstract.version import VERSION


def cache_key(compiler: Compiler, request: Request, found: list[Header]) -> str:
    headers = [(header.path, hashlib.sha256(header.data).hexdigest()) for header in found]
    own = _own_files(type(compiler), compiler.headers)
    facts = VERSION, own, compiler.identity(), request, headers
    return hashlib.sha256(ascii(facts).encode()).hexdigest()


@functools.cache
def _own_files(compiler: type, headers: Path | None) -> str:
    """The preludes and the code that drives the compiler, which can change with no change of version."""
    files = [*Path(inspect.getfile(compiler)).parent.glob("*.py"), *Path(__file__).parent.rglob("*.py")]
    for folder in filter(None, (Path(__file__).with_name("include"), headers)):
        files += [Path(parent, name) for parent, _, names in os.walk(folder) for name in names]
    facts = sorted((file.name, (status := file.stat()).st_size, status.st_mtime_ns) for file in files)
    return hashlib.sha256(ascii(facts).encode()).hexdigest()
