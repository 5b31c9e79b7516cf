"""Reads the types in the debug information of LLVM's textual IR."""

import re

from gpuabstract.compiler.layouts.nodes import NOTE, Node

_LINE = re.compile(r"^(!\d+) = (?:distinct )?!(\w*)[({](.*)[)}]$", re.MULTILINE)
_FIELD = re.compile(r'(\w+): ("[^"]*"|[^,]*)')
_TAGS = {"DIBasicType": "base_type", "DISubrange": "subrange_type", "DISubroutineType": "subroutine_type"}


def notes_in_ir(text: str) -> list[Node]:
    lines = {label: (kind, body) for label, kind, body in _LINE.findall(text)}
    nodes: dict[str, Node] = {}
    unread: list[str] = []

    def node_at(label: str) -> Node:
        if label not in nodes:
            nodes[label] = Node("")
            unread.append(label)
        return nodes[label]

    notes = [
        node_at(label)
        for label, (kind, body) in lines.items()
        if kind == "DICompositeType" and f' name: "{NOTE}' in body
    ]
    while unread:
        label = unread.pop()
        node, (kind, body) = nodes[label], lines[label]
        fields = dict(_FIELD.findall(body))
        flags = fields.get("flags", "")
        node.tag = fields.get("tag", _TAGS.get(kind, "")).removeprefix("DW_TAG_")
        node.name = _unescaped(fields.get("name", "").strip('"'))
        is_array = node.tag == "array_type" and "DIFlagVector" not in flags  # which has no size in DWARF
        node.size = 0 if is_array or "FwdDecl" in flags else _number(fields, "size") // 8
        node.offset = _number(fields, "offset") // 8
        node.count = _number(fields, "count")
        node.encoding = fields.get("encoding", "").removeprefix("DW_ATE_")
        node.is_bit_field, node.is_static = "BitField" in flags, "StaticMember" in flags
        node.is_virtual = "DIFlagVirtual" in flags
        if fields.get("baseType") in lines:
            node.type = node_at(fields["baseType"])
        if fields.get("elements") in lines:
            node.children = [node_at(item) for item in re.findall(r"!\d+", lines[fields["elements"]][1])]
    return notes


def _number(fields: dict[str, str], key: str) -> int:
    text = fields.get(key, "")
    return int(text) if text.isdecimal() else 0


def _unescaped(text: str) -> str:
    data = re.sub(rb"\\([0-9A-F]{2})", lambda found: bytes([int(found[1], 16)]), text.encode())
    return data.decode(errors="replace")
