"""How opt inlines the calls, and tidies what that gives."""

import re
from collections import Counter

from gpuabstract_level_zero.translator import NAME, Program

# In clang's instructions, of which opt leaves about one in five. If a kernel would have more than the first,
# the functions that have more than the second, and several callers, stay functions.
LARGE_KERNEL, LARGE_FUNCTION = 500_000, 10_000

# The driver optimises for the device, so this only tidies. LLVM's usual passes invent intrinsics and types
# that SPIR-V lacks. A goto into a loop is mended, since it can crash a driver's compiler.
_TIDY = "sroa,infer-address-spaces,sroa,early-cse,sccp,simplifycfg,adce"
_LOWER = "lower-constant-intrinsics,scalarizer<load-store>,lower-switch,fix-irreducible,loop-simplify,dce"
_WIDE = re.compile(r"(?:div|rem|itofp)(?: \w+)*? i(?:6[5-9]|[7-9]\d|\d{3}) ")


def opt_arguments(text: str) -> list[str]:
    passes = f"globaldce,function(lower-expect),cgscc(devirt<8>(inline,function({_TIDY}))),globaldce"
    options = ["-enable-noalias-to-md-conversion=false", "--disable-symbolication", "-S"]
    if _WIDE.search(text):  # divisions and conversions of more than 64 bits become loops
        passes += ",require<libcall-lowering-info>,function(expand-ir-insts<O1>)"
        options += ["-expand-div-rem-bits=64", "-expand-fp-convert-bits=64"]
    return [f"-passes={passes},function({_LOWER})", *options]


def prepare_inlining(program: Program) -> None:
    """No threshold would do instead, since opt has lower ones for calls that it expects to be rare."""
    program.rest = re.sub(
        "^attributes .*",
        lambda group: re.sub(" noinline| optnone| alwaysinline", "", group[0]),
        program.rest,
        flags=re.MULTILINE,
    )
    kept = _kept(program)
    for name, function in program.functions.items():
        attribute = "noinline" if name in kept else "alwaysinline"
        function.suffix = re.sub(r" #\d+", rf" {attribute}\g<0>", function.suffix, count=1)


def _kept(program: Program) -> set[str]:
    """Inlining can double a kernel for each level of calls, and opt would then run for ever."""
    functions = program.functions
    calls = {
        name: [callee for callee in re.findall(rf"@({NAME})\(", function.body) if callee in functions]
        for name, function in functions.items()
    }
    if max(_sizes(program, calls, set()).values(), default=0) <= LARGE_KERNEL:
        return set()
    counts = Counter(callee for callees in calls.values() for callee in callees)
    shared = {name for name, count in counts.items() if count > 1}
    return {
        name
        for name, size in _sizes(program, calls, shared).items()
        if name in shared and size > LARGE_FUNCTION
    }


def _sizes(program: Program, calls: dict[str, list[str]], may_stay: set[str]) -> dict[str, int]:
    sizes: dict[str, int] = {}
    pending = [(name, False) for name in calls]
    while pending:
        name, callees_known = pending.pop()
        if callees_known:
            inlined = [
                callee for callee in calls[name] if callee not in may_stay or sizes[callee] <= LARGE_FUNCTION
            ]
            sizes[name] = program.functions[name].body.count("\n") + sum(sizes[callee] for callee in inlined)
        elif name not in sizes:
            sizes[name] = 0  # what a recursive call adds
            pending += [(name, True), *((callee, False) for callee in calls[name])]
    return sizes
