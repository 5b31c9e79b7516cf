"""Keeps the thread sanitizer from checking threadIdx and its like. Every thread uses them, and none wrongly.

One that is overlooked here only costs time.
"""

import re

_INDEX = r"_ZN11gpuabstract7indices\w+"

_POINTER_USE = re.compile(
    r"^define|^  (?:(?P<name>%\S+) = (?:call .*@llvm\.threadlocal\.address\S*\(|getelementptr [^,\n]*, )"
    r"|(?:%\S+ = load|store) [^,\n]*, )ptr (?:align \d+ )?(?P<from>[%@][\w.]+).*",
    re.MULTILINE,
)

_CHECK = r"\t__tsan_(?:read|write)4\b.*\n"
_NO_CODE = r"(?:\t\.loc|\.L[BV]).*\n"
_ON_AARCH64 = re.compile(
    rf"^(\t\.tlsdesccall\t{_INDEX}\n\tblr\t.*\n(?:\tmrs\t.*\n)?\tadd\t(x\d+), x\d+, x0\n(?:{_NO_CODE})*"
    rf"\t(?:mov\tx0, \2|add\tx0, \2, \d+)\n(?:{_NO_CODE})*)\tbl{_CHECK}",
    re.MULTILINE,
)
_ADDRESS = rf"(?:\tleaq\t\S*{_INDEX}@tpoff\(%\w+\)|\taddq\t\$\S*{_INDEX}@tpoff), "
# Code that nothing jumps into, and that sets no register but its last operand or those that a call may.
_STRETCH = re.compile(
    rf"^(?:\tmovq\t%fs:0, |{_ADDRESS}).*\n"
    rf"(?:{_NO_CODE}|\t(?:mov|lea|add|sub|imul|sal|cmp[lq]|test|j|call)\w*\t.*\n)*",
    re.MULTILINE,
)
_MOVE = re.compile(
    rf"(?:{_ADDRESS}|\tmovq\t(?P<copied>%\w+), |\tleaq\t[48]\((?P<offset>%\w+)\), )(?P<to>%\w+)\n"
)
_FOR_THE_CALL = re.compile(rf"^(?:{_NO_CODE}|\t(?:mov|lea|add)q\t.*, %r(?:di|ax)\n)+\Z", re.MULTILINE)
_FOLLOWED = {  # by each of their names
    name: names[0]
    for names in (
        ("%rdi", "%edi", "%di", "%dil"),
        ("%rbx", "%ebx", "%bx", "%bl", "%bh"),
        ("%rbp", "%ebp", "%bp", "%bpl"),
        *([f"%r{number}{size}" for size in ("", "d", "w", "b")] for number in range(12, 16)),
    )
    for name in names
}


def exempt_in_ir(ir: str) -> str:
    """For clang, before any pass has run."""
    pointers: set[str] = set()  # to an index, in the present function

    def replace(found: re.Match[str]) -> str:
        if found[0].startswith("define"):
            pointers.clear()
        elif found["from"] in pointers or re.match(f"@{_INDEX}", found["from"]):
            if not found["name"]:
                return f"{found[0]}, !nosanitize !{{}}"
            pointers.add(found["name"])
        return found[0]

    return _POINTER_USE.sub(replace, ir)


def exempt_in_assembly(assembly: str) -> str:
    """For g++, which has no way to be told."""
    return _STRETCH.sub(_without_checks, _ON_AARCH64.sub(r"\1", assembly))


def _without_checks(stretch: re.Match[str]) -> str:
    pointers: set[str] = set()  # registers
    kept: list[str] = []
    for line in stretch[0].splitlines(keepends=True):
        if "%rdi" in pointers and re.fullmatch(f"\tcall{_CHECK}", line):
            kept = [_FOR_THE_CALL.sub(lambda code: "".join(re.findall(_NO_CODE, code[0])), "".join(kept))]
        else:
            kept.append(line)
        move = _MOVE.fullmatch(line)
        source = move and (move["copied"] or move["offset"])
        if move and move["to"] in _FOLLOWED and (not source or source in pointers):
            pointers.add(move["to"])
        else:
            pointers.discard("%rdi" if line.startswith("\tcall") else _FOLLOWED.get(line.split()[-1], ""))
    return "".join(kept)
