"""Gives NVIDIA's results to arithmetic that C++ leaves undefined, before opt can assume it away."""

import re

from gpuabstract_level_zero.translator import Program

_RISKY = re.compile(
    r"^  %(?P<n>\d+) = (?P<op>[su]div|[su]rem|shl|[al]shr)(?: nuw| nsw)* i(?P<bits>\d+) (?P<a>[^,\n]+), "
    r"(?P<b>[%-]?\d+)(?P<rest>(?:, !.*)?)$",
    re.MULTILINE,
)
_CONVERSION = re.compile(
    r"^  %(?P<n>\d+) = call i(?P<bits>\d+) @llvm\.(?P<op>fpto[su]i)\.sat\.i\d+\.f(?P<real>\d+)"
    r"\((?P<a>.*)\)(?P<rest>.*)$",
    re.MULTILINE,
)

# In these lines, T is the type, and ~ starts a name that belongs to the instruction.
_BY_ZERO = ["~zero = icmp eq T {b}, 0"]
_UNSIGNED = [
    *_BY_ZERO,
    "~by = select i1 ~zero, T 1, T {b}",
    "~plain = {op} T {a}, ~by",
    "%{n} = select i1 ~zero, T -1, T ~plain",
]
_SIGNED = [  # the least number divided by -1 faults on a CPU too
    *_BY_ZERO,
    "~minus = icmp eq T {b}, -1",
    "~odd = or i1 ~zero, ~minus",
    "~by = select i1 ~odd, T 1, T {b}",
    "~plain = {op} T {a}, ~by",
    "~negated = sub T 0, ~plain",
    "~signed = select i1 ~minus, T ~negated, T ~plain",
    "%{n} = select i1 ~zero, T -1, T ~signed",
]
_FITS = ["~fits = icmp ult T {b}, {bits}"]
_LOGICAL = [*_FITS, "~plain = {op} T {a}, {b}", "%{n} = select i1 ~fits, T ~plain, T 0"]
_ARITHMETIC = [*_FITS, "~by = select i1 ~fits, T {b}, T {last}", "%{n} = ashr T {a}, ~by"]
_GUARDED = {
    **{"udiv": _UNSIGNED, "urem": _UNSIGNED, "sdiv": _SIGNED, "srem": _SIGNED},
    **{"shl": _LOGICAL, "lshr": _LOGICAL, "ashr": _ARITHMETIC},
}
# A conversion saturates at 32 or 64 bits, and a smaller type takes the low bits of that.
_CONVERTED = [
    "~plain = call i{wide} @llvm.{op}.sat.i{wide}.f{real}({a})",
    "~nan = fcmp uno {a}, zeroinitializer",
    "~wide = select i1 ~nan, i{wide} {nan}, i{wide} ~plain",
    "%{n} = {narrow} i{wide} ~wide to T",
]


def define_arithmetic(program: Program) -> None:
    for function in program.functions.values():
        function.body = _CONVERSION.sub(_convert, _RISKY.sub(_guard, function.body))


def _guard(found: re.Match[str]) -> str:
    bits, second = int(found["bits"]), found["b"]
    if second[0] != "%" and (0 <= int(second) < bits if "sh" in found["op"] else int(second) not in (0, -1)):
        return found[0]
    return _expand(_GUARDED[found["op"]], found, last=bits - 1)


def _convert(found: re.Match[str]) -> str:
    bits = int(found["bits"])
    wide = max(bits, 32)
    nan = 1 << wide - 1 if wide == 64 or (wide, found["real"]) == (32, "64") else 0
    if bits == wide and not nan:
        return found[0]
    return _expand(_CONVERTED, found, wide=wide, nan=nan, narrow="bitcast" if bits == wide else "trunc")


def _expand(lines: list[str], found: re.Match[str], **more: object) -> str:
    text = "\n".join(f"  {line}{{rest}}" for line in lines).replace("T", "i{bits}").replace("~", "%of.{n}.")
    return text.format(**found.groupdict(), **more)
