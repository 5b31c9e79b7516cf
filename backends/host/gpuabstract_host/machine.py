"""What Linux tells about the CPU and the memory that this process may use."""

import functools
from pathlib import Path

from gpuabstract import settings
from gpuabstract.plugin import MemoryInfo
from gpuabstract.plugin.control_groups import folders, read

_CPU = Path("/sys/devices/system/cpu/cpu0")


def _table(text: str, separator: str) -> dict[str, str]:
    rows = (line.partition(separator) for line in text.splitlines())
    return {key.strip(): value.strip() for key, _, value in rows}


@functools.cache
def cpu_facts() -> dict[str, str]:
    """The first processor's rows of /proc/cpuinfo."""
    return _table(read(Path("/proc/cpuinfo")).partition("\n\n")[0], ":")


def cache_size(level: int) -> int:
    for folder in _CPU.glob("cache/index*"):
        if read(folder / "level") == str(level) and read(folder / "type") != "Instruction":
            return settings.byte_count(read(folder / "size") or "0")
    return 0


def clock_rate() -> int:
    if kilohertz := read(_CPU / "cpufreq/cpuinfo_max_freq"):
        return int(kilohertz) * 1000
    return int(float(cpu_facts().get("cpu MHz", 0)) * 1e6)


def memory() -> MemoryInfo:
    """What can be had without swapping or passing a container's limit."""
    rows = _table(read(Path("/proc/meminfo")), ":")
    free, total = (settings.byte_count(rows[name]) for name in ("MemAvailable", "MemTotal"))
    for group in folders():
        limit = read(group / "memory.max")
        if limit.isdecimal():
            reclaimable = int(_table(read(group / "memory.stat"), " ")["inactive_file"])
            used = int(read(group / "memory.current")) - reclaimable
            free, total = min(free, int(limit) - used), min(total, int(limit))
    return MemoryInfo(max(free, 0), total)
