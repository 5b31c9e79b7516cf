"""Reads a parameter list written in C, such as "int n, const float* x"."""

import re

from gpuabstract.compiler.signature import NUMBERS, POINTER_SIZE, Parameter, Signature
from gpuabstract.compiler.symbols import split_list

MAX_LENGTH = 1 << 16

_IGNORED = {"volatile", "restrict", "__restrict", "__restrict__", "__grid_constant__", "struct", "enum"}
_INTEGER_WORDS = {"signed", "unsigned", "char", "short", "int", "long"}
_NAMED = {
    **{name: name for name in NUMBERS},
    **{f"{name}_t": name for name in NUMBERS},
    **dict.fromkeys(("size_t", "uintptr_t"), "uint64"),
    **dict.fromkeys(("ssize_t", "ptrdiff_t", "intptr_t"), "int64"),
    **dict.fromkeys(("half", "__half", "_Float16"), "float16"),
    **dict.fromkeys(("__nv_bfloat16", "__hip_bfloat16"), "bfloat16"),
    **{"float": "float32", "double": "float64", "void": "void"},
}


def parse_signature(text: str) -> Signature:
    """A type that C does not define is taken as a struct, and has size 0 when passed by value."""
    if len(text) > MAX_LENGTH:
        raise ValueError(f"a signature is limited to {MAX_LENGTH} characters, and this has {len(text)}")
    text = text.strip()
    if text.startswith("(") and text.endswith(")"):
        text = text[1:-1].strip()
    return Signature(() if text == "void" else map(_parameter, split_list(text)))


def _parameter(declaration: str) -> Parameter:
    # Template arguments and namespaces do not change how a value is passed.
    head, bracket, tail = declaration.partition("<")
    plain = f"{head}_ {tail.rpartition('>')[2]}" if bracket else head
    words = [word.removeprefix("std::") or "::" for word in re.findall(r"[\w:]+|\[\s*\]|\S", plain)]
    words = [word for word in words if word not in _IGNORED]
    levels = sum(word[0] in "*[" and word != "[" for word in words)
    const = "const" in (words[: words.index("*")] if "*" in words else words)
    words = [word for word in words if word != "const" and not re.fullmatch(r"\*|\[\s*\]", word)]

    count = next((n for n, word in enumerate(words) if word not in _INTEGER_WORDS), len(words))
    type_words, names = words[: count or 1], words[count or 1 :]
    if not words or len(names) > 1 or not all(re.fullmatch(r"[^\W\d][\w:]*", word) for word in words):
        raise ValueError(f"{declaration!r} is not a parameter such as 'int n' or 'const float* x'")
    kind = _integer(type_words) if count else _NAMED.get(type_words[0], "struct")
    if (names and names[0] in ("double", "float")) or (kind == "void" and not levels):
        raise ValueError(f"a kernel cannot take {declaration!r}")
    name = "".join(names)
    if levels:
        return Parameter(kind if levels == 1 else "void", POINTER_SIZE, True, const and levels == 1, name)
    kind = "int8" if kind == "char" else kind
    return Parameter(kind, NUMBERS.get(kind, 0), name=name)


def _integer(words: list[str]) -> str:
    if words == ["char"]:
        return "char"
    bits = 8 if "char" in words else 16 if "short" in words else 64 if "long" in words else 32
    return f"{'u' * ('unsigned' in words)}int{bits}"


def reconcile(declared: Signature, known: Signature | None) -> Signature | None:
    """What both tell together about a kernel, or None if they contradict each other."""
    if known is None:
        return declared if all(parameter.size for parameter in declared) else None
    if len(declared) != len(known) or not all(map(_agree, declared, known)):
        return None
    return Signature(map(_more_exact, declared, known))


def _agree(declared: Parameter, known: Parameter) -> bool:
    if not declared.size:  # a struct, an enum or a typedef
        return not known.pointer
    if declared.size != known.size:
        return False
    if known.type == "unknown":
        return True
    if known.type == "integer" and not known.pointer:
        return declared.pointer or "float" not in declared.type
    if declared.pointer != known.pointer:
        return False
    is_vague = known.pointer and {declared.type, known.type} & {"void", "struct", "char", "integer"}
    return bool(is_vague) or declared.type == known.type


def _more_exact(declared: Parameter, known: Parameter) -> Parameter:
    if known.layout or not declared.size:
        kind = "struct" if known.type == "unknown" else known.type
        return known._replace(type=kind, name=declared.name or known.name)
    return declared._replace(name=declared.name or known.name)
