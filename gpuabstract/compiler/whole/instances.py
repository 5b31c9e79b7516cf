"""Finds the instances of kernel templates that a file's host code asks for."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from gpuabstract.compiler.llvm import execute
from gpuabstract.compiler.whole.listing import Listing, as_text
from gpuabstract.compiler.whole.outline import Declaration

# libclang hides instances, and clang's dump shows only what has one word in its name. So each template gets it.
_MARK = "gpuabstract_template_"
_STUB = "__device_stub__"  # host code knows a kernel by this prefix


def find_instances(
    clang: Path, language: Sequence[str], listing: Listing, templates: Sequence[Declaration], folder: Path
) -> list[str]:
    """Their symbols."""
    pieces, position = [], 0
    for template in templates:  # without their bodies, which would be dumped for each instance
        pieces += [listing.text[position : template.bodies[0].start], "{}"]
        position = template.bodies[0].end
    source = folder / "instances.cu"
    source.write_text("".join([*pieces, listing.text[position:]]), encoding="latin-1")
    names = {as_text(template.kernel_template) for template in templates}
    dump = [
        "-fsyntax-only",
        "-fdelayed-template-parsing",
        "-Xclang",
        "-ast-dump=json",
        "-Xclang",
        f"-ast-dump-filter={_MARK}",
    ]
    marks = [f"-D{name}={name}{_MARK}" for name in names]
    output = execute(clang, [*language, *dump, *marks, str(source)]).stdout.decode(errors="replace")

    symbols = [symbol for tree in _documents(output) for symbol in _defined_kernels(tree)]
    for name in names:
        symbols = [symbol.replace(_mangled(_STUB + name + _MARK), _mangled(name)) for symbol in symbols]
    return list(dict.fromkeys(symbols))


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
