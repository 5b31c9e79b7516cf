"""Finds the instances of kernel templates that a file's host code asks for."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from gpuabstract.compiler.llvm import execute
from gpuabstract.compiler.whole.listing import Listing, as_text
from gpuabstract.compiler.whole.outline import Declaration
from gpuabstract.compiler.whole.preprocessing import ABSENT
from gpuabstract.compiler.whole.spans import Edit

# libclang hides instances, and clang's dump takes one word to filter names by. So each template gets it.
_MARK = "gpuabstract_template_"
_STUB = "__device_stub__"  # host code knows a kernel by this prefix
_DUMP = [
    *("-fsyntax-only", "-fdelayed-template-parsing"),
    *("-Xclang", "-ast-dump=json", "-Xclang", f"-ast-dump-filter={_MARK}"),
]
_UNKNOWN_TYPE = re.compile(r"error: unknown type name '(\w+)'")
_LAUNCH = re.compile(r"(?<!operator)<< ?<[^;{]*?> ?> ?>\s*\(")


def find_instances(
    clang: Path, language: Sequence[str], listing: Listing, templates: Sequence[Declaration], folder: Path
) -> list[str]:
    """Their symbols."""
    # An error in a launch hides its instance, so what does not choose the instance is taken out. The
    # templates' bodies go too, as they would be dumped for each instance.
    launches = list(_LAUNCH.finditer(listing.code))
    bodies = [Edit(*template.bodies[0], "{}") for template in templates]
    variants = [[Edit(*launch.span(), "<<<1, 1>>>(") for launch in launches]]
    if (folder / ABSENT).exists():  # arguments may have types that are not known
        variants.append(
            [Edit(launch.start(), listing.closing(launch.end(), "()"), "") for launch in launches]
        )

    names = {as_text(template.kernel_template) for template in templates}
    source, symbols, unknown = folder / "instances.cu", list[str](), set[str]()
    arguments = [*language, *_DUMP, *(f"-D{name}={name}{_MARK}" for name in names), str(source)]
    while variants:
        types = "".join(f"typedef long {name};" for name in unknown)
        source.write_text(f"{types}\n{_edited(listing.text, bodies + variants[0])}", encoding="latin-1")
        result = execute(clang, arguments)
        output = result.stdout.decode(errors="replace")
        symbols += [symbol for tree in _documents(output) for symbol in _defined_kernels(tree)]
        # A function with a parameter such as cublasHandle_t cannot be called until the type exists.
        if new := set(_UNKNOWN_TYPE.findall(result.stderr.decode("latin-1"))) - unknown:
            unknown |= new
        else:
            del variants[0]
    for name in names:
        symbols = [symbol.replace(_mangled(_STUB + name + _MARK), _mangled(name)) for symbol in symbols]
    return list(dict.fromkeys(symbols))


def _edited(text: str, edits: list[Edit]) -> str:
    pieces, position = [], 0
    for edit in sorted(edits):
        if edit.start >= position:
            pieces += [text[position : edit.start], edit.text]
            position = edit.end
    return "".join([*pieces, text[position:]])


def _mangled(name: str) -> str:
    return f"{len(name.encode())}{name}"


def _documents(text: str) -> Iterator[dict[str, Any]]:
    end = 0
    while (start := text.find("{", end)) >= 0:
        document, end = json.JSONDecoder().raw_decode(text, start)
        yield document


def _defined_kernels(template: dict[str, Any]) -> Iterator[str]:
    """One with no body was only a candidate for a call."""
    for instance in template.get("inner", ()):
        parts = {part.get("kind") for part in instance.get("inner", ())}
        if "mangledName" in instance and {"TemplateArgument", "CUDAGlobalAttr", "CompoundStmt"} <= parts:
            yield instance["mangledName"]
