"""The recorded answers. A line has a digest of ten kernels and their input, then one of each one's output."""

import functools
from pathlib import Path

from differential.generator import COUNT, digest, generate, inputs, source_of

PATH = Path(__file__).with_name("answers.txt")
ROW = 10


def question(start):
    kernels = [generate(number) for number in range(start, start + ROW)]
    blanks = (kernel.blank_output().tobytes() for kernel in kernels)
    return digest(b"".join([source_of(kernels).encode(), inputs().tobytes(), *blanks]))


def write(path, origin, answers):
    rows = (" ".join([question(start), *answers[start : start + ROW]]) for start in range(0, COUNT, ROW))
    path.write_text("\n".join([f"# {origin}", *rows, ""]))


def recorded(number):
    return _row(number // ROW)[number % ROW]


@functools.cache
def _row(index):
    asked, *answers = PATH.read_text().splitlines()[1 + index].split()
    if asked != question(index * ROW):
        raise RuntimeError(f"the generator has changed since {PATH.name} was written: see record.py")
    return answers
