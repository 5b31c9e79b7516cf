"""Judges whether a source that calls HIP's mask-less warp functions can be given warps of 32 lanes.

No compiler can tell which width an author had in mind, so this leans to refusal, which `warp_size=` lifts.
include/gpuabstract/hip/wavefronts.h acts on the verdict.
"""

import re

MASKLESS = r"__(?:shfl(?:_up|_down|_xor)?|ballot|any|all|lane_id)"

_VERDICT = "#define GPUABSTRACT_TRUST_"
_SAYS_64 = re.compile(
    r"(?<![\w.])(?:6[34]|0x0*(?:3f|40|f{16}))[ul]*(?![\w.])|(?:<<|>>)=?\s*6u?\b", re.IGNORECASE
)
_HARMLESS = re.compile(
    r'"[^"\n]*"|^\s*#\s*(?:line|\d).*|\[\s*64\s*\]|__launch_bounds__\s*\([^()]*', re.MULTILINE
)
_ASKS_FOR_WIDTH = re.compile(r"\b(?:warpSize|__AMDGCN_WAVEFRONT_SIZE_*)\b")


def verdict(code: str, warp_size: int) -> list[str]:
    """The lines that tell it to the header. `code` has no comments."""
    if not re.search(rf"\b{MASKLESS}\b", code):
        return []
    if warp_size:
        trust = "was_given_width_"
    elif _SAYS_64.search(_HARMLESS.sub(" ", code)):
        trust = "says_64_"
    else:
        trust = "uses_warp_size_" if _ASKS_FOR_WIDTH.search(code) else "says_nothing_"
    return [f"{_VERDICT} gpuabstract::{trust}"]


def has_verdict(preamble: str) -> bool:
    return _VERDICT in preamble
