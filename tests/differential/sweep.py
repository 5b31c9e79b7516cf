"""`make test-differential`: checks a range of the generated kernels on the selected backend."""

import argparse
import os
import sys
from collections import Counter

import gpuabstract as gpu
from differential.checks import invalid_spirv, rejected_by_intel, report, wrong_answers
from differential.generator import COUNT, LEFT_OUT

BATCH = 100


def kernel_range(text):
    first, _, last = text.partition("-")
    numbers = [n for n in range(int(first), int(last or first) + 1) if n not in LEFT_OUT]
    if not numbers or numbers[-1] >= COUNT:
        raise ValueError(text)
    return numbers


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", type=kernel_range, nargs="?", default=f"0-{COUNT - 1}", help="N, or N-M")
    numbers, backend = parser.parse_args().kernels, gpu.device().backend
    checks = {"give NVIDIA's answer": wrong_answers}
    if backend == "level_zero":
        if "RIG_ZE_INTEL" not in os.environ:
            sys.exit("Intel's driver could not be fetched from Debian sid")
        checks |= {"pass spirv-val": invalid_spirv, "pass Intel's compiler": rejected_by_intel}
    failures = {title: Counter() for title in checks}
    for start in range(0, len(numbers), BATCH):
        batch = numbers[start : start + BATCH]
        for title, check in checks.items():
            for number, problem in check(backend, batch).items():
                print(report(backend, number, problem))
                failures[title][problem.partition(":")[0]] += 1
        print(f"{backend}: checked up to kernel {batch[-1]}", flush=True)
    for title, counts in failures.items():
        kinds = "".join(f"; {count} {kind}" for kind, count in counts.items())
        print(f"{backend}: {len(numbers) - counts.total()} of {len(numbers)} {title}{kinds}")
    sys.exit(any(failures.values()))


if __name__ == "__main__":
    main()
