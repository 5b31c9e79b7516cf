"""Settles what the host sees of a module, on clang's output and before anything is optimised away."""

import re

from gpuabstract.compiler.probing import PROBE
from gpuabstract_hip.compiler.ir import GLOBAL, Module, symbol, with_linkage, without_comdat

ADDRESS = "gpuabstract_address_"  # with a number, a variable that holds the address of a kernel asked for

_DYNAMIC_SHARED = "gpuabstract_dynamic_shared"
_NOT_THE_USERS = re.compile(r'"?(_Z[TGZ]|__o|_ZN\w?11gpuabstract|\d)')  # _ZZ is for a function's own


def requested_kernels(module: Module) -> list[str]:
    count = sum(name.startswith(ADDRESS) for name in module.variables)
    return [symbol(GLOBAL.findall(module.variables[f"{ADDRESS}{index}"])[0]) for index in range(count)]


def settle_interface(module: Module) -> None:
    """Exports the kernels and variables, and nothing else. The probes have done their job and go."""
    module.rest = re.sub(r"^source_filename = .*", "", module.rest, count=1, flags=re.MULTILINE)  # it varies
    for function in module.functions.values():
        is_exported = function.is_kernel and PROBE not in function.name
        function.prefix = with_linkage(function.prefix, "protected" if is_exported else "internal")
        function.suffix = without_comdat(function.suffix)
    lists = [module.variables.pop(name, "") for name in ("llvm.used", "llvm.compiler.used")]
    marked = set(GLOBAL.findall(" ".join(lists)))
    module.variables = {
        name: _exported(name, definition, name in marked)
        for name, definition in module.variables.items()
        if not name.startswith((ADDRESS, "__hip_cuid_"))
    }
    _merge_dynamic_shared_memory(module)


def _exported(name: str, definition: str, is_marked: bool) -> str:
    """A variable's definition, changed so that the host can find it and write to it, even if it is static."""
    found = re.match(r"([\w ]*addrspace\([14]\) )(?:externally_initialized )?(global|constant) ", definition)
    if not found or re.match("external|private|appending", definition) or _NOT_THE_USERS.match(name):
        return definition
    may_change = is_marked or found[2] == "global"
    start = found[1] + "externally_initialized " * may_change
    return with_linkage(start + definition[found.start(2) :], "protected")


def _merge_dynamic_shared_memory(module: Module) -> None:
    """All `extern __shared__` arrays are the same memory, which the optimiser must know."""
    alignments = {
        name: int(found[1])
        for name, text in module.variables.items()
        if (found := re.match(r"external [\w ]*addrspace\(3\) .*, align (\d+)", text))
    }
    if not alignments:
        return
    module.variables = {name: text for name, text in module.variables.items() if name not in alignments}
    alignment = max(16, *alignments.values())
    module.variables[_DYNAMIC_SHARED] = f"external hidden addrspace(3) global [0 x i8], align {alignment}"
    for function in module.functions.values():
        function.body = GLOBAL.sub(
            lambda found: f"@{_DYNAMIC_SHARED}" if found[1] in alignments else found[0], function.body
        )
