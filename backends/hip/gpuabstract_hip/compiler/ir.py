"""LLVM IR as clang prints it, read only as far as the passes here need."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

from gpuabstract.compiler.reaching import reach
from gpuabstract.compiler.symbols import split_list

NAME = r'(?:[-\w$.]+|"[^"]*")'
GLOBAL = re.compile(rf"@({NAME})")
LOCAL = re.compile(r"%v[\d.]+")  # as `Function.blocks` spells values and labels
Blocks = dict[str, list[str]]

_FUNCTION = re.compile(rf"^define ([^@\n]*)@({NAME})(\(.*) \{{\n((?s:.*?))^\}}\n", re.MULTILINE)
_VARIABLE = re.compile(rf"^@({NAME}) = (.*)\n", re.MULTILINE)
_GROUP = re.compile(r"^attributes (#\d+) = \{ (.*) \}$", re.MULTILINE)
_LINKAGE = re.compile(
    r"^((internal|private|(linkonce|weak)(_odr)?|available_externally|dso_local|hidden|protected) )*"
)
_COMDAT = re.compile(rf",? comdat(\(\${NAME}\))?(?=,? align \d+|,? !|$)")
# AMD's library has types that are numbered like values. They appear only after these words.
_VALUE = re.compile(
    rf'"[^"]*"|(?:getelementptr(?: inbounds| nusw| nuw)* \(?|alloca |\d x |by(?:val|ref)\()%\d+|%({NAME})'
)
_DECORATION = re.compile(r"\b(?:range|nofpclass)\([^()]*\)")
_TYPE = re.compile(rf"[<\[{{]|%{NAME}|\bptr(?: addrspace\(\d+\))?|\b(?:i\d+|half|bfloat|float|double)\b")
_CASTS = re.compile(r"trunc|[sz]ext|fp(ext|trunc)|\w+to(fp|[su]i|int|ptr|addr)|(bit|addrspace)cast")


@dataclass
class Function:
    name: str
    prefix: str  # between `define` and the name
    suffix: str  # from the parameters to the brace
    body: str

    @property
    def is_kernel(self) -> bool:
        return "amdgpu_kernel " in self.prefix

    def parameters(self) -> list[str]:
        return LOCAL.findall(self._renamed(self.suffix))

    def blocks(self) -> Blocks:
        """Each instruction on one line. Numbers become names, so that instructions can be added and moved."""
        label = f"%v{len(self.parameters())}"
        blocks: Blocks = {label: []}
        body = self._renamed(re.sub(rf"^({NAME}):.*", r"%\1:", self.body, flags=re.MULTILINE))
        for line in re.sub(r"\n    (?!#)|\n  (?=\])", " ", body).splitlines():
            if line.startswith("%"):
                blocks[label := line[:-1]] = []
            elif re.match(r"  [%\w]", line):
                blocks[label].append(line.strip())
        return {label: lines for label, lines in blocks.items() if lines}

    def set_blocks(self, blocks: Blocks) -> None:
        self.suffix = self._renamed(self.suffix)
        self.body = "".join("\n  ".join([f"{label[1:]}:", *lines]) + "\n" for label, lines in blocks.items())

    def _renamed(self, text: str) -> str:
        own = re.findall(rf"^(?:  %)?({NAME})(?::| =)", self.body, re.MULTILINE)
        names = {name: f"%v.{number}" for number, name in enumerate(own)}

        def rename(found: re.Match[str]) -> str:
            name = found[1] or ""
            return f"%v{name}" if name.isdecimal() else names.get(name, found[0])

        return _VALUE.sub(rename, text)


class Module:
    def __init__(self, text: str) -> None:
        self.functions = {row[1]: Function(row[1], row[0], *row[2:]) for row in _FUNCTION.findall(text)}
        text = _FUNCTION.sub("", text)
        self.variables: dict[str, str] = dict(_VARIABLE.findall(text))
        self.rest = _VARIABLE.sub("", text)  # types, declarations, attributes and metadata
        self._groups = dict(_GROUP.findall(self.rest))

    def __str__(self) -> str:
        variables = (f"@{name} = {text}\n" for name, text in self.variables.items())
        functions = (
            f"define {f.prefix}@{f.name}{f.suffix} {{\n{f.body}}}\n" for f in self.functions.values()
        )
        return "".join([self.rest, *variables, *functions])

    def kernels(self) -> list[Function]:
        return [function for function in self.functions.values() if function.is_kernel]

    def set_inlining(self, function: Function, attribute: str) -> None:
        """Gives it `alwaysinline`, `noinline` or, with "", neither."""
        suffix = re.sub(r"#\d+", lambda group: self._groups[group[0]], function.suffix)
        suffix = re.sub(r" (alwaysinline|noinline|optnone)\b", "", suffix)
        function.suffix = re.sub(r"(?= (no(unwind|recurse)|convergent)\b)", f" {attribute}", suffix, count=1)

    def users(self, names: Iterable[str], skipping: Callable[[str], object]) -> set[str]:
        """These, and the functions and variables that refer to them at any remove."""
        direct: dict[str, list[str]] = {}
        for user, text in [*self.variables.items(), *((f.name, f.body) for f in self.functions.values())]:
            for name in () if skipping(user) else set(GLOBAL.findall(text)):
                direct.setdefault(name, []).append(user)
        return reach(names, lambda name: direct.get(name, ()))

    def result_type(self, instruction: str) -> str:
        name = opcode(instruction)
        text = _DECORATION.sub("", instruction.partition(" = ")[2])
        if _CASTS.fullmatch(name):
            return _first_type(text.rpartition(" to ")[2])
        first, *others = split_list(text)
        kind = _first_type(first)
        if name in ("icmp", "fcmp"):
            return f"{kind.partition(' x ')[0]} x i1>" if kind.startswith("<") else "i1"
        if name in ("select", "getelementptr", "atomicrmw"):
            return _first_type(others[0])
        if name == "cmpxchg":
            return f"{{ {_first_type(others[0])}, i1 }}"
        if name == "shufflevector":
            return f"{others[1].partition(' x ')[0]} x {kind.partition(' x ')[2]}"
        if name == "extractelement":
            return self._element(kind, 0)
        for index in filter(str.isdecimal, others if name == "extractvalue" else ()):
            kind = self._element(kind, int(index))
        return kind

    def _element(self, kind: str, index: int) -> str:
        if kind.startswith("%"):
            kind = self.rest.partition(f"\n{kind} = type ")[2].partition("\n")[0]
        if fields := re.fullmatch(r"<?\{(.*)\}>?", kind):
            return list(split_list(fields[1]))[index]
        return kind.partition(" x ")[2][:-1]


def with_linkage(text: str, linkage: str) -> str:
    """For a function's prefix or a variable's definition."""
    return _LINKAGE.sub(f"{linkage} ", without_comdat(text), count=1)


def without_comdat(text: str) -> str:
    return _COMDAT.sub("", text)


def symbol(name: str) -> str:
    """The name with no quotes or escapes."""
    data = re.sub(rb"\\(\w\w)", lambda code: bytes([int(code[1], 16)]), name.strip('"').encode())
    return data.decode(errors="replace")


def result(instruction: str) -> str:
    return instruction.partition(" ")[0] if instruction.startswith("%") else ""


def opcode(instruction: str) -> str:
    words = instruction.split(" ", 3)
    word = words[2 if instruction.startswith("%") else 0]
    return "call" if word.endswith("tail") else word.rstrip(",")


def operands(instruction: str) -> list[str]:
    """The values and labels that it names."""
    return LOCAL.findall(instruction, len(result(instruction)))


def call(instruction: str) -> tuple[str, list[str]]:
    """The callee, with its @ or %, and the arguments. The callee is "" for all but the call of a function."""
    found = opcode(instruction) == "call" and re.search(rf"([@%]{NAME})\((.*)\)", instruction)
    return (found[1], list(split_list(found[2]))) if found and " asm " not in instruction else ("", [])


def incoming(phi: str) -> Iterator[tuple[str, str]]:
    """Each value, and the block that it comes from."""
    for item in split_list(phi[phi.index("[ ") :]):
        if item.startswith("["):
            value, _, label = item[2:-2].rpartition(", ")
            yield value, label


def substitute(text: str, names: Mapping[str, str]) -> str:
    return LOCAL.sub(lambda name: names.get(name[0], name[0]), text)


def _first_type(text: str) -> str:
    found = _TYPE.search(text)
    assert found, text
    if found[0] not in "<[{":
        return found[0]
    depth = 0
    for end, character in enumerate(text[found.start() :], found.end()):
        depth += (character in "<[{") - (character in ">]}")
        if not depth:
            return text[found.start() : end]
    raise AssertionError(text)
