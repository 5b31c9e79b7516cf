"""Finds what only NVIDIA's GPUs can do, and the kernels that it spoils."""

import re
from collections.abc import Container, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from gpuabstract.compiler.image import Refusal
from gpuabstract.compiler.interface import INCLUDE, Request
from gpuabstract.compiler.llvm import execute
from gpuabstract.compiler.symbols import canonical, split_function
from gpuabstract.compiler.whole.listing import Listing, as_text
from gpuabstract.compiler.whole.preprocessing import READING
from gpuabstract.compiler.whole.spans import Edit, Span
from gpuabstract.errors import CompileError

STAND_IN = "GPUABSTRACT_UNPORTABLE_"  # a macro that takes the number of a Use
HOST_CODE = "host code"
_MARKER = "gpuabstract_unportable_"

_ASSEMBLY = re.compile(r"\b(?:asm|__asm|__asm__)\b[^;]*;")
_FEATURES = {
    "tensor cores": r"(?:roc)?wmma\s*::|(?:b?mma|(?:load|store)_matrix)_sync\s*\(",
    "textures": r"(?:tex|surf)(?:[123]D|Cubemap)(?:fetch|gather|Layered|Lod|Grad|read|write)*\s*[<(]",
    "a launch from a kernel": r"<<<|cuda(?:LaunchDevice|DeviceSynchronize|StreamCreate\w*|Graph\w+)\s*\(",
    "clusters of blocks": r"this_cluster\s*\(|__cluster\w+\s*\(",
    "asynchronous barriers and copies": (
        r"cuda\s*::\s*(?:barrier|pipeline\w*|make_pipeline|memcpy_async)\b|__(?:pipeline|mbarrier)_\w+\s*\("
    ),
    "inline PTX": r"cuda\s*::\s*ptx\b|__cvta_\w+\s*\(",
}
_FEATURE = re.compile("|".join(rf"((?:(?=<)|\b)(?:{pattern}))" for pattern in _FEATURES.values()))
_NAME = r'@([-\w$.]+|"[^"]*")'
_DEFINITION = re.compile(rf"^(?:define ([^@]*){_NAME}((?s:.*?))^}}|{_NAME} = (.*))", re.MULTILINE)


class Use(NamedTuple):
    feature: str
    place: str
    line: str


def stand_in(listing: Listing, feature: str, offset: int, uses: list[Use]) -> str:
    """A statement to put in place of the use at that offset, which it adds to `uses`."""
    line = listing.text[listing.text.rfind("\n", 0, offset) + 1 : listing.text.find("\n", offset)]
    uses.append(Use(feature, listing.place(offset), as_text(line.strip()[:200])))
    return f"{STAND_IN}({len(uses) - 1});"


def replace_uses(listing: Listing, body: Span, own_names: Container[str], uses: list[Use]) -> Iterator[Edit]:
    """Edits that let a function compile anywhere. Adds what they replace to `uses`."""
    for found in _FEATURE.finditer(listing.code, *body):
        if re.split(r"\W", found[0])[0] not in own_names:
            feature = list(_FEATURES)[(found.lastindex or 1) - 1]
            yield Edit(*body, f"{{ {stand_in(listing, feature, found.start(), uses)} }}")
            return
    for found in _ASSEMBLY.finditer(listing.code, *body):
        # Only PTX ends its instructions with a semicolon. An empty statement is a barrier to the optimiser.
        if ";" in listing.text[found.start() : found.end() - 1]:
            yield Edit(*found.span(), stand_in(listing, "inline PTX", found.start(), uses))


def spoiled_kernels(
    clang: Path, request: Request, addresses: Sequence[str], uses: Sequence[Use], folder: Path
) -> list[Refusal]:
    """Clang's own graph of calls decides, since a template may use a feature in only some instances."""
    markers = "".join(f'extern "C" __device__ void {_MARKER}{n}();\n' for n in range(len(uses)))
    holders = "".join(
        f"__device__ auto gpuabstract_{n}_ = {address};\n" for n, address in enumerate(addresses)
    )
    source = folder / "spoiled.cu"
    source.write_text(markers + request.numbered_text() + holders, encoding="utf-8")
    arguments = [
        *("-x", "hip", "--cuda-device-only", "--offload-arch=gfx1100", "-nogpuinc", "-nogpulib", "-nostdinc"),
        *("-emit-llvm", "-S", "-o", "-", "-Xclang", "-disable-llvm-passes", "-fclang-abi-compat=17", "-w"),
        *(
            "-Wno-c++11-narrowing",
            "-Wno-register",
            "-fno-color-diagnostics",
            f"-D{STAND_IN}(n)={_MARKER}##n()",
        ),
        *(request.options[0], *(f"-D{define}" for define in request.defines), request.write_headers(folder)),
        *(f"-isystem{INCLUDE / name}" for name in ("", "toolkit", "freestanding")),
        *("-include", str(READING / "keywords.h"), "-include", str(READING / "device.h"), str(source)),
    ]
    result = execute(clang, arguments)
    if result.returncode:
        log = result.stderr.decode(errors="replace")
        if first := next((use for use in uses if use.feature != HOST_CODE), None):
            raise CompileError(_message(request.filename, first), _log(first) + log)
        raise CompileError(f"{request.filename} did not compile", log)

    users: dict[str, list[str]] = {}
    kernels = []
    for prefix, function, body, variable, value in _DEFINITION.findall(
        result.stdout.decode(errors="replace")
    ):
        kernels += [function] if "_kernel " in prefix else []
        for name in set(re.findall(_NAME, body or value)):
            users.setdefault(name, []).append(function or variable)
    spoiled: dict[str, Use] = {}
    for number, use in enumerate(uses):
        reached = [f"{_MARKER}{number}"]
        while reached:
            new = [user for user in users.get(reached.pop(), ()) if user not in spoiled]
            spoiled |= dict.fromkeys(new, use)
            reached += new
    names = {
        symbol: canonical(split_function(symbol, trusted=True)[0]) for symbol in kernels if symbol in spoiled
    }
    return [
        Refusal(name, symbol, _message(name, spoiled[symbol]), _log(spoiled[symbol]))
        for symbol, name in names.items()
    ]


def _message(subject: str, use: Use) -> str:
    if use.feature == HOST_CODE:
        return f"{use.place}: {subject} reaches host code through a __host__ __device__ function"
    return f"{use.place}: {subject} is not portable: it uses {use.feature}, which only the cuda backend has"


def _log(use: Use) -> str:
    guard = "#ifndef __CUDA_ARCH__" if use.feature == HOST_CODE else "#if GPUABSTRACT_CUDA"
    return f"{use.place}: error: {use.feature}: put this under {guard}\n    {use.line}\n"
