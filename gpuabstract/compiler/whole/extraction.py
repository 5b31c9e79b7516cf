"""Cuts the device code out of a whole file. It loads libclang, so it runs in a process of its own."""

import functools
import pickle
import re
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from gpuabstract.compiler.image import Refusal
from gpuabstract.compiler.interface import INCLUDE, Request
from gpuabstract.compiler.llvm import execute
from gpuabstract.compiler.preamble import Preamble
from gpuabstract.compiler.probing import address_of, unnameable
from gpuabstract.compiler.symbols import demangle
from gpuabstract.compiler.whole.instances import find_instances
from gpuabstract.compiler.whole.libclang import Tree, find_library
from gpuabstract.compiler.whole.listing import WORD, Listing, Origin, as_text
from gpuabstract.compiler.whole.outline import Outline
from gpuabstract.compiler.whole.preprocessing import READING, preprocess
from gpuabstract.compiler.whole.selection import Selection
from gpuabstract.compiler.whole.shared_objects import wrap_in_unions
from gpuabstract.compiler.whole.unportable import STAND_IN, spoiled_kernels
from gpuabstract.errors import CompileError, Error

# Host code may be full of errors, such as calls of libraries that are not installed. They change nothing.
_LANGUAGE = [
    *("-x", "hip", "--cuda-host-only", "-nogpuinc", "-nogpulib", "-nostdinc", "-fclang-abi-compat=17"),
    *("-w", "-ferror-limit=0", "-fno-spell-checking", "-fno-color-diagnostics", "-fno-crash-diagnostics"),
    *("-Wno-c++11-narrowing", "-Wno-register", "-Wno-reserved-user-defined-literal"),
    *("-include", str(READING / "keywords.h")),
]
NVRTCS_REMEDY = "-default-device"  # or else it takes constexpr functions and static members for host code
_ASKED = "#pragma gpuabstract"
_SWITCH = re.compile(r"\b_*(?:CUDA|HIP)_NO_\w+")  # macros by which a source configures the device library
_LOCAL_TYPE = re.compile(r"\{(lambda|unnamed)|\$_\d|(\bmain|\)|\) const)::")
_CONTAINER = re.compile(r"\b(vector|(shared|unique|weak)_ptr)\s*<")
# What the system's C++ headers declare through private ones.
_IN_ANY_CPP_HEADER = ("cmath", "cstdint", "cstdlib", "iterator", "limits")


class Extract(NamedTuple):
    request: Request  # for device code alone; its names have no macros
    text_with_unions: str  # for a compiler that refuses a __shared__ object
    refused: tuple[Refusal, ...]
    host_names: frozenset[str]  # of the functions and variables that were left out
    is_whole: bool  # or else the source has nothing to cut out
    log: str


