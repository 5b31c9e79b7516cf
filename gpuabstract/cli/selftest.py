"""`gpuabstract selftest`: the conformance suite on this machine, with all that a bug report needs."""

import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import gpuabstract
from gpuabstract.cli import info

SUITE = Path(gpuabstract.__file__).parent / "testing" / "conformance"


def run(backends: list[str], pytest_arguments: list[str]) -> int:
    if importlib.util.find_spec("pytest") is None:
        raise gpuabstract.NotConfiguredError("selftest needs pytest: run `pip install pytest`")
    print(info.as_text(info.gather()), flush=True)
    results = {}
    for backend in backends or [gpuabstract.device().backend]:
        print(f"\nconformance of {backend}:", flush=True)
        # A process for each, so that a driver's crash is a result. A project's own pytest settings stay out.
        isolated = ["-c", os.devnull, "--rootdir", str(SUITE), "-p", "no:cacheprovider"]
        reporting = ["-q", "-ra", "--tb=short", "--gpu-backend", backend]
        command = [sys.executable, "-m", "pytest", str(SUITE), *isolated, *reporting, *pytest_arguments]
        results[backend] = subprocess.run(command).returncode
    print()
    for backend, status in results.items():
        failure = f"was ended by signal {-status}" if status < 0 else "FAILED"
        print(f"selftest of {backend} {failure if status else 'passed'}")
    return int(any(results.values()))
