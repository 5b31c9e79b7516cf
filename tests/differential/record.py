"""Records the answers of an NVIDIA GPU, with nvcc, compute-sanitizer and CuPy, and without gpuabstract.

From `tests`, run `python -m differential.record`. It writes answers.txt only if every way of running a kernel
gives one answer and the sanitizer finds nothing.
"""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cupy

from differential import answers
from differential.generator import COUNT, LEFT_OUT, digest, generate, inputs, source_of

BATCH = 100
STARTS = range(0, COUNT, BATCH)
BUILDS = {"optimised": [], "debug": ["-G"]}
SANITIZER = ("compute-sanitizer", "--error-exitcode=1", "--tool")
RUNS = {
    **{f"run {n}": ("optimised", ()) for n in (1, 2, 3)},
    "debug": ("debug", ()),
    **{tool: ("optimised", (*SANITIZER, tool)) for tool in ("racecheck", "synccheck", "memcheck")},
}


def batch(start):
    return map(generate, range(start, start + BATCH))


def build(folder, start):
    source = folder / f"{start}.cu"
    source.write_text(source_of(batch(start)))
    for name, options in BUILDS.items():
        cubin = folder / f"{name}{start}.cubin"
        subprocess.run(["nvcc", "-w", "-arch=native", "-cubin", *options, source, "-o", cubin], check=True)


def print_answers(prefix):
    cupy.cuda.runtime.deviceSetLimit(cupy.cuda.runtime.cudaLimitStackSize, 8192)  # for recursion under -G
    given = cupy.asarray(inputs())
    for start in STARTS:
        module = cupy.RawModule(path=f"{prefix}{start}.cubin")
        for kernel in batch(start):
            if kernel.number in LEFT_OUT:
                print("answer --------")
                continue
            output = cupy.asarray(kernel.blank_output())
            launch = module.get_function(kernel.name)
            launch((kernel.grid,), kernel.block, (given, output), shared_mem=kernel.shared_bytes)
            print("answer", digest(output.get().tobytes()))


def run(folder, name):
    build_name, tool = RUNS[name]
    command = [*tool, sys.executable, "-m", "differential.record", folder / build_name]
    result = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    lines = result.stdout.splitlines()
    found = [line.split()[1] for line in lines if line.startswith("answer ")]
    print(f"{name}: {len(found)} answers", *(line for line in lines if line.startswith("=")), sep="\n")
    result.check_returncode()
    return found


def main():
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda start: build(Path(folder), start), STARTS))
        runs = list(pool.map(lambda name: run(Path(folder), name), RUNS))
    rows = zip(range(COUNT), *runs, strict=True)
    if unsteady := [f"{number}: {found}" for number, *found in rows if len(set(found)) > 1]:
        sys.exit("\n".join([f"These kernels' answers differ between {list(RUNS)}:", *unsteady]))
    device = cupy.cuda.runtime.getDeviceProperties(0)["name"].decode()
    version = subprocess.check_output(["nvcc", "--version"], text=True).partition(", V")[2].split()[0]
    answers.write(answers.PATH, f"Recorded on an {device}, with nvcc {version}", runs[0])


if __name__ == "__main__":
    print_answers(sys.argv[1]) if sys.argv[1:] else main()
