"""Divides a parsed source into declarations, and tells which of them device code may use."""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from gpuabstract.compiler.interface import INCLUDE
from gpuabstract.compiler.probing import without_comments
from gpuabstract.compiler.whole.libclang import Kind, Node
from gpuabstract.compiler.whole.listing import WORD, Listing, Origin

_CLASSES = {Kind.STRUCT, Kind.UNION, Kind.CLASS, Kind.CLASS_TEMPLATE, Kind.PARTIAL_SPECIALIZATION}
_FUNCTIONS = {
    *(Kind.FUNCTION, Kind.FUNCTION_TEMPLATE, Kind.METHOD),
    *(Kind.CONSTRUCTOR, Kind.DESTRUCTOR, Kind.CONVERSION),
}
_C_TYPES = {Kind.STRUCT, Kind.UNION, Kind.TYPEDEF}
_MARKED = re.compile(r"\b__(device|global)__\b")
_UNMARKED = re.compile(r"\b(constexpr|consteval)\b|=\s*(default|delete)\b")  # these run anywhere
_DEVICE_MEMORY = re.compile(r"\b__(device|constant|managed|shared)__\b")
_INSTANTIATES_CLASS = re.compile(r"\s*(extern\s+)?template\s+(class|struct|union)\b")
_STANDARD_NAME = re.compile(r"\bstd::(?:__\w+::)*(\w+)")
_ACCESS = re.compile(r"(\s*(public|private|protected)\s*:)*\s*")
_PACKING = re.compile(r"^#pragma +pack\b.*", re.MULTILINE)
_TEMPLATE_HEAD = re.compile(r"\s*template\s*<(?!\s*>)")


class Span(NamedTuple):
    start: int
    end: int


class Edit(NamedTuple):
    start: int
    end: int
    text: str


@dataclass(eq=False)
class Declaration:
    """A statement at namespace scope. It may declare several things, as `typedef struct S {} T;` does."""

    start: int
    end: int
    scopes: tuple[str, ...] = ()  # what opens each namespace around it
    names: set[str] = field(default_factory=set)  # it is needed where one of these is mentioned
    is_needed: bool = False  # even where none is
    operands: set[str] = field(default_factory=set)  # the words in an operator's parameters
    is_class: bool = False
    kernel_template: str = ""  # its name, if it defines one
    bodies: list[Span] = field(default_factory=list)  # of its functions
    edits: list[Edit] = field(default_factory=list)  # which take host code out of it
    before: str = ""  # what must be declared first


