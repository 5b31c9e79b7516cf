"""Stand-ins for PyTorch's and CuPy's arrays. tests/cuda/test_neighbours.py has the real ones."""

from pathlib import Path

import pytest

PROGRAMS = Path(__file__).with_name("programs")


@pytest.mark.parametrize("library", ["torch", "cupy"])
def test_arrays_are_checked_held_and_ordered_without_a_converter(python, library):
    source = "import runpy, sys; sys.path.append(sys.argv.pop()); runpy.run_module('borrowing')"
    assert python(source, library, PROGRAMS) == "ok\n"
