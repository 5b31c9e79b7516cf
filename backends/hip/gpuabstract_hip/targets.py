"""AMD's target names, such as "gfx90a:xnack-" and "gfx11-generic", and which of them a device runs."""

from typing import NamedTuple

# The processors that run each generic target's code, from LLVM's AMDGPU guide. The plainest comes first.
FAMILIES = {
    "gfx9-generic": ("gfx900", "gfx902", "gfx904", "gfx906", "gfx909", "gfx90c"),
    "gfx9-4-generic": ("gfx942", "gfx950"),
    "gfx10-1-generic": ("gfx1010", "gfx1011", "gfx1012", "gfx1013"),
    "gfx10-3-generic": ("gfx1030", "gfx1031", "gfx1032", "gfx1033", "gfx1034", "gfx1035", "gfx1036"),
    "gfx11-generic": ("gfx1100", "gfx1101", "gfx1102", "gfx1103", "gfx1150", "gfx1151", "gfx1152", "gfx1153"),
    "gfx12-generic": ("gfx1200", "gfx1201"),
}


class Target(NamedTuple):
    processor: str
    settings: frozenset[str]  # "xnack+", "sramecc-". Code that names neither state of one runs with both.


def parse(name: str) -> Target:
    processor, *settings = name.split(":")
    return Target(processor, frozenset(settings))


def rank(name: str, device: str, runs_generic_code: bool) -> int | None:
    """A processor's own code goes before generic code, and then the more settings the better.

    `device` has the state of each setting that the processor has. None for what it cannot run.
    """
    code, own = parse(name), parse(device)
    is_own = code.processor == own.processor
    is_of_family = runs_generic_code and own.processor in FAMILIES.get(code.processor, ())
    if not (is_own or is_of_family) or not code.settings <= own.settings:
        return None
    return 10 * is_own + len(code.settings)
