"""Runs the faulty kernels and their twins under compute-sanitizer, for the table in docs/checker.md.

From `tests`, on a machine with an NVIDIA GPU, compute-sanitizer and CuPy: `python -m bugs.sanitize`.
"""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from bugs.cases import CASES, module

import gpuabstract as gpu

TOOLS = ("memcheck", "racecheck", "initcheck", "synccheck")
PATIENCE = 25  # seconds for one process
# With no pool, the tools see each buffer as an allocation of its own.
ENVIRONMENT = os.environ | {"GPUABSTRACT_BACKEND": "cuda", "GPUABSTRACT_CHECK": "1"}


def sanitizer(*arguments):
    return subprocess.run(["compute-sanitizer", *arguments], capture_output=True, text=True).stdout


def run_cases(faulty, names):
    """Under a tool. It stops at a kernel that loses the device."""
    device = gpu.device()
    for case in (case for case in CASES if case.name in names):
        print("running", case.name, flush=True)
        try:
            case.run(device, faulty)
        except gpu.DeviceError as error:
            print("faulted", case.name, error.name, flush=True)
            return
    print("finished", flush=True)


def examine(options, faulty, names):
    """What the tool says of each case: "found", "-", or how the process ended instead."""
    results = {}
    while names:
        command = ["timeout", str(PATIENCE), "compute-sanitizer", *options, sys.executable, "-m"]
        command += ["bugs.sanitize", str(int(faulty)), *names]
        output = subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True).stdout
        started = re.findall(r"^running (\w+)", output, re.MULTILINE)
        if not started:
            raise RuntimeError(f"{' '.join(command)} ran nothing:\n{output}")
        reported = set(re.findall(r"\w+", " ".join(re.findall(r"=========.*", output))))
        for name in started:
            results[name] = "found" if name in reported else "-"
        if "\nfinished" not in output and started[-1] not in reported:
            results[started[-1]] = "fault" if "\nfaulted" in output else "no end"
        said = dict.fromkeys(
            re.findall(r"^=====.*", re.sub(r"0x\w+|\(\d+,\d+,\d+\)", "", output), re.MULTILINE)
        )
        heading = f"{options[1]}, faulty={faulty}: { {name: results[name] for name in started} }"
        print(heading, *said, sep="\n", file=sys.stderr, flush=True)
        names = names[len(started) :]
    return results


def main():
    device = gpu.device("cuda")
    print(device.properties.name, sanitizer("--version"), flush=True)
    common = ["--report-api-errors", "no", "--print-limit", "0", "--show-backtrace", "device"]
    options = {tool: ["--tool", tool, *common] for tool in TOOLS}
    options["memcheck"] += ["--destroy-on-device-error", "kernel"]
    if "--initcheck-address-space" in sanitizer("--help"):
        options["initcheck"] += ["--initcheck-address-space", "all"]
    print(options, flush=True)
    names = [case.name for case in CASES]
    parts = [(False, names), *((True, names[start::4]) for start in range(4))]
    with ThreadPoolExecutor(len(TOOLS) * len(parts)) as pool:
        sources = {(case.file, faulty) for case in CASES for faulty in (False, True)}
        list(pool.map(lambda source: module(device, *source), sources))  # into the cache
        jobs = {
            (tool, faulty, part[0]): pool.submit(examine, options[tool], faulty, part)
            for tool in TOOLS
            for faulty, part in parts
        }
    results = {
        (tool, faulty, name): result
        for (tool, faulty, _), job in jobs.items()
        for name, result in job.result().items()
    }
    for case in CASES:
        # A tool that also reports the twin has found something else.
        tools = [tool for tool in TOOLS if results[tool, False, case.name] == "-"]
        finders = [tool for tool in tools if results[tool, True, case.name] == "found"]
        print(f"| `{case.name}` | {case.bug} | yes | {', '.join(finders) or 'no'} |")
    print("Reports on twins:", [key for key, result in results.items() if not key[1] and result != "-"])


if __name__ == "__main__":
    if sys.argv[1:]:
        run_cases(sys.argv[1] == "1", sys.argv[2:])
    else:
        main()
