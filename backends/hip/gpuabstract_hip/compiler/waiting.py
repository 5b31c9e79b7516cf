"""Makes threads wait for each other as on NVIDIA's GPUs, in the kernels where running in step would not."""

import re
from collections.abc import Callable

from gpuabstract.compiler import Refusal
from gpuabstract.compiler.symbols import canonical, split_function
from gpuabstract_hip.compiler import ir
from gpuabstract_hip.compiler.hazards import MEET, POLL, Hazards
from gpuabstract_hip.compiler.turns import TAKE_TURN, take_turns

_REASON = (
    "its threads may wait for each other from different branches, and a function that is recursive or is "
    "called through a pointer has a barrier, a warp function or a loop that waits"
)


def schedule_waits(module: ir.Module, simplify: Callable[[str], str]) -> tuple[ir.Module, list[Refusal]]:
    """`simplify` runs LLVM's optimiser, which leaves each kernel in one piece."""
    waiting = _users_of_waits(module)
    if not any(kernel.name in waiting for kernel in module.kernels()):
        return module, []
    for function in module.functions.values():
        if function.name in (MEET, TAKE_TURN):  # nothing may be inferred about these yet
            function.prefix = ir.with_linkage(function.prefix, "weak hidden")
            module.set_inlining(function, "noinline")
        elif _is_library(function.name) and POLL.search(function.body):
            module.set_inlining(function, "noinline")
        elif function.name in waiting and not function.is_kernel:
            module.set_inlining(function, "alwaysinline")

    # What the optimiser found out about the registers that a function needs may not hold for long.
    module = ir.Module(re.sub(r' "amdgpu-no-[-\w]+"', "", simplify(str(module))))
    callees, refused = _waiting_callees(module), []
    for kernel in module.kernels():
        hazards = Hazards(kernel, (), callees)
        if hazards.calls and _exist_anywhere(module, hazards, callees, set()):
            symbol = ir.symbol(kernel.name)
            name = canonical(split_function(symbol, trusted=True)[0])
            advice = "note: call that function directly, and write its recursion as a loop"
            refused.append(Refusal(name, symbol, f"{name} cannot run on AMD GPUs: {_REASON}", advice))
        elif hazards.exist():
            take_turns(module, kernel, hazards.spins)
    for name in (MEET, TAKE_TURN):
        module.functions[name].prefix = ir.with_linkage(module.functions[name].prefix, "internal")
        module.set_inlining(module.functions[name], "alwaysinline")
    return module, refused


def _is_library(name: str) -> bool:
    """AMD's own functions wait in ways that suit a wavefront. Those of its allocator have only numbers."""
    return name.startswith("__ockl_") or name.isdecimal() or name in (MEET, TAKE_TURN)


def _users_of_waits(module: ir.Module) -> set[str]:
    polling = [name for name, f in module.functions.items() if POLL.search(f.body) and not _is_library(name)]
    return module.users([MEET, *polling], _is_library)


def _waiting_callees(module: ir.Module) -> set[str]:
    """The functions that could not be inlined and may wait, with "%" if a pointer can lead to one."""
    others = {n: f for n, f in module.functions.items() if not f.is_kernel and not _is_library(n)}
    direct = [n for n, f in others.items() if f"@{MEET}(" in f.body or Hazards(f, (), ()).spins]
    names = module.users(direct, _is_library) & others.keys()
    if not names:
        return names
    texts = [*module.variables.values(), *(function.body for function in module.functions.values())]
    if not any(re.search(rf"@{re.escape(name)}(?![\w.(])", text) for name in names for text in texts):
        return names
    indirect = [n for n, f in others.items() if re.search(r"\bcall [^@\n]* %[\w.]+\(", f.body)]
    return {"%", *names, *(module.users(indirect, _is_library) & others.keys())}


def _exist_anywhere(module: ir.Module, hazards: Hazards, callees: set[str], seen: set[object]) -> bool:
    """In a function or in those that it calls."""
    if hazards.exist():
        return True
    for callee, arguments in map(ir.call, hazards.calls):
        differs = tuple(argument.split()[-1] in hazards.differing for argument in arguments)
        for name in callees - {"%"} if callee.startswith("%") else [callee[1:]]:
            if (name, differs) not in seen:
                seen.add((name, differs))
                function = module.functions[name]
                differing = [p for p, flag in zip(function.parameters(), differs, strict=False) if flag]
                if _exist_anywhere(module, Hazards(function, differing, callees), callees, seen):
                    return True
    return False
