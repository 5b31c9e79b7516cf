"""Learns the layouts of structs from the compiler itself, in builds that serve nothing else.

Debug information gives the names, types and offsets of members, private ones too. It does not tell
alignments, and NVIDIA's has no namespaces and leaves out the structs that are only pointed to. So each
struct is also asked about, by a note after the user's source (include/gpuabstract/layout.h). Where the
answers show more structs, another build asks about those.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from gpuabstract.compiler import elf
from gpuabstract.compiler.interface import Request
from gpuabstract.compiler.layouts import dwarf, guesses, metadata
from gpuabstract.compiler.layouts.nodes import NOTE, RECORDS, Node, bare, members, resolve
from gpuabstract.compiler.layouts.translation import Answer, Translator, built_in
from gpuabstract.compiler.signature import Layout
from gpuabstract.compiler.symbols import demangle, type_name
from gpuabstract.errors import CompileError, NotFoundError

MAX_ROUNDS = 8  # a template can point to ever new instances of itself

_ASK = "gpuabstract_ask_"
_SYMBOL = re.compile(rb"_Z\d+%bILi(\d+)E[\w$\x80-\xff]+Evl" % _ASK.encode())
_BLAMED = re.compile(r"<notes>[:(](\d+)|line (\d+) of <notes>")

# Takes the source to append to the request's. Gives an ELF object, PTX or LLVM IR with debug information.
DebugBuilder = Callable[[str], bytes]


class Findings(NamedTuple):
    parameters: list[Layout | None]  # of each value, or of what it points to
    types: dict[str, Layout]


def find_layouts(request: Request, parameters: Sequence[tuple[str, int]], build: DebugBuilder) -> Findings:
    """For the request's `types`, and for parameters given as a kernel's address and a position."""
    roots = [
        f"gpuabstract::Nth_<{index}, decltype(gpuabstract::types_of_({address}))>"
        for address, index in parameters
    ]
    named = [*request.types, *guesses.type_names(request)]
    survey = _Survey(build)
    questions = [*roots, *map(_bare, roots), *named]
    for _ in range(MAX_ROUNDS):
        survey.ask(questions)
        reached = survey.reach([*roots, *request.types])
        questions = [question for node, question in reached.items() if survey.has_question(node, question)]
        if not questions:
            break
    for name in request.types:
        if name not in survey.types:
            raise NotFoundError(f"{request.filename} has no complete type {name!r}")

    translator = Translator(survey.answers)
    layouts = [translator.layout(node, True) for node in reached if node in survey.answers]
    types = {layout.name: layout for layout in layouts if layout.kind in ("struct", "union", "opaque")}
    for name in named:
        node = resolve(survey.types.get(name))[0]
        if node and (name in request.types or node.tag in RECORDS):
            types[type_name(name)] = translator.layout(node, True)
    types.pop("", None)
    return Findings([_of_parameter(translator, survey.types.get(root)) for root in roots], types)


def _of_parameter(translator: Translator, node: Node | None) -> Layout | None:
    layout = translator.layout(node, False)
    layout = layout.item if layout.kind == "pointer" and layout.item else layout
    return layout if layout.size else None


class _Survey:
    """A question is C++ for a type."""

    def __init__(self, build: DebugBuilder) -> None:
        self._build = build
        self._questions: list[str] = []
        self._asked: set[str] = set()
        self.types: dict[str, Node] = {}  # by question
        self.answers: dict[Node, Answer] = {}

    def ask(self, questions: Sequence[str]) -> None:
        """The earlier ones are asked again, since each build has nodes of its own."""
        self._questions = list(dict.fromkeys([*self._questions, *questions]))
        self._asked.update(questions)
        output = self._build_most()
        symbols = {int(found[1]): found[0].decode(errors="replace") for found in _SYMBOL.finditer(output)}
        self.types, self.answers = {}, {}
        for note in _notes(output):
            parts = {member.name: member.type for member in note.children}
            value = resolve(parts.get("value_"))[0]
            if value and value.name != "Incomplete_":
                index, alignment = _length(parts["index_"]) - 1, _length(parts["alignment_"])
                self.types[self._questions[index]] = value
                self.answers[value] = Answer(
                    _name_in(symbols.get(index, "")), alignment, parts["underlying_"]
                )

    def reach(self, questions: Sequence[str]) -> dict[Node, str]:
        """Each struct and enum that their types lead to, with a question that means it."""
        found: dict[Node, str] = {}
        unread = [(self.types.get(question), question) for question in questions]
        for node, question in unread:
            node, twin = bare(node), resolve(self.types.get(_bare(question)))[0]
            if not node or node.tag not in (*RECORDS, "enumeration_type") or built_in(node):
                continue
            if twin and twin is not node and node not in self.answers:
                # NVIDIA's compiler describes a type again for each scope that first mentions it.
                node.tag, node.type, node = "typedef", twin, twin
            if node not in found:
                found[node] = _bare(question)
                unread += _member_questions(node, found[node])
        return found

    def has_question(self, node: Node, question: str) -> bool:
        return node not in self.answers and not node.type and question not in self._asked

    def _build_most(self) -> bytes:
        """Leaves out the questions that the compiler refuses."""
        while True:
            lines = [
                f"template __device__ void {_ASK}<{index}, {question}>(long);"
                for index, question in enumerate(self._questions)
            ]
            try:
                return self._build(
                    "\n".join(["#include <gpuabstract/layout.h>", '#line 1 "<notes>"', *lines, ""])
                )
            except CompileError as error:
                blamed = {int(first or second) - 1 for first, second in _BLAMED.findall(error.log)}
                kept = [question for index, question in enumerate(self._questions) if index not in blamed]
                if kept == self._questions:
                    raise
                self._questions = kept


def _bare(question: str) -> str:
    return f"gpuabstract::Bare_<{question}>"


def _member_questions(record: Node, question: str) -> Iterator[tuple[Node | None, str]]:
    rows = members(record)
    counts = Counter(member.name for _, _, member in rows)
    for base, _, member in rows:
        scope = f"{base}::" if base and counts[member.name] > 1 else ""
        yield member.type, f"decltype({question}::{scope}{member.name})"


def _notes(output: bytes) -> list[Node]:
    if NOTE.encode() not in output and _ASK.encode() not in output:
        return []
    if output.startswith(elf.MAGIC):
        return dwarf.notes_in_elf(output)
    text = output.decode(errors="replace")
    return metadata.notes_in_ir(text) if "!DICompileUnit" in text else dwarf.notes_in_ptx(text)


def _length(array: Node | None) -> int:
    array = resolve(array)[0]
    assert array
    return array.children[0].count


def _name_in(symbol: str) -> str:
    """Empty for a type that has none."""
    found = re.fullmatch(rf"void {_ASK}<\d+, (.*)>\(long\)", demangle(symbol, trusted=True))
    return type_name(found[1]) if found and not re.search(r"[{$]|__Ut|__C\d", found[1]) else ""
