"""Ctrl-C, a user's finalizer and a close from another thread, at every point of the runtime in turn.

On the host only, since the runtime is shared and simulated devices would take minutes. The program
runs on any backend.
"""

from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parent.parent / "common" / "programs"


@pytest.mark.parametrize(
    ("disturbance", "depth"), [("ctrl_c", 3), ("ctrl_c_at_lines", 1), ("finalizer", 2), ("close", 2)]
)
def test_no_hang_no_other_error_no_leak_and_no_wrong_answer(python, disturbance, depth):
    program = f"""
        import runpy, sys
        sys.argv[1:] = {disturbance!r}, "{depth}"
        runpy.run_module("disturbed")
    """
    output = python(program, PYTHONPATH=PROGRAMS, GPUABSTRACT_BACKEND="host")
    assert int(output.stdout) > 500
    assert output.stderr == ""
