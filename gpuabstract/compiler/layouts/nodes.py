"""Types as debug information has them, whichever its format."""

from dataclasses import dataclass, field

from gpuabstract.compiler.symbols import demangle

NOTE = "gpuabstract_note_"  # of include/gpuabstract/layout.h
RECORDS = ("structure_type", "class_type", "union_type")
POINTERS = ("pointer_type", "reference_type", "rvalue_reference_type")
_ALIASES = ("typedef", "const_type", "volatile_type", "restrict_type", "atomic_type")


@dataclass(eq=False, slots=True)
class Node:
    tag: str  # DWARF's, without DW_TAG_
    name: str = ""
    size: int = 0  # 0 for a type that is not complete
    offset: int = 0
    type: "Node | None" = None  # None is void
    children: list["Node"] = field(default_factory=list)
    count: int = 0  # of a subrange
    encoding: str = ""  # of a base type: DWARF's, without DW_ATE_
    is_bit_field: bool = False
    is_static: bool = False
    is_virtual: bool = False


def resolve(node: Node | None) -> tuple[Node | None, bool]:
    """The type behind typedefs and qualifiers, and whether it is const."""
    is_const = False
    while node and node.tag in _ALIASES:
        is_const |= node.tag == "const_type"
        node = node.type
    return node, is_const


def bare(node: Node | None) -> Node | None:
    """The type behind pointers and arrays too."""
    while node and node.tag in (*_ALIASES, *POINTERS, "array_type"):
        node = node.type
    return node


def members(record: Node, start: int = 0, scope: str = "") -> list[tuple[str, int, Node]]:
    """The base class, offset and node of each data member, with those of bases and of nameless members."""
    found = []
    for child in record.children:
        if child.tag not in ("member", "inheritance") or child.is_static:
            continue
        inner = resolve(child.type)[0]
        # NVIDIA's compiler describes a class after it has turned it into C.
        is_base = child.tag == "inheritance" or child.name.startswith("__b_")
        if child.is_virtual or child.name.startswith(("_vptr", "__vptr", "__v_")):
            found.append((scope, start, Node("member", is_virtual=True)))
        elif inner and inner.tag in RECORDS and (is_base or not child.name):
            found += members(inner, start + child.offset, _name_of_base(inner) if is_base else scope)
        elif child.name and not child.name.startswith("__nv_no_debug_dummy"):
            found.append((scope, start + child.offset, child))
    return found


def own_name(mangled: str) -> str:
    """Of a type, with no namespace or arguments."""
    name = demangle(f"_ZTS{mangled}", trusted=True).removeprefix("typeinfo name for ")
    return name.partition("<")[0].rpartition("::")[2]


def _name_of_base(base: Node) -> str:
    """NVIDIA's compiler mangles that of a base whose padding is reused."""
    _, prefix, mangled = base.name.partition("__SO__")
    return own_name(mangled) if prefix else base.name.partition("<")[0]
