"""Keeps the lanes of a warp in the same round of each loop that calls one of HIP's mask-less functions.

Else a lane that skips the call could go on, and in its next round meet lanes that are still in this one.
The compiler marks every basic block with a call. Those that end such a loop become waits, and the rest go.
"""

import re

MARK = "__sanitizer_cov_trace_pc"  # as g++ names it

_MARK = re.compile(rf"\t(?:callq?|bl)\t{MARK}\b")
_MEETING = re.compile(r"\t(?:callq?|bl)\t_ZN11gpuabstract13meet_together")
_JUMP = re.compile(r"\t(?:j\w+|b|b\.?\w\w|[ct]bn?z)\t(?:.*[ ,])?(\.L\w+)")
_LABEL = re.compile(r"(\.L\w+):")


def keep_together(assembly: str) -> str:
    lines = assembly.split("\n")
    labels: dict[str, int] = {}
    ends: set[int] = set()
    mark = meeting = -1  # the latest line of each kind
    for number, line in enumerate(lines):
        if label := _LABEL.match(line):
            labels[label[1]] = number
        elif _MARK.match(line):
            mark = number
        elif _MEETING.match(line):
            meeting = number
        elif (jump := _JUMP.match(line)) and labels.get(jump[1], number) < meeting:
            ends.add(mark)
            meeting = number  # g++ enters a loop at its end, so an outer one may jump back only this far
    for number, line in enumerate(lines):
        if _MARK.match(line):
            lines[number] = line.replace(MARK, "gpuabstract_host_end_round") * (number in ends)
    return "\n".join(lines)
