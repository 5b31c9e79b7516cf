"""Divides a parsed source into declarations, and tells which of them device code may use."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from gpuabstract.compiler.whole.libclang import CLASSES, FUNCTIONS, Kind, Node
from gpuabstract.compiler.whole.library import library_classes, library_words, names_hosted
from gpuabstract.compiler.whole.listing import WORD, Listing, Origin
from gpuabstract.compiler.whole.marks import ON_DEVICE, Marks
from gpuabstract.compiler.whole.spans import Edit, Span, body_of, head_of, statement

_C_TYPES = {Kind.STRUCT, Kind.UNION, Kind.TYPEDEF}
_UNMARKED = re.compile(r"\b(constexpr|consteval)\b|=\s*(default|delete)\b")  # these run anywhere
_DEVICE_MEMORY = re.compile(r"\b__(device|constant|managed|shared)__\b")
_INSTANTIATES_CLASS = re.compile(r"\s*(extern\s+)?template\s+(class|struct|union)\b")
_PACKING = re.compile(r"^#pragma +pack\b.*", re.MULTILINE)
_TEMPLATE_HEAD = re.compile(r"\s*template\s*<(?!\s*>)")
_POINTER = re.compile(r"\*[\w ]*(\[\d+\])*$")
# The language and the library call these where no source spells the call.
_CALLED_UNSEEN = re.compile(r"operator\b.*|begin|end|get|swap|iter_swap")


@dataclass(eq=False)
class Declaration:
    """A statement at namespace scope. It may declare several things, as `typedef struct S {} T;` does."""

    start: int
    end: int
    scopes: tuple[str, ...] = ()  # what opens each namespace around it
    names: set[str] = field(default_factory=set)  # it is needed where one of these is mentioned
    is_needed: bool = False  # even where none is
    operands: set[str] = field(default_factory=set)  # if these name classes, only with one of them
    mentions: set[str] = field(default_factory=set)  # names that may not be words, such as operator+
    is_class: bool = False
    kernel_template: str = ""  # its name, if it defines one
    bodies: list[Span] = field(default_factory=list)  # of its functions
    two_sided: set[Span] = field(default_factory=set)  # the bodies that are for the host too
    edits: list[Edit] = field(default_factory=list)  # which take host code out of it
    before: str = ""  # what must be declared first


class Outline:
    def __init__(self, listing: Listing, root: Node) -> None:
        self._listing = listing
        self._code = listing.code
        self.declarations: list[Declaration] = []
        self.host_names: set[str] = set()  # of functions and variables
        self.host_starts: set[int] = set()  # of their declarations
        self._is_kept: dict[tuple[str, str], bool] = {}  # by namespace and name
        self._marks = Marks(listing, root)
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
                    self.declarations.append(Declaration(*statement(self._code, node), names={node.name}))
            elif node.kind == Kind.NAMESPACE:
                self._read_scope(
                    node, (*scopes, f"{'inline ' * node.is_inline_namespace}namespace {node.name}")
                )
            elif declaration := self._read(node):
                declaration.scopes = scopes
                self.declarations.append(declaration)
                self._is_kept[scope.name, node.name] = True
            else:
                self._is_kept.setdefault((scope.name, node.name), False)

    def _read(self, node: Node) -> Declaration | None:
        made = Declaration(*statement(self._code, node), names={node.name.partition("<")[0]})
        if node.owner.kind in CLASSES:
            made.names = {node.owner.name}
        if node.kind in FUNCTIONS:
            return self._read_function(node, made)
        text = self._code[made.start : made.end]
        if node.kind == Kind.VARIABLE:
            return self._read_variable(node, made)
        if node.kind in CLASSES:
            if _INSTANTIATES_CLASS.match(text) or _specializes_for_host(node, text):
                return None
            made.is_class = True
            made.edits += list(self._host_members(node, made))
            if node.owner.name in ("std", "cub") and node.name.partition("<")[0] in library_classes():
                made.is_needed = not node.is_invalid  # a specialization, which only the library may name
                made.operands = set(WORD.findall(text.partition("{")[0]))
        elif node.kind == Kind.ENUM:
            made.names |= {child.name for child in node.children() if child.kind == Kind.ENUMERATOR}
        elif node.kind in (Kind.USING_DIRECTIVE, Kind.NAMESPACE_ALIAS):
            made.is_needed = node.kind == Kind.USING_DIRECTIVE
            made.before = "".join(map(_declare_namespace, node.children()))
        elif node.kind == Kind.USING:
            return self._read_using(node, made)
        elif node.kind == Kind.STATIC_ASSERT:
            made.is_needed = not names_hosted(text) and self.host_names.isdisjoint(WORD.findall(text))
        elif node.name.startswith("<deduction guide for "):
            made.names = {node.name[:-1].split()[-1]}
        return made

    def _read_variable(self, node: Node, made: Declaration) -> Declaration | None:
        # Its type may be defined in the same statement.
        types = [child for child in node.children() if child.kind in (*CLASSES, Kind.ENUM)]
        start, end = (types[0].start, types[0].end) if types else (made.end, made.end)
        head = (self._code[made.start : start] + self._code[end : made.end]).partition("=")[0]
        made.is_needed = bool(_DEVICE_MEMORY.search(head)) and not node.is_invalid
        if (made.is_needed or node.is_const or "constexpr" in head) and not _is_hosted(node):
            return made
        self._leave_out(node)
        edits = [Edit(made.start, start, ""), Edit(end, made.end - 1, "")]
        return Declaration(made.start, made.end, edits=edits) if types else None

    def _read_using(self, node: Node, made: Declaration) -> Declaration | None:
        qualifiers = re.findall(r"(\w+)\s*::", self._code[made.start : made.end]) or [""]
        if "std" in qualifiers:
            return made if node.name in library_words() else None
        if not self._is_kept.get((qualifiers[-1], node.name), True):
            return None
        made.is_needed = bool(_CALLED_UNSEEN.fullmatch(node.name))
        made.mentions = made.names
        return made

    def _read_function(self, node: Node, made: Declaration) -> Declaration | None:
        if not self._keep_function(node, made):
            return None
        head = head_of(self._code, node) + "".join(edit.text for edit in made.edits)
        if made.bodies and "__global__" in head:
            made.kernel_template = node.name if _TEMPLATE_HEAD.match(head) else ""
            made.is_needed = not made.kernel_template
        elif _CALLED_UNSEEN.fullmatch(node.name) and node.owner.kind not in CLASSES:
            made.is_needed = not node.is_invalid
            made.operands = set(WORD.findall(head.partition("(")[2]))
        return made

    def _keep_function(self, node: Node, made: Declaration) -> bool:
        """If it runs on a device, adds it to the declaration."""
        head, body = head_of(self._code, node), body_of(node)
        if inherited := self._marks.inherited(node):
            made.edits.append(inherited)
            head += inherited.text
        if not ON_DEVICE.search(head) and (
            not _UNMARKED.search(head) or names_hosted(self._code[slice(*statement(self._code, node))])
        ):
            self._leave_out(node)
            return False
        if body:
            made.bodies.append(body)
            made.two_sided |= {body} if "__host__" in head and not _UNMARKED.search(head) else set()
        return True

    def _host_members(self, owner: Node, made: Declaration) -> Iterator[Edit]:
        """Edits that take host code out of a class, and keep its layout."""
        name = owner.name.partition("<")[0]
        special: dict[Node, bool] = {}  # whether each constructor and destructor stays
        for member in owner.children():
            declared = member
            if member.kind == Kind.FRIEND:
                declared = next((child for child in member.children() if child.kind in FUNCTIONS), member)
            if declared.kind in FUNCTIONS:
                stays, span = self._keep_function(declared, made), statement(self._code, declared)
                if declared.name.partition("<")[0].lstrip("~") == name:
                    special[declared] = stays
                if not stays:
                    keeps_table = f"__device__ virtual void gpuabstract_host_{span.start}_() {{}}"
                    yield Edit(*span, keeps_table if declared.is_virtual else "")
            elif member.kind in CLASSES:
                yield from self._host_members(member, made)
            elif member.kind == Kind.FIELD and _is_hosted(member) and member.size_and_alignment[0] > 0:
                size, alignment = member.size_and_alignment
                kind = "struct" if _POINTER.search(member.type_name) else "class"  # see _constructors
                # One of several in a statement has the same span, and their texts are joined.
                opaque = f"{kind} {{ alignas({alignment}) char bytes[{size}]; }} gpuabstract_{member.name}_;"
                yield Edit(*statement(self._code, member), opaque)
            elif member.kind in (Kind.VARIABLE, Kind.TYPEDEF, Kind.ALIAS) and (
                member.is_invalid or _is_hosted(member)
            ):
                yield Edit(*statement(self._code, member), "")
        if not all(special.values()):
            yield Edit(owner.end - 1, owner.end - 1, self._constructors(name, special))

    def _constructors(self, name: str, special: dict[Node, bool]) -> str:
        """A class must not become a plain C struct, whose padding a derived class may not reuse."""
        constructors = [node for node in special if node.kind != Kind.DESTRUCTOR]
        # Device code may skip a host's default constructor only if that does nothing.
        has_default = not constructors or any(
            node.is_default_constructor
            and not special[node]
            and re.search(r"\)[\w\s]*(\{\s*\}|;)$", self._code[slice(*statement(self._code, node))])
            and not re.search(r"\)[\w\s]*:", head_of(self._code, node))
            for node in constructors
        )
        unusable = f"enum gpuabstract_host_ {{}}; __device__ {name}(gpuabstract_host_, gpuabstract_host_);"
        return f" public: {unusable} {f'{name}() = default;' * has_default}"

    def _leave_out(self, node: Node) -> None:
        self.host_names.add(node.name)
        self.host_starts.add(node.start)


def _is_hosted(node: Node) -> bool:
    """Whether its type is one that only the system's C++ library has."""
    return names_hosted(node.type_name)


def _specializes_for_host(node: Node, text: str) -> bool:
    """As `template <> struct Traits<std::string>` does."""
    head = re.match(rf"\s*template\b[^{{]*?\b{re.escape(node.name.partition('<')[0])}\s*<[^{{]*", text)
    return bool(head and (node.is_invalid or _is_hosted(node) or names_hosted(head[0])))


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
        first.two_sided |= later.two_sided
        first.edits = list(dict.fromkeys(first.edits + later.edits))
    return merged
