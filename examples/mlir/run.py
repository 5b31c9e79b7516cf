"""Run the programs beside this script, and compare with numpy: python run.py [FOLDER]

They are compiled for the device at hand, or else loaded from a FOLDER that build.py has filled.
"""

import sys
from pathlib import Path

import numpy as np

from gpuabstract import mgpu


def open_program(name: str) -> mgpu.Program:
    if len(sys.argv) > 1:
        return mgpu.load(Path(sys.argv[1], f"{name}.so"))
    return mgpu.compile(Path(__file__).with_name(f"{name}.mlir"))


with open_program("axpy") as program:
    x, y = np.arange(1000, dtype=np.float32), np.ones(1000, np.float32)
    program.call("axpy", 2.0, x, y)
    np.testing.assert_array_equal(y, 2 * x + 1)
    print("axpy:", y[:5])

with open_program("two_streams") as program:
    x, out = np.arange(1000, dtype=np.int32), np.empty(1000, np.int32)
    program.call("square_plus", x, 7, out)
    np.testing.assert_array_equal(out, x * x + 7)
    print("square_plus:", out[:5])

with open_program("host_memory") as program:
    table = np.zeros((3, 4), np.int32)
    program.call("label", table)
    np.testing.assert_array_equal(table, 100 * np.arange(3)[:, None] + np.arange(4))
    print("label:", table[-1])
    total = program.call("sum_of_squares", 100)
    np.testing.assert_equal(total, np.sum(np.arange(1, 101) ** 2))
    print("sum_of_squares:", total)
