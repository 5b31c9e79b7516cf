"""Finds and runs clang, which reads whole files and compiles for Level Zero."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from gpuabstract import settings
from gpuabstract.errors import NotConfiguredError

OLDEST_LLVM = 22
CLANG: settings.Setting[Path | None] = settings.Setting(
    "CLANG", settings.path, None, "the path of the clang that reads whole files and compiles for Level Zero"
)
ADVICE = (
    f"Install clang-{OLDEST_LLVM} and llvm-{OLDEST_LLVM} (Debian, Ubuntu) or clang={OLDEST_LLVM}, "
    f"libclang={OLDEST_LLVM} and llvm-tools={OLDEST_LLVM} (conda-forge), or set {CLANG.variable} to the path "
    "of such a clang"
)


def find_clang() -> Path:
    """The newest clang, without running any. One whose path does not tell its version comes last."""
    if override := CLANG.get():
        if not shutil.which(override):
            raise NotConfiguredError(f"{CLANG.variable} names {override}, which is not a program. {ADVICE}")
        return override
    folders = [Path(sys.prefix, "bin"), *map(Path, os.get_exec_path())]
    found = [path for folder in folders for name in ("clang", "clang-[0-9]*") for path in folder.glob(name)]
    usable = [path for path in found if shutil.which(path) and not 0 < _version_in(path) < OLDEST_LLVM]
    if not usable:
        raise NotConfiguredError(
            f"this needs clang {OLDEST_LLVM} or later, which was not found. {ADVICE}. "
            f"Looked in: {', '.join(map(str, dict.fromkeys(folders)))}"
        )
    return max(usable, key=_version_in)


def check_version(clang: Path) -> None:
    if _version_in(clang) >= OLDEST_LLVM:
        return
    version = execute(clang, ["-dumpversion"]).stdout.decode(errors="replace").strip()
    major = version.partition(".")[0]
    if not major.isdecimal() or int(major) < OLDEST_LLVM:
        raise NotConfiguredError(
            f"{clang} is not clang {OLDEST_LLVM} or later (it says {version!r}). {ADVICE}"
        )


def execute(tool: Path, arguments: Sequence[str], text: str = "") -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run([tool, *arguments], input=os.fsencode(text), capture_output=True)
    except OSError as error:
        raise NotConfiguredError(f"{tool} did not start: {error}. {ADVICE}") from None


def _version_in(path: Path) -> int:
    found = re.search(r"clang-(\d+)$|llvm-?(\d+)/bin/clang$", str(path.resolve()))
    return int(found[1] or found[2]) if found else 0
