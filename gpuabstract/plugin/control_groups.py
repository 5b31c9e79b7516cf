"""The limits that a container or a batch system puts on this process."""

import functools
import math
import os
from pathlib import Path

_ROOT = Path("/sys/fs/cgroup")


def read(path: Path) -> str:
    """Empty where the kernel or a container does not offer the file."""
    try:
        return path.read_text().strip()
    except OSError:
        return ""


def folders() -> list[Path]:
    """Those of the process's control group and of the groups above it, whose limits all apply."""
    lines = read(Path("/proc/self/cgroup")).splitlines()
    own = Path(next((line[3:] for line in lines if line.startswith("0::")), "").lstrip("/"))
    return [_ROOT / group for group in (own, *own.parents)]


def usable_cores() -> int:
    return min([len(os.sched_getaffinity(0)), *_quotas()])


@functools.cache
def _quotas() -> list[int]:
    limits = (read(folder / "cpu.max").partition(" ") for folder in folders())
    return [math.ceil(int(quota) / int(period)) for quota, _, period in limits if quota.isdecimal()]
