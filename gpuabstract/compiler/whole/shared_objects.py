"""nvcc skips the constructor of a __shared__ object, and clang refuses to. A union has none to run."""

import re
from collections.abc import Iterator

from gpuabstract.compiler.whole.libclang import Kind, Tree
from gpuabstract.compiler.whole.listing import WORD, Listing
from gpuabstract.compiler.whole.spans import Edit, Span

CLANGS_ERROR = "initialization is not supported for __shared__ variables"

_KEYWORDS = re.compile(r"\b(__shared__|__device__|static)\b")
_NAMES_MEMBER = re.compile(r"(\.|->|::)\s*$")


def wrap_in_unions(listing: Listing, tree: Tree, body: Span) -> Iterator[Edit]:
    code = listing.code
    for keyword in re.compile(r"\b__shared__\b").finditer(code, *body):
        start = max(code.rfind(mark, 0, keyword.start()) for mark in ";{}") + 1
        end = code.index(";", keyword.end()) + 1
        if re.search(r"\bextern\b|[{=]", code[start:end]):
            continue
        words = {word[0]: tree.declaration_named_at(word.start()) for word in WORD.finditer(code, start, end)}
        names = {
            word for word, named in words.items() if named.kind == Kind.VARIABLE and named.start >= start
        }
        union = f"gpuabstract_shared_{start}_"
        yield Edit(
            start,
            end,
            f"struct {union}Items {{ {_KEYWORDS.sub('', code[start:end])} }}; "
            f"union {union}Union {{ {union}Items items; __device__ {union}Union() {{}} "
            f"__device__ ~{union}Union() {{}} }}; __shared__ {union}Union {union};",
        )
        for word in WORD.finditer(code, end, listing.closing(end, "{}")):
            if word[0] in names and not _NAMES_MEMBER.search(code, word.start() - 20, word.start()):
                yield Edit(*word.span(), f"{union}.items.{word[0]}")