class Outline:
    def __init__(self, listing: Listing, root: Node) -> None:
        self._listing = listing
        self._code = listing.code
        self.declarations: list[Declaration] = []
        self.host_names: set[str] = set()  # of functions and variables
        self._read_scope(root, ())
        for pragma in _PACKING.finditer(listing.text):
            if listing.origin(pragma.start()) is Origin.USER:
                self.declarations.append(Declaration(*pragma.span(), is_needed=True))
        self.declarations = _merged(self.declarations)

    def _read_scope(self, scope: Node, scopes: tuple[str, ...]) -> None:
        for node in scope.children():
            origin = self._listing.origin(node.start)
            if origin is Origin.DEVICE_LIBRARY or not node.end:
                continue
            if node.kind == Kind.LINKAGE:
                language = re.match(r'extern\s*"C(\+\+)?"', self._listing.text[node.start : node.start + 40])
                is_block = self._code[node.start : node.end].removeprefix("extern").lstrip().startswith("{")
                self._read_scope(node, (*scopes, language[0]) if language and is_block else scopes)
            elif origin is Origin.SYSTEM:
                # Structs that device code uses have fields such as `ssize_t` and `FILE*`.
                if node.kind in _C_TYPES and node.name not in library_words():
                    self.declarations.append(Declaration(*self._statement(node), names={node.name}))
            elif node.kind == Kind.NAMESPACE:
                self._read_scope(
                    node, (*scopes, f"{'inline ' * node.is_inline_namespace}namespace {node.name}")
                )
            elif declaration := self._read(node):
                declaration.scopes = scopes
                self.declarations.append(declaration)

    def _read(self, node: Node) -> Declaration | None:
        made = Declaration(*self._statement(node), names={node.name.partition("<")[0]})
        if node.owner.kind in _CLASSES:
            made.names = {node.owner.name}
        if node.kind in _FUNCTIONS:
            return self._read_function(node, made)
        text = self._code[made.start : made.end]
        if node.kind == Kind.VARIABLE:
            made.is_needed = bool(_DEVICE_MEMORY.search(text.partition("=")[0])) and not node.is_invalid
            if not (made.is_needed or node.is_const or "constexpr" in text) or _is_hosted(node):
                self.host_names.add(node.name)
                return None
        elif node.kind in _CLASSES:
            if _INSTANTIATES_CLASS.match(text):
                return None
            made.is_class = True
            made.edits = list(self._host_members(node, made.bodies))
        elif node.kind == Kind.ENUM:
            made.names |= {child.name for child in node.children() if child.kind == Kind.ENUMERATOR}
        elif node.kind in (Kind.USING_DIRECTIVE, Kind.NAMESPACE_ALIAS):
            made.is_needed = node.kind == Kind.USING_DIRECTIVE
            made.before = "".join(map(_declare_namespace, node.children()))
        elif node.kind == Kind.USING and re.search(r"\bstd\s*::", text) and node.name not in library_words():
            return None
        elif node.kind == Kind.STATIC_ASSERT:
            made.is_needed = not _names_hosted(text) and self.host_names.isdisjoint(WORD.findall(text))
        elif node.name.startswith("<deduction guide for "):
            made.names = {node.name[:-1].split()[-1]}
        return made

    def _read_function(self, node: Node, made: Declaration) -> Declaration | None:
        body = _body(node)
        head = self._code[made.start : body.start if body else made.end]
        if not self._runs_on_device(Span(made.start, made.end), body):
            self.host_names.add(node.name)
            return None
        if body:
            made.bodies.append(body)
        if body and "__global__" in head:
            made.kernel_template = node.name if _TEMPLATE_HEAD.match(head) else ""
            made.is_needed = not made.kernel_template
        elif re.match(r"operator\b", node.name) and node.owner.kind not in _CLASSES:
            made.is_needed = not node.is_invalid
            made.operands = set(WORD.findall(head.partition("operator")[2]))
        return made

    def _host_members(self, owner: Node, bodies: list[Span]) -> Iterator[Edit]:
        """Edits that keep the layout of a class. Adds the bodies that stay to `bodies`."""
        for member in owner.children():
            declared = member
            if member.kind == Kind.FRIEND:
                declared = next((child for child in member.children() if child.kind in _FUNCTIONS), member)
            if declared.kind in _FUNCTIONS:
                span, body = self._statement(declared), _body(declared)
                if self._runs_on_device(span, body):
                    bodies += filter(None, [body])
                    continue
                self.host_names.add(declared.name)
                keeps_table = f"__device__ virtual void gpuabstract_host_{span.start}_() {{}}"
                yield Edit(*span, keeps_table if declared.is_virtual else "")
            elif member.kind in _CLASSES:
                yield from self._host_members(member, bodies)
            elif member.kind == Kind.FIELD and _is_hosted(member) and member.size_and_alignment[0] > 0:
                size, alignment = member.size_and_alignment
                span = self._statement(member)
                # One of several in a statement has the same span, and their texts are joined.
                yield Edit(*span, f"alignas({alignment}) char gpuabstract_{member.name}_[{size}];")
            elif member.kind in (Kind.VARIABLE, Kind.TYPEDEF, Kind.ALIAS) and (
                member.is_invalid or _is_hosted(member)
            ):
                yield Edit(*self._statement(member), "")

    def _runs_on_device(self, function: Span, body: Span | None) -> bool:
        head = self._code[function.start : body.start if body else function.end]
        if _MARKED.search(head):
            return True
        return bool(_UNMARKED.search(head)) and not _names_hosted(self._code[function.start : function.end])

    def _statement(self, node: Node) -> Span:
        """A node's own extent can lack its attributes, its type and its semicolon."""
        code, start, end = self._code, node.start, node.end
        while start and code[start - 1] not in ";{}":
            start -= 1
        access = _ACCESS.match(code, start)
        if not (node.kind in _FUNCTIONS and code[end - 1] == "}"):
            end = code.find(";", end - 1) + 1 or end
        return Span(min(access.end() if access else start, node.start), end)


@functools.cache
def library_words() -> frozenset[str]:
    """Every name that the freestanding library might declare."""
    folders = (INCLUDE / "freestanding", INCLUDE / "gpuabstract")
    paths = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    return frozenset(WORD.findall(without_comments("\n".join(path.read_text() for path in paths))))


def _is_hosted(node: Node) -> bool:
    """Whether its type is one that only the system's C++ library has."""
    return _names_hosted(node.type_name)


def _names_hosted(code: str) -> bool:
    return not library_words().issuperset(_STANDARD_NAME.findall(code))


def _body(function: Node) -> Span | None:
    blocks = [child for child in function.children() if child.kind in (Kind.BLOCK, Kind.TRY)]
    return Span(blocks[0].start, blocks[0].end) if blocks else None


def _declare_namespace(reference: Node) -> str:
    """It may have nothing in it that device code uses, and so would not exist."""
    text, namespace = "", reference.target
    while namespace.kind in (Kind.NAMESPACE, Kind.LINKAGE):
        if namespace.kind == Kind.NAMESPACE:
            text = f"{'inline ' * namespace.is_inline_namespace}namespace {namespace.name} {{{text}}}"
        namespace = namespace.owner
    return text


def _merged(declarations: list[Declaration]) -> list[Declaration]:
    merged: list[Declaration] = []
    for later in sorted(declarations, key=lambda declaration: declaration.start):
        if not merged or later.start >= merged[-1].end:
            merged.append(later)
            continue
        first = merged[-1]
        first.end = max(first.end, later.end)
        first.names |= later.names
        first.is_class |= later.is_class
        first.is_needed |= later.is_needed
        first.bodies = sorted({*first.bodies, *later.bodies})
        first.edits = list(dict.fromkeys(first.edits + later.edits))
    return merged
