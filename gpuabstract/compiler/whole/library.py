"""Tells the names that the device library has from those that only the system's libraries have."""

import functools
import re

from gpuabstract.compiler.interface import INCLUDE
from gpuabstract.compiler.symbols import without_comments
from gpuabstract.compiler.whole.listing import WORD

_STANDARD_NAME = re.compile(r"\bstd::(?:__\w+::)*(\w+)")
_ONLY_LOCAL = {"function", "thread"}  # classes of the system's, and mere variables in the device library


@functools.cache
def library_words() -> frozenset[str]:
    """Every name that the freestanding library might declare."""
    return frozenset(WORD.findall(_code("freestanding") + _code("gpuabstract"))) - _ONLY_LOCAL


@functools.cache
def library_classes() -> frozenset[str]:
    code = _code("freestanding") + _code("gpuabstract") + _code("toolkit")
    return frozenset(re.findall(r"\b(?:struct|class) (\w+)", code))


def names_hosted(code: str) -> bool:
    """Whether it names something that only the system's C++ library has."""
    return not library_words().issuperset(_STANDARD_NAME.findall(code))


@functools.cache
def _code(folder: str) -> str:
    paths = [path for path in (INCLUDE / folder).rglob("*") if path.is_file()]
    code = without_comments("".join(path.read_text("utf-8") for path in paths))
    return re.sub(r"# *include.*", "", code)
