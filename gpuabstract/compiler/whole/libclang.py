"""The little of libclang that outlining a source needs."""

from collections.abc import Sequence
from ctypes import CDLL, CFUNCTYPE, POINTER, Structure, byref, c_char_p, c_int, c_longlong, c_uint, c_void_p
from enum import IntEnum
from os import fsencode
from pathlib import Path
from typing import Any

from gpuabstract.compiler.llvm import ADVICE
from gpuabstract.errors import CompileError, NotConfiguredError

_KEEP_GOING = 0x200
_NEXT_SIBLING = 1


class Kind(IntEnum):
    STRUCT, UNION, CLASS, ENUM, FIELD, ENUMERATOR, FUNCTION, VARIABLE, PARAMETER = range(2, 11)
    TYPEDEF, METHOD, NAMESPACE, LINKAGE, CONSTRUCTOR, DESTRUCTOR, CONVERSION = range(20, 27)
    TYPE_PARAMETER, VALUE_PARAMETER, TEMPLATE_PARAMETER, FUNCTION_TEMPLATE, CLASS_TEMPLATE = range(27, 32)
    PARTIAL_SPECIALIZATION, NAMESPACE_ALIAS, USING_DIRECTIVE, USING, ALIAS = range(32, 37)
    NAMESPACE_REFERENCE = 46
    BLOCK = 202
    TRY = 223
    STATIC_ASSERT, FRIEND = 602, 603


CLASSES = {Kind.STRUCT, Kind.UNION, Kind.CLASS, Kind.CLASS_TEMPLATE, Kind.PARTIAL_SPECIALIZATION}
FUNCTIONS = {
    *(Kind.FUNCTION, Kind.FUNCTION_TEMPLATE, Kind.METHOD),
    *(Kind.CONSTRUCTOR, Kind.DESTRUCTOR, Kind.CONVERSION),
}


class _Cursor(Structure):
    _fields_ = (("kind", c_int), ("extra", c_int), ("data", c_void_p * 3))


class _Location(Structure):
    _fields_ = (("data", c_void_p * 2), ("position", c_uint))


class _Range(Structure):
    _fields_ = (("data", c_void_p * 2), ("start", c_uint), ("end", c_uint))


class _Type(Structure):
    _fields_ = (("kind", c_int), ("data", c_void_p * 2))


class _String(Structure):
    _fields_ = (("data", c_void_p), ("flags", c_uint))


_Visitor = CFUNCTYPE(c_int, _Cursor, _Cursor, c_void_p)
# The result, and then the parameters.
_FUNCTIONS: dict[str, tuple[Any, ...]] = {
    "createIndex": (c_void_p, c_int, c_int),
    "parseTranslationUnit": (
        c_void_p,
        c_void_p,
        c_char_p,
        POINTER(c_char_p),
        c_int,
        c_void_p,
        c_uint,
        c_uint,
    ),
    "getTranslationUnitCursor": (_Cursor, c_void_p),
    "getFile": (c_void_p, c_void_p, c_char_p),
    "getLocationForOffset": (_Location, c_void_p, c_void_p, c_uint),
    "getCursor": (_Cursor, c_void_p, _Location),
    "visitChildren": (c_uint, _Cursor, _Visitor, c_void_p),
    "getCursorSpelling": (_String, _Cursor),
    "getCursorUSR": (_String, _Cursor),
    "getCString": (c_char_p, _String),
    "getCursorExtent": (_Range, _Cursor),
    "getRangeStart": (_Location, _Range),
    "getRangeEnd": (_Location, _Range),
    "getExpansionLocation": (None, _Location, c_void_p, c_void_p, c_void_p, POINTER(c_uint)),
    "getCursorSemanticParent": (_Cursor, _Cursor),
    "getCursorReferenced": (_Cursor, _Cursor),
    "isInvalidDeclaration": (c_uint, _Cursor),
    "Cursor_isInlineNamespace": (c_uint, _Cursor),
    "CXXMethod_isVirtual": (c_uint, _Cursor),
    "CXXConstructor_isDefaultConstructor": (c_uint, _Cursor),
    "getCursorType": (_Type, _Cursor),
    "getCanonicalType": (_Type, _Type),
    "getTypeSpelling": (_String, _Type),
    "isConstQualifiedType": (c_uint, _Type),
    "Type_getSizeOf": (c_longlong, _Type),
    "Type_getAlignOf": (c_longlong, _Type),
}


