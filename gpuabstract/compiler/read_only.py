"""Refuses assignments to the built-in indices and to `__constant__` scalars, as NVIDIA's compilers do.

Patterns only tell whether a second build is worth making. In that one the variables are const, so the
compiler decides which of them a name means.
"""

import re
from collections.abc import Callable

from gpuabstract.compiler.interface import Request
from gpuabstract.errors import CompileError

_INDEX = r"\b(?:threadIdx|blockIdx|blockDim|gridDim)\b"
_CONSTANT = re.compile(r"(\b__constant__\b[\w\s:]{0,200}\s)(\w+)(\s*;)?(?(3)|(?=\s*=))")
_CHANGE = r"\s*(?:(?:[-+*/%&|^]|<<|>>)?=(?!=)|\+\+|--)"
_ASSIGNED = re.compile(rf"(?:[;{{}})]|\belse)\s*(\w+){_CHANGE}|(?:\+\+|--)\s*(\w+)")
_INDEX_ASSIGNED = re.compile(rf"{_INDEX}\.[xyz]{_CHANGE}|(?:\+\+|--)\s*{_INDEX}")
_FIXED = "gpuabstract_fixed_"
_COMPLAINT = re.compile(
    r"^(.*?): error: (?:cannot assign to|(?:assignment|increment|decrement) of) .*(?:read-only|const-qual)",
    re.MULTILINE,
)


def refuse_assignments(request: Request, build: Callable[[Request], object]) -> None:
    """For a request that has compiled as it is."""
    text = request.text
    if "__constant__" in text:
        assigned = {after or before for after, before in _ASSIGNED.findall(text)}
        text = _CONSTANT.sub(lambda found: _as_const(found) if found[2] in assigned else found[0], text)
    if _INDEX_ASSIGNED.search(text):
        indices = [f"__device__ const uint3 {_FIXED}{name}{{}}; " for name in set(re.findall(_INDEX, text))]
        text = "".join([*indices, "\n#line 1\n", re.sub(_INDEX, rf"{_FIXED}\g<0>", text)])
    if text == request.text:
        return
    try:
        build(request._replace(text=text))
    except CompileError as error:
        if places := _COMPLAINT.findall(error.log):
            reason = "error: a kernel cannot assign to a built-in index or a __constant__ variable"
            log = "\n".join(f"{place}: {reason}" for place in places)
            raise CompileError(f"{request.filename} did not compile", log) from None


def _as_const(declaration: re.Match[str]) -> str:
    return f"{declaration[1]}const {declaration[2]}{'{}' + declaration[3] if declaration[3] else ''}"