def extract(clang: Path, request: Request, is_nvidia: bool, folder: Path) -> Extract:
    preamble = Preamble(request, has_library=True)
    prepared = preamble.request()
    own = [f"__CUDA_ARCH__={digits}0" for digits in re.findall(r"\d+", request.architecture) if is_nvidia]
    as_read = prepared._replace(defines=(*prepared.defines, *own))
    data, log = preprocess(clang, as_read, _questions(request, preamble.code), folder)
    data, _, answers = data.partition(f"{_ASKED} switches".encode())
    switches, *names = (_without_directives(part) for part in answers.decode().split(f"{_ASKED} name"))
    source, listing, language = folder / "expanded.cu", Listing(data), [*_LANGUAGE, request.options[0]]
    source.write_bytes(data)
    tree = Tree(find_library(clang), source, language)
    outline = Outline(listing, tree.root)
    if not _has_every_kernel(listing, outline):
        errors = execute(clang, [*language, "-fsyntax-only", str(source)]).stderr.decode(errors="replace")
        raise CompileError(f"{request.filename} did not compile", errors)

    templates = [declaration for declaration in outline.declarations if declaration.kernel_template]
    found = find_instances(clang, language, listing, templates, folder) if templates else []
    instances = [symbol for symbol in found if not _LOCAL_TYPE.search(demangle(symbol, trusted=True))]
    refused = [unnameable(symbol) for symbol in found if symbol not in instances]
    wanted = " ".join([*names, *request.types, *(demangle(symbol, trusted=True) for symbol in instances)])
    selection = Selection(listing, tree, outline, is_nvidia)
    selection.choose(WORD.findall(wanted.encode().decode("latin-1")))

    device_only = request._replace(
        names=tuple(names),
        instances=tuple(instances),
        defines=(*prepared.defines, *re.findall(r"\w+", switches)),
        include_dirs=(),
        options=(*request.options, *[NVRTCS_REMEDY] * is_nvidia),
    )
    code = as_text(selection.text())
    for_clang = as_text(selection.text(functools.partial(wrap_in_unions, listing, tree)))
    start = _includes(listing, code)
    if selection.uses:
        addresses = [*(f"&{name}" for name in names), *map(address_of, instances)]
        ready = Preamble(device_only._replace(text=start + for_clang), has_library=True).request()
        refused += spoiled_kernels(clang, ready, addresses, selection.uses, folder)
        start += f"#define {STAND_IN}(n) for (;;) __trap()\n"
    host_names = frozenset(map(as_text, outline.host_names))
    is_whole = bool(host_names or selection.uses or listing.needs_system)
    device_only = device_only._replace(text=start + code)
    return Extract(device_only, start + for_clang, tuple(refused), host_names, is_whole, log)


def _questions(request: Request, code: str) -> str:
    """Source whose expansion tells which switches are set, and what the names are without macros."""
    switches = "".join(f'#ifdef {name}\n"{name}"\n#endif\n' for name in sorted(set(_SWITCH.findall(code))))
    return "".join(
        [f"{_ASKED} switches\n{switches}", *(f"{_ASKED} name\n{name}\n" for name in request.names)]
    )


def _without_directives(text: str) -> str:
    return " ".join(re.sub("(?m)^#.*", "", text).split())


def _has_every_kernel(listing: Listing, outline: Outline) -> bool:
    """After a syntax error, clang skips text."""
    position, skipped = 0, []
    for declaration in outline.declarations:
        skipped.append((position, declaration.start))
        position = declaration.end
    keyword = re.compile(r"\b__global__\b[^;]*?\{")
    places = [
        found.start()
        for span in [*skipped, (position, len(listing.code))]
        for found in keyword.finditer(listing.code, *span)
    ]
    return Origin.USER not in map(listing.origin, places)


def _includes(listing: Listing, code: str) -> str:
    """The device library's headers in place of the system's."""
    uses_cpp = bool(re.search(r"\bstd\b", code))
    # Only some of the system's headers bring these, and `using namespace std` would clash with a `count`.
    more = () if re.search(r"\busing\s+namespace\s+std\b", code) else ("algorithm",)
    wanted = (*listing.system_headers, *_IN_ANY_CPP_HEADER, *more)
    standard = [name for name in wanted if uses_cpp or "." in name]
    names = [name for name in standard if (INCLUDE / "freestanding" / name).is_file()]
    if _CONTAINER.search(code) and {"vector", "memory"} & listing.system_headers.keys():
        names.append("reading/containers.h")
    return "".join(
        f"#include <{name}>\n" for name in dict.fromkeys(["cuda_runtime.h", *names, *listing.library_headers])
    )


def main() -> None:
    clang, request, is_nvidia = pickle.load(sys.stdin.buffer)
    result: Extract | Error
    with tempfile.TemporaryDirectory(prefix="gpuabstract-") as folder:
        try:
            result = extract(clang, request, is_nvidia, Path(folder))
        except Error as error:
            result = error
    pickle.dump(result, sys.stdout.buffer)