def find_library(clang: Path) -> Path:
    folders = [clang.resolve().parents[1] / name for name in ("lib", "lib64")]
    for pattern in ("libclang.so*", "libclang-[0-9]*.so*"):
        for folder in folders:
            for path in folder.glob(pattern):
                return path
    raise NotConfiguredError(f"this needs libclang, which is not in {folders[0]}. {ADVICE}")


class Tree:
    """A parsed file. Nothing is ever freed, since libclang has a process to itself."""

    def __init__(self, library: Path, source: Path, arguments: Sequence[str]) -> None:
        loaded = CDLL(str(library))
        self._functions = {name: loaded[f"clang_{name}"] for name in _FUNCTIONS}
        for name, (result, *parameters) in _FUNCTIONS.items():
            self._functions[name].restype, self._functions[name].argtypes = result, parameters
        words = (c_char_p * len(arguments))(*map(fsencode, arguments))
        index = self.call("createIndex", 0, 0)
        self._unit = self.call(
            "parseTranslationUnit", index, fsencode(source), words, len(words), None, 0, _KEEP_GOING
        )
        if not self._unit:
            raise CompileError(f"{library} could not read the source")
        self._file = self.call("getFile", self._unit, fsencode(source))
        self.root = Node(self, self.call("getTranslationUnitCursor", self._unit))

    def call(self, name: str, *arguments: object) -> Any:
        return self._functions[name](*arguments)

    def text(self, name: str, argument: object) -> str:
        """With a character for each byte, as in Listing."""
        return str(self.call("getCString", self.call(name, argument)) or b"", "latin-1")

    def declaration_named_at(self, offset: int) -> "Node":
        location = self.call("getLocationForOffset", self._unit, self._file, offset)
        return Node(self, self.call("getCursorReferenced", self.call("getCursor", self._unit, location)))


class Node:
    def __init__(self, tree: Tree, cursor: _Cursor) -> None:
        self._tree = tree
        self._cursor = cursor
        self.kind: int = cursor.kind

    @property
    def name(self) -> str:
        return self._tree.text("getCursorSpelling", self._cursor)

    @property
    def identity(self) -> str:
        """The same for each declaration of one thing."""
        return self._tree.text("getCursorUSR", self._cursor)

    @property
    def start(self) -> int:
        return self._offset("getRangeStart")

    @property
    def end(self) -> int:
        return self._offset("getRangeEnd")

    @property
    def owner(self) -> "Node":
        """The class, namespace or function that it belongs to, wherever it is written."""
        return Node(self._tree, self._ask("getCursorSemanticParent"))

    @property
    def target(self) -> "Node":
        """What a reference refers to."""
        return Node(self._tree, self._ask("getCursorReferenced"))

    @property
    def is_invalid(self) -> bool:
        return bool(self._ask("isInvalidDeclaration"))

    @property
    def is_inline_namespace(self) -> bool:
        return bool(self._ask("Cursor_isInlineNamespace"))

    @property
    def is_virtual(self) -> bool:
        return bool(self._ask("CXXMethod_isVirtual"))

    @property
    def is_default_constructor(self) -> bool:
        return bool(self._ask("CXXConstructor_isDefaultConstructor"))

    @property
    def is_const(self) -> bool:
        return bool(self._tree.call("isConstQualifiedType", self._type()))

    @property
    def type_name(self) -> str:
        return self._tree.text("getTypeSpelling", self._type())

    @property
    def size_and_alignment(self) -> tuple[int, int]:
        """Negative where they depend on a template's arguments."""
        return self._tree.call("Type_getSizeOf", self._type()), self._tree.call(
            "Type_getAlignOf", self._type()
        )

    def children(self) -> list["Node"]:
        found = []

        def visit(cursor: _Cursor, _parent: _Cursor, _data: int) -> int:
            found.append(Node(self._tree, cursor))
            return _NEXT_SIBLING

        self._tree.call("visitChildren", self._cursor, _Visitor(visit), None)
        return found

    def _ask(self, name: str) -> Any:
        return self._tree.call(name, self._cursor)

    def _type(self) -> Any:
        return self._tree.call("getCanonicalType", self._ask("getCursorType"))

    def _offset(self, end: str) -> int:
        offset, location = c_uint(), self._tree.call(end, self._ask("getCursorExtent"))
        self._tree.call("getExpansionLocation", location, None, None, None, byref(offset))
        return offset.value
